"""A short search from a case as it stands, for deciders that plan at every step."""

from typing import Any

import numpy as np

from robocsl.core.case import Case
from robocsl.core.task import Measurement
from robocsl.plan import guides
from robocsl.plan.clock import TIMELESS, Clock, TimeGrid, grid_clock, timeless_clock
from robocsl.plan.expansion import DECIDE
from robocsl.plan.legs import Legs
from robocsl.plan.model import Model
from robocsl.plan.process import Process
from robocsl.plan.search import Search

_CELLS = 24
_LEGS_AHEAD = 4
"""The grid spans about this many typical legs."""
_WIDTHS = (1e5, 2e5)
_DEPTH = 4


class Lookahead:
    def __init__(self, case: Case, model: Model[Any]) -> None:
        self._case = case
        self.legs = Legs(case.task, case.place)
        self.grid, clock = _clock(case, self.legs)
        self.search = Search(Process(case, model, self.legs, clock), np.eye(clock.cells)[0])
        for width in _WIDTHS:
            if not self.search.proved[0]:
                self.search.sweep(guides.thorough, width, depth=_DEPTH)

    @property
    def cost(self) -> float:
        """The expected cost to go of the best plan found."""
        return float(self.search.upper[0])

    def first_step(self) -> Measurement | None:
        """What to measure now; None if it is best to decide."""
        expansion = self.search.expand(self.search.start)
        costs = expansion.arc_costs(self.search.layers[1], self.search.every_cell)
        action = int(expansion.choose(costs, expansion.best(costs))[0, 0])
        return None if action == DECIDE else self._case.task.measurements[action]


def _clock(case: Case, legs: Legs) -> tuple[TimeGrid, Clock]:
    """A clock whose first cell is now."""
    task = case.task
    time_cost = task.time_cost
    if case.elapsed > time_cost.deadline + 1e-9:
        time_cost = time_cost.without_deadline()
    timed = legs.expected[legs.expected > 0]
    if time_cost.is_linear or not len(timed):
        return TIMELESS, timeless_clock(task.weights.time * time_cost.scale * legs.expected)

    step = _LEGS_AHEAD * float(np.quantile(timed, 0.25)) / _CELLS
    left = time_cost.deadline - case.elapsed
    if time_cost.penalty and step / 2 < left < step * _CELLS:
        step = left / (min(np.ceil(2 * left / step), _CELLS - 2) + 0.5)  # between two cells
    grid = TimeGrid(step, "nearest", _CELLS)
    steps = legs.on_grid(step, grid.rounding)
    return grid, grid_clock(steps, grid, lambda t: task.weights.time * time_cost(case.elapsed + t))
