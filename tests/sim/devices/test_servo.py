"""The emulated servo does with each register what Feetech's memory table says."""

import pytest

from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import word
from robocsl.sim.devices.servo import ServoEmulator

START = 2000


def servo_with(settings):
    servo = ServoEmulator(1, START)
    servo.memory[reg.TEMPERATURE] = 35
    for address, data in settings.items():
        servo.write(address, bytes([data]) if isinstance(data, int) else data)
    return servo


@pytest.mark.parametrize(
    ("settings", "turned"),
    [
        ({reg.GOAL: word(2500)}, 500),
        ({reg.MAX_POSITION: word(2100), reg.GOAL: word(2500)}, 100),
        ({reg.MAX_POSITION: word(0), reg.GOAL: word(4500)}, 2500),
        ({reg.GOAL_SPEED: word(100), reg.GOAL: word(2500)}, 100),
        ({reg.PHASE: 8, reg.GOAL_SPEED: word(2), reg.GOAL: word(2500)}, 100),
        ({reg.PHASE: 4, reg.GOAL: word(2500)}, 0),
        ({reg.ACCELERATION: 2, reg.GOAL: word(2500)}, 100),
        ({reg.ACCELERATION: 100, reg.GOAL: word(2500)}, 500),
        ({reg.TORQUE_LIMIT: word(0), reg.GOAL: word(2500)}, 0),
        ({reg.P_GAIN: 0, reg.GOAL: word(2500)}, 0),
        ({reg.DEAD_BAND_UP: 16, reg.GOAL: word(2500)}, 485),
        ({reg.RESOLUTION: 2, reg.GOAL: word(1200)}, 400),
        ({reg.MAX_TEMPERATURE: 30, reg.GOAL: word(2500)}, 0),
        ({reg.MAX_TEMPERATURE: 30, reg.PROTECTIONS: 0, reg.GOAL: word(2500)}, 500),
        ({reg.MAX_VOLTAGE: 80, reg.PROTECTIONS: 1, reg.GOAL: word(2500)}, 0),
        ({reg.PHASE: 12 + 129, reg.GOAL: word(2196)}, -100),
        ({reg.PHASE: 12 + 1, reg.GOAL: word(2100)}, -3140),
        ({reg.MODE: 1, reg.GOAL_SPEED: word(-300)}, -300),
        ({reg.MODE: 2, reg.GOAL_PWM: word(-500, 10)}, -1570),
        ({reg.MODE: 3, reg.GOAL: word(300)}, 300),
    ],
)
def test_how_far_the_shaft_turns_in_a_second(settings, turned):
    servo = servo_with(settings)
    servo.advance(1.0)
    assert servo.angle - START == pytest.approx(turned, abs=2)


@pytest.mark.parametrize(
    ("settings", "position"),
    [
        ({reg.OFFSET: word(2040, 11)}, 4056),
        ({reg.OFFSET: word(2040, 11), reg.PHASE: 12 + 16}, -40),
        ({reg.RESOLUTION: 2}, 1000),
        ({reg.MODE: 3, reg.GOAL: word(-300)}, -300),
    ],
)
def test_what_the_position_reads(settings, position):
    assert servo_with(settings).memory.get(reg.POSITION) == position


@pytest.mark.parametrize(
    ("settings", "alarms"),
    [
        ({}, 0),
        ({reg.OVERLOAD_THRESHOLD: 25}, reg.OVERLOAD),
        ({reg.OVERLOAD_THRESHOLD: 25, reg.PROTECTIONS: 0}, 0),
        ({reg.MAX_CURRENT: word(50)}, reg.OVERCURRENT),
    ],
)
def test_the_alarms_of_a_long_squeeze(settings, alarms):
    servo = servo_with(settings | {reg.GOAL: word(START + 60)})
    servo.stop_at = START
    servo.advance(3.0)
    assert servo.memory[reg.STATUS] == alarms


def test_only_what_was_written_unlocked_outlasts_a_restart():
    servo = servo_with({reg.P_GAIN: 8, reg.LOCK: 0, reg.MAX_TORQUE: word(500), reg.MODEL: 1})
    servo.restart()
    assert (servo.memory[reg.P_GAIN], servo.memory.get(reg.TORQUE_LIMIT)) == (32, 500)
    assert servo.memory.get(reg.MODEL) == reg.STS3215
