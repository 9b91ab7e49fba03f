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
from robocsl.robot.cameras.tags import WALL_TAGS
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.wheels import wheel_covariance
from robocsl.world.odometer import Odometer

_TAG_KEYS, _ITERATIONS = 1 << 32, 3
_LEAST = np.diag([1e-3, 1e-3, 0.05 * DEGREE]) ** 2
_START = np.diag([3e-3, 3e-3, 1.2 * DEGREE]) ** 2
"""The cameras define the frame, and the torso's zero, which turns them, is not calibrated."""
_BUMPED = np.diag([0.05, 0.05, 6 * DEGREE]) ** 2
_CARRIED_OFF = np.diag([3.0, 3.0, math.pi]) ** 2
_ASTRAY = (
    0.5  # Metres. A wall's tag that is so far from its place shows that the robot has slipped.
)
_SURPRISING = 25.0  # A squared Mahalanobis distance, which chance exceeds once in 60,000.
_CONFIRMATIONS = 2  # Surprising sightings in a row, after which a tag is taken to have moved.
_REPEAT_DISTANCE = 0.25  # Sightings from nearer together share their errors, so only one is used.


class PoseGraph(Odometer):
    def __init__(self, start: Pose) -> None:
        super().__init__(start)
        self._node_times: set[float] = set()
        settings = gtsam.ISAM2Params()
        settings.relinearizeSkip = 1
        self._solver = gtsam.ISAM2(settings)
        self._poses: dict[int, Pose] = {}
        self._tag_keys: dict[int, int] = {}
        self._next_tag_key = _TAG_KEYS
        self._surprises: dict[int, int] = {}
        self._last_used: dict[int, Landmark] = {}
        self._seen_at: dict[int, list[int]] = {}
        """For each tag, the nodes from which it was sighted."""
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
        step = seen or Measured(by_wheels, wheel_covariance(by_wheels))
        if self.is_disturbed:  # unless the floor says otherwise, the whole step may have been slip
            slip = np.diag(np.square(by_wheels) / 4) * (seen is None)
            step, self.is_disturbed = Measured(step.pose, step.covariance + _BUMPED + slip), False
            self._last_used.clear()  # so that the next sighting counts, though it is a repeat
        self._add_node(odometry, step, self.pose(self.last).then(step.pose))

    def sight(self, landmark: Landmark) -> None:
        """Add a sighting from the last node."""
        tag = landmark.tag
        if tag in self._tag_keys and self._surprise(landmark) > _SURPRISING:
            self._surprises[tag] = self._surprises.get(tag, 0) + 1
            if self._surprises[tag] < _CONFIRMATIONS:
                return
            if self._shows_a_slip(landmark):
                self._start_again_from(landmark)
            else:
                del self._tag_keys[tag]
        self._surprises[tag], guesses = 0, {}
        if tag not in self._tag_keys:
            self._seen_at[tag] = []
            self._tag_keys[tag] = self._next_tag_key = self._next_tag_key + 1
            guesses[self._next_tag_key] = self.pose(self.last).then(landmark.pose)
        elif self._is_repeat(landmark):
            return
        self._seen_at[tag].append(self.last)
        self._last_used[tag] = Landmark(self.odometry[-1], landmark.covariance, tag)
        self._add(_between(self.last, self._tag_keys[tag], landmark), guesses)
        for _ in range(_ITERATIONS):  # a large correction takes several steps
            self._solver.update()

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

    def _shows_a_slip(self, landmark: Landmark) -> bool:
        """A bin may be moved, but a wall is not."""
        seen_at = self.pose(self.last).then(landmark.pose)
        is_astray = seen_at.distance_to(self.tags[landmark.tag]) > _ASTRAY
        return is_astray and landmark.tag in WALL_TAGS

    def _start_again_from(self, landmark: Landmark) -> None:
        """The slip came after the last sighting of this tag, or of any that was known by then."""
        last_agreed = self._seen_at[landmark.tag][-1]
        agreed = max(nodes[-1] for nodes in self._seen_at.values() if nodes[0] <= last_agreed)
        self.misplaced = range(agreed + 1, self.last + 1)
        for tag in [tag for tag, nodes in self._seen_at.items() if nodes[0] > agreed]:
            del self._tag_keys[tag], self._seen_at[tag]
        here = self.tags[landmark.tag].then(Pose(0, 0).seen_from(landmark.pose))
        jump = Measured(here.seen_from(self.pose(self.last)), _CARRIED_OFF)
        self._add_node(self.odometry[-1], jump, here)
        del self._last_used[landmark.tag]

    def _add_node(self, odometry: Pose, step: Measured, guess: Pose) -> None:
        self.odometry.append(odometry)
        self._add(_between(self.last - 1, self.last, step), {self.last: guess})

    def _is_repeat(self, landmark: Landmark) -> bool:
        if (last := self._last_used.get(landmark.tag)) is None:
            return False
        is_better = np.linalg.det(landmark.covariance) < np.linalg.det(last.covariance) / 10
        return last.pose.distance_to(self.odometry[-1]) < _REPEAT_DISTANCE and not is_better

    def _surprise(self, landmark: Landmark) -> float:
        expected = self.pose(self._tag_keys[landmark.tag]).seen_from(self.pose(self.last))
        turn = _rotation(-landmark.pose.heading)
        spread = self.tag_covariance(landmark.tag) + turn @ landmark.covariance @ turn.T
        # As a twist, since a large error in the heading swings the tag along an arc.
        miss = gtsam.Pose2.Logmap(gtsam.Pose2(*landmark.pose.seen_from(expected)))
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
