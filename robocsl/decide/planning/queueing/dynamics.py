"""The search's time transitions when the queue is part of the state."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Queue
from robocsl.decide.planning.queueing.delay import arrivals_cost, queue_cost
from robocsl.decide.planning.queueing.grid import QueueGrid
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.grids import largest_risk
from robocsl.decide.planning.time.transitions import TimeTransitions, densified
from robocsl.decide.task import Task

_STEPS_PER_ACTION = 8  # with no time grid, the longest action is cut into this many steps
_START_DECAY = 4  # a start's weight falls by e to this power over the time grid
_EMPTY_START_WEIGHT = 0.5  # the extra weight of starting at time 0 with an empty queue


@dataclass(frozen=True, eq=False)
class QueueCells:
    """The cells of a policy that depends on the queue.

    Wherever no measurement that takes time can pay, the policy is the same, so those points of
    the grid share the last cell. Under a steep time cost that is most of them.
    """

    grid: QueueGrid
    cell_of: Ints

    @property
    def cells(self) -> int:
        return int(self.cell_of.max()) + 1

    def cell(self, elapsed: float, queue: Queue) -> int:
        return int(self.cell_of.item(self.grid.point(elapsed, queue)))

    def cells_at(self, elapsed: Floats | float) -> Ints:
        return self.cell_of[self.grid.typical_points(0)[self.grid.time.cells_at(elapsed)]]


class QueueDynamics:
    """How each action moves the time and the queue, and what that costs.

    The costs fall on the current case, the waiting ones and new arrivals. Axes: duration id, point.
    """

    def __init__(self, task: Task, grid: QueueGrid, bernoulli: bool) -> None:
        self.task, self.grid, self.durations = task, grid, ActionDurations(task)
        step, rounding = grid.time.step, grid.time.rounding
        if grid.time.cells == 1:  # the time is no part of the state, but arrivals depend on it
            step = float(self.durations.expected.max()) / _STEPS_PER_ACTION
        self.steps = self.durations.on_grid(step, rounding)
        self.delays: Floats = np.arange(self.steps.shape[1], dtype=float) * step
        self.matrices = [
            grid.transition(self.delays[row > 0], row[row > 0], task.arrival_rate, bernoulli)
            for row in self.steps
        ]
        time, length, wait = grid.points
        delays = self.delays[:, None]
        self.own_cost: Floats = self.steps @ queue_cost(task, 1, time, delays)
        self.waiting_cost: Floats = self.steps @ queue_cost(task, length, wait, delays)
        self.arrivals_cost: Floats = self.steps @ arrivals_cost(task, self.delays)[:, None]

    def transitions(self, opportunity: Floats) -> tuple[TimeTransitions, QueueCells]:
        """Make transitions in which each action costs its own time plus its opportunity cost."""
        timed = self.steps[:, 0] < 1
        cost = (self.own_cost + np.maximum(opportunity, 0)) * timed[:, None]
        may_pay = cost[timed].min(axis=0, initial=np.inf) < largest_risk(self.task)
        may_pay[0] = True
        kept = np.flatnonzero(may_pay)
        cell_of = np.where(may_pay, np.cumsum(may_pay) - 1, len(kept))
        points = np.append(kept, np.flatnonzero(~may_pay)[:1])
        merge = sparse.csr_array((np.ones(len(cell_of)), (np.arange(len(cell_of)), cell_of)))

        @cache
        def matrix(index: int) -> Any:
            return densified(self.matrices[index][points] @ merge) if timed[index] else None

        return TimeTransitions(cost[:, points], matrix), QueueCells(self.grid, cell_of)

    def start_weights(self, cells: QueueCells) -> Floats:
        """Weight every cell as a start (the paper's fan-out), early and typical ones the most."""
        time, length, _ = self.grid.points
        typical = self.task.arrival_rate * time + 0.5
        weights = np.exp(-_START_DECAY * time / (time.max() + 1e-9))
        weights /= (1 + (length - typical) ** 2 / typical) ** 2
        weights = np.bincount(cells.cell_of, weights / weights.sum()).astype(float)
        weights[0] += _EMPTY_START_WEIGHT
        return weights
