"""Plans for a stream of cases, by adding the queue to the state and costs of the search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from robocsl.arrays import Floats, Ints
from robocsl.decide.durations import whole_steps
from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning.aostar import anytime
from robocsl.decide.planning.aostar.graph import SearchResult, extract_policy
from robocsl.decide.planning.aostar.mdp import DecisionProcess
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.policy import GraphPolicy
from robocsl.decide.planning.queueing.dynamics import QueueCells, QueueDynamics
from robocsl.decide.planning.queueing.grid import QueueGrid
from robocsl.decide.planning.queueing.opportunity import (
    ServiceModel,
    ServiceTimes,
    delayed_start_cost,
    delayed_total_cost,
)
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.grids import grid_for
from robocsl.decide.planning.time.transitions import SINGLE_CELL, TimeGrid
from robocsl.decide.table import Table
from robocsl.errors import InputError

Opportunity = Literal["auto", "none", "a", "b", "c", "iterated"]

_LENGTHS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)  # the queue lengths on the default grid
_WAIT_STEPS = 8  # the default step of the mean wait is the time grid's span over this
_MAX_TIME_CELLS = 160  # a longer time grid is coarsened
_MAX_POINTS = 100_000  # a larger queue grid is refused
_MAX_ACTION_STEPS = 2000  # for estimates b and c, whose memory grows with the square of this
_EFFORT, _ROUND_EFFORT = 6e7, 5e6  # for the final search, and for each round of an iteration
_VALUE_ROUNDS, _ESTIMATE_ROUNDS = 8, 4  # the most rounds for `auto`, and for `iterated`
_CONVERGED = 2e-3  # an iteration ends when the cost changes by less than this share
_SERVICE_ROWS = 500  # the training rows from which service times are estimated


@dataclass(frozen=True)
class QueueResolution:
    """The spacing of the queue's grid, and the arrival process."""

    length: int | None = None
    """By default the lengths are 0 to 4, then ever further apart."""
    wait: float | None = None
    """Seconds of mean wait. By default, an eighth of the time that the grid spans."""
    bernoulli: bool = True
    """Whether cases arrive at most one to a second, or as a Poisson process."""

    def __post_init__(self) -> None:
        if self.wait is not None and not 0 < self.wait < np.inf:
            raise InputError(f"the wait resolution must be a number above 0, not {self.wait}")


@dataclass(frozen=True)
class _QueueSolution:
    cells: QueueCells
    result: SearchResult


