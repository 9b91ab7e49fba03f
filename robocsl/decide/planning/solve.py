"""Plans a policy in advance, on finer and finer time grids until nothing is gained."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robocsl.decide.models.counts import CountedRows
from robocsl.decide.models.discretisation import Discretiser
from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning.aostar import anytime
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.aostar.graph import extract_policy
from robocsl.decide.planning.aostar.mdp import DecisionProcess
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.background.policy import NOT_BEGUN, BackgroundPolicy, best_policy
from robocsl.decide.planning.background.schedule import steps_to_try
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.policy import GraphPolicy
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.grids import grids_to_try, transitions_for
from robocsl.decide.planning.time.transitions import TimeGrid
from robocsl.decide.table import Problem, Table
from robocsl.decide.task import Task

_LATE_START_WEIGHT = 1e-3  # how much all later start times together matter, beside time 0
_MIN_GAIN = 1e-3  # the share of the cost that a finer grid must save
_REFINED_EFFORT = 3e8  # with overlap, a finer grid multiplies the states, so its search is limited
_TRIAL_CASES = 20_000  # grids are compared on the training rows, repeated with fresh durations
_BACKGROUND_TRIAL_CASES = 2000  # fewer, since such a policy runs on one row at a time


@dataclass(frozen=True)
class Solution:
    """The best policy found on one grid, and its whole cost from time 0."""

    policy: GraphPolicy | BackgroundPolicy
    expected_cost: float
    lower_bound: float
    optimal: bool

    @classmethod
    def of(
        cls, policy: GraphPolicy | BackgroundPolicy, cost_to_go: float, search: AOStarSearch[Any]
    ) -> "Solution":
        at_once = policy.task.weights.time * float(policy.task.time_cost(0))
        optimal = bool(search.proved[0])
        bound = cost_to_go if optimal else min(cost_to_go, float(search.lower[0]))
        return cls(policy, at_once + cost_to_go, at_once + bound, optimal)


def solve_graph(
    problem: Problem,
    discretisers: tuple[Discretiser, ...],
    model: ProbabilityModel[Any],
    limits: SearchLimits,
    tight_bound: bool = True,
) -> Solution:
    """Measurements are taken one at a time. Each grid starts from the last one's policy."""
    task, settings, durations = problem.task, problem.settings, ActionDurations(problem.task)

    def solutions() -> Iterator[Solution]:
        coarse, warm_start = None, None
        for grid in grids_to_try(task, durations, settings):
            transitions = transitions_for(task, durations, grid, settings)
            process = DecisionProcess(task, model, durations, transitions, tight_bound)
            weights = np.where(np.arange(grid.cells) == 0, 1, _LATE_START_WEIGHT / grid.cells)
            search = AOStarSearch(process, weights)
            if coarse and grid.rounding == "down":
                _reuse_lower_bounds(task, *coarse, search, grid)
            anytime.run(search, limits, warm_start)
            result = extract_policy(search)
            policy = GraphPolicy(task, discretisers, grid, result.graph)
            yield Solution.of(policy, float(result.cost[0]), search)
            coarse, warm_start = (search, grid), result.arc_keys

    return _best_grid(solutions(), problem.table, _TRIAL_CASES)


def solve_with_overlap(problem: Problem, model: CountedRows, limits: SearchLimits) -> Solution:
    task, settings = problem.task, problem.settings
    start = (0, *[NOT_BEGUN] * len(task.measurements))

    def solutions() -> Iterator[Solution]:
        for refined, step in enumerate(steps_to_try(task, settings)):
            policy = BackgroundPolicy(task, model, step, settings.rounding, {})
            search = policy.search_from(start)
            assert search is not None
            effort = min(limits.effort, _REFINED_EFFORT) if refined else limits.effort
            anytime.run(search, replace(limits, effort=effort))
            if refined and not search.proved[0]:
                return
            actions, cost = best_policy(search, start)
            yield Solution.of(replace(policy, actions=actions), cost, search)

    return _best_grid(solutions(), problem.table, _BACKGROUND_TRIAL_CASES)


def _best_grid(solutions: Iterator[Solution], table: Table, cases: int) -> Solution:
    """Each grid has its own rounding bias, so they are compared with continuous durations."""
    best = next(solutions)
    while best.optimal and (finer := next(solutions, None)):
        rows = table.take(np.resize(np.random.default_rng(0).permutation(len(table)), cases))
        before, after = (evaluate(each.policy, rows).total.mean() for each in (best, finer))
        if after >= (1 - _MIN_GAIN) * before:
            # At equal cost a proved finer grid is kept, as its expected cost is less biased.
            return finer if finer.optimal and after <= (1 + _MIN_GAIN) * before else best
        best = finer
    return best


def _reuse_lower_bounds(
    task: Task,
    coarse: AOStarSearch[DecisionProcess],
    coarse_grid: TimeGrid,
    fine: AOStarSearch[DecisionProcess],
    fine_grid: TimeGrid,
) -> None:
    """Start from the coarse grid's lower bounds: rounding down more can only lower the cost.

    That holds for the whole cost, not the cost to go, which falls once a deadline has passed. The
    paper takes the smaller of this bound and the heuristic; the search takes the larger.
    """
    cells = coarse_grid.cells_at(fine_grid.seconds)
    spent = task.time_cost(coarse_grid.seconds[cells]) - task.time_cost(fine_grid.seconds)
    for depth, layer in coarse.layers.items():
        fine.layers[depth] = layer.lower_bounds_for(cells, task.weights.time * spent)
