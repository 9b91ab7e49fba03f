"""A depth-limited search from a case's current state, for deciders that plan at every step."""

from functools import partial
from typing import Any

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning.aostar.descent import thorough
from robocsl.decide.planning.aostar.mdp import DecisionProcess
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.queueing.delay import time_cost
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


def first_steps(case: Case, model: ProbabilityModel[Any]) -> dict[str, float]:
    """The expected cost to go of starting with each measurement that may pay, by one sweep of AO*.

    The model must include the readings so far, and the task only what remains to be measured.
    """
    measurements, durations = case.task.measurements, ActionDurations(case.task, case.place)
    transitions = _transitions_from_now(case, durations)
    search = AOStarSearch(DecisionProcess(case.task, model, durations, transitions))
    prerequisites = {name for m in measurements for name in m.requires}
    search.sweep(thorough, _WIDTH, _DEPTH + min(len(prerequisites), 2))
    return {measurements[index].name: cost for index, cost in search.first_steps().items()}


def _transitions_from_now(case: Case, durations: ActionDurations) -> TimeTransitions:
    terms, timed = case.task.time_cost, durations.expected[durations.expected > 0]
    if terms.is_late(case.elapsed):
        terms = terms.without_deadline()
    if terms.is_linear or not len(timed):
        return constant_transitions(time_cost(case, durations.expected))
    step = _ACTIONS_SPANNED * float(np.quantile(timed, _TYPICAL_QUANTILE)) / _CELLS
    left = terms.deadline - case.elapsed
    if terms.penalty and step / 2 < left < step * _CELLS:
        # The deadline is put midway between two cells, so that rounding does not move it.
        step = left / (min(np.ceil(2 * left / step), _CELLS - 2) + 0.5)
    grid = TimeGrid(step, "nearest", _CELLS)
    return grid_transitions(durations.on_grid(step, grid.rounding), grid, partial(time_cost, case))
