"""The time grid, and how actions move a case from cell to cell. Readings do not affect that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Queue
from robocsl.decide.durations import Rounding, whole_steps

_ALWAYS_DENSE_CELLS = 200  # a transition matrix up to this size is always dense
_MAX_DENSE_CELLS, _MIN_DENSITY = 2000, 1 / 16  # up to this size, it is dense if it is this full


class CellIndex(Protocol):
    """How a policy finds the cell that a case is in."""

    @property
    def cells(self) -> int: ...

    def cell(self, elapsed: float, queue: Queue) -> int: ...

    def cells_at(self, elapsed: Floats | float) -> Ints:
        """Find the cell of each elapsed time, with an empty queue."""


@dataclass(frozen=True)
class TimeGrid:
    """Cells of `step` seconds. The last one stands for all later times."""

    step: float
    rounding: Rounding
    cells: int

    @property
    def seconds(self) -> Floats:
        return np.arange(self.cells, dtype=float) * self.step

    def cell(self, elapsed: float, queue: Queue) -> int:
        seconds = min(max(elapsed, 0), (self.cells - 1) * self.step)
        return int(whole_steps(seconds, self.step, self.rounding))

    def cells_at(self, elapsed: Floats | float) -> Ints:
        seconds = np.minimum(elapsed, (self.cells - 1) * self.step)
        return whole_steps(seconds, self.step, self.rounding)


SINGLE_CELL = TimeGrid(1.0, "nearest", 1)
"""The grid for a cost that is linear in time, where the best action never depends on the time."""


@dataclass(frozen=True)
class TimeTransitions:
    """What each action's duration costs, and which cell it leads to."""

    cost: Floats
    """The expected increase in the time cost. Axes: duration id, starting cell."""
    matrix: Callable[[int], Any]
    """A duration id's probabilities from cell to cell, or None if the cell never changes."""

    @property
    def cells(self) -> int:
        return int(self.cost.shape[1])


class SampledTransitions:
    """Transitions from every `stride`th cell. Probabilities go to the nearest of those cells."""

    def __init__(self, transitions: TimeTransitions, stride: int = 1) -> None:
        self._transitions = transitions
        self.cells = slice(None, None, stride)
        self.cost: Floats = transitions.cost[:, self.cells]
        self.count = self.cost.shape[1]
        every = np.arange(transitions.cells)
        self._nearest = nearest = np.minimum((every + stride // 2) // stride, self.count - 1)

        @cache
        def matrices(duration_id: int) -> tuple[Any, Any]:
            matrix = transitions.matrix(duration_id)
            if stride == 1:
                return matrix.T, matrix
            matrix = matrix[self.cells]
            return matrix.T, matrix @ sparse.csr_array((np.ones(len(every)), (every, nearest)))

        self._matrices = matrices

    def pool(self, mass: Floats) -> Floats:
        return np.bincount(self._nearest, mass).astype(float)

    def expect(self, values: Floats, slots: Ints, duration_ids: Ints, out: Floats) -> None:
        """Write to `out` the expectation of each slot of `values`, from before its action."""
        if self._transitions.cells == 1:
            out[:] = values[slots]
            return
        for duration_id, run in _runs(duration_ids):
            if self._transitions.matrix(duration_id) is None:
                out[run] = values[slots[run], :, self.cells]
            else:
                after = values[slots[run]].reshape(-1, self._transitions.cells)
                out[run] = (after @ self._matrices(duration_id)[0]).reshape(-1, 2, self.count)

    def advance(self, mass: Floats, duration_ids: Ints) -> None:
        """Turn the probabilities of the cells before each action into those after it, in place."""
        for duration_id, run in _runs(duration_ids):
            if self._transitions.matrix(duration_id) is not None:
                mass[run] = mass[run] @ self._matrices(duration_id)[1]


def _runs(duration_ids: Ints) -> list[tuple[int, slice]]:
    """Find the slice that each id takes up in a sorted array."""
    ends = enumerate(pairwise([0, *np.bincount(duration_ids).cumsum().tolist()]))
    return [(duration_id, slice(a, b)) for duration_id, (a, b) in ends if a < b]


def constant_transitions(costs: Floats) -> TimeTransitions:
    """Make transitions with one cell, in which each duration id has a fixed cost."""
    return TimeTransitions(costs[:, None], lambda duration_id: None)


def grid_transitions(
    steps: Floats, grid: TimeGrid, cost: Callable[[Floats], Floats]
) -> TimeTransitions:
    """Make transitions for actions that take 0, 1, 2... steps with the probabilities `steps`."""
    cells, width = grid.cells, steps.shape[1]
    ahead = sliding_window_view(cost(np.arange(cells + width - 1) * float(grid.step)), cells)

    @cache
    def matrix(duration_id: int) -> Any:
        taken = np.flatnonzero(steps[duration_id])
        if taken[-1] == 0:
            return None
        before = np.tile(np.arange(cells), len(taken))
        after = np.minimum(before + taken.repeat(cells), cells - 1)
        return transition_matrix(before, after, steps[duration_id, taken].repeat(cells), cells)

    possible = steps.any(axis=0)
    return TimeTransitions(steps[:, possible] @ (ahead[possible] - ahead[0]), matrix)


def transition_matrix(before: Ints, after: Ints, probability: Floats, cells: int) -> Any:
    """Sum the probabilities of moving between cells."""
    if cells <= _ALWAYS_DENSE_CELLS:
        return np.bincount(before * cells + after, probability, cells**2).reshape(cells, cells)
    return densified(sparse.csr_array((probability, (before, after)), shape=(cells, cells)))


def densified(matrix: Any) -> Any:
    """Make a sparse matrix dense, if products with it would then be faster."""
    cells = matrix.shape[0]
    dense = cells <= _MAX_DENSE_CELLS and matrix.nnz > _MIN_DENSITY * cells**2
    return matrix.toarray() if dense else matrix
