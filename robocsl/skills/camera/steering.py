"""Twists that bring the base to a pose, or along a path, without jerks."""

import math

import numpy as np

from robocsl.arrays import Floats
from robocsl.robot.interfaces import Twist
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Robot

PERIOD = 0.05
"""Of the control loop."""

_ACCELERATIONS = np.array([0.6, 0.6, 4.0])  # Metres, and radians, a second squared.
_GAIN = 4.0
_TOLERANCES = 0.004, math.radians(0.7)


class Steering:
    def __init__(self, robot: Robot) -> None:
        assert robot.spec.base is not None
        self._robot, self.speed, self.turn_speed = (
            robot,
            robot.spec.base.speed,
            robot.spec.base.turn_speed,
        )
        self._twist, self._sent_at = np.zeros(3), robot.clock.now()

    def send(self, wanted: Floats) -> None:
        """Move toward this twist, as fast as the limits on acceleration allow."""
        now = self._robot.clock.now()
        most = _ACCELERATIONS * min(max(now - self._sent_at, PERIOD), 4 * PERIOD)
        twist = self._twist + np.clip(wanted - self._twist, -most, most)
        twist[:2] *= min(1, self.speed / (math.hypot(*twist[:2]) + 1e-9))
        twist[2] = np.clip(twist[2], -self.turn_speed, self.turn_speed)
        self._twist, self._sent_at = twist, now
        self._robot.command(Twist(*twist.tolist()))
        self._robot.read_odometry()

    def stop(self) -> None:
        self._twist = np.zeros(3)
        self._robot.command(Twist())
        self._robot.read_odometry()

    def shift(self, step: Pose) -> None:
        """Make a short move by the wheels alone, over floor that the caller knows to be clear."""
        robot = self._robot
        goal = robot.read_odometry().then(step)
        while True:
            left = goal.seen_from(robot.odometry)
            length = math.hypot(left.x, left.y)
            if length < _TOLERANCES[0] and abs(left.heading) < _TOLERANCES[1]:
                return self.stop()
            speed = min(self.speed, approach_speed(length, _ACCELERATIONS[0]))
            turn = min(self.turn_speed, approach_speed(abs(left.heading), _ACCELERATIONS[2]))
            along = np.array(left[:2]) * speed / (length + 1e-9)
            self.send(np.append(along, math.copysign(turn, left.heading)))
            robot.clock.sleep(PERIOD)
            robot.read_odometry()


def approach_speed(left: float, braking: float = _ACCELERATIONS[0]) -> float:
    """The speed from which the base can still stop in the distance that is left."""
    return min(math.sqrt(braking * left), 2 * _GAIN * left)
