"""Live teleop on a terminal, against emulators on their ports."""

import pytest

from robocsl.storage.history import History
from robocsl.storage.pictures import pictures_of
from tests.served import served, wait_until
from tests.terminal import on_terminal


@pytest.mark.parametrize("unplugged", ["leader", "robot"])
def test_lerobots_keys_drive_and_following_ends_when_either_arm_is_unplugged(unplugged):
    with served("lekiwi") as robot, served("so101") as leader:
        robot.server.clock.speed_up = 1.0
        options = "--robot", "lekiwi", "--port", robot.port, "--leader", leader.port
        for led, leading in zip(robot.emulator.device.arm, leader.emulator.device.arm, strict=True):
            leading.angle = led.angle + 60 * (led.id == 1)
            leading.advance(0)
        with on_terminal("teleop", *options, "--state", robot.folder) as session:
            session.expect("Nothing moves until")
            start = robot.emulator.world.base
            session.type("a")
            wait_until(lambda: robot.emulator.world.base != start and not robot.is_driving())
            moved = robot.emulator.world.base.seen_from(start)
            assert moved.y > 0.005 > abs(moved.x) + abs(moved.heading)
            session.type(" ")
            session.expect("STOPPED")
            session.type("e")
            session.expect("Refused: the robot is stopped")
            assert robot.emulator.device.joints.torso == 0
            session.type("\re")
            session.expect("Leader  following")
            wait_until(lambda: robot.emulator.device.joints.torso > 0.08)
            {"leader": leader, "robot": robot}[unplugged].emulator.faults.add("unplug")
            assert session.status() == 3
    assert ("the leader arm: lost" in session.output) == (unplugged == "leader")
    assert "check the cable" in session.output


@pytest.mark.model
@pytest.mark.world
def test_an_object_that_is_looked_at_becomes_a_lesson_about_its_kind_and_bin(tmp_path):
    (world := tmp_path / "world.yaml").write_text(
        "{size: [3 m, 3 m], start: {x: 1 m, y: 1.5 m, heading: 0 deg}, wall_tags: false,"
        " objects: [{prop: brick, kind: brick, x: 1.3 m, y: 1.5 m}]}"
    )
    options = "--robot", "lekiwi-stock", "--world", world, "--state", tmp_path
    with on_terminal("teleop", *options) as session:
        session.expect("Nothing moves until", seconds=120)
        session.type("t")
        session.expect("Refused: a lesson needs pictures")
        session.type("n")
        session.expect("Seen in 5 views", seconds=120)
        session.type("tLego\rtoys\r")
        session.expect("Saved lesson 1: Lego, which goes in toys")
        session.type("q")
        assert session.status() == 0
    history = History(tmp_path)
    (record,) = history.records
    assert (record.taught, record.bin, history.destinations) == ("Lego", None, {"Lego": "toys"})
    assert {*pictures_of(tmp_path, record)} == {"near", "front", "left", "above", "right"}
