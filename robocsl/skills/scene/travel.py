"""Brings the arm to the viewpoints of one object, or to a bin: by driving, or else by reaching."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

from robocsl.config.scene import Bin, Scene
from robocsl.perception.sightings import Sighting
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.arm import finger_overhang, rest_joints, searching_offset
from robocsl.robot.kinematics.frames import Circle, PolarOffset, Pose, Viewpoint, wrap
from robocsl.robot.limiter import LimitError
from robocsl.robot.robot import Robot
from robocsl.world.routes import Routes, Segment, travel_seconds

_ORIGIN = Pose(0, 0)
_BIN_SIDES = [math.radians(turn) for turn in sorted(range(-150, 181, 30), key=abs)]
"""The directions from which a bin may be approached, relative to the nearest one."""
_FARTHEST = 1.4  # The sonar looks from up to this many times the farthest viewpoint's distance,
_SLACK = 0.01  # from this many metres inside the nearest's,
_MAX_YAW = math.radians(30)  # and with the torso turned this far.
_ARM_LEAD = 2.5  # The arm draws back on the way only if the drive takes this many times as long.


class Travel:
    """A base drives round the object. A fixed arm, or a base among clutter, keeps to one side."""

    def __init__(self, robot: Robot, scene: Scene) -> None:
        self._robot, self._spec, self._limiter, self._scene = (
            robot,
            robot.spec,
            robot.limiter,
            scene,
        )
        self.is_overhead = False
        """Whether the hand is above the objects, where it stays until it is needed lower."""
        self._obstacles: list[Circle] = []
        self._routes: Routes | None = None
        self._is_cramped = False

    @property
    def odometry(self) -> Pose:
        return self._robot.odometry

    def ready_arm(self, reach: float = 0.0) -> None:
        """Put the arm in its pose for driving. `reach` is added to its resting reach."""
        if not self.is_overhead:
            self._limiter.move(rest_joints(self._spec, PolarOffset(reach=reach)))

    def follow(self, route: Iterable[Segment]) -> None:
        for turn, drive in route:
            self._robot.step(Pose(0, 0, turn))
            self._robot.step(Pose(drive, 0))

    def set_target(self, sighting: Sighting, viewpoints: Sequence[Viewpoint]) -> None:
        """Start on a new object, and work out which of its viewpoints can be reached."""
        spec, target = self._spec, sighting.target
        self._pose, self._nudged, self._offset = _ORIGIN.seen_from(target), 0.0, PolarOffset()
        self._is_cramped = self.is_overhead = sighting.leeway is not None
        if spec.base is None or self._is_cramped:
            viewpoints = self._on_this_side(viewpoints)
        if spec.base is None:
            self._offsets = self._reachable(target, viewpoints)
            return
        self._poses = {viewpoint: viewpoint.base_pose(spec) for viewpoint in viewpoints}
        start, bins = _ORIGIN.seen_from(self.odometry), list[Circle]()
        self._obstacles = [obstacle.seen_from(start) for obstacle in sighting.obstacles]
        if sighting.leeway is None:
            bins = [
                footprint(bin).seen_from(self.odometry) for bin in self._scene.all_bins.values()
            ]
        else:
            farthest = math.hypot(target.x, target.y) + sighting.leeway
            self._poses = {v: p for v, p in self._poses.items() if math.hypot(*p[:2]) < farthest}
        self._near = [obstacle.seen_from(target) for obstacle in (*sighting.obstacles, *bins)]
        radius = self._scene.object_radius
        self._routes = Routes(spec, self._pose, self._poses.values(), self._near, radius)

    def seconds(self, goal: Viewpoint, origin: Viewpoint | None = None) -> float | None:
        """Return the travel time from `origin`, or else from here. None if `goal` is blocked."""
        spec = self._spec
        if self._routes is not None:
            route = self._route(goal, origin)
            return None if route is None else travel_seconds(spec, route)
        if goal not in self._offsets:
            return None
        ends = self._offset if origin is None else self._offsets[origin], self._offsets[goal]
        return (
            timing.move_seconds(spec, *(rest_joints(spec, end) for end in ends)) - spec.settle_time
        )

    def can_sense_from(self, viewpoint: Viewpoint) -> bool:
        """In a room an object may face any way, so the fingers must clear its whole radius."""
        least = finger_overhang(self._spec) + self._scene.object_radius if self._is_cramped else 0
        return viewpoint.distance >= least and self.seconds(viewpoint) is not None

    def vantage(self) -> tuple[Viewpoint, PolarOffset] | None:
        """Return where the robot is, if the sonar has a good view of the object from there."""
        spec, distances = self._spec, self._scene.viewpoints.distances
        if spec.base is None:
            return None
        torso = self._pose.ahead(self._nudged + spec.arm.torso_ahead)
        yaw = wrap(torso.facing(_ORIGIN).heading - torso.heading)
        offset = searching_offset(spec, yaw) if self.is_overhead else PolarOffset(yaw)
        distance = torso.distance_to(_ORIGIN) - spec.sonar.rest_reach - offset.reach
        here = Viewpoint(distance, _ORIGIN.facing(torso).heading)
        is_in_range = min(distances) - _SLACK <= distance <= _FARTHEST * max(distances)
        is_hidden = any(self._is_in_beam(obstacle, here) for obstacle in self._near)
        is_good = is_in_range and abs(yaw) <= _MAX_YAW and not is_hidden
        return (here, offset) if is_good or self.is_overhead else None

    def approach(self, side: Viewpoint) -> PolarOffset:
        """Go to a viewpoint for grasping, with the hand drawn back."""
        spec, limiter, self.is_overhead = self._spec, self._limiter, False
        drawn_back = rest_joints(spec, PolarOffset(reach=-spec.sonar.draw_back))
        arm_seconds = timing.move_seconds(spec, limiter.last_goal or limiter.joints(), drawn_back)
        if spec.base is None or (self.seconds(side) or 0.0) < _ARM_LEAD * arm_seconds:
            limiter.move(drawn_back)
            return self.go_to(side)
        with limiter.moving(drawn_back):
            return self.go_to(side)

    def go_to(self, goal: Viewpoint) -> PolarOffset:
        """Go to a viewpoint that is not blocked. Return the offset that the arm must add."""
        if self._routes is None:
            self._offset = self._offsets[goal]
            return self._offset
        if self.is_overhead:
            return self.approach(goal)
        route = self._route(goal, None)
        assert route is not None
        self.nudge(-self._nudged)
        self.follow(route)
        self._pose = self._poses[goal]
        return PolarOffset()

    def nudge(self, length: float) -> bool:
        """Drive a little toward the object. Return False if there is no base."""
        if self._spec.base is not None:
            self._robot.step(Pose(length, 0))
            self._nudged += length
        return self._spec.base is not None

    def go_to_bin(self, bin: Bin, distance: float) -> Pose | None:
        """Stand so far from the bin. Return its centre in the base's frame, or None if blocked."""
        centre = Pose(bin.x, bin.y)
        nearest = centre.facing(self.odometry).heading
        goals = [
            centre.turned(nearest + side).ahead(distance).turned(math.pi) for side in _BIN_SIDES
        ]
        others = [footprint(other) for other in self._scene.all_bins.values() if other != bin]
        if self._spec.base is None or any(self._drive(g, footprint(bin), others) for g in goals):
            return centre.seen_from(self.odometry)
        return None

    def leave_bin(self) -> None:
        """Make room for the arm to come down."""
        if self._spec.base is None:
            here = self._limiter.joints_as_goal()
            self._limiter.move(here._replace(torso=rest_joints(self._spec).torso))
        else:
            self.follow([Segment(math.pi, 0.0)])

    def go_home(self, left: Sequence[Circle]) -> bool:
        """Drive back to the start, round the objects that were left. The bins stand from there."""
        circles = [*map(footprint, self._scene.all_bins.values()), *left]
        return self._drive(_ORIGIN, circles[0], circles[1:], must_see=False)

    def _drive(
        self, goal: Pose, around: Circle, others: Sequence[Circle], must_see: bool = True
    ) -> bool:
        centre = Pose(around.x, around.y)
        here, goal = self.odometry.seen_from(centre), goal.seen_from(centre)
        obstacles = [obstacle.seen_from(centre) for obstacle in (*self._obstacles, *others)]
        routes = Routes(self._spec, here, [goal], obstacles, around.radius, must_see)
        if (route := routes.segments(here, goal)) is not None:
            self.follow(route)
        return route is not None

    def _route(self, goal: Viewpoint, origin: Viewpoint | None) -> list[Segment] | None:
        assert self._routes is not None
        start = self._pose if origin is None else self._poses[origin]
        return self._routes.segments(start, self._poses[goal]) if goal in self._poses else None

    def _on_this_side(self, viewpoints: Sequence[Viewpoint]) -> list[Viewpoint]:
        side = _ORIGIN.facing(self._pose.ahead(self._spec.arm.torso_ahead)).heading
        nearest = min(abs(wrap(angle - side)) for angle in self._scene.viewpoints.orientations)
        return [v for v in viewpoints if abs(wrap(v.orientation - side)) <= nearest + 1e-6]

    def _reachable(
        self, target: Pose, viewpoints: Sequence[Viewpoint]
    ) -> dict[Viewpoint, PolarOffset]:
        torso, offsets = Pose(self._spec.arm.torso_ahead, 0).facing(target), {}
        for viewpoint in viewpoints:
            reach = torso.distance_to(target) - self._spec.sonar.rest_reach - viewpoint.distance
            with suppress(LimitError):
                self._limiter.check_move(rest_joints(self._spec, PolarOffset(torso.heading, reach)))
                offsets[viewpoint] = PolarOffset(torso.heading, reach)
        return offsets

    def _is_in_beam(self, obstacle: Circle, viewpoint: Viewpoint) -> bool:
        """Return whether a beam that passes the object's sides could meet the obstacle first."""
        sonar = Pose(0, 0, viewpoint.orientation).ahead(viewpoint.distance).turned(math.pi)
        ahead, left, radius = obstacle.seen_from(sonar)
        slack = self._scene.object_radius + radius
        spread = max(ahead, 0.0) * math.tan(2 * self._spec.sonar.half_angle)
        return -radius < ahead < viewpoint.distance + slack and abs(left) < slack + spread


def footprint(bin: Bin) -> Circle:
    return Circle(bin.x, bin.y, bin.radius)
