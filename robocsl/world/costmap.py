"""Where the robot can drive from where it stands, and the cheapest way to each place."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from robocsl.arrays import Bools, Floats
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.world import World

SECONDS = 0.02
"""Measured, to plan in a flat."""

_COMFORT, _CROWDING_COST = 3.0, 5.0  # In the base's radii; and at no room to spare.
_UNSEEN_COST, _DOUBT_COST = 1.5, 12.0
_BUMP_COST = 40.0  # Any detour through a home is better than a second bump.
_NEAR_GOAL, _ESCAPE_RANGE, _STAND_BACK = 2.5, 2.25, 2.5  # In the base's radii.
_SHUT = 0.15  # Round a block that has been looked at enough.
_HOLE = np.ones((5, 5), bool)  # Unseen floor that is no larger is driven at, and looked at first.
_BLIND = 0.4  # The same holds this near the base, where the cameras must look down to see.
_THIN = 0.5  # Of the radius.
_SMOOTHING = 2.0  # Cells.


class Costmap:
    """`doubted` cells add to the cost, but do not block. By default they are the world's."""

    def __init__(self, world: World, pose: Pose, doubted: Bools | None = None) -> None:
        self.grid, self.pose, self._world = world.grid, pose, world
        self.radius = world.footprint.radius
        self._doubted = world.doubted(pose) if doubted is None else doubted
        self.obstacles = world.obstacles(doubted=self._doubted)

    @cached_property
    def clearance(self) -> Floats:
        """Metres from each cell to the nearest obstacle, less what the hand juts out at it."""
        clearance, jut = self._distances_from(self.obstacles), self._world.footprint.jut
        if jut:
            return np.minimum(clearance, self._distances_from(self.grid.is_tall) - jut)
        return clearance

    @cached_property
    def is_clear(self) -> Bools:
        """A robot that has parked close to something may back away from it."""
        here = self.grid.cells(self.pose)
        is_escape = self.grid.disc(self.pose, _ESCAPE_RANGE * self.radius)
        is_escape &= self.clearance >= self.clearance[here] - 1e-6
        is_clear = ((self.clearance >= self.radius) | is_escape) & ~self._world.forbidden()
        # A way that was just wide enough must not be shut behind the robot by one cell's flicker.
        trail = self._trail & ~self._world.forbidden()
        if self._world.footprint.watches_the_way:
            trail &= self._distances_from(self._beside_trail) >= self.radius - 0.7 * self.grid.cell
        else:
            trail &= self.clearance >= 0  # the hand may jut out
        is_clear |= trail
        is_clear[here] = True
        return np.asarray(is_clear)

    @cached_property
    def costs(self) -> Floats:
        """Of the cheapest path to each cell, in metres of open floor; infinite if there is none."""
        return np.asarray(self._search[1] * self.grid.cell)

    def cost_to(self, points: object) -> Floats:
        return np.asarray(self.costs[self.grid.cells(points)])

    def gaps(self, points: Floats) -> Floats:
        """From each of a few points to the nearest obstacle. It is quicker than `clearance`."""

        def gaps_to(mask: Bools) -> Floats:
            others = self.grid.points(np.argwhere(mask))
            others = others[np.abs(others - self.pose[:2]).max(axis=1) < 2.0]
            return np.asarray(np.linalg.norm(points[:, None] - others, axis=-1).min(1, initial=2.0))

        is_on_trail = self._trail[self.grid.cells(points)]
        return np.where(is_on_trail, gaps_to(self._beside_trail), gaps_to(self.obstacles))

    def nearest_reachable(self, goal: Pose, within: float) -> Pose | None:
        """The goal itself, if the robot can get there."""
        if np.isfinite(self.cost_to(goal)):
            return goal
        points = self.grid.points(np.argwhere(np.isfinite(self.costs)))
        gaps = np.hypot(*(points - goal[:2]).T)
        x, y = points[gaps.argmin()].tolist()
        return Pose(x, y, goal.heading) if gaps.min() <= within else None

    def first_block(
        self, goal: Pose, near: float = 0.0, shut: Sequence[Pose] = ()
    ) -> tuple[Pose, Pose] | None:
        """On the way to near a goal, the first obstacle that may have gone, or never been there.

        Returns a place to look from, and the obstacle. Those at `shut` are taken to be real.
        """
        doubted = self._world.doubted(None)
        for place in shut:
            doubted &= ~self.grid.disc(place, _SHUT)
        hopeful = Costmap(self._world, self.pose, doubted)
        if (end := hopeful.nearest_reachable(goal, near + _NEAR_GOAL * self.radius)) is None:
            return None
        path = hopeful.path_to(end)
        points = self.grid.points(np.argwhere(self.obstacles & doubted))
        blocked = np.flatnonzero(np.isinf(self.cost_to(path)))
        if not (len(blocked) and len(points)):
            return None
        gaps = np.hypot(*(points - path[blocked[0]]).T)
        block, before = points[gaps.argmin()], path[: blocked[0]]
        stands = before[np.hypot(*(before - block).T) > _STAND_BACK * self.radius]
        stand = Pose(*stands[-1].tolist()) if len(stands) else self.pose
        return stand, Pose(*block.tolist())

    def squeezed(self, shut: Sequence[Pose]) -> "Costmap":
        """The costmap of a thinner robot that may cross doubtful obstacles, but not `shut`."""
        world = self._world
        thin = Costmap(world, self.pose, world.doubted(None) | world.stray_overhangs())
        thin.radius = _THIN * self.radius
        for place in shut:
            thin.obstacles |= self.grid.disc(place, self.radius)
        return thin

    def path_to(self, goal: Pose) -> Floats:
        """Points about a cell apart, from the robot to a goal that it can reach."""
        cells = self._search[0].traceback(tuple(map(int, self.grid.cells(goal))))
        points = np.vstack([self.pose[:2], self.grid.points(cells)[1:-1], goal[:2]])
        smooth = ndimage.gaussian_filter1d(points, _SMOOTHING, axis=0, mode="nearest")
        smooth[[0, -1]] = points[[0, -1]]
        return np.where(self.is_clear[self.grid.cells(smooth)][:, None], smooth, points)

    @cached_property
    def _trail(self) -> Bools:
        """It is widened, so that the robot can keep to the middle of a gap."""
        trail = self._world.trail()
        if self._world.footprint.watches_the_way:
            return np.asarray(ndimage.binary_dilation(trail, iterations=2))
        return trail

    @cached_property
    def _beside_trail(self) -> Bools:
        return self.obstacles & (self._world.obstacles(on_trail=True) | ~self._world.obstacles())

    @cached_property
    def _search(self) -> tuple[MCP_Geometric, Floats]:
        """Dijkstra's algorithm over the whole grid."""
        grid, radius = self.grid, self.radius
        is_floor = ndimage.binary_closing(grid.is_free | self._doubted, _HOLE)
        is_floor |= grid.disc(self.pose, _BLIND) | (self._trail & grid.is_tall)
        crowding = np.clip((_COMFORT - self.clearance / radius) / (_COMFORT - 1), 0, None) ** 2
        effort, was_clear = 1 + _CROWDING_COST * crowding, np.isfinite(grid.seen_at)
        for cost, cells in (
            (_UNSEEN_COST, ~is_floor & ~self.obstacles),
            (_DOUBT_COST, self._doubted & ~was_clear),
            (_UNSEEN_COST, self._doubted & was_clear),  # whoever stood there has probably gone
            (_BUMP_COST, self._world.bumps() > 0),
        ):
            effort += cost * (self._distances_from(cells) < radius + grid.cell / 2)
        search = MCP_Geometric(np.where(self.is_clear & is_floor, effort, np.inf))
        return search, search.find_costs([tuple(map(int, grid.cells(self.pose)))])[0]

    def _distances_from(self, mask: Bools) -> Floats:
        if not mask.any():
            return np.full(mask.shape, 100.0)
        return np.asarray(ndimage.distance_transform_edt(~mask) * self.grid.cell)
