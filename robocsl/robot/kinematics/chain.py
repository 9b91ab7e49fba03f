"""Where the hand and the cameras are, in the base's frame."""

import math
from contextlib import suppress

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.cameras import CameraMount
from robocsl.config.robot import ArmSpec
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim, forward, inverse
from robocsl.robot.kinematics.transforms import transform
from robocsl.robot.limiter import LimitError

_BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
"""A camera's own frame is OpenCV's: x right, y down and z forward."""


def base_from_hand(arm: ArmSpec, joints: Joints) -> Floats:
    """The hand's frame starts at the wrist, with x toward the fingertips and the jaw along y."""
    reach, height, pitch, yaw, roll = forward(arm, joints, 0.0)
    wrist = arm.torso_ahead + reach * math.cos(yaw), reach * math.sin(yaw), height
    return transform(wrist, yaw, pitch, roll)


def base_from_camera(arm: ArmSpec, joints: Joints, mount: CameraMount) -> Floats:
    lens = transform((mount.ahead, mount.left, mount.up), mount.yaw, mount.pitch, mount.roll)
    link = base_from_hand(arm, joints) if mount.link == "hand" else np.eye(4)
    return np.asarray(link @ lens @ _BODY_FROM_OPTICAL)


def reach_for(
    arm: ArmSpec, point: Floats, along: float, pitch: float, roll: float = 0.0
) -> Joints | None:
    """The joints that put the point `along` the hand's axis at `point`, if there are any."""
    ahead, left = point[0] - arm.torso_ahead, point[1]
    aim = Aim(math.hypot(ahead, left), point[2], pitch, math.atan2(left, ahead), roll)
    with suppress(LimitError):
        joints = inverse(arm, aim, along)
        if all(joint.allows(angle, 0.0) for joint, angle in zip(arm.joints, joints, strict=True)):
            return joints
    return None
