"""Searches the floor, by going to the next best view (González-Baños and Latombe 2002)."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy import ndimage

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.skills.camera.senses import Senses
from robocsl.skills.go import MAX_PAN, Go
from robocsl.world.costmap import RADIUS, Costmap
from robocsl.world.grid import CELL, Mask

_SECTORS, _RAYS = 9, 6  # A frame shows one sector of the circle.
_RANGES = np.arange(0.3, 1.25, CELL)
_BEARINGS = (np.arange(_SECTORS * _RAYS) - (_RAYS - 1) / 2) * 2 * np.pi / (_SECTORS * _RAYS)
_FAN = np.stack([np.cos(_BEARINGS), np.sin(_BEARINGS)], axis=-1)[:, None] * _RANGES[:, None]
_AREAS = _RANGES * CELL * 2 * np.pi / len(_BEARINGS)
_LEAST_GAIN, _LEAST_SECTOR_GAIN, _ENOUGH_GAIN = 0.07, 0.015, 1.5  # Square metres.
_DISCOUNT_LENGTH = 1.8  # A view is worth 1/e as much for every so many metres to it.
_SPACING, _CANDIDATES = 4, 250  # Cells between the places that are considered; and how many.
_WILDERNESS = 2.0  # No home has floor further than this from everything.
_PLANS = 8  # A view is not worth more tries than this.
_PUT_OFF, _PUT_OFF_SHARE = 0.8, 0.01  # Metres round a view that was not reached; and their worth.
_ROOMY, _CRAMPED_SHARE = 0.45, 0.35  # Shelves that the cameras miss jut out from walls.
_SECONDS = 0.02  # Measured, to choose a view.
_OVERLAP = 5 * DEGREE


class Explore:
    def __init__(self, senses: Senses, go: Go) -> None:
        self._senses, self._go = senses, go
        self._unreached: list[Pose] = []

    def look_around(self) -> None:
        heading = self._senses.pose.heading
        self.scan(heading + np.arange(_SECTORS) * 2 * np.pi / _SECTORS)

    def scan(self, headings: Iterable[float]) -> None:
        """Look each of these ways. The arm pans, and the base turns only if the arm cannot."""
        senses, left = self._senses, list(headings)
        self._go.raise_arm()
        while left:
            pans = {each: wrap(each - senses.pose.heading) for each in left}
            reached = sorted(
                (pan, each) for each, pan in pans.items() if abs(pan) < MAX_PAN + _OVERLAP
            )
            for index, (pan, each) in enumerate(reached):
                self._go.move_arm(self._go.arm_pose(float(np.clip(pan, -MAX_PAN, MAX_PAN))))
                senses.observe(with_front=index == 0)
                left.remove(each)
            if left:
                nearest = min((pans[each] for each in left), key=abs)
                self._go.turn_to(senses.pose.heading + np.sign(nearest) * MAX_PAN * 0.99)
        self._go.raise_arm()
        senses.finish()

    def next_view(
        self, planned: Costmap, toward: Pose | None = None, within: Mask | bool = True
    ) -> Pose | None:
        """Where to look from next, preferably near `toward`. None if no view is worth taking."""
        best = partial(self._best_view, planned, toward, self._wanted(planned) & within)
        return self._senses.robot.computer.run(best, _SECONDS)

    def run(self, view: Pose, interrupt: Callable[[], bool] = lambda: False) -> None:
        senses = self._senses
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
        points, gains = _fans(now, self._wanted(now), np.array([view[:2]]))
        if arrived is not None:
            by_sector = gains.reshape(_SECTORS, -1).sum(axis=1)
            self.scan(np.flatnonzero(by_sector > _LEAST_SECTOR_GAIN) * 2 * np.pi / _SECTORS)
        # Whatever this view should have shown is not tried for again, so the search must end.
        senses.world.count_as_searched(points[gains > 0])

    def _best_view(self, planned: Costmap, toward: Pose | None, wanted: Mask) -> Pose | None:
        is_place = np.isfinite(planned.costs) & (planned.clearance > RADIUS + CELL / 2)
        cells = np.argwhere(is_place[::_SPACING, ::_SPACING]) * _SPACING
        cells = np.vstack([cells, planned.grid.cells(planned.pose)])
        onward = 2 * np.hypot(*(planned.grid.points(cells) - toward[:2]).T) if toward else 0
        discounts = np.exp(-(planned.costs[tuple(cells.T)] + onward) / _DISCOUNT_LENGTH)
        room = planned.clearance[tuple(cells.T)]
        discounts *= np.interp(room, [RADIUS, _ROOMY], [_CRAMPED_SHARE, 1])
        for old in self._unreached:
            discounts[planned.grid.disc(old, _PUT_OFF)[tuple(cells.T)]] *= _PUT_OFF_SHARE
        side = int(2 * _RANGES[-1] / CELL)
        nearby = (
            ndimage.uniform_filter(wanted.astype(float), side)[tuple(cells.T)] * (side * CELL) ** 2
        )
        order = np.argsort(-np.minimum(nearby, _ENOUGH_GAIN) * discounts)
        order = order[nearby[order] > _LEAST_GAIN]
        for batch in np.split(order, np.arange(_CANDIDATES, len(order), _CANDIDATES)):
            places = planned.grid.points(cells[batch])
            gains = _fans(planned, wanted, places)[1].sum(axis=(1, 2))
            worth = np.minimum(gains, _ENOUGH_GAIN) * discounts[batch] * (gains > _LEAST_GAIN)
            if worth.any():
                return Pose(*places[worth.argmax()].tolist())
        return None

    def _wanted(self, planned: Costmap) -> Mask:
        """The cells that are still to be searched."""
        grid, world = planned.grid, self._senses.world
        is_near = (planned.clearance < _WILDERNESS) | grid.disc(world.graph.pose(0), _WILDERNESS)
        by_floor = ndimage.binary_dilation(grid.is_free, iterations=2)
        wanted = ~grid.is_searched & is_near & by_floor & ~world.forbidden()
        return np.asarray(ndimage.binary_opening(wanted, np.ones((2, 2), bool)))


def _fans(planned: Costmap, wanted: Mask, places: Floats) -> tuple[Floats, Floats]:
    """The points on rays from each place, and the wanted area that each would bring into view."""
    points = places[:, None, None] + _FAN
    cells = planned.grid.cells(points)
    is_blocked = planned.grid.is_occupied[cells]
    near = planned.grid.cells(places[:, None, None] + _FAN[:, :1] * np.linspace(0.5, 1, 4)[:, None])
    is_shut = planned.grid.is_occupied[near].any(axis=-1, keepdims=True)
    # An obstacle that was seen only from afar may be false, so it is worth a look itself.
    is_visible = (np.cumsum(is_blocked, axis=-1) - is_blocked == 0) & ~is_shut
    return points, np.asarray(wanted[cells] * is_visible * _AREAS)
