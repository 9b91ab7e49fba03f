"""Problem files, scenes and the Python API read costs and labels by the same rules."""

import pytest

import robocsl
from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.labels import match_label
from robocsl.errors import InputError
from robocsl.tables.problem import load_problem


@pytest.fixture
def task_of(tmp_path):
    def load(keys):
        (tmp_path / "t.csv").write_text("x,y\n1,Top Grip\n2,ignore\n3,wrap\n")
        (tmp_path / "p.yaml").write_text(f"{{data: t.csv, label: y, {keys}}}")
        return load_problem(tmp_path / "p.yaml").task

    return load


def test_a_problem_takes_times_with_units(task_of):
    task = task_of(
        "error_cost: 9, measurements: {x: {duration: 500 ms}}, time_step: 0.5 s, time_cost: "
        "{deadline: {after: 2 min, penalty: 5}, points: [[0, 0], [1 min, 3]]}"
    )
    assert task.time_cost == TimeCost(deadline=120, penalty=5, points=((0, 0), (60, 3)))
    assert task.measurements[0].duration.expected == 0.5


def test_a_partial_matrix_needs_a_default_and_known_labels(task_of):
    partial = "measurements: {x: }, error_cost: {default: 9, IGNORE: {%s: 50}}"
    assert task_of(partial % "top-grip").error_cost == ErrorCost(9, {"ignore": {"Top Grip": 50}})
    with pytest.raises(InputError, match="error_cost: unknown label 'wrpa'; did you mean 'wrap'"):
        task_of(partial % "wrpa")


def test_a_label_may_be_called_default():
    matrix = {"default": {"repaid": 9}, "repaid": {"default": 1}}
    model = robocsl.new_model({"x": {}}, labels=["repaid", "default"], error_cost=matrix)
    assert model.decide(lambda _: 1).decision == "default"


def test_a_table_may_separate_a_labels_words_in_another_way(task_of):
    rows = ("top-grip: {ignore: 1, wrap: 1}", "ignore: {TOP_GRIP: 2, wrap: 1}")
    matrix = ", ".join([*rows, "wrap: {top-grip: 1, ignore: 1}"])
    task = task_of(f"measurements: {{x: }}, error_cost: {{{matrix}}}")
    assert (task.labels[0], task.error_cost("ignore", "top-grip")) == ("top-grip", 2)


def test_a_scene_respells_its_matrix_and_takes_a_problems_largest_costs(tmp_path):
    (tmp_path / "s.yaml").write_text("costs: {error: 1e20, errors: {Ignore: {Top Grip: 5}}}")
    scene = load_scene(load_robot(), tmp_path / "s.yaml")
    assert scene.costs.error_cost.build(scene.labels) == ErrorCost(
        1e20, {"ignore": {"top-grip": 5}}
    )


def test_labels_that_differ_only_in_case_stay_apart_when_both_are_named():
    model = robocsl.new_model({"x": {}}, labels=["A"], error_cost={"A": {"a": 1}, "a": {"A": 9}})
    assert model.decide(lambda _: 1).decision == "a"


@pytest.mark.parametrize(
    ("given", "meant"),
    [("a_b", "a_b"), ("A-B", "a-b"), ("a b", "a-b"), ("2.0", "2"), ("-2", None), ("c-", None)],
)
def test_the_closest_spelling_wins(given, meant):
    assert match_label(given, ["a-b", "a_b", "2", "c"]) == meant
