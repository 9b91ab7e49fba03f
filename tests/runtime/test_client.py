"""`robocsl.connect`, on the simulator and on the emulator's ports."""

import json
import threading
from pathlib import Path

import pytest

import robocsl
from robocsl import HardwareError, InputError
from robocsl.storage.history import History
from tests.served import served


def test_entries_are_those_of_the_command(request):
    options = ("--robot", "lekiwi", "--objects", 2, "--teach", 1, "--supervise", "none", "--json")
    printed = request.getfixturevalue("robocsl")("run", *options).json["objects"]
    with robocsl.connect("lekiwi") as robot:
        assert list(robot.run(2, supervise="none", teach=1)) == printed


def test_a_locator_is_advanced_only_when_the_robot_is_ready(mock_robot):
    robot, events = mock_robot(), []

    def locator():
        for x in (1.2, "150 cm"):
            events.append("asked")
            yield {"x": x, "y": 0}

    run = robot.run(locator=locator())
    assert events == robot.mock.motions == []
    for _ in run:
        events.append("done")
    assert events == ["asked", "done"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"supervise": "doubt"}, "doubts"),
        ({"teach": -1}, "teach"),
        ({"objects": 1.5}, "objects"),
        ({"locator": {"x": 1, "y": 0}}, "locator takes"),
        ({"teacher": "operator"}, "teacher takes"),
    ],
)
def test_a_bad_option_is_refused_before_anything_moves(mock_robot, options, message):
    robot = mock_robot()
    with pytest.raises(InputError, match=message):
        robot.run(**options)
    assert robot.mock.motions == []


@pytest.mark.parametrize(("label", "message"), [("front-warp", "did you mean"), (3, "is text")])
def test_a_teachers_bad_label_is_not_learned(mock_robot, tmp_path, label, message):
    with pytest.raises(InputError, match=message):
        list(mock_robot(state=tmp_path).run(1, teacher=lambda _: label))
    assert not any(record.taught for record in History(tmp_path).records)


@pytest.mark.parametrize("name", ["hero2000", "lekiwi"])
def test_a_fault_stops_every_run_until_a_reset(mock_robot, tmp_path, name):
    robot = mock_robot(name, state=tmp_path)
    robot.mock.fault("unplug", after=3)
    with pytest.raises(HardwareError) as fault:
        list(robot.run(1))
    robot.mock.fault("clear")
    robot.mock.motions.clear()
    with pytest.raises(HardwareError, match="stopped"):
        list(robot.run(1))
    robot.reset()
    assert robot.mock.motions == []
    assert len(list(robot.run(1))) == 1
    stops = [(e.cause, e.reason) for e in History(tmp_path).events if e.event == "stop"]
    assert stops == [("fault", str(fault.value)), ("finished", "all objects are done")]


def test_a_fault_that_is_ridden_out_is_in_the_journal(mock_robot, tmp_path):
    robot = mock_robot("lekiwi", state=tmp_path)
    robot.mock.fault("warm")
    list(robot.run(1))
    assert any(e.event == "warning" and "62" in e.reason for e in History(tmp_path).events)


def test_a_folder_takes_one_robot_at_a_time_and_a_closed_one_says_so(mock_robot, tmp_path):
    robot = mock_robot(state=tmp_path)
    with pytest.raises(InputError, match="another run"):
        mock_robot(state=tmp_path)
    robot.close()
    mock_robot(state=tmp_path)
    with pytest.raises(InputError, match="closed"):
        robot.run(1)


def lines_of(path):
    with Path(path).open("rb", buffering=0) as feed:
        while True:
            yield json.loads(feed.readline())


@pytest.mark.parametrize("name", ["hero2000", "lekiwi"])
def test_on_a_port_another_thread_stops_it_and_a_reset_carries_on(tmp_path, name):
    with served(name) as emulator:
        paths = emulator.server.paths
        ports = {"port": paths["port"], "sonar_port": paths["sonar_port"]}
        with robocsl.connect(name, **ports, state=tmp_path, learner="cs-id3") as robot:
            stopper = threading.Timer(0.3, robot.stop)
            stopper.start()
            with pytest.raises(HardwareError, match="stopped by the program"):
                list(robot.run(locator=lines_of(paths["feed"]), supervise="none"))
            stopper.join()
            robot.reset()
            (entry,) = robot.run(1, locator=lines_of(paths["feed"]))
    assert entry["taught"] == entry["label"] is not None
