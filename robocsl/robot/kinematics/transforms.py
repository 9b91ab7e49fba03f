"""Rigid transforms as 4 x 4 matrices. `a_from_b` takes a point in frame b to frame a."""

import math

import numpy as np

from robocsl.arrays import Floats
from robocsl.robot.kinematics.frames import Pose


def transform(position: object, yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Floats:
    """A frame at `position`, turned left by `yaw`, then up by `pitch`, then about its x axis."""
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(a), math.sin(a)) for a in (yaw, -pitch, roll))
    matrix = np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, 0],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, 0],
            [-sp, cp * sr, cp * cr, 0],
            [0, 0, 0, 1],
        ]
    )
    matrix[:3, 3] = position
    return matrix


def from_pose(pose: Pose) -> Floats:
    """The transform out of the frame that stands on the floor at this pose."""
    return transform((pose.x, pose.y, 0.0), pose.heading)


def apply(a_from_b: Floats, points: Floats) -> Floats:
    """Transform points, whose coordinates lie along the last axis."""
    return np.asarray(points @ a_from_b[:3, :3].T + a_from_b[:3, 3])


def inverse(a_from_b: Floats) -> Floats:
    return np.asarray(np.linalg.inv(a_from_b))
