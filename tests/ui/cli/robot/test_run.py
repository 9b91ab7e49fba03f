import json

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.runtime.assembly import simulated_robot
from tests.paths import CONFIGS

RUN = ("run", "--learner", "cs-id3", "--objects")
PAPER = ("--scene", "tan-schlimmer")


def test_the_json_adds_up(robocsl):
    result = robocsl(*RUN, 10, "--deadline", 5, "--json").json
    objects, summary = result["objects"], result["summary"]
    for entry in objects:
        penalty = {entry["label"]: 0, "ask": 400}.get(entry["decision"], 1000)
        assert entry["cost"] == pytest.approx(
            entry["sensing_seconds"] + penalty + 500 * entry["late"]
        )
    assert summary["late"] > 0
    assert summary["objects"] == summary["examples_seen"] == 10
    assert summary["errors"] + summary["asks"] == sum(e["decision"] != e["label"] for e in objects)
    assert summary["mean_cost"] == pytest.approx(sum(entry["cost"] for entry in objects) / 10)


def test_the_screen_fits_80_columns(robocsl):
    lines = robocsl(*RUN, 12, "--deadline", 40, *PAPER).out.splitlines()
    assert max(map(len, lines)) <= 80
    assert "v-sweep@26in,270deg" in lines[5]
    assert lines[-1] == "examples  12 seen in all"


def test_a_resumed_run_carries_on_exactly(robocsl, tmp_path):
    whole = robocsl(*RUN, 12, "--json").json
    first, second = (robocsl(*RUN, 6, "--state", tmp_path, "--json").json for _ in range(2))
    assert first["objects"] + second["objects"] == whole["objects"]
    assert second["summary"]["examples_seen"] == 12
    assert robocsl(*RUN, 2, "--seed", 1, "--json").json["objects"] != whole["objects"][:2]


def test_features_can_be_recomputed_from_the_journal(robocsl, tmp_path):
    robocsl(*RUN, 6, "--state", tmp_path, *PAPER)
    entries = map(json.loads, (tmp_path / "journal.jsonl").read_text().splitlines())
    example = [entry for entry in entries if entry.get("readings")][-1]
    spec = load_robot()
    robot, _ = simulated_robot(spec, load_scene(spec, PAPER[1]), noise=0, seed=0)
    reading, pings = example["readings"][0], iter(example["trace"]["pings"][0])
    values = robot.sensing[reading["measurement"]].run(lambda _: next(pings)[-1])
    assert values == reading["values"]


def test_examples_from_viewpoints_that_a_scene_lacks_do_no_harm(robocsl, tmp_path):
    (tmp_path / "scene.yaml").write_text("viewpoints: {orientations: [0 deg]}")
    robocsl(*RUN, 6, "--state", tmp_path)
    result = robocsl(*RUN, 3, "--state", tmp_path, "--scene", tmp_path / "scene.yaml", "--json")
    assert result.json["summary"]["examples_seen"] == 9


def sensed(result):
    return {name for entry in result.json["objects"] for name in entry["measurements"]}


def test_the_cluttered_example_never_uses_the_hidden_side(robocsl):
    names = sensed(robocsl(*RUN, 10, "--scene", CONFIGS / "scenes/cluttered.yaml", "--json"))
    assert names
    assert not any(name.endswith(",0deg") for name in names)


def test_the_bottles_example_adds_an_object_and_a_grasp_that_holds(robocsl):
    result = robocsl(*RUN, 12, "--scene", CONFIGS / "scenes/bottles.yaml", "--noise", 0, "--json")
    bottles = [entry for entry in result.json["objects"] if entry["kind"] == "bottle"]
    assert {(entry["label"], entry["grasp"]) for entry in bottles} == {("low-wrap", "held")}


def test_the_glance_example_adds_a_procedure(robocsl):
    result = robocsl(*RUN, 5, "--scene", CONFIGS / "scenes/glance.yaml", "--json")
    assert "glance@26in,270deg" in sensed(result)


def test_what_a_procedure_prints_stays_out_of_the_json(robocsl, tmp_path):
    (tmp_path / "chat.py").write_text("print('loaded')\ndef look(view): return {'x': print('ran')}")
    (tmp_path / "scene.yaml").write_text("procedures: {chat: {function: chat.py:look}}")
    result = robocsl(*RUN, 1, "--scene", tmp_path / "scene.yaml", "--json")
    assert (len(result.json["objects"]), result.err[:11]) == (1, "loaded\nran\n")


def test_the_brisk_example_travels_faster(robocsl):
    brisk, usual = (
        robocsl(*RUN, 3, "--robot", robot, *PAPER, "--noise", 0, "--json").json["objects"][-1]
        for robot in (CONFIGS / "robots/brisk.yaml", "hero2000")
    )
    assert brisk["measurements"] == usual["measurements"]
    assert 29 < brisk["sensing_seconds"] < usual["sensing_seconds"] - 15


@pytest.mark.parametrize(
    ("option", "value", "status", "message"),
    [
        ("--robot", "hero", 2, "hero2000"),
        ("--robot", "", 2, "unknown robot"),
        ("--robot", "absent.yaml", 2, "absent.yaml"),
        ("--scene", "absent.yaml", 2, "absent.yaml"),
        ("--learner", "id4", 2, "id3"),
        ("--objects", "0", 2, "--objects"),
        ("--noise", "nan", 2, "noise"),
        ("--noise", "-1", 2, "noise"),
        ("--deadline", "nan", 2, "--deadline"),
        ("--state", __file__, 2, "it is a file"),
        ("--port", "nonsense://", 2, "nonsense"),
        ("--port", "absent-port", 3, "plugged in"),
    ],
)
def test_bad_input_is_named(robocsl, tmp_path, monkeypatch, option, value, status, message):
    monkeypatch.chdir(tmp_path)
    result = robocsl(*RUN, 1, option, value)
    assert (result.status, result.out) == (status, "")
    assert message in result.err


def test_the_oracle_is_told_each_label_and_measures_nothing(robocsl, tmp_path):
    run = ("run", "--learner", "oracle", "--supervise", "none", "--state", tmp_path)
    objects = robocsl(*run, "--objects", 4, "--json").json["objects"]
    assert [(e["decision"], e["measurements"], e["cost"]) for e in objects] == [
        (e["label"], [], 0) for e in objects
    ]
    assert "held" in {entry["grasp"] for entry in objects}
    assert robocsl("replay", tmp_path).status == 0
    assert "told each label" in robocsl("explain", tmp_path).out
    assert "told the label" in robocsl("explain", tmp_path, "--object", 1).out
