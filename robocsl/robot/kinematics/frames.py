"""Poses on the floor, and changes of frame between them.

Units are metres and radians. Every frame has x forward, y left and z up, and angles run
anticlockwise as seen from above (ROS REP 103). The base frame has its origin at the centre of the
base. The object frame has its origin under the object's centre, and x along its heading.
"""

import math
from typing import NamedTuple

from robocsl.config.robot import RobotSpec
from robocsl.config.units import INCH


class Pose(NamedTuple):
    """A position and a heading in the plane."""

    x: float
    y: float
    heading: float = 0.0

    def ahead(self, length: float) -> "Pose":
        x, y, heading = self
        return Pose(x + length * math.cos(heading), y + length * math.sin(heading), heading)

    def turned(self, angle: float) -> "Pose":
        return Pose(self.x, self.y, wrap(self.heading + angle))

    def seen_from(self, origin: "Pose") -> "Pose":
        """Express this pose in the frame of `origin`: p' = R(-origin.heading) (p - origin)."""
        x, y = self.x - origin.x, self.y - origin.y
        cos, sin = math.cos(origin.heading), math.sin(origin.heading)
        return Pose(cos * x + sin * y, cos * y - sin * x, wrap(self.heading - origin.heading))

    def then(self, step: "Pose") -> "Pose":
        """Compose with a pose given in this one's frame: the inverse of `seen_from`."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        x, y = self.x + cos * step.x - sin * step.y, self.y + sin * step.x + cos * step.y
        return Pose(x, y, wrap(self.heading + step.heading))

    def distance_to(self, other: "Pose") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def facing(self, other: "Pose") -> "Pose":
        return Pose(self.x, self.y, math.atan2(other.y - self.y, other.x - self.x))


class Circle(NamedTuple):
    """The footprint of an object, an obstacle or a bin."""

    x: float
    y: float
    radius: float

    def seen_from(self, origin: Pose) -> "Circle":
        x, y, _ = Pose(self.x, self.y).seen_from(origin)
        return Circle(x, y, self.radius)


class PolarOffset(NamedTuple):
    """An offset from the arm's nominal position: a yaw to the left, a reach and a rise."""

    yaw: float = 0.0
    reach: float = 0.0
    rise: float = 0.0


class Viewpoint(NamedTuple):
    """A place from which the robot measures or grasps, in polar coordinates about the object."""

    distance: float
    """From the resting sonar to the object's centre."""
    orientation: float
    """Where the robot stands, anticlockwise from the object's heading."""

    @property
    def inches(self) -> float:
        return round(self.distance / INCH, 3)

    @property
    def degrees(self) -> float:
        return round(round(math.degrees(self.orientation), 3) % 360, 3)

    @property
    def name(self) -> str:
        """Journals store a viewpoint under this name, so its form must not change."""
        return f"{self.inches:g}in,{self.degrees:g}deg"

    def base_pose(self, spec: RobotSpec) -> Pose:
        """Return the base's pose in the object frame, facing the object."""
        away = self.distance + spec.sonar.rest_reach + spec.arm.torso_ahead
        return Pose(0, 0, self.orientation).ahead(away).turned(math.pi)


def wrap(angle: float) -> float:
    """Return the equivalent angle between -pi and pi."""
    return math.remainder(angle, math.tau)
