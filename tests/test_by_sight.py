"""`lekiwi-stock` from end to end. Each run takes many seconds, so each test checks a lot."""

import csv
import io
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from robocsl.io.pictures import read_picture
from robocsl.storage.history import History

pytestmark = [pytest.mark.model, pytest.mark.world]

WORLD = """
floor: planks
one_at_a_time: true
bins: {toys: {}}
goes_in: {brick: toys}
objects: [{prop: brick, kind: brick, mass: 25 g}]
"""
NO_HARM = {"misbinned": 0, "disturbed": 0, "collisions": 0}


@pytest.fixture
def world(tmp_path):
    (path := tmp_path / "world.yaml").write_text(WORLD)
    return path


@contextmanager
def emulating(world, *options):
    command = [sys.executable, "-m", "robocsl", "emulate", "--robot", "lekiwi-stock"]
    with subprocess.Popen([*command, "--world", world, *options], stdout=subprocess.PIPE) as child:
        try:
            yield json.loads(child.stdout.readline())
        finally:
            child.terminate()
    assert child.returncode == 0


def test_a_brick_is_taught_and_then_sorted_alone(mock_robot, robocsl, world, tmp_path):
    state = tmp_path / "state"
    with mock_robot(robot="lekiwi-stock", world=world, state=state) as robot:
        taught, alone = robot.run(2, teach=1, supervise="none")
        score, kinds = robot.mock.truth()["world"], robot.kinds()
    assert (taught["decision"], taught["taught"], taught["bin"]) == ("ask", "brick", "toys")
    assert (alone["decision"], alone["consulted"], alone["bin"]) == ("brick", None, "toys")
    assert score.items() >= {"to_bin": 2, "binned": 2, "false_claims": 0, **NO_HARM}.items()
    assert kinds == [{"kind": "brick", "lessons": 1, "goes_in": "toys", "tag": 343}]
    for view in ("near", "left", "above", "right"):
        crop = read_picture(state / f"pictures/1-{view}.jpg")
        red, _, blue = crop[len(crop) // 2, len(crop) // 2]
        assert blue > 1.2 * red  # the brick, and not the brown floor

    def output(*words):
        result = robocsl(*words, "--state", state)
        assert result.status == 0, result.err
        return result.out

    assert "on 2 objects" in output("report", "--out", tmp_path / "report.html")
    assert "brick" in (tmp_path / "report.html").read_text("utf-8")
    assert "tcsc after 1 example" in output("explain")
    assert "pictures/2-" in output("explain", "--object", 2, "--out", tmp_path / "why.svg")
    assert "data:image/png" in (tmp_path / "why.svg").read_text("utf-8")
    assert "2 of 2 decisions" in output("replay")
    assert json.loads(output("questions", "--json"))["questions"] == []
    assert "last position" in output("status")
    assert [row["bin"] for row in csv.DictReader(io.StringIO(output("export")))] == ["toys"] * 2
    for name, magic in (("run.mcap", b"\x89MCAP"), ("run.parquet", b"PAR1")):
        output("export", "--out", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(magic)


def test_a_brick_is_binned_over_the_emulators_port(robocsl, world, tmp_path):
    with emulating(world) as paths:
        options = "--port", paths["port"], "--teacher", paths["feed"], "--state", tmp_path / "state"
        run = robocsl("run", "--robot", "lekiwi-stock", *options, "--objects", 1, "--json").json
        truth = json.loads(Path(paths["truth"]).read_text())
    assert [(each["taught"], each["bin"]) for each in run["objects"]] == [("brick", "toys")]
    assert truth["world"].items() >= {"to_bin": 1, "binned": 1, **NO_HARM}.items()
    assert truth["base"][:2] == pytest.approx((0, 0), abs=0.3)  # back where it began


def test_a_faulty_camera_is_found_by_the_doctor_and_ends_a_run(robocsl, world, tmp_path):
    with emulating(world) as paths:
        robot = "--robot", "lekiwi-stock", "--port", paths["port"]
        checks = robocsl("doctor", *robot, "--json").json["checks"]
        Path(paths["feed"]).with_name("faults").write_text("camera-black\n")
        doctor = robocsl("doctor", *robot)
        run = robocsl("run", *robot, "--teacher", paths["feed"], "--state", tmp_path / "state")
        truth = json.loads(Path(paths["truth"]).read_text())
    assert [each["status"] for each in checks if "camera" in each["check"]] == ["ok", "ok"]
    for result in (doctor, run):
        assert result.status == 3
        assert "camera sees only black" in result.err
    history = History(tmp_path / "state")
    assert (history.records, history.events[-1].cause) == ([], "fault")
    assert truth["base"] == pytest.approx((0, 0, 0), abs=0.01)


def test_a_sonar_beside_the_cameras_measures_an_objects_height(mock_robot, world):
    world.write_text(WORLD.replace("toys}\nobjects", "leave}\nobjects"))
    with mock_robot(robot="lekiwi-both", world=world) as robot:
        (entry,) = robot.run(1)
        session = robot._session
        height = session.journal.record(entry["number"]).values["height"]
        assert min(abs(height - side) for side in (0.03, 0.032, 0.064)) < 0.02
