"""The base's pose and its uncertainty, by an extended Kalman filter over x, y and heading."""

import cmath
import math

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.frames import Pose, wrap

# The standard deviations of a move's errors.
_ALONG, _ACROSS = 0.023, 0.01  # As shares of its length. The first includes the error of scale.
_DRIFT = 1 * DEGREE  # For each metre.
_TURN = 0.023  # As a share of the turn.
_NO_ERRORS, _UNKNOWN = np.zeros(6), np.eye(6)


class PoseFilter:
    def __init__(self, pose: Pose, position_sd: float, heading_sd: float) -> None:
        self.place, self.heading = complex(pose.x, pose.y), pose.heading
        self.covariance: Floats = np.diag([position_sd, position_sd, heading_sd]) ** 2

    @property
    def pose(self) -> Pose:
        return Pose(self.place.real, self.place.imag, self.heading)

    @property
    def heading_sd(self) -> float:
        return math.sqrt(self.covariance[2, 2])

    def position_sd(self, after: complex = 0j) -> float:
        """Return the standard deviation in the least certain direction, after this move."""
        return float(np.linalg.norm(self.error_sources(after)[:2], 2))

    def to_room(self, offset: complex) -> complex:
        """Return the place that is this far ahead (real) and left (imaginary) of the base."""
        return self.place + offset * cmath.rect(1, self.heading)

    def turn(self, angle: float) -> None:
        self.heading = wrap(self.heading + angle)
        self.covariance[2, 2] += (_TURN * angle) ** 2

    def move(self, step: complex, errors: Floats = _NO_ERRORS, known: Floats = _UNKNOWN) -> None:
        """Make a move, given the mean and the covariance of its six `error_sources`."""
        sources = self.error_sources(step)
        x, y, turn = (sources @ errors).tolist()
        self.place, self.heading = self.place + step + complex(x, y), wrap(self.heading + turn)
        self.covariance = sources @ known @ sources.T

    def error_sources(self, step: complex) -> Floats:
        """Return the 3 x 6 matrix that gives the pose's error after a move, from six standard
        normal variables. Three stand for the error now, and three for the move's own.

        Every part of one move shares the same six, so a ping on the way corrects its end too.
        """
        x, y = step.real, step.imag
        jacobian = np.array([[1, 0, -y], [0, 1, x], [0, 0, 1]])
        drift = _DRIFT * abs(step)
        own = [
            [_ALONG * x, -_ACROSS * y, -drift * y / 2],
            [_ALONG * y, _ACROSS * x, drift * x / 2],
            [0, 0, drift],
        ]
        return np.hstack([jacobian @ np.linalg.cholesky(self.covariance), own])
