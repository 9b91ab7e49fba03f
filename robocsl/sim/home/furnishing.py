"""Turns a map's solid cells, which have no heights, into walls, furniture, legs and overhangs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.cluster.hierarchy import fclusterdata

from robocsl.arrays import Bools, Floats, Ints
from robocsl.config.ros_map import FREE, OCCUPIED
from robocsl.sim.home.grid import Grid, corners_of, distances_to

WALL_HEIGHT = 2.4
OVERHANG_HEIGHTS = 0.34, 0.4
"""Of an underside, which clears the folded arm, at 0.32 m, and stops the raised one."""
FURNITURE_DEPTH = 0.55
_TABLE_HEIGHTS, _FURNITURE_HEIGHTS, _LEG_HEIGHTS = (0.62, 0.72), (0.2, 1.2), (0.4, 0.75)
_WIDEST_LEG, _THINNEST_FURNITURE, _LONGEST_FURNITURE, _WALL_PATCH = 0.2, 0.3, 2.2, 3.0
_TABLE_SIDES, _LEGS_APART, _LOW_TABLE_SHARE = (0.3, 1.9), 1.25, 0.5
_SHELF_WIDTHS, _SHELF_DEPTHS, _BOARD_THICKNESSES = (0.6, 1.2), (0.3, 0.45), (0.03, 0.12)
_AREA_A_CUPBOARD, _AREA_A_SHELF = 6.0, 25.0
_KEEP_CLEAR = 0.8  # No overhang comes this near to anything that the world file places.
_RUG_SIDES, _TRIES = (1.1, 2.2), 60


@dataclass(frozen=True, eq=False)
class Piece:
    """An upright prism, in the grid's frame."""

    kind: str
    """wall, furniture, leg, table or overhang."""
    boxes: Floats
    sides: Floats
    """The two ends of each side that can be seen, from left to right as it is seen."""
    bottom: float
    top: float


def block(kind: str, box: Floats, bottom: float, top: float) -> Piece:
    corners = corners_of(box)
    return Piece(kind, box[None], np.stack([corners, np.roll(corners, -1, 0)], 1), bottom, top)


