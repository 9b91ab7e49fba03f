"""Whole runs in a small room, with a learner that needs no lessons."""

import json
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from robocsl import HardwareError, InputError
from robocsl.mission.results import summarise
from robocsl.perception.sonar import outline
from robocsl.robot.kinematics.frames import Pose
from robocsl.room.explorer import Explorer
from robocsl.room.floor import Detection, FloorMap
from robocsl.room.inspector import Inspector
from robocsl.room.navigator import Navigator
from robocsl.room.travel import RoomTravel
from robocsl.runtime.session import Session
from robocsl.storage.room_map import load_room
from robocsl.testing import ScriptedLearner

TUBE, CARTON = {"kind": "tube", "x": 1.15, "y": 0.65}, {"kind": "carton", "x": 1.1, "y": 1.1}
BIN = {"x": 0.15, "y": 0.5, "radius": 0.15, "height": 0.05}
START = {"x": 0.5, "y": 1.0, "heading": 0}


@pytest.fixture
def room(tmp_path, mock_robot):
    def connect(*objects, decision="high-wrap", start=START, **options):
        size = {"length": 1.6, "width": 1.5, "start": start, "objects": objects}
        (scene := tmp_path / "scene.yaml").write_text(json.dumps({"room": size, "bin": BIN}))
        robot = mock_robot("lekiwi", scene=scene, learner=ScriptedLearner(decision), **options)
        return robot, robot._session.emulator.world

    return connect


def test_it_finds_bins_and_leaves_what_is_there(room, tmp_path):
    robot, world = room(TUBE, CARTON | {"heading": 0.6}, state=tmp_path / "state")
    entries = {entry["kind"]: entry for entry in robot.run(supervise="none")}
    assert world.outcome() == {"objects": 2, "in_place": 2, "knocked_over": 0, "collisions": 0}
    assert (entries["tube"]["bin"], entries["carton"]["decision"]) == ("bin", "ignore")
    stored = load_room(tmp_path / "state")
    assert sorted(each.state for each in stored.objects) == ["done", "left"]
    assert stored.is_finished
    assert stored.pose[:2] == pytest.approx(world.base[:2], abs=0.06)
    sideways = [m.target[1] for m in robot.mock.motions if m.name == "slide"]
    assert max(map(abs, sideways)) > 0.1


def find_all_floor_free_on_the_way(monkeypatch, when):
    drive = Navigator._drive_and_listen

    def drive_and_see_all(navigator, step):
        drive(navigator, step)
        if when():
            navigator.floor.mark_free(0j, 10.0)
            navigator.search.add([])

    monkeypatch.setattr(Navigator, "_drive_and_listen", drive_and_see_all)


def test_an_object_stays_on_the_map_when_its_floor_is_found_free_during_its_delivery(
    room, tmp_path, monkeypatch
):
    robot, world = room(TUBE, state=tmp_path / "state")
    find_all_floor_free_on_the_way(monkeypatch, robot._session.robot.limiter.is_holding)
    list(robot.run(supervise="none"))
    assert world.outcome()["in_place"] == 1
    assert [each.state for each in load_room(tmp_path / "state").objects] == ["done"]


def test_a_false_object_whose_floor_is_found_free_on_the_way_is_forgotten(room, monkeypatch):
    robot, _ = room()
    navigator = robot._session.robot.travel.navigator
    find_all_floor_free_on_the_way(monkeypatch, lambda: True)
    monkeypatch.setattr(Inspector, "can_see", lambda *_: False)
    monkeypatch.setattr(Explorer, "look_around", lambda _: navigator.floor.mark_free(0j, 10.0))
    navigator.objects.add(Detection(1.3 + 0.4j, 0.03))
    assert list(robot.run(supervise="none")) == []
    assert navigator.objects.all == []
    assert navigator.pose.place.real > START["x"] + 0.2


def test_it_looks_for_the_bin_again_if_its_first_pings_are_lost(room, monkeypatch):
    robot, world = room(TUBE)
    hears_rim, tries = RoomTravel._hears_rim, count()
    monkeypatch.setattr(RoomTravel, "_hears_rim", lambda *given: next(tries) and hears_rim(*given))
    list(robot.run(supervise="none", locator=[TUBE | {"frame": "room"}]))
    assert (next(tries), world.outcome()["in_place"]) == (2, 1)


def test_an_answer_sends_it_back_for_an_object_that_a_feed_named(room):
    robot, world = room(TUBE, decision=None)
    (entry,) = robot.run(supervise="none", locator=[{"x": 1.17, "y": 0.66, "frame": "room"}])
    assert (entry["action"], world.outcome()["in_place"]) == ("left", 0)
    robot.answer(entry["number"], "high-wrap")
    (again,) = robot.run(supervise="none", locator=[])
    assert (again["number"], again["action"], again["bin"]) == (1, "high-wrap", "bin")
    assert world.outcome()["in_place"] == 1
    assert robot._session.journal.record(1).action == "high-wrap"
    last = robot._session.journal.record(1)
    summary = summarise([replace(last, action="left", grasp="left"), last], 0)
    assert (summary["alone_labelled"], summary["alone_as_labelled"]) == (1, 1)


