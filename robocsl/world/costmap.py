"""Where the robot can drive from where it stands, and the cheapest way to each place."""

from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from robocsl.arrays import Floats
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.grid import CELL, Mask
from robocsl.world.world import World

RADIUS = 0.2
"""The least distance from the base's centre to an obstacle's cell. It covers the raised hand."""
SECONDS = 0.015
"""Measured, to plan in a flat."""

_COMFORT, _CROWDING_COST, _UNSEEN_COST = 0.55, 5.0, 1.5
_BELIEVED_RANGE, _DOUBT_COST = 0.65, 12.0
"""Further off, a doubtful obstacle only adds to the cost, so the robot may go and look at it."""
_BUMP_COST = 40.0  # Any detour through a home is better than a second bump.
_NEAR_GOAL = 0.5
_ESCAPE_RANGE = 0.45  # A robot that has parked close to something may back away from it.
_HOLE = np.ones((5, 5), bool)  # Unseen floor that is no larger is driven at, and looked at first.
_BLIND = 0.4  # The same holds this near the base, where the cameras must look down to see.
_SMOOTHING = 2.0  # Cells.


class Costmap:
    """If `is_hopeful`, every obstacle that may not be there counts as only doubtful."""

    def __init__(self, world: World, pose: Pose, is_hopeful: bool = False) -> None:
        self.grid, self.pose, self._world = world.grid, pose, world
        self._doubted = self.grid.is_doubtful(world.time) & ~self.grid.disc(pose, _BELIEVED_RANGE)
        if is_hopeful:
            self._doubted = self.grid.is_doubtful(np.inf)
        self.obstacles = world.obstacles(doubted=self._doubted)
        self.clearance = _distances_from(self.obstacles)
        """Metres from each cell to the nearest obstacle."""
        here = self.clearance[self.grid.cells(pose)]
        is_escape = self.grid.disc(pose, _ESCAPE_RANGE) & (self.clearance >= here - 1e-6)
        self.is_clear: Mask = ((self.clearance >= RADIUS) | is_escape) & ~world.forbidden()
        self.is_clear[self.grid.cells(pose)] = True

    @cached_property
    def costs(self) -> Floats:
        """Of the cheapest path to each cell, in metres of open floor; infinite if there is none."""
        return np.asarray(self._search[1] * CELL)

    def cost_to(self, points: object) -> Floats:
        return np.asarray(self.costs[self.grid.cells(points)])

    def nearest_reachable(self, goal: Pose, within: float) -> Pose | None:
        """The goal itself, if the robot can get there."""
        if np.isfinite(self.cost_to(goal)):
            return goal
        points = self.grid.points(np.argwhere(np.isfinite(self.costs)))
        gaps = np.hypot(*(points - goal[:2]).T)
        x, y = points[gaps.argmin()].tolist()
        return Pose(x, y, goal.heading) if gaps.min() <= within else None

    def first_block(self, goal: Pose) -> Pose | None:
        """The first obstacle on the way to near a goal that may have gone, or never been there."""
        hopeful = Costmap(self._world, self.pose, is_hopeful=True)
        if (end := hopeful.nearest_reachable(goal, _NEAR_GOAL)) is None:
            return None
        path, points = (
            hopeful.path_to(end),
            self.grid.points(np.argwhere(self.obstacles & hopeful._doubted)),
        )
        gaps = np.linalg.norm(path[:, None] - points, axis=-1)
        blocked = np.flatnonzero(gaps.min(axis=1, initial=np.inf) < RADIUS + CELL)
        return Pose(*points[gaps[blocked[0]].argmin()].tolist()) if len(blocked) else None

    def path_to(self, goal: Pose) -> Floats:
        """Points about a cell apart, from the robot to a goal that it can reach."""
        cells = self._search[0].traceback(tuple(map(int, self.grid.cells(goal))))
        points = np.vstack([self.pose[:2], self.grid.points(cells)[1:-1], goal[:2]])
        smooth = ndimage.gaussian_filter1d(points, _SMOOTHING, axis=0, mode="nearest")
        smooth[[0, -1]] = points[[0, -1]]
        return np.where(self.is_clear[self.grid.cells(smooth)][:, None], smooth, points)

    @cached_property
    def _search(self) -> tuple[MCP_Geometric, Floats]:
        """Dijkstra's algorithm over the whole grid."""
        is_floor = ndimage.binary_closing(
            self.grid.is_free | self._doubted, _HOLE
        ) | self.grid.disc(self.pose, _BLIND)
        crowding = np.clip((_COMFORT - self.clearance) / (_COMFORT - RADIUS), 0, None) ** 2
        is_by_unseen = _distances_from(~is_floor & ~self.obstacles) < RADIUS
        effort = 1 + _CROWDING_COST * crowding + _UNSEEN_COST * is_by_unseen
        effort += _DOUBT_COST * (_distances_from(self._doubted) < RADIUS + CELL)
        effort += _BUMP_COST * (_distances_from(self._world.bumps() > 0) < RADIUS)
        search = MCP_Geometric(np.where(self.is_clear & is_floor, effort, np.inf))
        return search, search.find_costs([tuple(map(int, self.grid.cells(self.pose)))])[0]


def _distances_from(mask: Mask) -> Floats:
    cells = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(np.minimum(cells * CELL, 100.0), float)
