"""Localises a robot with a sonar against a map of walls.

A smooth wall echoes from its nearest point, over a range of headings that nobody has measured, and
so does a corner (Leonard and Durrant-Whyte 1992). Any ping may also be lost, or meet something that
is not on the map. The likelihood is a mixture of all these (Thrun, Burgard and Fox 2005, 6.3).

The belief is a Gaussian. Each update weighs samples from it, and fits the next one to them.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.perception.percepts import Echo, Percept
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.world.odometer import Odometer

_WALL_ANGLE, _CORNER_ANGLE, _FADE = 27 * DEGREE, 12 * DEGREE, 3 * DEGREE  # Where half still echo.
_SQUARE_ON = 16 * DEGREE  # Any wall echoes within this.
_LOST, _CLUTTER = 0.05, 0.1  # A chance; and one for each metre.
_RANGE_SHARE = 0.004
_ALONG, _ACROSS, _DRIFT, _TURN = 0.025, 0.012, 1.2 * DEGREE, 0.025  # After a metre; of a turn.
_LEAST = np.diag([0.003, 0.003, 0.3 * DEGREE]) ** 2
_SAMPLES, _STAGES = 800, 3
_SEARCH_SAMPLES, _SEARCH_SDS = 5000, (0.05, 0.05, 6 * DEGREE)
_AGREEING, _MISSED = 3.5, 0.2  # Standard deviations; and for each ping that heard its wall.

Verdict = Literal["heard", "hidden", "missed"]
"""Something nearer, such as a table's leg, may hide a wall. Nothing explains a miss."""


