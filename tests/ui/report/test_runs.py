"""explain, report, replay and export, on state folders."""

import csv
import io
import math
import re
import shutil
from xml.etree import ElementTree

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.mission.results import describe
from robocsl.storage.history import History
from robocsl.storage.records import Trace
from robocsl.ui.cli.main import build_app
from robocsl.ui.report.blocks import Grid
from robocsl.ui.report.decisions import explain_object
from robocsl.ui.report.plots.paths import path_of
from robocsl.ui.report.plots.scores import seconds_by_activity

MARKUP, FORMULA = r"<b>[red]$\x$&", "=1+1"
SCENE = f"""
order: rounds
replace: [objects, procedures, grasps]
viewpoints: {{distances: [26 in], orientations: [270 deg, 0 deg]}}
objects:
  '{MARKUP}': {{shape: cylinder, diameter: 75 mm, height: 210 mm, label: '{FORMULA}'}}
  box: {{shape: box, width: 150 mm, depth: 80 mm, height: 230 mm, lying: true, label: ignore}}
grasps:
  '{FORMULA}': {{approach: front, height: 110 mm, clearance: 110 mm, lift: 50 mm, distance: 6 in}}
procedures:
  v-sweep: {{function: v_sweep, pings: 15, tallest: 250 mm}}
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (folder / "scene.yaml").write_text(SCENE)
    for learner in ("tcsc", "cs-id3", "cs-ibl", "id3"):
        words = ["run", "--learner", learner, "--objects", 6, "--scene", folder / "scene.yaml"]
        words += ["--state", folder / learner, "--arrival-rate", 0.004, "--deadline", 200]
        build_app("run")(list(map(str, words)), standalone_mode=False)
    return folder


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("learner", ["tcsc", "cs-id3", "cs-ibl", "id3"])
def test_a_plain_replay_repeats_the_run(robocsl, runs, learner):
    replayed = robocsl("replay", runs / learner, "--json").json
    summary, records = replayed["summary"], History(runs / learner).records
    assert (summary["same_decisions"], summary["objects_missing_readings"]) == (6, 0)
    assert replayed["objects"] == [describe(record) | {"missing": []} for record in records]


def test_a_reading_that_was_not_taken_is_named_and_not_charged(robocsl, runs):
    replayed = robocsl("replay", runs / "cs-id3", "--learner", "id3", "--json").json
    last, record = replayed["objects"][-1], History(runs / "cs-id3").records[-1]
    assert last["missing"] == ["v-sweep@26in,0deg"]
    assert last["sensing_seconds"] == record.sensing_seconds
    assert "not taken" in robocsl("replay", runs / "cs-id3", "--learner", "id3").out


def test_features_are_worked_out_again_from_the_pings(robocsl, runs, tmp_path):
    def replay(scene):
        (tmp_path / "scene.yaml").write_text(scene)
        return robocsl("replay", runs / "cs-id3", "--scene", tmp_path / "scene.yaml", "--json")

    same = replay(SCENE).json
    assert same["summary"]["mean_cost"] == pytest.approx(same["original"]["mean_cost"])
    (tmp_path / "deaf.py").write_text(
        "from robocsl.perception.procedures.sweeps import Length, Pings, v_sweep\n"
        "def deaf(view, pings: Pings, tallest: Length):\n"
        "    return {'heard': len(v_sweep(view, pings, tallest))}\n"
    )
    deaf = replay(SCENE.replace("v_sweep", "'deaf.py:deaf'")).json
    assert deaf["summary"]["readings_dropped"] == 0
    assert deaf["summary"]["errors"] > deaf["original"]["errors"]
    assert "recorded pings" in replay(SCENE.replace("pings: 15", "pings: 16")).err


def test_a_tree_gives_the_move_procedure_feature_and_grasp(robocsl, runs):
    root, low, high = robocsl("explain", runs / "cs-id3").out.splitlines()[-3:]
    travel = History(runs / "cs-id3", details=True).details[-1].task.travel["start", "26in,270deg"]
    move, procedure, feature = root.split(" | ")
    assert (move, feature) == (f"move to 26in,270deg ({travel:.0f} s)", "height-deg")
    assert procedure.startswith("v-sweep (")
    assert (": ignore (" in low, f": {FORMULA} (" in high) == (True, True)


def test_a_tree_names_the_viewpoint_if_several_were_visited(robocsl, runs):
    assert re.search(r"v-sweep@26in,\d+deg \(already read\)", robocsl("explain", runs / "id3").out)


def test_tcsc_took_the_cheapest_alternative_at_every_step(runs):
    history = History(runs / "tcsc", details=True)
    tables = [block.rows for block in explain_object(history, 6) if isinstance(block, Grid)]
    record = history.records[5]
    steps = [f"measure {r.measurement}" for r in record.readings[: record.decided_after]]
    assert [rows[0][0] for rows in tables] == [*steps, f"decide {record.decision}"]


@pytest.mark.parametrize("learner", ["cs-id3", "cs-ibl", "id3"])
def test_the_last_beliefs_are_those_of_the_decision(runs, learner):
    history = History(runs / learner, details=True)
    beliefs = [block for block in explain_object(history, 6) if "believes" in str(block)]
    assert beliefs[-1].endswith(f"it believes: {history.records[5].decision} 100.0%.")


def test_a_correction_that_changes_the_reasons_is_reported(robocsl, runs, tmp_path):
    state = shutil.copytree(runs / "cs-ibl", tmp_path / "state")
    assert "Rebuilt now" not in robocsl("explain", state, "--object", 2).out
    robocsl("correct", "--state", state, 1, "--withdraw")
    assert "would ask instead" in robocsl("explain", state, "--object", 2).out


@pytest.mark.parametrize("learner", ["tcsc", "cs-id3", "cs-ibl", "id3"])
def test_labels_stay_text_in_pictures(robocsl, runs, learner, tmp_path):
    assert FORMULA in robocsl("explain", runs / learner).out
    record = next(n for n, r in enumerate(History(runs / learner).records, 1) if r.kind == MARKUP)
    shown = robocsl("explain", runs / learner, "--object", record, "--out", tmp_path / "a.svg")
    assert MARKUP in shown.out
    assert MARKUP in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_the_report_is_self_contained_escaped_and_repeatable(robocsl, runs, tmp_path):
    for name in "ab":
        assert robocsl("report", runs / "tcsc", "--out", tmp_path / name).status == 0
    page = (tmp_path / "a").read_text()
    assert page.splitlines() == (tmp_path / "b").read_text().splitlines()
    assert not re.search(r'<b>|<script|src=|href="[^#]|url\([^#]|\bnan\b', page)
    pictures = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page, re.S)]
    assert len(pictures) == 7  # the curve, 2 of seconds, 2 of paths, the profiles and the plan
    assert sum(MARKUP in "".join(picture.itertext()) for picture in pictures) == 1
    ids = re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#(\w+)', page)) <= set(ids)


def test_the_seconds_add_up(runs):
    records = History(runs / "id3").records
    whole = sum(r.sensing_seconds + r.grasp_seconds + r.wait_seconds for r in records)
    assert 6 * sum(seconds_by_activity(records).values()) == pytest.approx(whole)


def test_a_path_goes_round_the_object():
    spec = load_robot()
    trace = Trace(target=(1.5, 0, 0), stands=((1.5, 0, math.pi),))
    path = path_of(trace, (spec, load_scene(spec)))
    assert (path[0][:2], path[-1]) == ((-1.5, 0), (1.5, 0))
    assert max(abs(y) for _, y in path) > spec.base.radius


def test_exports_hold_every_row_and_no_formula(robocsl, runs):
    history = History(runs / "id3", details=True)
    pings = sum(len(sweep) for context in history.details for sweep in context.trace.pings)
    values = sum(len(reading.values) for r in history.records for reading in r.readings)
    for kind, count in (("objects", 6), ("readings", values), ("pings", pings)):
        rows = rows_of(robocsl("export", runs / "id3", "--rows", kind).out)
        assert (len(rows), {row["label"] for row in rows}) == (count, {"ignore", f"'{FORMULA}"})


@pytest.mark.parametrize("command", ["explain", "export", "replay", "report"])
def test_the_folder_is_chosen_as_for_status(robocsl, runs, tmp_path, monkeypatch, command):
    monkeypatch.setattr("platformdirs.user_state_path", lambda _: tmp_path)
    monkeypatch.chdir(tmp_path)
    unused = robocsl(command)
    assert (unused.status, "hero2000 is not a state folder" in unused.err) == (2, True)
    shutil.copytree(runs / "cs-ibl", tmp_path / "hero2000")
    found = robocsl(command)
    assert (found.status, found.out) == (0, robocsl(command, "--state", runs / "cs-ibl").out)
    assert "lekiwi is not a state folder" in robocsl(command, "--robot", "lekiwi").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("explain tcsc --object 9", "choose from 1 to 6"),
        ("explain scene.yaml", "not a state folder, a model or a policy"),
        ("explain tcsc --out a.pdf", ".svg or .png"),
        ("report .", "not a state folder"),
        ("export tcsc --state id3", "not both"),
        ("report tcsc --out tcsc/journal.jsonl", "overwrite an input"),
        ("export tcsc --out tcsc/journal.jsonl", "cannot write .jsonl"),
        ("report tcsc --robot lekiwi", "made by 'hero2000'"),
        ("replay tcsc --learner id4", "did you mean 'id3'"),
    ],
)
def test_bad_input_is_named(robocsl, runs, monkeypatch, words, message):
    monkeypatch.chdir(runs)
    result = robocsl(*words.split())
    assert (result.status, message in result.err) == (2, True)
