"""The nominal duration of each motion, as used for costs, for timeouts and by the emulator."""

from robocsl.config.robot import RobotSpec
from robocsl.robot.interfaces import Joints


def turn_seconds(spec: RobotSpec, angle: float) -> float:
    assert spec.base is not None
    return spec.settle_time + abs(angle) / spec.base.turn_speed


def drive_seconds(spec: RobotSpec, length: float) -> float:
    assert spec.base is not None
    return spec.settle_time + abs(length) / spec.base.speed


def move_seconds(spec: RobotSpec, start: Joints, end: Joints) -> float:
    moves = zip(spec.arm.joints, start, end, strict=True)
    return spec.settle_time + max(abs(b - a) / joint.speed for joint, a, b in moves)


def jaw_seconds(spec: RobotSpec, change: float) -> float:
    return spec.settle_time + abs(change) / spec.gripper.speed