class QueuePlanner:
    """Makes a policy for each estimate of the opportunity cost.

    `single` ignores the queue, and was trained on `table`. Its task has the arrival rate.
    """

    def __init__(
        self,
        single: GraphPolicy,
        model: ProbabilityModel[Any],
        table: Table,
        resolution: QueueResolution,
        limits: anytime.SearchLimits,
    ) -> None:
        self._single, self._model, self._limits = single, model, limits
        self._rows = table.take(np.random.default_rng(0).permutation(len(table))[:_SERVICE_ROWS])
        self._resolution = resolution

    def policy(self, opportunity: Opportunity) -> GraphPolicy:
        task = self._single.task
        takes_time = task.weights.time and ActionDurations(task).longest.any()
        delay_costs = takes_time and task.time_cost(1e12) > task.time_cost(0)
        if opportunity == "none" or not delay_costs or not task.arrival_rate:
            return self._single
        dynamics = self._dynamics
        if opportunity == "auto":
            solution = self._relative_value_iteration()
        elif opportunity == "a" or dynamics.grid.time is SINGLE_CELL:  # linear cost: a = b = c
            solution = self._solve(dynamics.waiting_cost, _EFFORT)
        elif len(dynamics.delays) > _MAX_ACTION_STEPS:
            raise InputError(
                f"opportunity cost {opportunity!r} cannot follow a measurement of over "
                f"{_MAX_ACTION_STEPS:,} time steps; use auto, or raise `time_step`"
            )
        elif opportunity == "iterated":
            solution = self._iterated()
        else:
            estimate = delayed_start_cost if opportunity == "b" else delayed_total_cost
            solution = self._solve(estimate(dynamics, self._single_case_service), _EFFORT)
        return replace(self._single, grid=solution.cells, graph=solution.result.graph)

    @cached_property
    def _dynamics(self) -> QueueDynamics:
        task, time, resolution = self._single.task, self._single.grid, self._resolution
        assert isinstance(time, TimeGrid)
        if time is not SINGLE_CELL:
            durations = ActionDurations(task)
            time = grid_for(task, durations, time.step, time.rounding, queue=True)
            while time.cells > _MAX_TIME_CELLS:
                time = grid_for(task, durations, 2 * time.step, time.rounding, queue=True)
        lengths: tuple[int, ...] = _LENGTHS
        if resolution.length is not None:
            lengths = tuple(sorted({*range(0, _LENGTHS[-1], resolution.length), _LENGTHS[-1]}))
        span = time.cells * time.step
        wait_step = resolution.wait or max(time.step, span / _WAIT_STEPS)
        if time.cells * len(lengths) * (1 + span / wait_step / 3) > _MAX_POINTS:
            raise InputError("the queue's resolutions are too fine; raise one of them")
        return QueueDynamics(task, QueueGrid(time, lengths, wait_step), resolution.bernoulli)

    def _solve(
        self, opportunity: Floats, effort: float, warm_start: SearchResult | None = None
    ) -> _QueueSolution:
        dynamics = self._dynamics
        transitions, cells = dynamics.transitions(opportunity)
        process = DecisionProcess(dynamics.task, self._model, dynamics.durations, transitions)
        search = AOStarSearch(process, dynamics.start_weights(cells))
        anytime.run(
            search,
            replace(self._limits, effort=effort),
            warm_start.arc_keys if warm_start else None,
        )
        return _QueueSolution(cells, extract_policy(search))

    def _relative_value_iteration(self) -> _QueueSolution:
        """Solve the whole stream (`auto`), with one search as each backup.

        The value h(p) is what all later cases will cost, beyond the average, if this one ends at
        point p. An action from p to p' has the opportunity cost E[h(p')] - h(p), plus what the
        other cases pay during it.
        """
        dynamics = self._dynamics
        during = dynamics.waiting_cost + dynamics.arrivals_cost
        sum_over_queue = _queue_sums(dynamics.grid)
        value = np.zeros(len(dynamics.grid))
        solution = self._solve(during, _EFFORT / 2)
        for _ in range(_VALUE_ROUNDS):
            cost = solution.result.cost[solution.cells.cell_of]
            value += (sum_over_queue(cost - cost[0]) - value) / 2
            opportunity = during + np.array([each @ value - value for each in dynamics.matrices])
            solution = self._solve(opportunity, _ROUND_EFFORT, solution.result)
            if abs(solution.result.cost[0] - cost[0]) <= _CONVERGED * cost[0]:
                break
        return self._solve(opportunity, _EFFORT, solution.result)

    def _iterated(self) -> _QueueSolution:
        """Repeat estimate c from its own policy until it converges, as section 5.2 proposes."""
        dynamics = self._dynamics
        opportunity = delayed_total_cost(dynamics, self._single_case_service)
        solution = self._solve(opportunity, _EFFORT / 2)
        for _ in range(_ESTIMATE_ROUNDS):
            before = solution.result.cost[0]
            opportunity = delayed_total_cost(dynamics, self._service_of(solution))
            solution = self._solve(opportunity, _ROUND_EFFORT, solution.result)
            if abs(solution.result.cost[0] - before) <= _CONVERGED * before:
                break
        return self._solve(opportunity, _EFFORT, solution.result)

    @cached_property
    def _single_case_service(self) -> ServiceModel:
        cells = self._single.grid.cells_at(self._dynamics.grid.time.seconds)
        service = self._service_times(self._single, cells)
        return lambda behind: service

    def _service_of(self, solution: _QueueSolution) -> ServiceModel:
        grid, policy = self._dynamics.grid, replace(self._single, graph=solution.result.graph)
        at_level = cache(
            lambda n: self._service_times(policy, solution.cells.cell_of[grid.typical_points(n)])
        )
        return lambda behind: at_level(grid.level(behind))

    def _service_times(self, policy: GraphPolicy, cells: Ints) -> ServiceTimes:
        """Run the policy on training rows. `cells` gives the policy's cell at each time."""
        time, task = self._dynamics.grid.time, policy.task
        by_time = replace(
            policy, grid=time, graph=replace(policy.graph, arcs=policy.graph.arcs[:, cells])
        )
        # The same rows and durations at every wait keep noise out of the differences.
        waited = time.seconds[:, None]
        costs = evaluate(by_time, self._rows, waited=waited)
        taken = whole_steps(costs.elapsed - waited, time.step, time.rounding)
        steps = np.array([np.bincount(row, minlength=taken.max() + 1) for row in taken])
        so_far = task.weights.time * task.time_cost(time.seconds)
        return ServiceTimes(steps / len(self._rows), costs.total.mean(axis=1) - so_far)


def _queue_sums(grid: QueueGrid) -> Callable[[Floats], Floats]:
    """Make a function that sums a value of each start over the cases waiting at each point."""
    from scipy.sparse.linalg import splu  # slow to import, and needed only here

    next_case = sparse.diags_array(1.0 * (grid.points[1] > 0)) @ grid.next_case_transition()
    factors = splu(sparse.csc_array(sparse.eye_array(len(grid)) - next_case))
    return lambda values: factors.solve(next_case @ values)
