import os
import re
import signal
import termios
import time
from contextlib import contextmanager

import pytest

from robocsl.config.settings import Settings
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.arm import forward
from robocsl.storage.history import History
from tests.served import served, wait_until
from tests.terminal import on_terminal

TOP_LEFT = "\x1b[1;1H"


@pytest.fixture(autouse=True)
def _own_config(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path / "config"))


@contextmanager
def teleop(name):
    with served(name) as robot:
        ports = ["--port", robot.port] + ["--sonar-port", robot.sonar_port] * bool(robot.sonar_port)
        options = ["--locator", robot.feed, "--state", robot.folder / "state"]
        with on_terminal("teleop", "--robot", name, *ports, *options) as session:
            session.expect("Nothing moves until")
            yield robot, session


def assert_restored(session):
    assert session.modes() == session.first_modes
    assert session.output.rindex("\x1b[?25h\x1b[?1049l") > session.output.rindex(TOP_LEFT)
    assert "Traceback" not in session.output


def sent(robot, statement):
    return [data for _, data in robot.heard if data.startswith(statement)]


def test_jogs_and_poses():
    with teleop("hero2000") as (robot, session):
        spec, device = robot.emulator.device.body.spec, robot.emulator.device
        session.type("\x1b")  # an arrow, in two reads; alone, its last byte would turn the base
        session.watch(0.1)
        session.type("[A")
        session.expect("Base    x     2 ")
        assert (len(sent(robot, b"DRIVE")), sent(robot, b"TURN")) == (1, [])

        session.type("v")
        session.expect("sonar   0.")

        rest = forward(spec.arm, device.joints, spec.gripper.tip)
        session.type("+u")
        session.expect("z   130 mm")
        raised = forward(spec.arm, device.joints, spec.gripper.tip)
        assert raised == pytest.approx(rest._replace(height=0.13), abs=1e-4)

        session.type("mhigh\r5]")
        session.expect(">roll   35.0")
        session.type("b1\r")
        session.expect(">roll    0.0")
        assert list(Settings("hero2000", robot.port).calibration_store.poses()) == ["high"]

        for height in (100, 70, 40, 10):
            session.type("o")
            session.expect(f"z {height:5d} mm")
        session.type("o")
        session.expect("Refused: the ")
        session.type("q")
        assert session.status() == 0
        assert_restored(session)
        frame = re.findall(r"H(.*?)\x1b\[K", "H" + session.output.split(TOP_LEFT)[-1])
        assert len(frame) == 24
        assert frame[2].endswith("deg")


def test_motion_ends_when_a_held_key_does():
    with teleop("lekiwi") as (robot, session):
        robot.server.clock.speed_up = 1.0
        session.type("+")
        start = robot.emulator.world.base
        for _ in range(50):
            session.type("a")
            session.watch(0.02)
        released = time.monotonic()

        def last_steered():
            session.watch(0)
            return max(at for at, data in robot.heard if data[4:6] == b"\x83\x2e")

        wait_until(lambda: time.monotonic() - last_steered() > 0.5)
        turned = robot.emulator.world.base.seen_from(start).heading
        assert 20 * DEGREE < turned < 15 * 15 * DEGREE  # all 50 steps would take over 12 s
        assert last_steered() - released < 1.5
        assert not robot.is_driving()


def test_sensing_grasping_and_teaching(robocsl):
    with teleop("hero2000") as (robot, session):
        session.type("t1\r")
        session.expect("an example needs a reading")
        session.type("n")
        session.expect("Now press p")
        label = robot.emulator.world.thing.spec.label
        session.type("pv sweep\r1\r")
        session.expect("height-deg")
        session.expect("first ping")
        session.type("g1\r")
        session.expect("front-wrap: held", "front-wrap: missed")
        session.type(f"t{label}\r")
        session.expect("Saved example 1")
        session.type("q")
        assert session.status() == 0
        state = robot.folder / "state"
        (record,) = History(state).records
        assert (record.taught, record.readings[0].measurement) == (label, "v-sweep@26in,270deg")
        options = ["--locator", robot.feed, "--state", state, "--objects", 1, "--json"]
        run = robocsl("run", "--port", robot.port, "--learner", "cs-id3", *options)
        assert run.json["summary"]["examples_seen"] == 2


def drive_off(robot, session):
    session.type("n")
    session.expect("Now press p")
    robot.server.clock.speed_up = 1.0
    session.type("p1\r8\r")
    wait_until(lambda: session.watch(0) or robot.is_driving())


def test_space_stops_a_procedure_and_latches():
    with teleop("lekiwi") as (robot, session):
        drive_off(robot, session)
        session.type(" ")
        session.expect("STOPPED")
        wait_until(lambda: not robot.is_driving(), seconds=1)
        stood = robot.emulator.world.base
        session.type("w")
        session.expect("Refused: the robot is stopped")
        session.type("\rp")
        session.expect("press n first")
        assert robot.emulator.world.base == stood
        robot.emulator.faults.add("unplug")
        assert session.status() == 3
        assert_restored(session)


def test_a_signal_stops_the_wheels_and_restores_the_terminal():
    with teleop("lekiwi") as (robot, session):
        drive_off(robot, session)
        os.kill(session.child.pid, signal.SIGHUP)
        assert session.status() == 130
        assert not robot.is_driving()
        assert_restored(session)


def test_ctrl_c_stops_the_wheels_and_ctrl_z_and_ctrl_s_freeze_nothing():
    with teleop("lekiwi") as (robot, session):
        assert session.modes()[6][termios.VSUSP] != session.first_modes[6][termios.VSUSP]
        session.type("\x1a\x13-")
        session.expect("speed slow", seconds=5)
        drive_off(robot, session)
        session.type("\x03")
        assert session.status(seconds=5) == 130
        assert not robot.is_driving()
        assert_restored(session)


def test_closing_the_terminal_stops_the_wheels_and_ends_the_program():
    with teleop("lekiwi") as (robot, session):
        drive_off(robot, session)
        session.hang_up()
        session.child.join(10)
        assert session.child.exitcode == 130
        assert not robot.is_driving()


def test_an_unknown_escape_sequence_moves_nothing_and_escape_cancels_a_prompt():
    with teleop("hero2000") as (robot, session):
        session.type("\x1b[1;99D")  # read as letters, this would turn the base
        session.watch(0.3)
        session.type("mab\x7f")
        session.expect("(Esc cancels): a_")
        session.type("\x1b")
        session.expect("\x1b[24;1H\x1b[K", seconds=5)
        assert sent(robot, b"TURN") == []


def test_it_needs_a_terminal(robocsl):
    assert "ssh -t" in robocsl("teleop").err
