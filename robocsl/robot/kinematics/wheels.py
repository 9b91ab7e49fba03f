"""How far the wheels' odometry can be trusted."""

import math

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.frames import Pose

_LENGTH_SD, _DRIFT_SD = 0.035, 1.6 * DEGREE  # After one metre.
_TURN_SD = 2.6 * DEGREE  # After one radian.


def wheel_covariance(step: Pose) -> Floats:
    """Of a short motion's x, y and heading. Each variance grows as in a random walk."""
    length = math.hypot(step.x, step.y)
    heading = _DRIFT_SD**2 * length + _TURN_SD**2 * abs(step.heading)
    return np.diag([_LENGTH_SD**2 * length] * 2 + [heading])
