"""`robocsl run` with each locator and teacher. The simulator stands in for the robot on a port."""

import io
import json
import math
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.settings import Settings
from robocsl.errors import HardwareError
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime import assembly, connection
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.history import History
from robocsl.ui.cli.prompts import operator_positions

RUN = ("run", "--learner", "cs-id3", "--json")
REAL = (*RUN, "--port", "stand-in")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)


@pytest.fixture
def typed(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*lines, ""])))


@pytest.fixture
def stand_in(monkeypatch):
    """A robot before whom a can is set out, always in the same place, whenever it faces one."""
    spec = load_robot()
    scene = load_scene(spec)
    scene = scene.changed(objects={"can": scene.objects["tennis-can"]})
    emulator, face = assembly.emulated_robot(spec, scene, noise=0), Manipulator.face

    def face_a_new_can(robot, sighting):
        emulator.world.locate()
        robot.robot.odometry = Pose(0, 0)
        return face(robot, sighting)

    monkeypatch.setattr(Manipulator, "face", face_a_new_can)
    monkeypatch.setattr(
        connection, "connected", lambda *_, **__: nullcontext((emulator.connect(), emulator.clock))
    )
    return SimpleNamespace(place=emulator.world.locate().target._asdict())


@pytest.fixture
def feed(stand_in, tmp_path):
    def write(*lines):
        text = "".join(json.dumps(stand_in.place | line) + "\n" for line in lines)
        (tmp_path / "feed").write_text(text)
        return tmp_path / "feed"

    return write


def column(result, key):
    return [entry[key] for entry in json.loads(result.out)["objects"]]


def test_one_feed_locates_and_teaches_and_the_examples_are_kept(robocsl, feed, tmp_path):
    path = feed({"label": "Front Wrap", "kind": "can"}, {"label": "ignore"})
    (tmp_path / "link").symlink_to(path)
    result = robocsl(*REAL, "--locator", path, "--teacher", tmp_path / "link")
    assert column(result, "label") == ["front-wrap", "ignore"]
    assert (column(result, "kind"), column(result, "grasp")) == (["can", None], ["held", "left"])
    assert robocsl(*REAL, "--locator", path, "--objects", 1).json["summary"]["examples_seen"] == 3
    assert len(robocsl("correct", "--json").json["lessons"]) == 3
    assert robocsl(*RUN, "--objects", 1).json["summary"]["examples_seen"] == 1
    mixed = robocsl(*RUN, "--state", Settings("hero2000", "stand-in").state_folder)
    assert (mixed.status, "real hero2000" in mixed.err) == (2, True)


def test_alone_a_feeds_labels_only_score_and_nobody_is_prompted(robocsl, feed, typed):
    typed()
    path = feed({"label": "front-wrap"}, {"label": "top-grip"}, {})
    result = robocsl(*REAL, "--locator", path, "--teach", 1, "--supervise", "none")
    assert column(result, "taught") == ["front-wrap", None, None]
    assert column(result, "label") == ["front-wrap", "top-grip", None]
    assert column(result, "action") == ["front-wrap"] * 3


def test_what_an_emulator_teaches_is_kept_apart():
    emulated, real = (Settings("hero2000", port) for port in ("/dev/pts/999", "/dev/ttyUSB9"))
    assert emulated.state_folder != real.state_folder


def test_the_operator_is_asked_where_the_feed_has_no_label(robocsl, feed, typed):
    typed("ignore")
    result = robocsl(*REAL, "--locator", feed({"label": "front-wrap"}, {}))
    assert column(result, "label") == ["front-wrap", "ignore"]


def test_under_trial_a_feeds_label_only_scores(robocsl, feed):
    result = robocsl(*REAL, "--locator", feed({"label": "top-grip"}, {}), "--teacher", "trial")
    assert column(result, "label") == ["top-grip", "front-wrap"]
    assert column(result, "taught") == ["front-wrap"] * 2


def test_a_feed_may_bring_a_new_class(robocsl, feed):
    result = robocsl(*REAL, "--locator", feed({"label": "glass"}, {"label": "Glass"}))
    assert (column(result, "decision"), column(result, "grasp")) == (["ask", "glass"], ["left"] * 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [({"label": "front-warp"}, "did you mean"), ({}, "label"), ({"label": "ask"}, "unknown label")],
)
def test_a_bad_line_ends_the_run_with_what_was_done(robocsl, feed, line, message):
    path = feed({"label": "ignore"}, line)
    result = robocsl(*REAL, "--locator", path, "--teacher", path)
    assert (result.status, column(result, "label")) == (2, ["ignore"])
    assert "line 2" in result.err
    assert message in result.err