class WallLocaliser(Odometer):
    """`corners` go anticlockwise round the room. `range_sd` is that of a short range."""

    def __init__(self, corners: Floats, range_sd: float, max_range: float) -> None:
        super().__init__(Pose(0, 0))
        self.corners, self._range_sd, self._max_range = corners, range_sd, max_range
        sides = np.roll(corners, -1, axis=0) - corners
        self.normals = np.arctan2(-sides[:, 0], sides[:, 1])
        """The heading that faces each wall."""
        self._poses, self._rng = [Pose(0, 0)], np.random.default_rng(0)

    def pose(self, node: int) -> Pose:
        return self._poses[node]

    def set_pose(self, odometry: Pose, pose: Pose, sds: Sequence[float]) -> None:
        self.odometry.append(odometry)
        self._poses.append(pose)
        self._covariance = np.diag(sds) ** 2

    def update(self, percept: Percept) -> None:
        if percept.odometry != self.odometry[-1]:
            self._poses.append(self.estimate(percept.odometry).pose)
        super().update(percept)
        # In stages, since the echoes are much sharper than the belief, and few samples would count.
        for _ in range(_STAGES if percept.echoes else 0):
            steps = (
                self._rng.standard_normal((_SAMPLES, 3)) @ np.linalg.cholesky(self._covariance).T
            )
            fits = self._log_likelihoods(_then(self._poses[-1], steps), percept.echoes, 0.0)
            weights = softmax(fits / _STAGES)
            self._poses[-1] = self._poses[-1].then(Pose(*(weights @ steps).tolist()))
            self._covariance = np.cov(steps.T, aweights=weights, ddof=0) + _LEAST / _STAGES

    def search(self, guesses: Floats, spread: Sequence[float], echoes: Sequence[Echo]) -> bool:
        """Take the best pose within `spread` of any of the guesses, if it explains the echoes."""
        kept = self._poses[-1], self._covariance
        poses = guesses[self._rng.integers(len(guesses), size=_SEARCH_SAMPLES)]
        poses = poses + self._rng.uniform(-1, 1, poses.shape) * spread
        best = poses[self._log_likelihoods(poses, echoes, _SEARCH_SDS[0]).argmax()]
        self._poses[-1], self._covariance = Pose(*best.tolist()), np.diag(_SEARCH_SDS) ** 2
        for _ in range(2):  # the first pass only brings the samples near enough to tell
            self._covariance += np.diag([0.01, 0.01, 2 * DEGREE]) ** 2
            self.update(Percept(0.0, self.odometry[-1], echoes=tuple(echoes)))
        verdicts = [self.verdict(echo) for echo in echoes]
        counts = Counter(verdict for _, verdict in verdicts)
        walls = {wall for wall, verdict in verdicts if verdict is not None}
        heard = {wall for wall, verdict in verdicts if verdict == "heard"}
        if len(heard) >= max(len(walls) - 1, 2) and counts["missed"] < _MISSED * counts["heard"]:
            return True
        self._poses[-1], self._covariance = kept
        return False

    def verdict(self, echo: Echo, within: float = _SQUARE_ON) -> tuple[int, Verdict | None]:
        """The wall that the ping faced most nearly, and what it says of that, if anything."""
        ranges, angles = (each[0] for each in self._reflectors(np.array([self._poses[-1]]), echo))
        wall = int(angles[: len(self.corners)].argmin())
        if angles[wall] > within or ranges[wall] > 0.9 * self._max_range:
            return wall, None
        sd = math.hypot(self._sd(ranges[wall]), math.sqrt(np.trace(self._covariance[:2, :2]) / 2))
        error = ((echo.range or math.inf) - ranges[wall]) / (_AGREEING * sd)
        return wall, "hidden" if error < -1 else "missed" if error > 1 else "heard"

    def _step_covariance(self, step: Pose) -> Floats:
        length, way = math.hypot(step.x, step.y), math.atan2(step.y, step.x) - step.heading
        turn = np.array([[math.cos(way), -math.sin(way)], [math.sin(way), math.cos(way)]])
        covariance = np.diag([0, 0, _DRIFT**2 * length + (_TURN * wrap(step.heading)) ** 2])
        covariance[:2, :2] = turn @ np.diag([_ALONG, _ACROSS]) ** 2 @ turn.T * length
        return covariance

    def _sd(self, distance: Floats) -> Floats:
        return self._range_sd + _RANGE_SHARE * np.abs(distance)

    def _log_likelihoods(self, poses: Floats, echoes: Sequence[Echo], blur: float) -> Floats:
        total, count, poses = np.zeros(len(poses)), len(self.corners), poses.astype(np.float32)
        for echo in echoes:
            ranges, angles = self._reflectors(poses, echo)
            chances = expit((np.repeat([_WALL_ANGLE, _CORNER_ANGLE], count) - angles) / _FADE)
            chances *= (ranges > 0) & (ranges < self._max_range)
            if echo.range is None:
                total += np.log(_LOST + np.prod(1 - chances[:, :count], axis=1))
            else:
                sds = self._sd(ranges) + blur
                peaks = np.exp(-0.5 * ((echo.range - ranges) / sds) ** 2) / (2.5 * sds)
                total += np.log(_CLUTTER + (chances * peaks).sum(axis=1))
        return total

    def _reflectors(self, poses: Floats, echo: Echo) -> tuple[Floats, Floats]:
        """For each pose, the range of each wall and each corner, and its angle off the beam."""
        x, y, heading = (each[:, None] for each in poses.T)
        cos, sin = np.cos(heading), np.sin(heading)
        corners, normals = self.corners.astype(poses.dtype), self.normals.astype(poses.dtype)
        east = corners[:, 0] - (x + cos * echo.sonar.x - sin * echo.sonar.y)
        north = corners[:, 1] - (y + sin * echo.sonar.x + cos * echo.sonar.y)
        to_walls = east * np.cos(normals) + north * np.sin(normals)
        bearings = np.hstack([np.broadcast_to(normals, east.shape), np.arctan2(north, east)])
        angles = np.arccos(np.cos(bearings - heading - echo.sonar.heading))
        return np.hstack([to_walls, np.sqrt(east**2 + north**2)]), angles


def _then(pose: Pose, steps: Floats) -> Floats:
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    return np.asarray(steps @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + pose)
