"""Files as each version wrote them. Once a version is released, its samples never change."""

import base64
import json
import pickle
import re
import shutil
import zlib
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import pytest

from robocsl import load_model, load_policy
from robocsl.config.ros_map import FREE, write_map
from robocsl.decide.case import Case, Queue
from robocsl.decide.loop import decide
from robocsl.decide.table import PlanSettings
from robocsl.errors import InputError
from robocsl.io.tables.layout import FIRST_KEYS
from robocsl.storage import history, home, models, policies
from robocsl.storage.journal import Journal
from robocsl.storage.recording.files import read_recording
from robocsl.storage.room_map import load_room
from robocsl.storage.schema import Stored
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem
from tests.paths import SAMPLES

FIRST = SAMPLES / "version-1"
POLICIES = ("policy.json", "timed.json", "queue.json", "scoring.json")
SECOND_POLICIES = ("online.json", "background.json")
MODELS = ("model.json", "own-model.json")
FORMATS = {
    "journal.jsonl": (history.VERSION, lambda path: history.History(path.parent)),
    **dict.fromkeys(MODELS, (models.VERSION, load_model)),
    **dict.fromkeys(POLICIES + SECOND_POLICIES, (policies.VERSION, load_policy)),
}


def samples(name):
    paths = ((v, SAMPLES / f"version-{v}" / name) for v in range(1, FORMATS[name][0] + 1))
    return [(version, path) for version, path in paths if path.exists()]


def test_the_newest_version_of_each_format_has_a_sample():
    for name in ("journal.jsonl", "model.json", "policy.json"):
        assert samples(name)[-1][0] == FORMATS[name][0]


@pytest.mark.parametrize("name", FORMATS)
def test_a_sample_states_its_version_and_the_next_is_refused(tmp_path, name):
    newest, load = FORMATS[name]
    for version, sample in samples(name):
        text = sample.read_text()
        assert json.loads(text.splitlines()[0])["version"] == version
    (tmp_path / name).write_text(text.replace(f'"version":{version}', f'"version":{newest + 1}'))
    with pytest.raises(InputError, match=f"{name} has format version {newest + 1}.*upgrade"):
        load(tmp_path / name)


def test_a_first_recording_and_room_are_read():
    (file,) = read_recording(FIRST / "room")
    assert (file.header.geometry.upper_arm, len(list(file.entries()))) == (0.116, 11)
    assert [each.bin for each in load_room(FIRST / "room").objects] == ["tins", None, None, None]


def test_a_bisection_that_stopped_early_keeps_its_bounds():
    (record,) = history.History(FIRST / "bounds").records
    assert [reading.bounds for reading in record.readings] == [(2.7, 5.3), None]


def test_a_first_journal_is_read_and_carried_on(robocsl, tmp_path):
    past = history.History(FIRST, details=True)
    assert [record.taught for record in past.records] == [
        "top-grip",
        None,
        "front-wrap",
        "top-grip",
    ]
    assert past.records[3].readings[0].planned_travel == 32.779291
    assert past.details[3].task.travel == {("start", "26in,270deg"): 32.779291}
    shutil.copy(past.path, tmp_path)
    options = ("--learner", "cs-id3", "--objects", 1, "--scene", FIRST / "scene.yaml", "--json")
    assert robocsl("run", *options, "--state", tmp_path).json["summary"]["examples_seen"] == 4


@pytest.mark.parametrize(
    ("folder", "labels", "kinds"),
    [
        (FIRST, 3, {"top-grip": (2, None), "front-wrap": (1, None)}),
        (FIRST / "release-2", 4, {"top-grip": (3, "bin"), "front-wrap": (1, "bin")}),
    ],
)
def test_a_first_journal_of_either_release_keeps_its_grasps_as_kinds(
    robocsl, tmp_path, folder, labels, kinds
):
    path, past = Path(shutil.copy(folder / "journal.jsonl", tmp_path)), history.History(folder)
    listed = robocsl("kinds", "--state", tmp_path, "--json").json["kinds"]
    assert {each["kind"]: (each["lessons"], each["goes_in"]) for each in listed} == kinds
    assert "labels are grasps" in robocsl("kinds", "top-grip", "toys", "--state", tmp_path).err
    options = ("--learner", "cs-id3", "--objects", 1, "--scene", FIRST / "scene.yaml", "--json")
    summary = robocsl("run", *options, "--state", tmp_path).json["summary"]
    assert summary["examples_seen"] == labels + 1
    assert path.read_bytes().startswith(past.path.read_bytes())
    assert history.History(tmp_path).records[:-1] == past.records


