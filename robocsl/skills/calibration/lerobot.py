"""Imports the joints' calibration from a LeRobot calibration file."""

from pathlib import Path

from robocsl.config.presets import Document, merge
from robocsl.config.robot import JointSpec
from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.interfaces import Joints
from robocsl.skills.calibration.joints import (
    MAX_STOPPED_TRAVEL,
    NO_JOINT_DEVIATIONS,
    JointRange,
    changes_for,
    too_little_travel,
)
from robocsl.skills.calibration.lerobot_file import Motor, read_motors
from robocsl.skills.calibration.procedure import CalibrationProcedure, CalibrationResult, deg_text

_WHOLE_TURN = 0, TICKS_A_TURN - 1
"""The range that LeRobot writes for the roll, which it does not measure."""
_FIRST_POSE_TICKS = 2047
"""What every motor reads in the pose with which LeRobot's calibration begins."""
_NEAR_TICKS = 60
MAX_JAW_TRAVEL = 150 * DEGREE
_MAX_TRAVELS = {
    "torso": 255 * DEGREE,
    "arm": 235 * DEGREE,
    "elbow": 215 * DEGREE,
    "pitch": 225 * DEGREE,
    "roll": MAX_STOPPED_TRAVEL,
}
"""The SO-101's end stops allow 10 to 17 deg less than these, in owners' sound calibrations."""
_WIDE_JAW = 70 * DEGREE


def import_joints(path: Path, procedure: CalibrationProcedure) -> CalibrationResult:
    """Take each joint's zero to be the middle of its range, as LeRobot does. Nothing moves."""
    nominal, motors = procedure.spec(NO_JOINT_DEVIATIONS), read_motors(path)
    if nominal.servos is None:
        raise InputError(f"{nominal.name} has no servos, so a LeRobot file cannot describe it")
    *arm, jaw = motors.values()
    closed, opened = JawScale(nominal.gripper, nominal.servos).ends
    jaw_travel = abs(opened - closed) * TICK
    joints = list(zip(Joints._fields, arm, nominal.arm.joints, strict=True))
    problems = [*(_joint_problem(*each) for each in joints), _jaw_problem(jaw, jaw_travel)]
    if found := [f"{name}: {text}" for name, text in zip(motors, problems, strict=True) if text]:
        raise InputError(
            f"{path} cannot describe this arm. {'. '.join(found)}. Calibrate again in LeRobot, "
            "from the middle of each joint's travel, or run `robocsl calibrate joints`"
        )
    scale = {"servos": {"ranges": [_ends_of_scale(motor) for motor in motors.values()]}}
    homing = _homing_offsets(path, motors, procedure, scale)
    ranges = [_range_of(motor) for motor in arm]
    residuals = {
        f"{name}, swept less drawn range": deg_text(_travel(motor) - joint.max + joint.min)
        for name, motor, joint in joints
        if (motor.range_min, motor.range_max) != _WHOLE_TURN
    }
    ends = _range_of(jaw)
    shut, sign = (ends.high, -1) if jaw.drive_mode else (ends.low, 1)
    jaw_range = JointRange(shut, shut + sign * jaw_travel, shut)
    changes = changes_for(nominal, ranges, [jaw_range], homing)
    return CalibrationResult(merge(changes, scale), residuals)


def _ends_of_scale(motor: Motor) -> list[int]:
    return sorted((motor.range_min, motor.range_max), reverse=bool(motor.drive_mode))


def _homing_offsets(
    path: Path, motors: dict[str, Motor], procedure: CalibrationProcedure, scale: Document
) -> list[int]:
    """Return the servos' homing offsets, which must be the file's."""
    nominal = procedure.spec(NO_JOINT_DEVIATIONS | scale)
    with procedure.connections.connect(nominal, False) as connection:
        if connection.servos is None:  # LeRobot's host, whose values connecting has checked
            return [motor.homing_offset for motor in motors.values()]
        offsets = connection.servos.homing_offsets
    for (name, motor), (id, offset) in zip(motors.items(), offsets.items(), strict=True):
        if (motor.id, motor.homing_offset) != (id, offset):
            raise InputError(
                f"{path} is another robot's, or out of date: {name} has ID {motor.id} and homing "
                f"offset {motor.homing_offset} there, but {id} and {offset} here; calibrate again"
            )
    return list(offsets.values())


def _joint_problem(name: str, motor: Motor, joint: JointSpec) -> str | None:
    if name == "roll" and (motor.range_min, motor.range_max) == _WHOLE_TURN:
        return None
    travel = _travel(motor)
    if problem := _encoder_problem(motor):
        return problem
    if travel > _MAX_TRAVELS[name]:
        return f"the {name} joint cannot turn through {deg_text(travel)}"
    problem = too_little_travel(travel, joint)
    return problem and f"the {name} joint {problem}"


def _jaw_problem(motor: Motor, needed: float) -> str | None:
    travel = _travel(motor)
    if problem := _encoder_problem(motor):
        return problem
    if travel > MAX_JAW_TRAVEL:
        return f"the jaw cannot turn through {deg_text(travel)}"
    if travel < needed:
        return f"the jaw was opened by {deg_text(travel)}, and needs {deg_text(needed)}"
    # Owners begin with the jaw shut or half open, so the end at which it began is the shut one.
    began_at_top = abs(motor.range_max - _FIRST_POSE_TICKS) < _NEAR_TICKS
    if began_at_top and travel > _WIDE_JAW and not motor.drive_mode:
        return (
            "the jaw began at the top of its range, so it may close the other way; if it does, "
            "set its drive_mode to 1"
        )
    return None


def _encoder_problem(motor: Motor) -> str | None:
    low, high = motor.range_min, motor.range_max
    if low > high:
        return f"its range_min, {low}, is above its range_max, {high}"
    if low < 0 or high >= TICKS_A_TURN:
        return f"its range, {low} to {high}, crosses the end of the encoder's 0 to 4095"
    if low < _NEAR_TICKS and high >= TICKS_A_TURN - _NEAR_TICKS:
        return f"its range, {low} to {high}, is a whole turn, so its encoder wrapped"
    return None


def _travel(motor: Motor) -> float:
    return (motor.range_max - motor.range_min) * TICK


def _range_of(motor: Motor) -> JointRange:
    low, high = ((end + motor.homing_offset) * TICK for end in (motor.range_min, motor.range_max))
    return JointRange(low, high, (low + high) / 2)
