"""The arm's poses for looking: across the floor, and at one object from each side."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from robocsl.arrays import Floats
from robocsl.config.cameras import WRIST
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.arm import inverse as arm_inverse
from robocsl.robot.kinematics.chain import base_from_camera, base_from_hand
from robocsl.robot.kinematics.collision import CollisionModel
from robocsl.robot.kinematics.transforms import apply, inverse

STANDOFF = 0.30
"""The base parks with an object this far ahead of its centre, where the hand can point down."""

_AIM_HEIGHT = 0.03
_AIM = np.array([0.0, -math.tan(8 * DEGREE)])  # Above the picture's centre, clear of the fingers.
_LOWEST_FINGERTIP = 0.21  # Above anything that the robot would pick up.
_LOW_FINGERTIP = 0.14  # For calibrating, over floor that has been seen to be clear.
_SELF_GAP = 0.003
_JOINT_MARGIN = 6 * DEGREE  # Leaves room for a calibration's offsets.
_LOOKOUT, _LOOKING_DOWN = Aim(-0.055, 0.4), Aim(-0.005, 0.355, -28 * DEGREE)  # Of the wrist.
_HELD_OUT = Aim(0.095, 0.36, -10 * DEGREE)
_CARRYING = Aim(-0.04, 0.375, -14 * DEGREE)


class Side(NamedTuple):
    """Where the camera would best be, as seen from the object."""

    azimuth: float
    """Anticlockwise from the robot's own side."""
    elevation: float
    distance: float


SIDES = {
    "near": Side(0.0, 58 * DEGREE, 0.33),
    "left": Side(-80 * DEGREE, 50 * DEGREE, 0.33),
    "above": Side(180 * DEGREE, 78 * DEGREE, 0.30),
    "right": Side(80 * DEGREE, 50 * DEGREE, 0.33),
}


def lookout(spec: RobotSpec, pan: float = 0.0) -> Joints:
    """The pose for travel: the hand level and drawn in, so that its camera sees the floor ahead."""
    return arm_inverse(spec.arm, _LOOKOUT._replace(yaw=pan), 0.0)


def looking_down(spec: RobotSpec, pan: float = 0.0) -> Joints:
    """The pose that shows the floor next to the base, which the lookout cannot see."""
    return arm_inverse(spec.arm, _LOOKING_DOWN._replace(yaw=pan), 0.0)


def carrying(spec: RobotSpec, pan: float = 0.0) -> Joints:
    """The pose in which the wrist camera sees the floor ahead, over the top of what is held."""
    return arm_inverse(spec.arm, _CARRYING._replace(yaw=pan), 0.0)


def held_out(spec: RobotSpec) -> Joints:
    """The pose in which a load hangs clear of the arm, and above a bin's rim."""
    return arm_inverse(spec.arm, _HELD_OUT, 0.0)


def viewpoint(
    spec: RobotSpec, side: Side, ahead: float = STANDOFF, lowest: float = _LOWEST_FINGERTIP
) -> Joints:
    """The joints that aim the wrist camera at an object so far ahead, from about that side."""
    arm, mount, bulk = spec.arm, spec.cameras[WRIST].mount, CollisionModel(spec)
    target = np.array([ahead, 0.0, _AIM_HEIGHT])
    level = -math.cos(side.elevation)
    toward = level * math.cos(side.azimuth), level * math.sin(side.azimuth)
    wanted = target + side.distance * np.array([*toward, math.sin(side.elevation)])

    def errors(angles: Floats) -> list[float]:
        camera, hand = (
            base_from_camera(arm, Joints(*angles), mount),
            base_from_hand(arm, Joints(*angles)),
        )
        seen = apply(inverse(camera), target)
        fingertip = apply(hand, np.array([spec.gripper.tip, 0, 0]))
        too_low = max(lowest - fingertip[2], 0)
        # A sonar under the wrist meets the forearm, when the hand points far down.
        too_near = spec.has_sonar and _SELF_GAP - bulk.clearance([Joints(*angles)]).robot
        aim = 2 * (seen[:2] / seen[2] - _AIM)
        return [*(camera[:3, 3] - wanted), *aim, 10 * too_low, 50 * max(too_near, 0)]

    limits = np.array([(j.min + _JOINT_MARGIN, j.max - _JOINT_MARGIN) for j in arm.joints])
    start = looking_down(spec, math.sin(side.azimuth) / 2)
    return Joints(*least_squares(errors, np.clip(start, *limits.T), bounds=limits.T).x.tolist())


def calibration_poses(spec: RobotSpec) -> list[Joints]:
    """Overlapping views of the floor ahead, over which every joint varies widely."""
    views = [  # azimuth, elevation and distance; then how far ahead the camera aims
        (0, 50, 0.5, 0.44),
        (0, 58, 0.33, 0.3),
        (-80, 50, 0.33, 0.3),
        (-60, 45, 0.24, 0.36),
        (0, 60, 0.2, 0.38),
        (180, 78, 0.3, 0.3),
        (180, 70, 0.2, 0.3),
        (60, 45, 0.24, 0.36),
        (80, 50, 0.33, 0.3),
        (0, 70, 0.4, 0.38),
    ]
    return [
        viewpoint(spec, Side(azimuth * DEGREE, elevation * DEGREE, distance), ahead, _LOW_FINGERTIP)
        for azimuth, elevation, distance, ahead in views
    ]
