"""Where the base can stand to work on an object or a bin, with room for the arm."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.arm import finger_overhang
from robocsl.robot.kinematics.frames import wrap
from robocsl.room.navigator import Navigator
from robocsl.room.paths import distances_from

DIRECTIONS = np.exp(1j * np.arange(24) * math.tau / 24).tolist()
_MAX_TORSO_YAW = 50 * DEGREE  # The torso makes up this much, to save the base a turn.
_SWEEP = 15 * DEGREE  # To each side, through which the arm swings as it senses.


class Stand(NamedTuple):
    place: complex
    heading: float


class Stands:
    """The stands around one target, on the map as it is now.

    The unknown cells within `radius` of the target are taken to be the target itself.
    """

    def __init__(
        self, spec: RobotSpec, navigator: Navigator, target: complex, radius: float
    ) -> None:
        self._spec, self._navigator, self.target = spec, navigator, target
        self._floor = floor = navigator.floor
        others = navigator.blocked() & ~floor.near([(target, radius)])
        self._gaps = np.minimum(distances_from(others, floor.cell), floor.wall_gaps + radius)
        self._fingertip_reach = spec.sonar.rest_reach + finger_overhang(spec)

    def facing(self, direction: complex, reach: float) -> list[Stand]:
        """Return the stands that put the torso's axis `reach` from the target, in this direction.

        The first needs the least turning. There are none if the arm or the beam would be blocked.
        """
        torso, opening = self.target + direction * reach, self._spec.gripper.opening
        along = np.linspace(0, reach, 12)
        widths = 0.6 * opening + np.minimum(along, self._fingertip_reach) * math.sin(_SWEEP)
        widths[along > self._fingertip_reach] = opening
        if (self._gaps[self._floor.index(torso - direction * along)] < widths).any():
            return []
        bearing, now = cmath.phase(-direction), self._navigator.pose.heading
        lazy = bearing + min(max(wrap(now - bearing), -_MAX_TORSO_YAW), _MAX_TORSO_YAW)
        headings = [lazy, bearing] if self._navigator.can_slide else [bearing]
        return [Stand(torso - cmath.rect(self._spec.arm.torso_ahead, h), h) for h in headings]