def test_it_keeps_hold_if_the_bin_is_missing_and_delivers_once_it_is_back(room):
    robot, world = room(TUBE)
    bin = world.bins.pop()
    with pytest.raises(HardwareError, match="no bin at"):
        list(robot.run(supervise="none", locator=[TUBE | {"frame": "room"}]))
    assert not world.on_floor
    world.bins.append(bin)
    robot.reset()
    assert list(robot.run(supervise="none", locator=[])) == []
    assert world.outcome()["in_place"] == 1


def test_after_a_restart_it_has_its_map_and_finds_its_place(room, tmp_path):
    robot, world = room(TUBE, decision=None, state=tmp_path / "state")
    next(robot.run(supervise="none", locator=[TUBE | {"frame": "room"}]))
    robot.answer(1, "high-wrap")
    old = robot._session
    robot.close()
    world.base = Pose(world.base.x - 0.05, world.base.y + 0.15, world.base.heading + 0.4)
    with pytest.MonkeyPatch.context() as patch:
        connection = old.emulator.connect(), old.emulator.clock
        patch.setattr(
            "robocsl.runtime.base_session.Journal",
            lambda *a, **_: type(old.journal)(*a, simulated=True),
        )
        patch.setattr("robocsl.runtime.connection.ReopenableConnection.open", lambda _: connection)
        patch.setattr(
            "robocsl.runtime.connection.ReopenableConnection.require_calibrated_jaw", lambda _: None
        )
        spec, scene = old.robot.spec, old.robot.scene
        session = Session(spec, scene, "cs-id3", port="mock", state=tmp_path / "state")
        restarted = type(robot).__mro__[1](session)
        with restarted:
            (entry,) = restarted.run(supervise="none", locator=[])
    assert (entry["number"], entry["bin"], world.outcome()["in_place"]) == (1, "bin", 1)


@pytest.mark.parametrize("x", [0.9, 0.92, 1.1])
def test_a_short_object_that_is_mapped_too_far_off_gets_its_true_place_and_width(room, x):
    robot, _ = room({"kind": "pill-bottle", "x": x, "y": 1.0}, noise=0)
    travel = robot._session.robot.travel
    item = travel.navigator.objects.add(Detection(complex(x + 0.05, 1.0), 0.03))
    travel.inspector.inspect(item)
    assert item.place == pytest.approx(complex(x, 1.0), abs=0.012)
    assert item.width == pytest.approx(0.036, abs=0.005)


def test_an_inspection_that_meets_a_joints_limit_is_put_off(room, monkeypatch):
    find_sides, calls = outline.find_sides, count()

    def at_first_too_far_round(view, halvings):
        if not next(calls):
            view.ping(view.rest._replace(yaw=3.0))
        return find_sides(view, halvings)

    monkeypatch.setattr(outline, "find_sides", at_first_too_far_round)
    robot, world = room(TUBE)
    list(robot.run(supervise="none"))
    assert world.outcome()["in_place"] == 1


def test_the_unseen_floor_beside_an_object_does_not_shut_off_a_bin(room, monkeypatch):
    """Each carton's far side is made to stay unseen, which closes the gap between them."""
    cartons = [CARTON | {"x": 0.75, "y": y, "heading": "45 deg"} for y in (0.42, 1.02)]
    robot, world = room(*cartons, TUBE | {"x": 1.2, "y": 0.5}, start=START | {"x": 1.3, "y": 1.1})
    covered = FloorMap.covered

    def but_beside_cartons(floor, beam, places, distance):
        gaps = [abs(places - complex(each["x"], each["y"])) for each in cartons]
        return covered(floor, beam, places, distance) & (np.min(gaps, axis=0) > 0.15)

    monkeypatch.setattr(FloorMap, "covered", but_beside_cartons)
    list(robot.run(supervise="none"))
    assert (world.outcome()["in_place"], world.outcome()["knocked_over"]) == (3, 0)


def test_a_robot_that_is_lost_stops_and_says_so(room):
    robot, world = room(TUBE)
    world.base = Pose(1.3, 0.25, 2.3)
    world.room = world._walls._room = world.room.model_copy(update={"length": 3.5, "width": 3.2})
    with pytest.raises(HardwareError, match="lost"):
        list(robot.run(supervise="none"))
    assert not {"slide", "drive"} & {motion.name for motion in robot.mock.motions}


def test_a_room_needs_a_base_and_a_room_frame_needs_a_room(mock_robot):
    with pytest.raises(InputError, match="no base"):
        mock_robot("so101", scene="room")
    with pytest.raises(InputError, match="no `room`"):
        list(mock_robot("lekiwi").run(1, locator=[{"x": 1, "y": 0, "frame": "room"}]))
