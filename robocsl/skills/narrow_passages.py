"""Looks again at whatever cuts off unsearched floor, since a few false cells can shut a door."""

from functools import partial

import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.explore import Explore
from robocsl.skills.go import Go
from robocsl.skills.senses import Driver, Senses
from robocsl.world.costmap import Costmap

_LEAST_AREA = 0.2  # Square metres, within `_CELLS` of a place.
_CELLS = 12  # Also the length of a narrow way.
_STANDS = 0.75, 0.44  # The distances from which it is looked at.


class NarrowPassages:
    def __init__(self, senses: Senses, go: Go, driver: Driver, explore: Explore) -> None:
        self._senses, self._go, self._driver, self._explore = senses, go, driver, explore
        self._tried: list[Pose] = []

    def try_next(self, within: Bools | bool = True) -> bool:
        """Go and look at the nearest. False if none is left to try."""
        sure = self._costmap()
        thin = sure.squeezed(self._tried)
        costs = np.where(self._cut_off(sure, thin, within), thin.costs, np.inf)
        if np.isinf(costs.min()):
            return False
        goal = sure.grid.points(np.unravel_index(costs.argmin(), costs.shape))
        path = thin.path_to(Pose(*goal.tolist()))
        first = int(np.isinf(sure.cost_to(path)).argmax())
        stretch = path[first : first + _CELLS]
        narrow = Pose(*stretch[sure.clearance[sure.grid.cells(stretch)].argmin()].tolist())
        if any(narrow.distance_to(old) < sure.grid.cell for old in self._tried):
            return False
        self._tried.append(narrow)
        for again, gap in enumerate(_STANDS):
            before = path[:first][np.hypot(*(path[:first] - narrow[:2]).T) > gap]
            stand = Pose(*before[-1].tolist()) if len(before) else sure.pose
            if self._go.run(partial(Costmap.nearest_reachable, goal=stand, within=gap), stand):
                self._driver.look_at(narrow, bool(again))
                self._senses.world.forget_stray_overhangs(narrow, _STANDS[-1])
            if np.isfinite(self._costmap().cost_to(goal)):
                self._explore.abandoned.clear()
                break
        return True

    def area_cut_off(self, within: Bools | bool = True) -> float:
        """Square metres of floor that have been seen, but that there is no way to search."""
        grid, sure = self._senses.world.grid, self._costmap()
        is_cut_off = self._cut_off(sure, sure.squeezed(()), within)
        is_near = ndimage.binary_dilation(is_cut_off, iterations=_CELLS // 2)
        return float((is_near & grid.is_free & ~grid.is_searched).sum() * grid.cell**2)

    def _costmap(self) -> Costmap:
        """One that doubts no obstacle."""
        senses = self._senses
        senses.finish()
        return Costmap(senses.world, senses.pose, np.zeros_like(senses.world.grid.is_searched))

    def _cut_off(self, sure: Costmap, thin: Costmap, within: Bools | bool) -> Bools:
        """Places with room to stand and much to search, to which only a thinner robot could get."""
        if not self._senses.world.footprint.watches_the_way:  # it knows only floor that it swept
            return np.zeros_like(sure.obstacles)
        is_beyond, side = np.isinf(sure.costs), 2 * _CELLS
        wanted = self._explore.wanted(sure) * within * is_beyond
        nearby = ndimage.uniform_filter(wanted, side) * (side * sure.grid.cell) ** 2
        has_room = thin.clearance > sure.radius + sure.grid.cell
        return np.asarray(is_beyond & np.isfinite(thin.costs) & has_room & (nearby > _LEAST_AREA))
