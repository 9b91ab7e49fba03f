"""Brings the arm to a viewpoint or a bin: by driving or, on a robot with no base, by reaching."""

import cmath
import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin, Scene
from robocsl.perception.sightings import Sighting
from robocsl.perception.sonar.centring import THOROUGH_HALVINGS
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.arm import rest_joints
from robocsl.robot.kinematics.frames import Circle, PolarOffset, Pose, Viewpoint, wrap
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.world.routes import Routes, Segment, travel_seconds

_ORIGIN = Pose(0, 0)
_BIN_SIDES = [math.radians(turn) for turn in sorted(range(-150, 181, 30), key=abs)]
"""The directions from which a bin may be approached, relative to the nearest one."""
_FARTHEST = 2.0  # The sonar looks from up to this many times the farthest viewpoint's distance,
_SLACK = 0.01  # from this many metres inside the nearest's,
_MAX_YAW = math.radians(30)  # and with the torso turned this far.
_ARM_LEAD = 2.5  # The arm draws back on the way only if the drive takes this many times as long.
_LOG = logging.getLogger(__name__)


class Travel(ABC):
    """Moves between the viewpoints of one object, and keeps the base's odometry."""

    grasp_halvings = THOROUGH_HALVINGS
    """The bisection steps for each of the object's edges, when the hand lines up to grasp it."""

    def __init__(self, spec: RobotSpec, scene: Scene, limiter: SafetyLimiter) -> None:
        self._spec, self._scene, self._limiter = spec, scene, limiter
        self.odometry = _ORIGIN
        """The base's pose by dead reckoning, in the frame in which it started."""
        self.was_interrupted = False
        """Whether a stop came in the middle of a base motion, so that the odometry is wrong."""
        self.is_centred = False
        """Whether the last `go_to` has already lined the arm up with the object by sonar."""
        self._obstacles: list[Circle] = []
        self._recorded: list[Segment] | None = None

    def ready_arm(self, reach: float = 0.0) -> None:
        """Put the arm in its pose for driving. `reach` is added to its resting reach."""
        self._limiter.move(rest_joints(self._spec, PolarOffset(reach=reach)))

    def can_sense_from(self, viewpoint: Viewpoint) -> bool:
        return self.seconds(viewpoint) is not None

    def vantage(self) -> tuple[Viewpoint, PolarOffset] | None:
        """Return where the robot is, if the sonar has a good view of the object from there."""
        return None

    def approach(self, side: Viewpoint) -> PolarOffset:
        """Go to a viewpoint for grasping, with the hand drawn back."""
        self.ready_arm(-self._spec.sonar.draw_back)
        return self.go_to(side)

    def is_bin_blocked(self, bin: Bin) -> bool:
        """Return whether it is already known that there is no way to this bin."""
        return False

    def reset(self) -> None:
        """Carry on after a stop."""
        if self.was_interrupted:
            _LOG.warning(
                "Warning: the base was stopped in mid-motion, so it takes the place where it now "
                "stands for its start; put it back there, or it will miss its bins"
            )
            self.odometry, self.was_interrupted = _ORIGIN, False

    @contextmanager
    def round_trip(self) -> Iterator[None]:
        """After the `with` block, retrace the base's motions to where it began."""
        route: list[Segment] = []
        self._recorded = route
        try:
            yield
        finally:
            self._recorded = None
        for turn, drive in reversed(route):
            self.follow([Segment(0.0, -drive), Segment(-turn, 0.0)])

    def follow(self, route: Iterable[Segment]) -> None:
        for segment in route:
            self.was_interrupted = self._limiter.stopped_by is None
            if segment.turn:
                self._limiter.turn(segment.turn)
            if segment.drive:
                self._limiter.drive(segment.drive)
            self.was_interrupted = False
            self.odometry = self.odometry.turned(segment.turn).ahead(segment.drive)
            if self._recorded is not None:
                self._recorded.append(segment)

    @abstractmethod
    def set_target(self, sighting: Sighting, viewpoints: Sequence[Viewpoint]) -> None:
        """Start on a new object, and work out which of its viewpoints can be reached."""

    @abstractmethod
    def seconds(self, goal: Viewpoint, origin: Viewpoint | None = None) -> float | None:
        """Return the travel time from `origin`, or else from here. None if `goal` is blocked."""

    @abstractmethod
    def go_to(self, goal: Viewpoint) -> PolarOffset:
        """Go to a viewpoint that is not blocked. Return the offset that the arm must add."""

    @abstractmethod
    def nudge(self, length: float) -> bool:
        """Drive a little toward the object. Return False if there is no base."""

    @abstractmethod
    def go_to_bin(self, bin: Bin, reach: float) -> PolarOffset | None:
        """Bring the bin under a hand at `reach`. Return the arm's offset, or None if blocked."""

    @abstractmethod
    def leave_bin(self) -> None:
        """Make room for the arm to come down."""


