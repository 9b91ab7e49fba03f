"""Commands on a robot that other programs have used, through the emulator's pseudo-terminals."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from robocsl.config.settings import Settings
from robocsl.robot.drivers import registry
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import sync_write, word
from robocsl.robot.ports.port import SerialPort
from tests.served import served, wait_until
from tests.terminal import on_terminal


@pytest.fixture(autouse=True)
def _own_config(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def robot():
    with served("lekiwi") as robot:
        robot.options = "--robot", "lekiwi", "--port", robot.port
        robot.with_sonar = *robot.options, "--sonar-port", robot.sonar_port
        robot.servos = robot.emulator.device.servos
        yield robot


def leave(robot, address, values):
    with closing(SerialPort(robot.port, 1_000_000)) as port:
        port.write(sync_write(address, values))
        id, data = next(iter(values.items()))
        wait_until(lambda: robot.servos[id - 1].read(address, len(data)) == data)


def findings(result, check):
    checks = json.loads(result.out)["checks"]
    return [f"{each['status']}: {each['detail']}" for each in checks if each["check"] == check]


def run_one(robocsl, robot):
    options = "--locator", robot.feed, "--objects", 1, "--learner", "cs-id3", "--json"
    return robocsl("run", *robot.with_sonar, *options)


def test_teleop_with_stale_limits_and_turning_wheels(robot):
    leave(robot, reg.MIN_POSITION, {3: word(650) + word(1450)})
    leave(robot, reg.GOAL_SPEED, dict.fromkeys((7, 8, 9), word(500)))
    before = [servo.angle for servo in robot.servos[:6]]
    with on_terminal("teleop", *robot.with_sonar) as terminal:
        terminal.expect("already turning")
        terminal.expect("Joints")
        assert not robot.is_driving()
        terminal.type("w")
        wait_until(lambda: robot.servos[2].memory[reg.TORQUE])
        terminal.type("q")
        assert terminal.status() == 0
    assert [servo.angle for servo in robot.servos[:6]] == before
    assert not robot.is_driving()


@pytest.mark.parametrize("command", ["doctor", "ports", "stop", "stow --here"])
def test_no_command_leaves_the_wheels_turning(robocsl, robot, command):
    leave(robot, reg.MODE, {7: b"\x02"})
    leave(robot, reg.GOAL_PWM, {7: word(300)})
    options = [robot.port] if command == "ports" else robot.options
    assert robocsl(*command.split(), *options).status == 0
    assert not robot.is_driving()


def test_the_doctor_reports_what_it_corrects_and_fails_what_it_cannot(robocsl, robot, caplog):
    leave(robot, reg.OVERLOAD_THRESHOLD, {5: b"\x19"})
    leave(robot, reg.GOAL_SPEED, {7: word(500)})
    result = robocsl("doctor", *robot.options, "--json")
    assert (result.status, caplog.text) == (0, "")
    assert findings(result, "settings") == [
        "warning: servo 5 (roll) had overload threshold 25 (register 36), now 80"
    ]
    assert "already turning" in findings(result, "wheels")[0]
    leave(robot, reg.PHASE, {2: b"\x0d"})
    result = robocsl("doctor", *robot.options, "--json")
    assert (result.status, "servo 2 (arm)" in result.err) == (3, True)


def test_one_wild_reading_fails_neither_the_doctor_nor_a_stow(robocsl, robot):
    for at, command in [(2, "doctor"), (3, "stow"), (12, "stow")]:
        robot.emulator.wire.plan("wild-reading", robot.emulator.wire.commands + at)
        assert robocsl(command, *robot.options).status == 0


def test_a_lost_write_leaves_no_speed_limit_once_the_port_is_closed(robocsl, robot):
    def lose_the_lifting(data):  # on a busy machine, several packets arrive together
        if sync_write(reg.GOAL_SPEED, dict.fromkeys(range(1, 6), word(0))) in data and not lost:
            lost.append(robot.emulator.faults.add("lose"))

    lost, robot.server.on_command = [], lose_the_lifting
    assert robocsl("stow", *robot.options).status == 0
    assert lost
    assert not any(servo.memory.get(reg.GOAL_SPEED) for servo in robot.servos)


def test_a_real_jaw_does_not_move_until_it_is_calibrated(robocsl, robot, monkeypatch):
    monkeypatch.setattr(registry, "is_pseudo_terminal", lambda _: False)
    assert "not calibrated" in findings(robocsl("doctor", *robot.options, "--json"), "jaw")[0]
    result = run_one(robocsl, robot)
    assert (result.status, "calibrate joints" in result.err) == (3, True)
    assert not any(servo.memory[reg.TORQUE] for servo in robot.servos)
    calibration = {"servos": {"homing_offsets": [0] * 6}}
    Settings("lekiwi", robot.port).calibration_store.save("joints", calibration)
    assert findings(robocsl("doctor", *robot.options, "--json"), "jaw")[0].startswith("ok")


def test_the_doctor_fails_a_jaw_that_reads_past_shut(robocsl, robot):
    calibration = {"servos": {"homing_offsets": [0] * 6, "jaw_closed": 2500, "jaw_open": 3300}}
    Settings("lekiwi", robot.port).calibration_store.save("joints", calibration)
    result = robocsl("doctor", *robot.options)
    assert (result.status, "from shut" in result.err) == (3, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell")
@pytest.mark.parametrize("port", ["port", "sonar_port"])
def test_a_program_that_has_a_port_open_without_a_lock_is_named(robocsl, robot, port):
    script = "import os, sys; os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", script, getattr(robot, port)], **pipes) as other:
        other.stdout.readline()
        result = robocsl("doctor", *robot.with_sonar)
        stop = robocsl("stop", *robot.options)
        other.communicate(b"\n")
    assert (result.status, f"(process {other.pid})" in result.err, stop.status) == (3, True, 0)


@pytest.mark.parametrize(
    ("fault", "words"),
    [("sonar-fingers", "own fingers"), ("sonar-covered", "too near"), ("sonar-silent", "too near")],
)
def test_the_doctor_explains_a_blocked_sonar(robocsl, robot, fault, words):
    robot.emulator.faults.add(fault)
    assert words in findings(robocsl("doctor", *robot.with_sonar, "--json"), "sonar")[0]


@pytest.mark.parametrize("fault", ["sonar-fingers", "sonar-covered"])
def test_a_run_learns_nothing_from_a_blocked_sonar(robocsl, robot, fault):
    robot.emulator.faults.add(fault)
    result = robocsl("run", *robot.with_sonar, "--locator", robot.feed, "--objects", 1, "--json")
    assert (result.status, json.loads(result.out)["summary"]["examples_seen"]) == (3, 0)
