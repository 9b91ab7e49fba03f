"""Whole runs in a small room, with a learner that needs no lessons."""

import pytest

from robocsl.errors import HardwareError, InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.history import History
from robocsl.storage.room_map import load_room
from tests.rooms import BIN, CARTON, START, TUBE, SmallRoom, named


def test_it_bins_what_it_can_asks_about_what_is_too_wide_and_maps_a_tables_leg(tmp_path):
    leg = {"x": 1.4, "y": 0.2, "length": 0.01, "width": 0.01}
    room = SmallRoom(tmp_path, TUBE | {"y": 0.65}, CARTON | {"heading": 0.3}, tables=[leg])
    entries = {entry["number"]: entry for entry in room.run()}.values()
    assert sorted(e["bin"] or e["question"][:17] for e in entries) == ["bin", "it seems too wide"]
    assert room.world.outcome() == {"objects": 2, "in_place": 2, "knocked_over": 0, "collisions": 0}
    stored = load_room(room.state)
    assert sorted(each.state for each in stored.objects) == ["done", "in question"]
    assert stored.is_finished
    assert stored.pose[:2] == pytest.approx(room.world.base[:2], abs=0.04)


@pytest.mark.parametrize(
    ("start", "thing"),
    [(START, {"x": 0.78, "y": 1.0}), (START | {"y": 1.17, "heading": 1.57}, {"x": 1.1, "y": 0.8})],
)
def test_it_looks_before_it_first_moves(tmp_path, start, thing):
    room = SmallRoom(tmp_path, TUBE | thing, start=start)
    assert [entry["bin"] for entry in room.run()] == ["bin"]
    assert room.is_unharmed()


def test_an_answer_sends_a_later_run_back_and_the_floor_is_looked_at_afresh(tmp_path):
    room = SmallRoom(tmp_path, TUBE, TUBE | {"kind": "pill-bottle", "x": 1.5, "y": 1.2})
    with room.robot(None) as robot:
        (entry,) = robot.run(supervise="none", locator=named(TUBE))
        robot.answer(entry["number"], "high-wrap")
    room.world.objects[1].pose = room.world.objects[1].stood_at = Pose(0.62, 0.45)  # on its way
    room.world.base = Pose(*START.values())
    (again,) = room.run(None, locator=[])
    assert (again["number"], again["action"], again["bin"]) == (1, "high-wrap", "bin")
    assert room.world.objects[0].bin == "bin"
    assert room.is_unharmed()


def stop_at(robot, motion, is_holding, share=0.6):
    """Cut a motion of the base short, as a stop in the middle of it does."""
    limiter, whole = robot._session.limiter, getattr(robot._session.limiter, motion)

    def part(*sizes):
        if limiter.is_holding() != is_holding or sum(map(abs, sizes)) < 0.2:
            return whole(*sizes)
        whole(*(share * size for size in sizes))
        raise KeyboardInterrupt

    setattr(limiter, motion, part)


@pytest.mark.parametrize("motion", ["slide", "turn"])
def test_stopped_in_mid_carry_it_finds_its_place_and_delivers(tmp_path, motion):
    room = SmallRoom(tmp_path, TUBE)
    with room.robot() as robot:
        stop_at(robot, motion, is_holding=True)
        with pytest.raises(KeyboardInterrupt):
            list(robot.run(supervise="none", locator=named(TUBE)))
    stored = load_room(room.state)
    assert room.world.base.distance_to(Pose(*stored.pose)) < 3 * stored.sd
    assert [each.state for each in stored.objects] == ["to do"]
    assert room.run(locator=[]) == []
    assert (History(room.state).record(1).bin, room.world.objects[0].bin) == ("bin", "bin")
    assert [(each.state, each.bin) for each in load_room(room.state).objects] == [("done", "bin")]
    assert room.is_unharmed()


def test_a_load_is_delivered_after_its_servos_have_restarted(tmp_path):
    room = SmallRoom(tmp_path, TUBE)
    with room.robot() as robot:
        stop_at(robot, "slide", is_holding=True)
        with pytest.raises(KeyboardInterrupt):
            list(robot.run(supervise="none", locator=named(TUBE)))
    room.emulator.faults.add("reboot")
    room.run(locator=[])
    assert (History(room.state).record(1).bin, room.world.objects[0].bin) == ("bin", "bin")


def test_work_that_a_stop_cut_short_stays_due(tmp_path):
    room = SmallRoom(tmp_path, TUBE)
    with room.robot() as robot:
        robot._session.manipulator.grasp = lambda _: 1 / 0
        with pytest.raises(ZeroDivisionError):
            list(robot.run(supervise="none", locator=named(TUBE)))
    (entry,) = room.run(None, locator=[])
    assert (entry["number"], entry["bin"]) == (1, "bin")


@pytest.mark.parametrize("y", [0.22, 0.58])
def test_it_follows_a_bin_that_has_been_moved(tmp_path, y):
    room = SmallRoom(tmp_path, TUBE, true={"bin": BIN | {"y": y}})
    assert [entry["bin"] for entry in room.run(locator=named(TUBE))] == ["bin"]
    assert room.world.objects[0].bin == "bin"
    assert room.is_unharmed()


def test_with_no_bin_it_keeps_its_grip(tmp_path):
    room = SmallRoom(tmp_path, TUBE, true={"bin": None})
    with pytest.raises(HardwareError, match=r"finds no bin.*still in the jaw"):
        room.run(locator=named(TUBE))
    assert (History(room.state).record(1).bin, room.world.on_floor) == (None, [])


@pytest.mark.parametrize(("fault", "message"), [("moved", "is lost"), ("deaf", "same answer")])
def test_a_robot_that_cannot_hear_its_walls_stops_and_says_why(tmp_path, fault, message):
    room = SmallRoom(tmp_path, TUBE)
    if fault == "moved":
        room.world.base = Pose(0.85, 0.3, 1.6)
    else:
        room.world.scripted_ranges = iter(lambda: None, 0)
    before = room.world.base
    with pytest.raises(HardwareError, match=message):
        room.run()
    assert room.world.base.distance_to(before) < 0.01


def test_a_room_needs_a_base_and_a_room_frame_needs_a_room(mock_robot):
    with pytest.raises(InputError, match="no base"):
        mock_robot("so101", scene="room")
    with pytest.raises(InputError, match="no `room`"):
        list(mock_robot("lekiwi").run(1, locator=[{"x": 1, "y": 0, "frame": "room"}]))
