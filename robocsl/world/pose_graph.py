"""Estimates the robot's path and the tags' places together, with iSAM2 (Kaess et al. 2012).

Each place where the robot observed is a node. Edges come from the wheels or the floor's motion, and
from each sighting of a tag. The first node fixes the frame.
"""

import math

import gtsam
import numpy as np

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.perception.percepts import Landmark, Measured, Percept
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.robot.kinematics.wheels import wheel_covariance
from robocsl.world.odometer import Odometer

_TAG_KEYS = 1 << 32
_LEAST = np.diag([1e-3, 1e-3, 0.05 * DEGREE]) ** 2
_START = np.diag([3e-3, 3e-3, 1.2 * DEGREE]) ** 2
"""The cameras define the frame, and the torso's zero, which turns them, is not calibrated."""
_BUMPED = np.diag([0.08, 0.08, 12 * DEGREE]) ** 2
_SURPRISING = 25.0  # A squared Mahalanobis distance, which chance exceeds once in 60,000.
_CONFIRMATIONS = 2  # Surprising sightings in a row, after which a tag is taken to have moved.
_REPEAT_DISTANCE = 0.25  # Sightings from nearer together share their errors, so only one is used.


class PoseGraph(Odometer):
    def __init__(self, start: Pose) -> None:
        super().__init__(start)
        self._node_times: set[float] = set()
        self._solver = gtsam.ISAM2()
        self._poses: dict[int, Pose] = {}
        self._tag_keys: dict[int, int] = {}
        self._next_tag_key = _TAG_KEYS
        self._surprises: dict[int, int] = {}
        self._last_used: dict[int, Landmark] = {}
        anchor = gtsam.PriorFactorPose2(0, gtsam.Pose2(*start), _noise(_START))
        self._add(anchor, {0: start})

    @property
    def tags(self) -> dict[int, Pose]:
        return {tag: self.pose(key) for tag, key in self._tag_keys.items()}

    def pose(self, node: int) -> Pose:
        if node not in self._poses:
            estimate = self._solver.calculateEstimatePose2(node)
            self._poses[node] = Pose(estimate.x(), estimate.y(), estimate.theta())
        return self._poses[node]

    def update(self, percept: Percept) -> None:
        if percept.odometry != self.odometry[-1]:
            motion = percept.motion
            is_from_last = motion is not None and motion.since in self._node_times
            self.advance(percept.odometry, motion if is_from_last else None)
            self._node_times = set()
        self._node_times.add(percept.time)
        for landmark in percept.landmarks:
            self.sight(landmark)

    def advance(self, odometry: Pose, seen: Measured | None) -> None:
        """Add a node, unless the base has not moved. `seen` is the floor's account of the step."""
        if odometry == self.odometry[-1]:
            return
        by_wheels = odometry.seen_from(self.odometry[-1])
        step = seen or Measured(
            by_wheels, wheel_covariance(by_wheels) + _BUMPED * self.is_disturbed
        )
        self.is_disturbed = False
        start, guess = self.last, self.pose(self.last).then(step.pose)
        self.odometry.append(odometry)
        self._add(_between(start, self.last, step), {self.last: guess})

    def sight(self, landmark: Landmark) -> None:
        """Add a sighting from the last node."""
        tag = landmark.tag
        if tag in self._tag_keys and self._surprise(landmark) > _SURPRISING:
            self._surprises[tag] = self._surprises.get(tag, 0) + 1
            if self._surprises[tag] < _CONFIRMATIONS:
                return
            del self._tag_keys[tag]
        self._surprises[tag], guesses = 0, {}
        if tag not in self._tag_keys:
            self._tag_keys[tag] = self._next_tag_key = self._next_tag_key + 1
            guesses[self._next_tag_key] = self.pose(self.last).then(landmark.pose)
        elif self._is_repeat(landmark):
            return
        self._last_used[tag] = Landmark(self.odometry[-1], landmark.covariance, tag)
        self._add(_between(self.last, self._tag_keys[tag], landmark), guesses)

    def close_loop(self, node: int, seen: Measured) -> None:
        self._add(_between(node, self.last, seen), {})

    def tag_covariance(self, tag: int) -> Floats:
        """Of a tag's pose relative to the last node, in the tag's own frame."""
        key = self._tag_keys[tag]
        joint = self._solver.jointMarginalCovariance(gtsam.KeyVector([self.last, key]))
        relative = gtsam.Pose2(*self.pose(key).seen_from(self.pose(self.last)))
        jacobian = np.hstack([-relative.inverse().AdjointMap(), np.eye(3)])
        return np.asarray(jacobian @ joint.fullMatrix() @ jacobian.T)

    def _last_covariance(self) -> Floats:
        return np.asarray(self._solver.marginalCovariance(self.last))

    def _is_repeat(self, landmark: Landmark) -> bool:
        last = self._last_used[landmark.tag]
        is_better = np.linalg.det(landmark.covariance) < np.linalg.det(last.covariance) / 10
        return last.pose.distance_to(self.odometry[-1]) < _REPEAT_DISTANCE and not is_better

    def _surprise(self, landmark: Landmark) -> float:
        expected = self.pose(self._tag_keys[landmark.tag]).seen_from(self.pose(self.last))
        turn = _rotation(expected.heading)
        spread = turn @ self.tag_covariance(landmark.tag) @ turn.T + landmark.covariance
        miss = np.subtract(landmark.pose, expected)
        miss[2] = wrap(miss[2])
        return float(miss @ np.linalg.solve(spread, miss))

    def _add(self, factor: gtsam.NonlinearFactor, guesses: dict[int, Pose]) -> None:
        factors, values = gtsam.NonlinearFactorGraph(), gtsam.Values()
        factors.add(factor)
        for key, pose in guesses.items():
            values.insert(key, gtsam.Pose2(*pose))
        self._solver.update(factors, values)
        self._poses = {}


def _between(start: int, end: int, measured: Measured) -> gtsam.NonlinearFactor:
    """gtsam wants the covariance in the frame of the end, and not of the start."""
    turn = _rotation(-measured.pose.heading)
    noise = _noise(turn @ measured.covariance @ turn.T + _LEAST)
    return gtsam.BetweenFactorPose2(start, end, gtsam.Pose2(*measured.pose), noise)


def _noise(covariance: Floats) -> gtsam.noiseModel.Gaussian:
    return gtsam.noiseModel.Gaussian.Covariance(covariance)


def _rotation(angle: float) -> Floats:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
