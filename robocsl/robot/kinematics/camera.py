"""Where a camera is on the robot, and where a point appears in its frame (the pinhole model)."""

import math
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.hand import SensorSpec
from robocsl.config.robot import ArmSpec
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import forward
from robocsl.robot.kinematics.frames import Pose


class CameraPose(NamedTuple):
    """A camera in the base frame."""

    position: tuple[float, float, float]
    pitch: float
    yaw: float
    field_of_view: float
    """From its left edge to its right."""

    @classmethod
    def of(cls, arm: ArmSpec, camera: SensorSpec, joints: Joints) -> "CameraPose":
        mount = camera.mount
        reach, height, pitch, yaw = mount.ahead, mount.up, 0.0, 0.0
        if mount.link == "hand":
            reach, height, pitch, yaw, _ = forward(arm, joints, mount.ahead, mount.up)
        beside = Pose(arm.torso_ahead, 0, yaw).ahead(reach).turned(math.pi / 2)
        x, y, _ = beside.ahead(mount.left)
        return cls((x, y, height), pitch + mount.pitch, yaw + mount.yaw, camera.field_of_view)

    def focal_length(self, width: int) -> float:
        """In pixels, for a frame of this width."""
        return width / 2 / math.tan(self.field_of_view / 2)

    def project(self, points: Floats, width: int, height: int) -> tuple[Floats, Floats, Floats]:
        """Return each point's column and row, and its depth along the camera's axis."""
        x, y, z = (points - self.position).T
        level = (x + 1j * y) * np.exp(-1j * self.yaw)
        tilted = (level.real + 1j * z) * np.exp(-1j * self.pitch)
        scale = self.focal_length(width) / np.maximum(tilted.real, 1e-6)
        return width / 2 - scale * level.imag, height / 2 - scale * tilted.imag, tilted.real
