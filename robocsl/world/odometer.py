"""The simplest localiser, which takes the wheels' word. The others build on it."""

import numpy as np

from robocsl.arrays import Floats
from robocsl.perception.percepts import Measured, Percept
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.wheels import wheel_covariance


class Odometer:
    """Each place where the robot has observed is a node, which counts from 0."""

    def __init__(self, start: Pose) -> None:
        self.odometry = [start]
        """The wheels' pose at each node."""
        self.is_disturbed = False
        """Set after a bump, in which the base may have been turned without its wheels knowing."""
        self.misplaced = range(0)
        """The nodes last found to be wrongly placed, because the base had slipped unnoticed."""
        self._covariance = np.zeros((3, 3))

    @property
    def last(self) -> int:
        return len(self.odometry) - 1

    @property
    def tags(self) -> dict[int, Pose]:
        return {}

    def pose(self, node: int) -> Pose:
        return self.odometry[node]

    def estimate(self, odometry: Pose) -> Measured:
        """The pose now, some way past the last node. Its covariance is in its own frame."""
        step = odometry.seen_from(self.odometry[-1])
        carried = _carried(self._last_covariance(), step)
        return Measured(self.pose(self.last).then(step), carried + self._step_covariance(step))

    def update(self, percept: Percept) -> None:
        if percept.odometry != self.odometry[-1]:
            self._covariance = self.estimate(percept.odometry).covariance
            self.odometry.append(percept.odometry)

    def close_loop(self, node: int, seen: Measured) -> None:
        """The last node has this pose, as seen from an old one. Only a pose graph can use that."""

    def _step_covariance(self, step: Pose) -> Floats:
        return wheel_covariance(step)

    def _last_covariance(self) -> Floats:
        return self._covariance


def _carried(covariance: Floats, step: Pose) -> Floats:
    """By the adjoint of the step's inverse, since an error in heading swings the whole step."""
    x, y, heading = Pose(0, 0).seen_from(step)
    cos, sin = np.cos(heading), np.sin(heading)
    adjoint = np.array([[cos, -sin, y], [sin, cos, -x], [0, 0, 1]])
    return np.asarray(adjoint @ covariance @ adjoint.T)
