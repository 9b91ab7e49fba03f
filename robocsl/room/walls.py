"""Predicts the echo of a room's walls, for a sonar that looks over the objects.

The nearest point of a wall in the beam is on the beam's edge, unless the beam includes the
perpendicular. So for a wall at distance d whose normal is at angle a from the beam's axis,

    range = d / cos(max(a - half_angle, 0))

A ping square on to a wall therefore measures the position, and an oblique one the heading too.
"""

import math

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import RoomSpec
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.arm import Aim

BEARINGS = np.arange(4) * math.pi / 2  # The directions in which the four walls lie.
_BELOW_LEVEL = 2 * DEGREE  # The beam's lower edge dips this far, so it includes the perpendicular.
_INCIDENCE_SHARE = 0.72  # An oblique ping meets its wall at this share of the glancing limit.


class Walls:
    """Poses are arrays whose last axis is x, y and heading."""

    def __init__(self, spec: RobotSpec, room: RoomSpec) -> None:
        self._spec, self._room, sonar = spec, room, spec.sonar
        self.pitch = sonar.half_angle - _BELOW_LEVEL
        slant = sonar.half_angle + _INCIDENCE_SHARE * sonar.glancing_limit
        self.oblique = math.acos(math.cos(slant) / math.cos(self.pitch))
        """How far an oblique ping is turned from its wall's perpendicular."""

    def ranges(self, poses: Floats, aim: Aim) -> Floats:
        """Return the range of the nearest wall that faces the beam, or infinity."""
        sonar = self._spec.sonar
        distances, bearing = self._from_sonar(poses, aim)
        cosines = math.cos(aim.pitch) * np.cos(bearing[..., None] - BEARINGS)
        incidence = np.maximum(np.arccos(cosines) - sonar.half_angle, 0)
        echoes = np.where(incidence <= sonar.glancing_limit, distances / np.cos(incidence), np.inf)
        return np.asarray(echoes.min(axis=-1))

    def is_unambiguous(self, pose: Floats, aim: Aim) -> bool:
        """Return whether the beam meets one wall before it comes near any other, or a corner."""
        sonar, expected = self._spec.sonar, float(self.ranges(pose, aim))
        distances, bearing = self._from_sonar(pose, aim)
        off_axis = np.abs((bearing - BEARINGS + math.pi) % math.tau - math.pi)
        approach = np.cos(np.maximum(off_axis - sonar.half_angle - _BELOW_LEVEL, 0))
        is_in_range = 1.5 * sonar.min_range < expected < 0.95 * sonar.max_range
        return is_in_range and np.count_nonzero(distances <= expected * approach + 1e-6) == 1

    def _from_sonar(self, poses: Floats, aim: Aim) -> tuple[Floats, Floats]:
        """Return the sonar's distance from each wall, and its bearing."""
        x, y, heading = np.moveaxis(poses, -1, 0)
        mount = self._spec.sonar.pose
        offset = self._spec.arm.torso_ahead + complex(aim.reach, mount.left) * np.exp(1j * aim.yaw)
        at = x + 1j * y + offset * np.exp(1j * heading)
        gaps = [self._room.length - at.real, self._room.width - at.imag, at.real, at.imag]
        return np.stack(gaps, axis=-1), np.asarray(heading + aim.yaw + mount.yaw)
