"""Kinematics and odometry of a base on three omnidirectional wheels.

In the base frame (x ahead, y left; metres, radians and seconds), a wheel of radius r that stands R
from the centre and drives in the direction a turns at (vx cos a + vy sin a + R w) / r.
"""

import math
from collections.abc import Sequence

import numpy as np

from robocsl.config.robot import WheelsSpec
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN

_STALL_SECONDS = 0.6  # A driven wheel has stalled once it has lagged for this long.
_STALL_SHARE = 0.2  # A wheel lags if it makes less than this share of its commanded speed.
_MIN_DRIVEN_SPEED = 100  # Ticks per second. A slower wheel is not checked for a stall.


class StallWatch:
    def __init__(self) -> None:
        self._lag_seconds = [0.0, 0.0, 0.0]

    def update(self, wanted: Sequence[float], found: Sequence[float], seconds: float) -> int | None:
        """Take the wheels' speeds over some seconds. Return the index of one that has stalled."""
        for i, (driven, turning) in enumerate(zip(wanted, found, strict=True)):
            lags = abs(driven) > _MIN_DRIVEN_SPEED and abs(turning) < _STALL_SHARE * abs(driven)
            self._lag_seconds[i] = self._lag_seconds[i] + seconds if lags else 0.0
        return next((i for i, lag in enumerate(self._lag_seconds) if lag > _STALL_SECONDS), None)


class OmniWheels:
    """Converts between the base's motion, as (ahead, left, anticlockwise), and wheel ticks."""

    def __init__(self, spec: WheelsSpec) -> None:
        rows = [(math.cos(angle), math.sin(angle), spec.from_centre) for angle in spec.angles]
        self._to_wheels = np.array(rows) / spec.radius * TICKS_A_TURN / math.tau
        self._from_wheels = np.linalg.inv(self._to_wheels)
        self._top_speed = spec.top_speed

    def wheel_speeds(self, velocity: Sequence[float]) -> list[float]:
        """Return ticks per second. If a wheel would be too fast, all are slowed in proportion."""
        speeds: list[float] = (self._to_wheels @ velocity).tolist()
        overspeed = max(1.0, max(map(abs, speeds)) / self._top_speed)
        return [speed / overspeed for speed in speeds]

    def displacement(self, ticks: Sequence[float]) -> tuple[float, float, float]:
        """Return the base's change of pose, in its starting frame, for these wheel ticks.

        Constant wheel speeds trace a circular arc, and this is its chord (the SE(2) exponential).
        """
        ahead, left, turn = (self._from_wheels @ ticks).tolist()
        chord = math.sin(turn / 2) / (turn / 2) if turn else 1.0
        cos, sin = chord * math.cos(turn / 2), chord * math.sin(turn / 2)
        return cos * ahead - sin * left, sin * ahead + cos * left, turn
