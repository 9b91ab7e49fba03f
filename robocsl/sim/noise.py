"""The simulator's noise. The constants are standard deviations and probabilities at scale 1."""

from dataclasses import dataclass

import numpy as np

from robocsl.config.units import DEGREE, INCH
from robocsl.robot.kinematics.frames import Pose

RANGE = 0.15 * INCH  # Of a sonar range, plus `RANGE_SHARE` of the range.
RANGE_SHARE = 0.003
HALF_ANGLE = 1 * DEGREE  # Of the beam, from ping to ping.
STOP = (0.5 * INCH, 2 * DEGREE)  # Of the position and heading at which the base stops.
LOCATOR = (0.5 * INCH, 3 * DEGREE)  # Of a sighting's position and heading.
SIZE_SHARE = 0.02  # Of an object's size, relative to its nominal size.
DURATION_SHARE = 0.05  # Of a motion's duration, relative to its nominal duration.
LOST_PINGS = 0.02  # The probability of no echo.
SPURIOUS_PINGS = 0.005  # The probability of a uniformly random range.
LIGHT_SHARE, TINT_SHARE = 0.15, 0.05  # Of the light on an object, and then of each colour in it.
PIXEL = 4.0  # Of each colour of a pixel, out of 255.
JAW_WIDTH = 0.0015  # Of the opening at which the jaw meets an object.
WEIGHT, WEIGHT_SHARE = 0.02, 0.1  # Of the kilograms that the shoulder feels, plus this share.

MAX_SCALE = 10.0  # Much beyond this scale, sizes and durations would be drawn below zero.


@dataclass(frozen=True)
class Noise:
    """Draws Gaussian errors and random events, with their sizes multiplied by `scale`."""

    scale: float
    rng: np.random.Generator

    def apart(self) -> "Noise":
        """Return independent noise. Drawing from it does not change what this one draws."""
        return Noise(self.scale, self.rng.spawn(1)[0])

    def error(self, sd: float) -> float:
        return self.scale * sd * self.rng.standard_normal()

    def factor(self, share: float) -> float:
        """Draw a positive multiplier with mean 1 and this standard deviation."""
        return max(1 + self.error(share), 0.1)

    def happens(self, chance: float) -> bool:
        return self.rng.random() < self.scale * chance

    def displace(self, pose: Pose, sds: tuple[float, float]) -> Pose:
        position_sd, heading_sd = sds
        x, y, heading = pose
        return Pose(
            x + self.error(position_sd),
            y + self.error(position_sd),
            heading + self.error(heading_sd),
        )
