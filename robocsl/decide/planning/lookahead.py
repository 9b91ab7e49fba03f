"""A depth-limited search from a case's current state, for deciders that plan at every step."""

from typing import Any

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning.aostar import heuristics
from robocsl.decide.planning.aostar.bounds import UPPER
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.aostar.mdp import DecisionProcess
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.queueing.delay import delay_cost
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.transitions import (
    TimeGrid,
    TimeTransitions,
    constant_transitions,
    grid_transitions,
)

_CELLS = 24  # the size of the time grid
_ACTIONS_SPANNED = 4  # the grid spans about this many typical actions
_TYPICAL_QUANTILE = 0.25  # the quantile of the actions' durations that counts as typical
_WIDTH = 3e5  # the effort on each layer
_DEPTH = 3  # measurements beside prerequisites; the search is repeated after each


class Lookahead:
    """One sweep of AO*. The model must include the readings so far, and the task what remains."""

    def __init__(self, case: Case, model: ProbabilityModel[Any]) -> None:
        self._measurements = case.task.measurements
        durations = ActionDurations(case.task, case.place)
        transitions = _transitions_from_now(case, durations)
        process = DecisionProcess(case.task, model, durations, transitions)
        self._search = AOStarSearch(process, np.eye(transitions.cells)[0])
        prerequisites = {name for m in self._measurements for name in m.requires}
        self._search.sweep(heuristics.thorough, _WIDTH, _DEPTH + min(len(prerequisites), 2))

    def first_steps(self) -> dict[str, float]:
        """Return the expected cost to go of starting with each measurement that was not pruned."""
        search = self._search
        expansion = search.expand(search.start)
        costs = expansion.arc_bounds(search.layers[1], search.all_cells)[:, 0, UPPER, 0]
        steps = zip(expansion.measurement[:, 0].tolist(), costs.tolist(), strict=True)
        return {self._measurements[index].name: cost for index, cost in steps if index != DECIDE}


def _transitions_from_now(case: Case, durations: ActionDurations) -> TimeTransitions:
    task = case.task
    time_cost = task.time_cost
    if time_cost.is_late(case.elapsed):
        time_cost = time_cost.without_deadline()

    def cost(delays: Floats) -> Floats:
        own = task.weights.time * time_cost(case.elapsed + delays)
        return own + delay_cost(case, delays) if task.arrival_rate else own

    timed = durations.expected[durations.expected > 0]
    if time_cost.is_linear or not len(timed):
        return constant_transitions(cost(durations.expected) - cost(np.zeros(1)))

    step = _ACTIONS_SPANNED * float(np.quantile(timed, _TYPICAL_QUANTILE)) / _CELLS
    left = time_cost.deadline - case.elapsed
    if time_cost.penalty and step / 2 < left < step * _CELLS:
        # The deadline is put midway between two cells, so that rounding does not move it.
        step = left / (min(np.ceil(2 * left / step), _CELLS - 2) + 0.5)
    grid = TimeGrid(step, "nearest", _CELLS)
    return grid_transitions(durations.on_grid(step, grid.rounding), grid, cost)
