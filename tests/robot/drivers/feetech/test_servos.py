"""The servo arm and the omni-wheel base, against emulated servos on a virtual clock."""

import math

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.errors import HardwareError
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.kinematics.frames import wrap
from robocsl.runtime.assembly import emulated_robot
from tests.monitored import observe_calls

SPEC = load_robot("lekiwi")
SCENE = load_scene(SPEC)


@pytest.fixture
def emulator():
    return emulated_robot(SPEC, SCENE, noise=0)


def test_the_joints_of_a_move_keep_pace_with_each_other(emulator):
    arm, path = emulator.connect().arm, []
    start = arm.joints()
    observe_calls(emulator.wire, "send", lambda _: path.append(emulator.device.joints))
    arm.move(start._replace(torso=start.torso + 1.0, roll=start.roll + 0.2))
    for joints in path:
        assert joints.roll - start.roll == pytest.approx(
            0.2 * (joints.torso - start.torso), abs=0.01
        )


@pytest.mark.parametrize("command", range(1, 16))
def test_the_first_move_survives_the_loss_of_any_one_command(emulator, command):
    arm = emulator.connect().arm
    goal = arm.joints()._replace(torso=0.3)
    emulator.wire.plan("lose", emulator.wire.commands + command)
    arm.move(goal)
    assert arm.joints() == pytest.approx(goal, abs=0.01)
    assert all(servo.memory[reg.TORQUE] for servo in emulator.device.servos)


def test_a_grip_is_kept_with_less_than_the_jaws_full_torque(emulator):
    gripper, jaw = emulator.connect().gripper, emulator.device.jaw
    emulator.world.held_width = lambda wrist, opening: 0.04
    gripper.set_jaw(0.0)
    assert gripper.is_holding()
    state = reg.ServoState.parse(jaw.read(reg.TORQUE, reg.STATE_SIZE))
    assert state.load < 0.8 * SPEC.servos.jaw_torque


def test_a_calibration_made_with_other_homing_offsets_is_refused(emulator):
    servos = SPEC.servos.model_copy(update={"homing_offsets": (0, 0, 120, 0, 0, 0)})
    with pytest.raises(HardwareError, match=r"servo 3 \(elbow\) has a homing offset of 0"):
        emulator.connect(SPEC.model_copy(update={"servos": servos}))


def test_a_blocked_wheel_is_reported_within_a_second(emulator):
    base = emulator.connect().base
    emulator.faults.add("stall")
    with pytest.raises(HardwareError, match=r"\(wheel\) has stalled"):
        base.drive(1.0)
    assert emulator.clock.now() < 1


def test_the_error_that_each_turn_leaves_does_not_accumulate(emulator):
    base, start = emulator.connect().base, emulator.world.base
    for _ in range(20):
        base.turn(0.1)
    assert abs(wrap(emulator.world.base.heading - start.heading - 2.0)) < math.radians(0.5)
