"""Shortest routes for a round base among round obstacles, by the visibility-graph method.

Each obstacle is inflated by the base's radius, so the base can be treated as a point, and is
enclosed in a polygon. The polygons' corners, the robot and the goals are the graph's nodes. Two
nodes are joined if the line between them is clear. Floyd-Warshall then finds all shortest paths.

Units are metres and radians, in the object frame. Arrays hold a row for each point (x, y) or circle
(x, y, radius).
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.config.robot import RobotSpec
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.frames import Circle, Pose, wrap

_CORNERS = 12  # Of the polygon around a circle. Its sides are 2.3% longer than the arcs.
_HOP_PENALTY = 1e-4  # Metres added to each edge, so a route does not pause at points along a line.
_EPSILON = 1e-7  # Lengths and angles below this are rounding errors.


class Segment(NamedTuple):
    """One step of a route: turn on the spot, then drive straight. Either may be zero."""

    turn: float
    drive: float


class Routes:
    """The routes between the robot and some goal poses, around an object at the origin.

    A goal is blocked if the base does not fit there, or if an obstacle is within the object's
    radius of the line from the goal to the object, which the arm and the sonar need.
    """

    def __init__(
        self,
        spec: RobotSpec,
        robot: Pose,
        goals: Iterable[Pose],
        obstacles: Sequence[Circle],
        object_radius: float,
        must_see: bool = True,
    ) -> None:
        assert spec.base is not None
        goals = list(dict.fromkeys(goals))
        places = np.array([pose[:2] for pose in (robot, *goals)])
        circles = np.array([Circle(0, 0, object_radius), *obstacles], float)
        in_sight = _is_clear(places, np.zeros_like(places), _inflated(circles[1:], object_radius))
        in_sight |= not must_see
        circles = _inflated(circles, spec.base.radius)
        # A robot that starts too near something may still leave, but come no nearer.
        circles[:, 2] = np.minimum(circles[:, 2], np.hypot(*(circles[:, :2] - places[0]).T))
        points = np.vstack([places, _corners(circles)])
        self._points: list[list[float]] = points.tolist()
        self._next: list[list[int]] = _next_hops(points, circles).tolist()
        self._index = {robot: 0} | {
            goal: i for i, goal in enumerate(goals, 1) if in_sight[i] and self._next[0][i] >= 0
        }

    def segments(self, start: Pose, goal: Pose) -> list[Segment] | None:
        """Return the route, driven forwards or backwards to turn least. None if it is blocked."""
        if goal not in self._index:
            return None
        node, end, heading = self._index[start], self._index[goal], start.heading
        hops = []
        while node != end:
            onward = self._next[node][end]
            (x0, y0), (x1, y1) = self._points[node], self._points[onward]
            if (length := math.hypot(x1 - x0, y1 - y0)) > _EPSILON:
                hops.append((math.atan2(y1 - y0, x1 - x0), length))
            node = onward
        forwards = _segments(heading, hops, goal.heading)
        backwards = _segments(heading, [(a + math.pi, -length) for a, length in hops], goal.heading)
        return backwards if _total_turn(backwards) < _total_turn(forwards) - _EPSILON else forwards


def travel_seconds(spec: RobotSpec, segments: Iterable[Segment]) -> float:
    return sum(
        (spec.paces.turn * timing.turn_seconds(spec, turn) if turn else 0.0)
        + (spec.paces.drive * timing.drive_seconds(spec, drive) if drive else 0.0)
        for turn, drive in segments
    )


def _segments(
    heading: float, hops: list[tuple[float, float]], last_heading: float
) -> list[Segment]:
    """Convert hops, each a (direction, length), into turns and drives."""
    segments = []
    for direction, length in [*hops, (last_heading, 0.0)]:
        turn = wrap(direction - heading)
        segments.append(Segment(turn if abs(turn) > _EPSILON else 0.0, length))
        heading = direction
    return segments


def _total_turn(segments: list[Segment]) -> float:
    return sum(abs(segment.turn) for segment in segments)


def _inflated(circles: Floats, margin: float) -> Floats:
    return np.column_stack([circles[:, :2], circles[:, 2] + margin])


def _corners(circles: Floats) -> Floats:
    angles = np.arange(_CORNERS) * math.tau / _CORNERS
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1) / math.cos(math.pi / _CORNERS)
    corners: Floats = circles[:, None, :2] + circles[:, None, 2:] * ring
    return corners.reshape(-1, 2)


def _is_clear(starts: Floats, ends: Floats, circles: Floats) -> Bools:
    """Return which of the lines from `starts` to `ends` stay outside every circle."""
    dx, dy = np.moveaxis(ends - starts, -1, 0)
    squared = np.maximum(dx * dx + dy * dy, _EPSILON**2)
    clear = np.ones(dx.shape, bool)
    for x, y, radius in circles:
        x, y = x - starts[..., 0], y - starts[..., 1]
        share = np.clip((x * dx + y * dy) / squared, 0, 1)
        clear &= np.hypot(x - share * dx, y - share * dy) >= radius - _EPSILON
    return clear


def _next_hops(points: Floats, circles: Floats) -> Ints:
    """Return Floyd-Warshall's table: [i, j] is the first node on the path from i to j, or -1."""
    starts, ends = points[:, None], points[None]
    clear = _is_clear(starts, ends, circles)
    lengths = np.where(clear, np.linalg.norm(ends - starts, axis=-1) + _HOP_PENALTY, np.inf)
    hops = np.where(clear, np.arange(len(points)), -1)
    for via in range(len(points)):
        through = lengths[:, via, None] + lengths[via]
        shorter = through < lengths - _EPSILON
        lengths = np.where(shorter, through, lengths)
        hops = np.where(shorter, hops[:, via, None], hops)
    return hops