def test_a_fault_exits_3_with_the_examples_saved_and_printed(robocsl, feed, monkeypatch, tmp_path):
    def grasp(robot, label):
        raise HardwareError("the cable is out")

    monkeypatch.setattr(Manipulator, "grasp", grasp)
    path = feed({"label": "ignore"}, {"label": "top-grip"})
    result = robocsl(*REAL, "--locator", path, "--state", tmp_path)
    assert (result.status, column(result, "label")) == (3, ["ignore"])
    assert json.loads(result.out)["stopped"] == "the cable is out"
    assert [record.taught for record in History(tmp_path).records] == ["ignore", "top-grip"]


def test_by_default_the_operator_locates_and_teaches(robocsl, stand_in, typed):
    place = "{x} {y} {heading}".format(**stand_in.place)
    typed(place, "", "1", place, "", place, "no", "ignore", place, "-", "done")
    result = robocsl(*REAL)
    assert column(result, "label") == ["front-wrap", "front-wrap", "ignore", None]
    assert result.json["summary"]["examples_seen"] == 3


def test_the_operator_locates_and_a_feed_of_labels_teaches(robocsl, stand_in, typed, tmp_path):
    (tmp_path / "labels").write_text('{"label": "ignore"}\n')
    typed(json.dumps(stand_in.place), "never asked")
    assert column(robocsl(*REAL, "--teacher", tmp_path / "labels"), "label") == ["ignore"]


def test_a_class_that_the_operator_adds_is_known_but_not_grasped(robocsl, typed, tmp_path):
    options = (*RUN, "--teacher", "operator", "--objects", 1, "--state", tmp_path)
    typed("top-grpi", "", "ask", "9", "glass", "y")
    first = robocsl(*options)
    assert "did you mean 'top-grip'" in first.err
    typed("")
    second = robocsl(*options)
    assert column(first, "label") == column(second, "decision") == ["glass"]
    assert column(second, "grasp") == ["left"]
    typed()
    assert robocsl(*options).status == 2


@pytest.mark.parametrize(
    "text", ["1.2 -0.3 90deg", "120 cm, -30 cm, 90 deg", "1.2,-.3,90°", "1.2 m; -0.3; 1.5707963"]
)
def test_positions_are_typed_in_any_usual_way_and_a_bad_one_is_asked_again(typed, text):
    typed("", "1", "1,2 0", "here", "1 2 3 4", "1 0 90", "nan 0", text)
    (position,) = operator_positions()
    found = [position[key] for key in ("x", "y", "heading")]
    assert found == pytest.approx([1.2, -0.3, math.pi / 2])


def test_waits_are_in_the_cost_and_the_summary(robocsl):
    result = robocsl(*RUN, "--objects", 4, "--arrival-rate", 2)
    last, summary = result.json["objects"][-1], result.json["summary"]
    assert (last["cost"] - last["sensing_seconds"]) % 1000 == pytest.approx(last["wait_seconds"])
    assert summary["longest_wait_seconds"] == last["wait_seconds"] > 100
    assert (summary["overloaded"], summary["busy_share"] > 0.99) == (True, True)


def test_a_trial_resumes_exactly_and_its_screen_fits(robocsl, tmp_path):
    options = (*RUN, "--teacher", "trial", "--objects")
    halves = [column(robocsl(*options, 2, "--state", tmp_path), "tries") for _ in range(2)]
    assert halves[0] + halves[1] == column(robocsl(*options, 4), "tries")
    screen = robocsl(*RUN[:-1], "--teacher", "trial", "--objects", 4, "--arrival-rate", 1).out
    assert max(map(len, screen.splitlines())) <= 80


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--arrival-rate", "-1"), "--arrival-rate"),
        (("--arrival-rate", "nan"), "--arrival-rate"),
        (("--teacher", "trail"), "operator, trial or a feed"),
        (("--teacher", "."), "is a folder"),
        (("--locator", "operator"), "give --port"),
        (("--sonar-port", "stand-in"), "give --port"),
        (("--port", "stand-in", "--teacher", "-"), "cannot share standard input"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_starts(robocsl, stand_in, options, message):
    result = robocsl(*RUN, *options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
