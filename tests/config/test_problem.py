import json
from dataclasses import replace

import pytest

from robocsl.decide.costs import TimeCost, Weights
from robocsl.decide.durations import Discrete, Normal, fixed
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Measurement
from robocsl.errors import InputError
from robocsl.io.documents import validate
from robocsl.storage.tasks import StoredTask
from robocsl.tables.problem import load_problem
from tests.paths import CONFIGS

PARTS = CONFIGS / "problems/parts.yaml"


@pytest.fixture
def load(tmp_path):
    def load(**keys):
        (tmp_path / "t.csv").write_text("a,b,lot,y\n1,2,x,no\n3,4,,1.0\n5,6,,No\n")
        keys = {"data": "t.csv", "label": "y", "error_cost": 1, "measurements": "{a: }"} | keys
        lines = [f"{key}: {value}" for key, value in keys.items() if value is not None]
        (tmp_path / "p.yaml").write_text("\n".join(lines))
        return load_problem(tmp_path / "p.yaml")

    return load


def test_the_example():
    problem = load_problem(PARTS)
    assert problem.task.measurements == (
        Measurement("weight", duration=Discrete((1.8, 2, 2.1, 2.4), (0.25,) * 4)),
        Measurement("colour", price=1, duration=Discrete((1, 6), (0.8, 0.2))),
        Measurement("xray", price=20, duration=Normal(6, 2), group="lab", group_price=5),
        Measurement("assay", price=30, group="lab", group_price=15, requires=("weight",)),
        Measurement("tap", ("tap.pitch", "tap.ring"), duration=fixed(2.2)),
    )
    assert problem.task.error_cost("scrap", "good") == 900
    assert problem.task.time_cost == TimeCost(0.5, 1, deadline=15, penalty=100)
    assert (len(problem.table), len(set(problem.table.groups))) == (240, 24)
    assert problem.settings == PlanSettings()


def test_settings_weights_and_points(load):
    problem = load(
        model="counts",
        smoothing=0,
        bins=5,
        time_step="1e-1",
        rounding="down",
        weights="{time: 2}",
        time_cost="{points: [[0, 0], [10, 1e9]]}",
    )
    assert problem.settings == PlanSettings("counts", 0, 5, 0.1, "down")
    assert problem.task.weights == Weights(time=2)
    assert problem.task.time_cost == TimeCost(points=((0, 0), (10, 1e9)))
    assert load(time_step="auto").settings.time_step is None


def test_labels_take_the_matrix_spelling_and_may_be_absent_from_the_rows(load):
    problem = load(error_cost="{x: {1: 1, NO: 2}, 1: {x: 3, no: 4}, NO: {1.0: 5, x: 6, NO: 7}}")
    assert problem.table.labels.tolist() == ["NO", "1", "NO"]
    assert problem.task.labels == ("NO", "1", "x")
    assert problem.task.loss(problem.task.labels).tolist() == [[7, 5, 6], [4, 0, 3], [2, 1, 0]]


def test_a_pattern_leaves_out_the_label_and_the_groups(load):
    problem = load(measurements="{all: {columns: ['*']}}", split_by="lot")
    assert list(problem.task.by_feature) == ["a", "b"]
    assert len(set(problem.table.groups)) == 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": None}, "data: this key is missing"),
        ({"version": "one"}, "version: give 1"),
        ({"error_costs": 1}, "did you mean 'error_cost'"),
        ({"label": "z"}, "label: .*unknown column 'z'"),
        ({"split_by": "lots"}, "split_by: .*did you mean 'lot'"),
        ({"categorical": "[z]"}, "categorical: .*unknown column 'z'"),
        ({"error_cost": -1}, "error_cost: .*greater than or equal to 0"),
        ({"error_cost": "{no: {1: -1}, 1: {no: 1}}"}, r"error_cost\.no\.1: .*greater"),
        ({"error_cost": "{no: {1: 1}}"}, r"error_cost: .*deciding 'no'"),
        ({"error_cost": "{no: {No: 1}, No: {no: 1}}"}, "error_cost: .*same label"),
        ({"time_cost": "{points: [[0, 5], [1, 2]]}"}, "time_cost: .*decreases"),
        ({"error_cost": "1e308"}, "error_cost: .*more than the limit"),
        ({"time_cost": "{power: {exponent: 200}}"}, "exponent: .*limit of 20;"),
        ({"measurements": "{a: {duration: 1e300}}"}, r"a\.duration: .*more than the limit"),
        ({"time_step": 0}, "time_step: .*greater than 0"),
        ({"bins": 1}, "bins: "),
        ({"model": "magic"}, "model: .*'auto' or 'counts'"),
        ({"measurements": "{}"}, "measurements: .*at least 1"),
        ({"measurements": "{a: {prize: 1}}"}, r"measurements\.a: .*did you mean 'price'"),
        ({"measurements": "{a: {price: nan}}"}, r"a\.price: .*finite"),
        ({"measurements": "{a: {duration: -1}}"}, r"a\.duration: .*greater"),
        ({"measurements": "{a: {duration: {}}}"}, r"a\.duration: give a number"),
        ({"measurements": "{a: {duration: {recorded: []}}}"}, r"a\.duration: .*at least one"),
        ({"measurements": "{a: {duration: {table: {1: 0.5}}}}"}, r"a\.duration: .*sum to 1"),
        ({"measurements": "{a: {group_price: 1}}"}, "needs a `group`"),
        ({"measurements": "{a: {requires: b}, b: {requires: a}}"}, "circular"),
        ({"measurements": "{a: {requires: [c]}}"}, "a requires an unknown measurement 'c'"),
        ({"measurements": "{y: }"}, r"measurements\.y: .*belongs to label"),
        ({"measurements": "{a: , m: {columns: [A]}}"}, r"belongs to measurements\.a"),
        ({"measurements": "{m: {columns: [z.*]}}"}, r"measurements\.m: .*'z\.\*'"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(load, keys, message):
    with pytest.raises(InputError, match=rf"p\.yaml: .*{message}"):
        load(**keys)


def test_a_newer_file_is_refused_before_its_keys_are(load):
    with pytest.raises(InputError, match=r"p\.yaml has format version 2.*upgrade"):
        load(version=2, novelty=1)


def test_a_label_missing_from_the_matrix(load):
    with pytest.raises(InputError, match=r"line 3.*unknown label '1'.*error_cost"):
        load(error_cost="{no: {yes: 1}, yes: {no: 1}}")


def test_every_public_problem_loads(shared):
    rows = {path.stem: len(load_problem(path).table) for path in (shared / "problems").iterdir()}
    assert (rows["cy101"], rows["hepatitis_prices"], rows["thyroid_prices"]) == (499, 155, 3772)


def test_a_task_survives_json():
    task = replace(load_problem(PARTS).task, travel={("start", "bench"): 2.5}, ask_cost=3)
    assert StoredTask(**json.loads(StoredTask.of(task).model_dump_json())).build() == task


@pytest.mark.parametrize("damage", [{"labels": []}, {"measurements": 3}, {"ask_cost": "x"}])
def test_a_damaged_task_is_refused(damage):
    document = StoredTask.of(load_problem(PARTS).task).model_dump(mode="json")
    document["terms"] |= damage
    with pytest.raises(InputError, match=r"^f\.json: terms"):
        validate(document, StoredTask, "f.json")
