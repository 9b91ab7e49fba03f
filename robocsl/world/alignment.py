"""Finds where a map that was made before lies in the frame of the one being made now.

This is correlative scan matching (Olson 2009). At each trial heading, the floor and the obstacles
seen so far are correlated with the old map, which scores every shift at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import permutations

import cv2
import numpy as np
from scipy import ndimage

from robocsl.arrays import Floats
from robocsl.config.ros_map import FREE, RosMap
from robocsl.robot.cameras.tags import WALL_TAGS
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.world.grid import CELL, Grid, placed

_COARSE_TURNS, _FINE_TURNS = np.radians(np.arange(0, 360, 4)), np.radians(np.arange(-3, 3.1, 1))
_EDGE_SD, _OFF_FLOOR_PENALTY = 0.08, 2.0
_GOOD_FIT, _CLEAR_LEAD, _LEAD_WITH_A_TAG = 0.35, 0.1, -0.02
_DISTINCT = 0.5, np.radians(12)  # Two alignments that differ by less are the same one.
_AGREEING = 0.1, np.radians(2)  # Two tags that place the robot this closely confirm each other.
_FEWEST_OBSTACLES = 40


@dataclass(frozen=True, eq=False)
class Plan:
    """A map of the home, and the tags on it."""

    map: RosMap
    tags: Mapping[int, Pose] = field(default_factory=dict)

    @property
    def corner(self) -> Pose:
        return Pose(*self.map.origin)


def align(plan: Plan, grid: Grid, tags: Mapping[int, Pose], robot: Pose) -> Pose | None:
    """The plan's origin in the grid's frame. None unless one place clearly fits best."""
    by_tags = {
        tag: tags[tag].then(Pose(0, 0).seen_from(old))
        for tag, old in plan.tags.items()
        if tag in tags
    }
    by_scan, by_wall = _match(plan, grid, [*by_tags.values()], robot), _confirmed(by_tags, robot)
    # One straight wall fits in many places, and furniture is moved.
    if by_wall and not (by_scan and _is_same(robot.seen_from(by_scan), robot.seen_from(by_wall))):
        return by_wall
    return by_scan


def _confirmed(by_tags: Mapping[int, Pose], robot: Pose) -> Pose | None:
    """The origin by a wall tag with which another tag agrees. Bins may be moved together."""
    for (tag, one), (_, other) in permutations(by_tags.items(), 2):
        if tag in WALL_TAGS and _is_same(robot.seen_from(one), robot.seen_from(other), _AGREEING):
            return one
    return None


def _match(plan: Plan, grid: Grid, by_tags: list[Pose], robot: Pose) -> Pose | None:
    is_sure = grid.is_searched
    obstacles, floor = (
        grid.points(np.argwhere(m & is_sure)) for m in (grid.is_occupied, grid.is_free)
    )
    if len(obstacles) < _FEWEST_OBSTACLES:  # on open floor, only a tag can tell
        return by_tags[0] if by_tags else None
    matcher = _Matcher(plan, obstacles - robot[:2], floor - robot[:2])
    fits = sorted((fit for turn in _COARSE_TURNS for fit in matcher.peaks(turn)), reverse=True)
    score, best = max(matcher.peaks(fits[0][1].heading + turn)[0] for turn in _FINE_TURNS)
    rival = next((other for other, place in fits if not _is_same(place, best)), -1.0)
    pivot = Pose(robot.x, robot.y)
    lead = _CLEAR_LEAD
    if any(_is_same(pivot.seen_from(origin), best) for origin in by_tags):
        lead = _LEAD_WITH_A_TAG
    if score > _GOOD_FIT and fits[0][0] - rival > lead:
        return pivot.then(Pose(0, 0).seen_from(best))
    return None


class _Matcher:
    """Its points are relative to the robot's position."""

    def __init__(self, plan: Plan, obstacles: Floats, floor: Floats) -> None:
        self._corner, self._points = plan.corner, (obstacles, floor)
        scale = plan.map.resolution / CELL
        is_free = (
            cv2.resize(
                (plan.map.cells == FREE).astype(np.float32),
                None,
                fx=scale,
                fy=scale,
                interpolation=cv2.INTER_AREA,
            )
            > 0.5
        )
        self._half = int(np.hypot(*np.vstack(self._points).T).max() / CELL) + 2
        is_free = np.pad(is_free, self._half)
        outside, inside = (ndimage.distance_transform_edt(m) * CELL for m in (~is_free, is_free))
        near_edge = np.exp(-0.5 * ((outside + inside - CELL) / _EDGE_SD) ** 2)
        self._maps = (
            near_edge.astype(np.float32),
            np.float32(-_OFF_FLOOR_PENALTY) * (outside > _EDGE_SD * 1.5),
        )

    def peaks(self, turn: float) -> list[tuple[float, Pose]]:
        """The two best places for the robot, with their scores, if its frame is turned so much."""
        scores = np.zeros(1, np.float32)
        for image, points in zip(self._maps, self._points, strict=True):
            template = np.zeros((2 * self._half + 1,) * 2, np.float32)
            x, y = (
                np.rint(placed(Pose(0, 0, turn - self._corner.heading), points) / CELL)
                .astype(int)
                .T
            )
            np.add.at(template, (y + self._half, x + self._half), 1 / len(points))
            scores = scores + cv2.matchTemplate(image, template, cv2.TM_CCORR)
        found = []
        for _ in range(2):
            _, score, _, (x0, y0) = cv2.minMaxLoc(scores)
            place = self._corner.then(Pose((x0 + 0.5) * CELL, (y0 + 0.5) * CELL))
            found.append((score, place._replace(heading=wrap(turn))))
            cv2.circle(scores, (x0, y0), round(1.2 * _DISTINCT[0] / CELL), -9, -1)
        return found


def _is_same(one: Pose, other: Pose, within: tuple[float, float] = _DISTINCT) -> bool:
    return one.distance_to(other) < within[0] and abs(wrap(one.heading - other.heading)) < within[1]
