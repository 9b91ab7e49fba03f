"""Solves a task on finer and finer time grids, until nothing is gained."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning.aostar import anytime
from robocsl.decide.planning.aostar.graph import PolicyGraph, SearchResult
from robocsl.decide.planning.aostar.mdp import DecisionProcess
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.grids import grids_to_try, transitions_for
from robocsl.decide.planning.time.transitions import TimeGrid
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Task

_LATE_START_WEIGHT = 1e-3  # how much all later start times together matter, beside time 0
_MIN_GAIN = 1e-3  # the share of the cost that a finer grid must save


@dataclass(frozen=True)
class GridSolution:
    """The best policy found on one grid, and its whole cost from time 0."""

    grid: TimeGrid
    result: SearchResult
    expected_cost: float
    lower_bound: float
    optimal: bool


def solve(
    task: Task,
    model: ProbabilityModel[Any],
    settings: PlanSettings,
    limits: anytime.SearchLimits,
    simulated_cost: Callable[[PolicyGraph, TimeGrid], float],
    tight_bound: bool = True,
) -> GridSolution:
    """Search each grid. `simulated_cost` compares them, since each has its own rounding bias."""
    durations = ActionDurations(task)
    initial_time_cost = task.weights.time * float(task.time_cost(0))
    coarse: tuple[GridSolution, AOStarSearch] | None = None
    for grid in grids_to_try(task, durations, settings):
        transitions = transitions_for(task, durations, grid, settings)
        process = DecisionProcess(task, model, durations, transitions)
        weights = np.where(np.arange(grid.cells) == 0, 1, _LATE_START_WEIGHT / grid.cells)
        search = AOStarSearch(process, weights, tight_bound)
        if coarse and grid.rounding == "down":
            _reuse_lower_bounds(task, coarse[1], coarse[0].grid, search, grid)
        result = anytime.run(search, limits, coarse[0].result if coarse else None)
        cost, optimal = float(result.cost[0]) + initial_time_cost, bool(search.proved[0])
        bound = cost if optimal else min(cost, float(search.lower[0]) + initial_time_cost)
        solved = GridSolution(grid, result, cost, bound, optimal)
        if coarse:
            before = simulated_cost(coarse[0].result.graph, coarse[0].grid)
            gain = before - simulated_cost(result.graph, grid)
            if gain <= _MIN_GAIN * before:
                # At equal cost a proved finer grid is kept, as its expected cost is less biased.
                return solved if optimal and gain >= -_MIN_GAIN * before else coarse[0]
        if not optimal:
            break
        coarse = solved, search
    return solved


def _reuse_lower_bounds(
    task: Task, coarse: AOStarSearch, coarse_grid: TimeGrid, fine: AOStarSearch, fine_grid: TimeGrid
) -> None:
    """Start from the coarse grid's lower bounds: rounding down more can only lower the cost.

    That holds for the whole cost, not the cost to go, which falls once a deadline has passed. The
    paper takes the smaller of this bound and the heuristic; the search takes the larger.
    """
    cells = coarse_grid.cells_at(fine_grid.seconds)
    spent = task.time_cost(coarse_grid.seconds[cells]) - task.time_cost(fine_grid.seconds)
    for depth, layer in coarse.layers.items():
        fine.layers[depth] = layer.lower_bounds_for(cells, task.weights.time * spent)
