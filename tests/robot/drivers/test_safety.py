"""Real child processes and real signals, against the emulator on pseudo-terminals."""

import json
import os
import pty
import signal
import termios
import time
from contextlib import closing

import pytest

from robocsl.config.robot import load_robot
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.ports.port import SerialPort
from tests.served import served, wait_until

BOTH = pytest.mark.parametrize("name", ["hero2000", "lekiwi"])


@pytest.mark.parametrize(
    ("name", "signals"),
    [
        ("hero2000", [signal.SIGINT]),
        ("lekiwi", [signal.SIGINT, signal.SIGINT]),
        ("lekiwi", [signal.SIGTERM]),
        ("lekiwi", [signal.SIGHUP]),
    ],
)
def test_a_signal_stops_the_robot_and_the_terminal_is_as_it_was(name, signals):
    master, slave = pty.openpty()
    settings = termios.tcgetattr(slave)
    with served(name) as robot, robot.run(stdin=os.ttyname(slave)) as child:
        robot.catch_driving()
        first, *later = signals

        def hear(data):  # a later signal comes as the stop is heard, before it is answered
            robot.heard.append((time.monotonic(), data))
            if later and robot.emulator.backend.stop in data:
                os.kill(child.pid, later.pop())

        sent, robot.server.on_command = time.monotonic(), hear
        os.kill(child.pid, first)
        robot.seconds_to_stop(sent)
        status, out, err = robot.ended(child)
        assert status == 130
        assert "Traceback" not in err
        assert first.name in json.loads(out)["stopped"]
        assert not robot.is_driving()
    assert termios.tcgetattr(slave) == settings
    os.close(master), os.close(slave)


@BOTH
def test_the_watchdog_stops_the_wheels_when_the_whole_group_is_killed(name):
    with served(name) as robot, robot.run() as child:
        robot.catch_driving()
        sent = time.monotonic()
        os.killpg(child.pid, signal.SIGKILL)
        assert robot.seconds_to_stop(sent) < 0.5
        wait_until(lambda: not robot.is_driving(), seconds=1)


def test_a_frozen_controller_has_its_wheels_stopped_and_does_not_drive_on():
    with served("lekiwi") as robot, robot.run() as child:
        robot.catch_driving()
        os.kill(child.pid, signal.SIGSTOP)
        wait_until(lambda: not robot.is_driving(), seconds=3)
        time.sleep(0.2)
        os.kill(child.pid, signal.SIGCONT)
        status, _, err = robot.ended(child)
        assert (status, "no longer trusted" in err) == (3, True)
        assert not robot.is_driving()


@BOTH
def test_stop_ends_a_run_that_a_second_controller_cannot_join(name, robocsl):
    with served(name) as robot, robot.run() as child:
        robot.catch_driving()
        second = robocsl("home", "--robot", name, "--port", robot.port)
        assert (second.status, "another program has it" in second.err) == (3, True)
        assert robocsl("stop", "--robot", name, "--port", robot.port, "--json").json["ended_a_run"]
        status, _, err = robot.ended(child)
        assert (status, "robocsl stop" in err) == (3, True)
        assert not robot.is_driving()


def test_a_pulled_cable_ends_the_run_and_the_wheels_stop_once_it_is_back(robocsl):
    with served("lekiwi") as robot, robot.run() as child:
        robot.catch_driving()
        robot.emulator.faults.add("unplug")
        status, _, err = robot.ended(child)
        assert (status, "check the cable" in err) == (3, True)
        assert '"label"' in (robot.folder / "state/journal.jsonl").read_text()
        assert robot.is_driving()  # nothing can tell it
        (robot.folder / "faults").write_text("clear\n")
        wait_until(lambda: not robot.is_driving(), seconds=3)
        assert robocsl("home", "--robot", "lekiwi", "--port", robot.port).status == 0


@BOTH
def test_stow_folds_before_it_relaxes_and_home_unfolds(name, robocsl):
    with served(name) as robot:
        options = ("--robot", name, "--port", robot.port, "--json")
        rest = robot.emulator.device.joints
        stowed = robocsl("stow", *options).json["joints"].values()
        assert list(stowed) == pytest.approx(load_robot(name).arm.stowed, abs=0.002)
        if name == "lekiwi":
            assert not any(servo.memory[reg.TORQUE] for servo in robot.emulator.device.servos)
        else:
            assert [data for _, data in robot.heard][-2] == b"MOTORS OFF\r"
        joints = robocsl("home", *options).json["joints"].values()
        assert list(joints) == pytest.approx(rest, abs=0.002)


def test_the_advice_for_a_hot_servo_can_be_followed(robocsl):
    with served("so101") as robot:
        options = ("--robot", "so101", "--port", robot.port)
        robocsl("home", *options)
        robot.emulator.faults.add("hot")
        advice = robocsl("stow", *options).err.split("`")[1]
        assert robocsl(*advice.split()[1:], *options).status == 0
        assert not any(servo.memory[reg.TORQUE] for servo in robot.emulator.device.servos)


def test_checking_a_dialect_sends_only_queries(robocsl):
    with served("hero2000") as robot:
        result = robocsl("dialect", "--port", robot.port, "--json").json
    assert result["statements"]["turn 90 deg left"] == "TURN 90\r"
    assert result["answers"]["fingers"] == "empty"
    assert [data[:6] for _, data in robot.heard] == [b"PRINT "] * 4


@pytest.mark.parametrize(
    ("attached", "change", "message"),
    [
        ("hero2000", "extends: lekiwi", "no servo answers"),
        ("lekiwi", "extends: lekiwi\nservos: {baud: 115200}", "115200 baud"),
        ("so101", "extends: lekiwi", r"servo 7 (wheel)"),
    ],
)
def test_the_wrong_device_or_baud_rate_is_refused(robocsl, tmp_path, attached, change, message):
    (tmp_path / "robot.yaml").write_text(f"name: mine\n{change}")
    with served(attached) as robot:
        before = robot.emulator.device.joints
        result = robocsl("stow", "--robot", tmp_path / "robot.yaml", "--port", robot.port)
        assert (result.status, robot.emulator.device.joints) == (3, before)
    assert message in result.err
    assert robot.port in result.err


def test_a_port_that_cannot_be_used_is_refused_with_its_fix(robocsl, tmp_path):
    (tmp_path / "file").touch()
    for port, fix in [("absent", "plugged in"), ("file", "not a serial port")]:
        result = robocsl("home", "--port", tmp_path / port)
        assert (result.status, fix in result.err) == (3, True), result.err


@pytest.mark.skipif(os.geteuid() == 0, reason="nothing is forbidden to root")
def test_a_forbidden_port_is_refused_with_its_fix(robocsl):
    with served("hero2000") as robot:
        (robot.folder / "port").chmod(0)
        assert "dialout" in robocsl("home", "--port", robot.port).err


def test_a_pyserial_url_is_a_port():
    with closing(SerialPort("loop://", 9600)) as port:
        port.write(b"abc")
        assert (port.discard_input(), port.descriptor()) == (b"abc", None)
