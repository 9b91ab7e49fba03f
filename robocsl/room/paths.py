"""Paths over the floor that is known to be free, by Dijkstra's algorithm on the grid."""

from functools import cache

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from robocsl.arrays import Bools, Floats
from robocsl.room.floor import FloorMap

_MOVES = ((0, 1), (1, 0), (1, 1), (1, -1))
_COMFORT_CELLS = 4.0  # With less room to spare than this, a cell costs more.
_SQUEEZE_COST = 1.5  # How much more, with none to spare.
_ESCAPE_CELLS = 8  # A base that stands too near something may use tight cells this far from it.


class Paths:
    """The ways from `start`, for a base of this radius whose arm overhangs it as far as `overhang`.

    The arm passes over objects and bins, but not walls.
    """

    def __init__(
        self, floor: FloorMap, blocked: Bools, radius: float, overhang: float, start: complex
    ) -> None:
        self._floor, self._start, cell = floor, start, floor.cell
        gaps = np.minimum(distances_from(blocked, cell), floor.bin_gaps - cell)
        self.spare: Floats = np.minimum(gaps - radius, floor.wall_gaps - overhang - cell)
        """By how much the robot would clear everything, at each cell."""
        tightest = min(self.spare[floor.index(start)] - cell / 2, 0.0)
        is_near = floor.near([(start, _ESCAPE_CELLS * cell)])
        self._graph = self._connect(self.spare >= np.where(is_near, tightest, 0.0))
        self._search = cache(self._shortest_paths)

    def spare_along(self, start: complex, end: complex) -> Floats:
        count = 2 + int(2 * abs(end - start) / self._floor.cell)
        return np.asarray(self.spare[self._floor.index(np.linspace(start, end, count))])

    def lengths(self, goals: complex | np.ndarray, start: complex | None = None) -> Floats:
        """Return the paths' lengths, with tight stretches counted longer, or infinity."""
        lengths, _ = self._search(self._node(self._start if start is None else start))
        return np.asarray(lengths.reshape(self.spare.shape)[self._floor.index(goals)])

    def route(self, goal: complex) -> np.ndarray:
        """Return the places along the path, from its start. There are none if it is blocked."""
        return np.asarray(self._floor.places.flat[self._nodes_back_from(goal)[::-1]])

    def first_corner(self, goal: complex) -> complex | None:
        """Return the farthest point of the path that a straight line reaches with as much room."""
        if not (nodes := self._nodes_back_from(goal)):
            return None
        cell, places = self._floor.cell, [goal, *self._floor.places.flat[nodes[1:]]]
        tightest = np.minimum.accumulate(self.spare.flat[nodes][::-1])[::-1]
        for place, spare in zip(places, tightest, strict=True):
            needed = min(spare, _COMFORT_CELLS * cell)
            if self.spare_along(self._start, place).min() >= max(needed - cell / 2, min(spare, 0)):
                return complex(place) if abs(place - self._start) > cell else places[-3:][0]
        return places[-3:][0]

    def _nodes_back_from(self, goal: complex) -> list[int]:
        lengths, previous = self._search(self._node(self._start))
        nodes = [self._node(goal)]
        while previous[nodes[-1]] >= 0:
            nodes.append(previous[nodes[-1]])
        return nodes if np.isfinite(lengths[nodes[0]]) else []

    def _node(self, place: complex) -> int:
        return int(np.ravel_multi_index(self._floor.index(place), self.spare.shape))

    def _shortest_paths(self, node: int) -> tuple[Floats, np.ndarray]:
        lengths, previous = dijkstra(self._graph, False, node, return_predecessors=True)
        return lengths, previous

    def _connect(self, is_open: Bools) -> sparse.csr_matrix:
        cell, shape = self._floor.cell, is_open.shape
        costs = 1 + _SQUEEZE_COST * np.clip(1 - self.spare / (_COMFORT_CELLS * cell), 0, 2) ** 2
        rows, columns = np.nonzero(is_open)
        padded, edges = np.pad(is_open, 1), []
        for down, right in _MOVES:
            has_end = padded[rows + 1 + down, columns + 1 + right]
            starts = np.ravel_multi_index((rows[has_end], columns[has_end]), shape)
            ends = starts + down * shape[1] + right
            length = cell * np.hypot(down, right)
            edges.append((length * (costs.flat[starts] + costs.flat[ends]) / 2, starts, ends))
        weights, starts, ends = map(np.concatenate, zip(*edges, strict=True))
        return sparse.csr_matrix((weights, (starts, ends)), shape=(is_open.size,) * 2)


def distances_from(blocked: Bools, cell: float) -> Floats:
    """Return each cell's distance from the edge of the nearest blocked one."""
    if not blocked.any():
        return np.full(blocked.shape, np.inf)
    return np.asarray(cell * (ndimage.distance_transform_edt(~blocked) - 0.5))