def test_a_second_journal_has_kinds_rules_and_places(robocsl, tmp_path):
    shutil.copy(SAMPLES / "version-2/journal.jsonl", tmp_path)
    assert robocsl("correct", 2, "cube", "--goes-in", "leave", "--state", tmp_path).status == 0
    assert robocsl("kinds", "--state", tmp_path, "--json").json["kinds"] == [
        {"kind": "brick", "lessons": 1, "goes_in": "toys", "tag": 343},
        {"kind": "cube", "lessons": 1, "goes_in": "leave", "tag": None},
    ]
    lesson, _ = history.History(tmp_path).records
    assert (lesson.place, lesson.bin, lesson.grasp) == ((0.613, 0.034), "toys", "held")
    assert sum(x * x for x in lesson.values["near"]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("version", range(1, history.VERSION + 1))
def test_objects_are_still_written_as_in_each_sample(tmp_path, version):
    past = history.History(SAMPLES / f"version-{version}", details=True)
    with closing(Journal(tmp_path, past.robot, simulated=True)) as journal:
        for record, detail in zip(past.records, past.details, strict=True):
            journal.add_object(replace(record, number=0), detail.trace, detail.task, detail.learner)
    old, new = (map(json.loads, h.path.read_text().splitlines()) for h in (past, journal))
    later = {"event", "grasp", "grasp_seconds", "taught", "corrected"}  # other lines change these
    later |= {"time", "consulted", "action", "cycle_seconds"}  # which release 1 did not write
    before, after = (
        {e["number"]: {key: e[key] for key in e.keys() - later} for e in entries if "trace" in e}
        for entries in (old, new)
    )
    assert after == before != {}


def test_a_first_home_is_read_and_written_as_it_was(tmp_path):
    folder = FIRST / "home"
    survey, zones, plan = home.load_survey(folder), home.load_zones(folder), home.load_map(folder)
    assert survey.tags[343] == pytest.approx((-0.518, 1.021, -1.11), abs=1e-3)
    assert (survey.objects[2], survey.path[7]) == ((0.536, -0.12), (0.069, 0.203))
    assert zones.has_no_drops
    assert zones.no_go == (((1, -0.5), (1.5, -0.5), (1.5, 0.25), (1, 0.25)),)
    assert (plan.resolution, plan.origin, plan.cells[53, 54]) == (0.05, (-2.7, -2.65, 0), FREE)
    home.save_survey(tmp_path, survey)
    home.save_zones(tmp_path, zones)
    write_map(tmp_path / home.MAP, plan)
    for sample in folder.iterdir():
        assert (tmp_path / sample.name).read_bytes() == sample.read_bytes()


@pytest.mark.parametrize(
    ("name", "load"), [(home.SURVEY, home.load_survey), (home.RULES, home.load_zones)]
)
def test_a_homes_newest_version_has_a_sample_and_the_next_is_refused(tmp_path, name, load):
    document = json.loads((SAMPLES / f"version-{home.VERSION}/home" / name).read_text())
    (tmp_path / name).write_text(json.dumps(document | {"version": document["version"] + 1}))
    with pytest.raises(InputError, match=f"{name} has format version {home.VERSION + 1}.*upgrade"):
        load(tmp_path)


def test_a_first_policy_is_read(robocsl):
    result = robocsl("evaluate", FIRST / "policy.json", FIRST / "parts.csv", "--json").json
    assert (result["rows"], result["error_rate"], result["mean_cost"]) == (8, 0, 2)


@pytest.mark.parametrize("name", MODELS + POLICIES + SECOND_POLICIES)
def test_nothing_in_a_sample_is_lost_or_written_otherwise(tmp_path, name):
    def content(path):  # compressed bytes depend on the version of zlib
        def unpacked(part):
            return zlib.decompress(base64.b64decode(part["data"])) if "data" in part else part

        return json.loads(path.read_text(), object_hook=unpacked)

    for _, sample in samples(name):
        FORMATS[name][1](sample).save(tmp_path / name)
        assert content(tmp_path / name) == content(sample)


@pytest.mark.parametrize("name", ["policy.json", *SECOND_POLICIES])
def test_a_second_policy_gives_probabilities(name):
    policy = load_policy(SAMPLES / "version-2" / name)
    outcome = policy.decide({"weight": 9, "colour": "red"}.get)
    assert outcome.decision == "scrap"
    assert policy.probabilities(outcome)["scrap"] > policy.probabilities({})["scrap"] + 0.2


def test_a_first_graph_says_that_it_has_no_probabilities():
    with pytest.raises(InputError, match="plan it again"):
        load_policy(FIRST / "policy.json").probabilities({})


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["encoders"].pop(),
        lambda model: model["encoders"][0]["knots"].pop(),
        lambda model: model["students"]["label"].__setitem__(0, 7),
        lambda model: model["histograms"]["prior"].pop(),
        lambda model: model.update(covariance_of=[9, 9]),
        lambda model: model.update(weights=[0] * len(model["weights"])),
    ],
)
def test_a_damaged_model_is_refused(damage):
    document = json.loads((SAMPLES / "version-2/online.json").read_text())
    damage(document["ensemble"])
    with pytest.raises(InputError, match="damaged"):
        policies.policy_from_json(json.dumps(document), "online.json")