class Furnisher:
    """`cells` have a solid border deeper than furniture. `keep_clear` are points in the world."""

    def __init__(
        self, grid: Grid, cells: NDArray[np.int8], keep_clear: Floats, rng: np.random.Generator
    ) -> None:
        solid = cells != FREE
        self._grid, self._solid, self._rng = grid, solid, rng
        self._keep_clear = grid.local(keep_clear)
        self._area = (~solid).sum() * grid.resolution**2
        self._labels = np.zeros(grid.shape, int)
        self._kinds, self._heights = ["floor"], [0.0]
        self._boards: list[Piece] = []
        self._reachable = grid.reachable(solid)
        self._find_islands()
        self._find_drawn_furniture(cells == OCCUPIED)
        self._find_furniture()
        self._find_walls()
        self._add_tables()
        self._add_shelves()
        self.pieces = [*self._standing(), *self._boards]
        self.rug = self._lay_rug()

    def _claim(self, mask: Bools, kind: str, heights: tuple[float, float]) -> None:
        if (mask := mask & self._solid & (self._labels == 0)).any():
            self._labels[mask] = len(self._kinds)
            self._kinds.append(kind)
            self._heights.append(self._rng.uniform(*heights))

    def _find_islands(self) -> None:
        for mask, length in self._parts(self._solid):
            if length <= _WIDEST_LEG:
                self._claim(mask, "leg", _LEG_HEIGHTS)
            elif length <= _LONGEST_FURNITURE:
                self._claim(mask, "furniture", _FURNITURE_HEIGHTS)

    def _find_drawn_furniture(self, occupied: Bools) -> None:
        """A robot maps only outlines, so a filled shape is one that somebody drew."""
        thick = ndimage.grey_opening(occupied, self._grid.cells(_THINNEST_FURNITURE) | 1)
        for mask, length in self._parts(thick):
            if length <= _LONGEST_FURNITURE:
                self._claim(mask, "furniture", _FURNITURE_HEIGHTS)

    def _find_furniture(self) -> None:
        """What is too thick for a wall and juts into a room, and some more along the walls."""
        grid, rng = self._grid, self._rng
        thick = ndimage.grey_opening(self._solid, grid.cells(_THINNEST_FURNITURE) | 1)
        depths = grid.distances(~self._solid)
        shallow = thick & (depths < FURNITURE_DEPTH)
        span = grid.cells(_LONGEST_FURNITURE) | 1
        rooms = ndimage.grey_closing(np.pad(~self._solid, span), span)[span:-span, span:-span]
        for mask, length in self._parts(shallow & rooms):
            if _THINNEST_FURNITURE <= length <= 1.5 * _LONGEST_FURNITURE:
                self._claim(mask, "furniture", _FURNITURE_HEIGHTS)
        faces = grid.local(grid.centres(thick & (depths < grid.resolution)))
        for centre in rng.permutation(faces)[: round(self._area / _AREA_A_CUPBOARD)]:
            half = rng.uniform(0.4, 0.8)
            near = grid.covered(np.hstack([centre - half, centre + half])[None])
            self._claim(near & shallow, "furniture", _FURNITURE_HEIGHTS)

    def _find_walls(self) -> None:
        """All the rest, in patches, so that the rooms differ."""
        rows, columns = np.indices(self._grid.shape) // self._grid.cells(_WALL_PATCH)
        patches = rows * (columns.max() + 1) + columns
        for patch in range(patches.max() + 1):
            self._claim(patches == patch, "wall", (WALL_HEIGHT, WALL_HEIGHT))

    def _add_tables(self) -> None:
        """Lay a top on each group of three legs or more."""
        legs = np.flatnonzero(np.array(self._kinds) == "leg")
        if len(legs) < 3:
            return
        windows = ndimage.find_objects(self._labels)
        boxes = np.array([_box_of(windows[leg - 1]) for leg in legs]) * self._grid.resolution
        groups = fclusterdata(boxes[:, :2], _LEGS_APART, "distance", "chebyshev", method="complete")
        for group in np.flatnonzero(np.bincount(groups) >= 3):
            members = boxes[groups == group]
            low, high = members[:, :2].min(axis=0), members[:, 2:].max(axis=0)
            if not _TABLE_SIDES[0] <= min(high - low) <= max(high - low) <= _TABLE_SIDES[1]:
                continue
            box = np.hstack([low, high])
            if self._are("wall", "furniture")[self._grid.covered(box[None])].any():
                continue
            if not (self._rng.random() < _LOW_TABLE_SHARE and self._add_overhang(box)):
                self._add_board("table", box, _TABLE_HEIGHTS)
            for leg in legs[groups == group]:
                self._heights[leg] = self._boards[-1].bottom

    def _add_shelves(self) -> None:
        """Fix boards to straight walls, until the home has its share of overhangs."""
        grid, rng, walls = self._grid, self._rng, self._are("wall")
        sides = self._sides(walls, ~self._solid)
        lengths = np.abs(sides[:, 1] - sides[:, 0]).sum(axis=1)
        wanted = max(self._area // _AREA_A_SHELF, 1)
        # A mapped wall may be too ragged to have any long side, so short ones are tried too.
        for start, end in sides[np.argsort(-lengths * rng.uniform(0.3, 1, len(sides)))[:_TRIES]]:
            if sum(board.kind == "overhang" for board in self._boards) >= wanted:
                return
            along = np.sign(end - start)
            middle = start + (end - start) * rng.uniform(0.3, 0.7)
            half, out = along * rng.uniform(*_SHELF_WIDTHS) / 2, along[::-1] * [1, -1]
            ends = np.sort([middle - half, middle + half + out * rng.uniform(*_SHELF_DEPTHS)], 0)
            box = np.rint(ends.ravel() / grid.resolution) * grid.resolution
            if self._solid[under := grid.covered(box[None])].mean() < 0.2 and (
                self._reachable[under].any()
            ):
                self._add_overhang(box)

    def _add_overhang(self, box: Floats) -> bool:
        under = self._grid.covered(box[None])
        is_in_the_way = (distances_to(box[None], self._keep_clear) < _KEEP_CLEAR).any()
        if is_in_the_way or self._grid.cuts_off(under, self._reachable):
            return False
        self._add_board("overhang", box, OVERHANG_HEIGHTS)
        low = np.vstack([board.boxes for board in self._boards if board.kind == "overhang"])
        self._reachable = self._grid.reachable(self._solid | self._grid.covered(low))
        return True

    def _add_board(self, kind: str, box: Floats, heights: tuple[float, float]) -> None:
        bottom = self._rng.uniform(*heights)
        top = bottom + self._rng.uniform(*_BOARD_THICKNESSES)
        self._boards.append(block(kind, box, bottom, top))

    def _lay_rug(self) -> Floats | None:
        """It may lie under legs. It shrinks until it fits."""
        grid, rng, blocked = self._grid, self._rng, self._are("wall", "furniture")
        centres = rng.permutation(grid.local(grid.centres(self._reachable)))
        for centre, scale in zip(centres, np.linspace(1, 0.2, 10 * _TRIES), strict=False):
            half = scale * rng.uniform(*_RUG_SIDES, 2) / 2
            box = np.hstack([centre - half, centre + half])
            if not blocked[grid.covered(box[None])].any():
                return box
        return None

    def _standing(self) -> Iterator[Piece]:
        heights = np.array(self._heights)[self._labels]
        for label, window in enumerate(ndimage.find_objects(self._labels), 1):
            window = tuple(slice(max(each.start - 1, 0), each.stop + 1) for each in window)
            mask, top = self._labels[window] == label, self._heights[label]
            corner = _box_of(window)[:2] * self._grid.resolution
            boxes = self._grid.boxes(mask) + np.tile(corner, 2)
            sides = self._sides(mask, heights[window] < top) + corner
            yield Piece(self._kinds[label], boxes, sides, 0.0, top)

    def _sides(self, mask: Bools, lower: Bools) -> Floats:
        """The edges between a mask and the lower cells beside it, joined into straight runs."""
        lower, sides = np.pad(lower, 1), []
        neighbours = lower[:-2, 1:-1], lower[1:-1, 2:], lower[2:, 1:-1], lower[1:-1, :-2]
        for index, is_lower in enumerate(neighbours):
            corners = corners_of(self._grid.boxes(mask & is_lower))
            sides.append(corners[:, [index, (index + 1) % 4]])
        return np.vstack(sides)

    def _parts(self, mask: Bools) -> Iterator[tuple[Bools, float]]:
        """Each connected part, and its length."""
        labels, _ = ndimage.label(mask, np.ones((3, 3)))
        for label, window in enumerate(ndimage.find_objects(labels), 1):
            yield labels == label, max(labels[window].shape) * self._grid.resolution

    def _are(self, *kinds: str) -> Bools:
        return np.isin(self._kinds, kinds)[self._labels]


def _box_of(window: tuple[slice, ...]) -> Ints:
    rows, columns = window
    return np.array([columns.start, rows.start, columns.stop, rows.stop])