class BaseTravel(Travel):
    """Drives the base around the object, by the shortest clear route."""

    def set_target(self, sighting: Sighting, viewpoints: Sequence[Viewpoint]) -> None:
        self._poses = {viewpoint: viewpoint.base_pose(self._spec) for viewpoint in viewpoints}
        self._pose = _ORIGIN.seen_from(sighting.target)
        self._nudged = 0.0
        start = _ORIGIN.seen_from(self.odometry)
        self._obstacles = [obstacle.seen_from(start) for obstacle in sighting.obstacles]
        bins = [footprint(bin).seen_from(self.odometry) for bin in self._scene.all_bins.values()]
        near = [obstacle.seen_from(sighting.target) for obstacle in (*sighting.obstacles, *bins)]
        self._near, radius = near, self._scene.object_radius
        self._routes = Routes(self._spec, self._pose, self._poses.values(), near, radius)

    def seconds(self, goal: Viewpoint, origin: Viewpoint | None = None) -> float | None:
        start = self._pose if origin is None else self._poses[origin]
        route = self._routes.segments(start, self._poses[goal])
        return None if route is None else travel_seconds(self._spec, route)

    def vantage(self) -> tuple[Viewpoint, PolarOffset] | None:
        spec, distances = self._spec, self._scene.viewpoints.distances
        x, y, heading = self._pose.ahead(self._nudged + spec.arm.torso_ahead)
        reach, side = cmath.polar(complex(x, y))
        here, yaw = Viewpoint(reach - spec.sonar.rest_reach, side), wrap(side + math.pi - heading)
        is_in_range = min(distances) - _SLACK <= here.distance <= _FARTHEST * max(distances)
        if (
            not is_in_range
            or abs(yaw) > _MAX_YAW
            or any(self._is_in_beam(c, here) for c in self._near)
        ):
            return None
        return here, PolarOffset(yaw)

    def approach(self, side: Viewpoint) -> PolarOffset:
        drawn_back = rest_joints(self._spec, PolarOffset(reach=-self._spec.sonar.draw_back))
        arm_seconds = timing.move_seconds(
            self._spec, self._limiter.last_goal or self._limiter.joints(), drawn_back
        )
        if (self.seconds(side) or 0.0) < _ARM_LEAD * arm_seconds:
            return super().approach(side)
        with self._limiter.moving(drawn_back):
            return self.go_to(side)

    def go_to(self, goal: Viewpoint) -> PolarOffset:
        route = self._routes.segments(self._pose, self._poses[goal])
        assert route is not None
        self.nudge(-self._nudged)
        self.follow(route)
        self._pose = self._poses[goal]
        return PolarOffset()

    def nudge(self, length: float) -> bool:
        self.follow([Segment(0.0, length)])
        self._nudged += length
        return True

    def go_to_bin(self, bin: Bin, reach: float) -> PolarOffset | None:
        centre = Pose(bin.x, bin.y)
        here = self.odometry.seen_from(centre)
        nearest, away = math.atan2(here.y, here.x), reach + self._spec.arm.torso_ahead
        goals = [Pose(0, 0, nearest + side).ahead(away).turned(math.pi) for side in _BIN_SIDES]
        others = [footprint(other) for other in self._scene.all_bins.values() if other != bin]
        obstacles = [obstacle.seen_from(centre) for obstacle in (*self._obstacles, *others)]
        for goal in goals:
            routes = Routes(self._spec, here, [goal], obstacles, bin.radius)
            if (route := routes.segments(here, goal)) is not None:
                self.follow(route)
                return PolarOffset()
        return None

    def leave_bin(self) -> None:
        self.follow([Segment(math.pi, 0.0)])

    def _is_in_beam(self, obstacle: Circle, viewpoint: Viewpoint) -> bool:
        """Return whether a beam that passes the object's sides could meet the obstacle first."""
        sonar = Pose(0, 0, viewpoint.orientation).ahead(viewpoint.distance).turned(math.pi)
        ahead, left, radius = obstacle.seen_from(sonar)
        slack = self._scene.object_radius + radius
        spread = max(ahead, 0.0) * math.tan(2 * self._spec.sonar.half_angle)
        return -radius < ahead < viewpoint.distance + slack and abs(left) < slack + spread


class ArmTravel(Travel):
    """Travel for a fixed arm, which sees an object from one side and only within its reach."""

    def set_target(self, sighting: Sighting, viewpoints: Sequence[Viewpoint]) -> None:
        yaw, reach = self._to_polar(sighting.target.x, sighting.target.y)
        side = yaw + math.pi - sighting.target.heading
        nearest = min(abs(wrap(angle - side)) for angle in self._scene.viewpoints.orientations)
        self._offsets: dict[Viewpoint, PolarOffset] = {}
        for viewpoint in viewpoints:
            offset = PolarOffset(yaw, reach - self._spec.sonar.rest_reach - viewpoint.distance)
            if abs(wrap(viewpoint.orientation - side)) <= nearest + 1e-6:
                with suppress(LimitError):
                    self._limiter.check_move(rest_joints(self._spec, offset))
                    self._offsets[viewpoint] = offset
        self._offset = PolarOffset()

    def seconds(self, goal: Viewpoint, origin: Viewpoint | None = None) -> float | None:
        if goal not in self._offsets:
            return None
        end = rest_joints(self._spec, self._offsets[goal])
        start = rest_joints(self._spec, self._offset if origin is None else self._offsets[origin])
        return timing.move_seconds(self._spec, start, end) - self._spec.settle_time

    def go_to(self, goal: Viewpoint) -> PolarOffset:
        self._offset = self._offsets[goal]
        return self._offset

    def nudge(self, length: float) -> bool:
        return False

    def go_to_bin(self, bin: Bin, reach: float) -> PolarOffset:
        yaw, distance = self._to_polar(bin.x, bin.y)
        return PolarOffset(yaw, distance - reach)

    def leave_bin(self) -> None:
        self._limiter.move(self._limiter.joints()._replace(torso=rest_joints(self._spec).torso))

    def _to_polar(self, x: float, y: float) -> tuple[float, float]:
        x -= self._spec.arm.torso_ahead
        return math.atan2(y, x), math.hypot(x, y)


def footprint(bin: Bin) -> Circle:
    return Circle(bin.x, bin.y, bin.radius)
