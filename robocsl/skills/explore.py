"""Searches the floor, by going to the next best view (González-Baños and Latombe 2002)."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.go import Go
from robocsl.skills.senses import Driver, Senses
from robocsl.world.costmap import Costmap

_SECTORS, _RAYS = 9, 6  # A frame shows one sector of the circle.
HEADINGS = np.arange(_SECTORS) * 2 * np.pi / _SECTORS
_BEARINGS = (np.arange(_SECTORS * _RAYS) - (_RAYS - 1) / 2) * 2 * np.pi / (_SECTORS * _RAYS)
_SECTOR_SHARE = 0.3  # Of the least gain that is worth a scan, for one sector to be in it.
_LEAST_SHARE = 0.06  # Likewise, of the whole view's gain.
_FAIR_SHARE = 0.3  # Of the gain that was expected of a view.
_UNSEEN_WORTH = 0.7  # The chance that there is floor, beyond floor that leads out of sight.
_SPACING, _CANDIDATES = 4, 250  # Cells between the places that are considered; and how many.
_WILDERNESS = 2.0  # No home has floor further than this from everything.
_PLANS = 8  # A view is not worth more tries than this.
_PUT_OFF, _PUT_OFF_SHARE = 0.8, 0.01  # Metres round a view that was not reached; and their worth.
_ROOMY, _CRAMPED_SHARE = 3.0, 0.5  # In the base's radii. Shelves jut out from walls.
_SECONDS = 0.02  # Measured, to choose a view.


class Explore:
    def __init__(self, senses: Senses, go: Go, driver: Driver) -> None:
        self._senses, self._go, self._driver = senses, go, driver
        self._unreached: list[Pose] = []
        self._fruitless: list[Pose] = []
        self.abandoned: list[Floats] = []
        """Points of floor that were to be searched from a view that could not be reached."""

    def look_around(self) -> None:
        self._fruitless, self.abandoned = [], []
        self._driver.scan(self._senses.pose.heading + HEADINGS)

    def next_view(
        self, planned: Costmap, toward: Pose | None = None, within: Bools | bool = True
    ) -> Pose | None:
        """Where to look from next, preferably near `toward`. None if no view is worth taking."""
        is_abandoned = np.zeros_like(planned.obstacles)
        for points in self.abandoned:
            is_abandoned[planned.grid.cells(points)] = True
        wanted = (
            self.wanted(planned) * within * ~ndimage.binary_dilation(is_abandoned, iterations=2)
        )
        best = partial(self._best_view, planned, toward, wanted)
        return self._senses.robot.computer.run(best, _SECONDS)

    def run(self, view: Pose, interrupt: Callable[[], bool] = lambda: False) -> None:
        senses, searched = self._senses, self._senses.world.grid.is_searched.sum()
        arrived = self._go.run(
            lambda now: now.nearest_reachable(view, 0.3), view, interrupt, _PLANS
        )
        if arrived is None and interrupt():
            return
        if arrived is None and all(view.distance_to(old) > _PUT_OFF for old in self._unreached):
            self._unreached.append(view)  # it is tried again last, when the way may be clear
            return
        senses.finish()
        now = Costmap(senses.world, senses.pose)
        points, gains = self._fans(now, self.wanted(now), np.array([view[:2]]))
        if arrived is not None:
            is_scanned = self._worth_scanning(gains.reshape(_SECTORS, -1).sum(axis=1))
            self._driver.scan(HEADINGS[is_scanned])
            gains = gains * np.repeat(is_scanned | ~is_scanned.any(), _RAYS)[:, None]
        # What a view has failed to show is given up, the nearest first, so that the search ends.
        after = Costmap(senses.world, senses.pose)
        unseen = np.minimum(self._fans(after, self.wanted(after), np.array([view[:2]]))[1], gains)
        if arrived is None:
            self.abandoned.append(points[unseen > 0])
        elif unseen.sum() > (1 - _FAIR_SHARE) * gains.sum():
            by_range = np.cumsum(unseen.sum(axis=(0, 1)))
            is_near = np.append(0, by_range[:-1]) <= by_range[-1] * 0.6
            senses.world.count_as_searched(points[(unseen > 0) & is_near])
        if senses.world.grid.is_searched.sum() == searched:
            self._fruitless.append(view)

    def wanted(self, planned: Costmap) -> Floats:
        """For each cell, the chance that it is floor which is still to be searched."""
        grid, world = planned.grid, self._senses.world
        is_near = (planned.clearance < _WILDERNESS) | grid.disc(world.graph.pose(0), _WILDERNESS)
        is_open = ~grid.is_searched & is_near & ~world.forbidden()
        for track in world.objects.tracks if self._driver.berth.own_radius else ():
            is_open &= ~grid.disc(world.objects.place(track), 0.7 * self._driver.berth.own_radius)
        by_floor = ndimage.binary_dilation(grid.is_free, iterations=2)
        wanted = ndimage.binary_opening(is_open & by_floor, np.ones((2, 2), bool))
        is_unseen = is_open & ~ndimage.binary_dilation(grid.is_occupied, iterations=2)
        beyond = ndimage.binary_dilation(wanted & is_unseen, iterations=8, mask=is_unseen)
        return np.asarray(np.maximum(wanted, _UNSEEN_WORTH * beyond))

    def _worth_scanning(self, gains: Floats) -> Bools:
        """Which sectors. For those behind it, the base has to turn."""
        sight, total = self._driver.sight, gains.sum()
        is_worth = gains > max(_SECTOR_SHARE * sight.least_gain, _LEAST_SHARE * total)
        is_behind = np.cos(HEADINGS - self._senses.pose.heading) < 0
        for part in (is_behind, ~is_behind):
            is_worth &= ~part | (gains[part].sum() >= sight.least_side * total)
        return np.asarray(is_worth)

    def _best_view(self, planned: Costmap, toward: Pose | None, wanted: Floats) -> Pose | None:
        """The one that brings the most floor into view for each second."""
        grid, sight, radius = planned.grid, self._driver.sight, planned.radius
        is_place = np.isfinite(planned.costs) & (planned.clearance > radius + grid.cell / 2)
        cells = np.argwhere(is_place[::_SPACING, ::_SPACING]) * _SPACING
        cells = np.vstack([cells, grid.cells(planned.pose)])
        at = tuple(cells.T)
        seconds = sight.seconds + planned.costs[at] / self._driver.speed
        shares = np.interp(planned.clearance[at] / radius, [1, _ROOMY], [_CRAMPED_SHARE, 1])
        if toward is not None:
            shares *= np.exp(-np.hypot(*(grid.points(cells) - toward[:2]).T))
        for old in self._unreached:
            shares[grid.disc(old, _PUT_OFF)[at]] *= _PUT_OFF_SHARE
        for old in self._fruitless:
            shares[grid.disc(old, radius)[at]] = 0
        side = int(2 * sight.farthest / grid.cell)
        nearby = ndimage.uniform_filter(wanted, side)[at] * (side * grid.cell) ** 2
        least = np.maximum(sight.least_gain, sight.least_rate * seconds * (toward is None))
        order = np.argsort(-nearby * shares / seconds)
        order = order[(nearby > least)[order]]
        for batch in np.split(order, np.arange(_CANDIDATES, len(order), _CANDIDATES)):
            places = grid.points(cells[batch])
            gains = self._fans(planned, wanted, places)[1].sum(axis=(1, 2))
            rates = gains * (gains > least[batch]) * shares[batch] / seconds[batch]
            if rates.any():
                return Pose(*places[rates.argmax()].tolist())
        return None

    def _fans(self, planned: Costmap, wanted: Floats, places: Floats) -> tuple[Floats, Floats]:
        """The points on rays from each place, and the area that each would bring into view."""
        grid, sight = planned.grid, self._driver.sight
        ranges = np.arange(sight.nearest / 2, sight.farthest, grid.cell)
        rays = np.stack([np.cos(_BEARINGS), np.sin(_BEARINGS)], axis=-1)
        points = places[:, None, None] + rays[:, None] * ranges[:, None]
        cells = grid.cells(points)
        rays_wide = 1 + 2 * round(sight.beam * len(_BEARINGS) / (2 * np.pi))
        is_hidden = self._senses.world.objects_mask()[cells]
        is_hidden = ndimage.maximum_filter1d(is_hidden, rays_wide, axis=1, mode="wrap")
        is_blocked = grid.is_occupied[cells] | is_hidden
        # An obstacle that was seen only from afar may be false, so it is worth a look itself.
        is_visible = (np.cumsum(is_blocked, axis=-1) == is_blocked) & (ranges >= sight.nearest)
        areas = ranges * grid.cell * 2 * np.pi / len(_BEARINGS)
        return points, np.asarray(wanted[cells] * is_visible * areas)
