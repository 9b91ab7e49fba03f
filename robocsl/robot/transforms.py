"""Rigid transforms as 4 x 4 matrices. `a_from_b` takes a point in frame b to frame a."""

import numpy as np
from scipy.spatial.transform import Rotation

from robocsl.core.arrays import Floats
from robocsl.kinematics.frames import Pose


def transform(position: object, yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Floats:
    """A frame at `position`, turned left by `yaw`, then up by `pitch`, then about its x axis."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("ZYX", [yaw, -pitch, roll]).as_matrix()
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