def choices(name):
    """What a policy does with some rows, at several times and queues, each step taking 2 s."""
    policy, layout = policies.read_policy(FIRST / name)
    table = read_cases(FIRST / "castings.csv", policy.task, layout)
    seconds, found = dict.fromkeys(policy.task.by_name, 2.0), {}
    for waited, length, wait in product((0, 3, 8, 40), (0, 1, 9), (0.2, 0.8)):
        rows = found[f"after {waited} s, {length} waiting {wait * waited:g} s"] = []
        for row in range(8):
            start = Case(policy.task, elapsed=waited, queue=Queue(length, wait * waited))
            case, label = decide(policy, table.timed_source(row, seconds), start)
            rows.append(" ".join([*(reading.measurement for reading in case.readings), label]))
    return {when: ", ".join(rows) for when, rows in found.items()}


@pytest.mark.parametrize("name", POLICIES[1:])
def test_a_first_policy_decides_as_it_did(name):
    assert choices(name) == json.loads((FIRST / "choices.json").read_text())[name]


def test_a_first_model_is_read():
    model = load_model(FIRST / "model.json")
    for weight, grade in ((1, "good"), (9, "scrap")):
        assert model.decide({"weight": weight, "colour": "red"}.get).decision == grade


def test_a_first_model_keeps_gaps_texts_and_failures():
    _, odd, failed = models.load_model(FIRST / "own-model.json").examples
    assert odd.values == {"weight": 9, "pitch": None, "ring": "7"}
    assert [reading.failure for reading in failed.readings] == [None, "jammed"]


def test_a_first_problem_file_means_what_it_did():
    problem, (policy, layout) = (
        load_problem(FIRST / "problem.yaml"),
        policies.read_policy(FIRST / "timed.json"),
    )
    assert problem.task == policy.task
    assert problem.layout.model_dump(include=FIRST_KEYS) == layout.model_dump()
    assert problem.settings == PlanSettings("counts", 0.5, 2, 2, "down")
    assert (problem.table.value("tap.ring", 0), problem.table.value("weight", 4)) == (1.21, None)
    assert len(set(problem.table.groups)) == 4


@pytest.fixture
def pickled():
    """Policies and models, by the file that each was loaded from, and a fitted classifier."""
    return pickle.loads((FIRST / "objects.pickle").read_bytes())


@pytest.mark.parametrize("name", [*POLICIES[1:], "model.json"])
def test_a_first_pickle_opens_whole_and_is_pickled_again_as_its_file(tmp_path, pickled, name):
    again = pickle.dumps(pickled[name], 0)
    assert re.findall(rb"robocsl\.[a-z_.]+", again) == [b"robocsl.api"]
    pickle.loads(again).save(tmp_path / name)
    assert json.loads((tmp_path / name).read_text()) == json.loads((FIRST / name).read_text())


def test_a_first_pickled_classifier_predicts(pickled):
    assert pickled["classifier"].predict([[1, 1], [9, 0]]).tolist() == ["good", "scrap"]


def test_a_first_journal_gives_each_reading_its_side():
    past = history.History(FIRST)
    assert past.records[3].readings[0].side == ("v-sweep@26in", 270)


def test_a_renamed_field_is_an_error_and_not_a_new_format():
    @dataclass
    class Renamed:
        kilograms: float = 0.0

    class StoredWeight(Stored[Renamed], stores=Renamed):
        weight: float = 0.0

    with pytest.raises(AttributeError, match="weight"):
        StoredWeight.of(Renamed(2))
