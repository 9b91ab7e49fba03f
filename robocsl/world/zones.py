"""The owner's polygons on the map: where the robot may not go, and which part it is to tidy."""

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage
from skimage.draw import polygon2mask

from robocsl.arrays import Bools, Floats
from robocsl.world.grid import Grid

_MARGIN = 0.3  # For the robot's own size, and the error in its pose.


@dataclass
class Zones:
    no_go: list[Floats] = field(default_factory=list)
    part: Floats | None = None
    """None is the whole home."""

    def forbidden(self, grid: Grid) -> Bools:
        """The cells that the base's centre may not enter."""
        mask = np.zeros(grid.log_odds.shape, bool)
        for zone in self.no_go:
            mask |= _inside(zone, grid)
            for start, end in zip(zone, np.roll(zone, 1, axis=0), strict=True):
                steps = 2 + int(np.hypot(*(end - start)) / grid.cell)  # it may be a thin fence
                mask[grid.cells(np.linspace(start, end, steps))] = True
        if not mask.any():
            return mask
        return np.asarray(ndimage.distance_transform_edt(~mask) * grid.cell <= _MARGIN)

    def to_tidy(self, grid: Grid) -> Bools:
        return np.ones_like(grid.is_searched) if self.part is None else _inside(self.part, grid)


def _inside(polygon: Floats, grid: Grid) -> Bools:
    corners = polygon / grid.cell - 0.5 - grid.corner
    return np.asarray(polygon2mask(grid.log_odds.shape, corners))  # type: ignore[no-untyped-call]
