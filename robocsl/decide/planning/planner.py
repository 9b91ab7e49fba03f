"""Turns a problem into a policy: fit a probability model, and search it now or at each step."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from robocsl.decide.models.binning import refuse_identifiers
from robocsl.decide.models.counts import CountedRows
from robocsl.decide.models.discretisation import Discretiser
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.folds import FOLDS, folds
from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning import validation
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.background.online import OnlineBackgroundPolicy, with_shared_time
from robocsl.decide.planning.background.policy import BackgroundPolicy
from robocsl.decide.planning.background.schedule import steps_to_try
from robocsl.decide.planning.discrete_models import (
    fit_counts,
    fit_smooth,
    has_few_outcomes,
    is_small,
)
from robocsl.decide.planning.evaluation import standard_error
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.planning.online.training import train, train_with_pictures
from robocsl.decide.planning.policy import AnyPolicy, GraphPolicy, online_policy
from robocsl.decide.planning.queueing.planner import Opportunity, QueuePlanner, QueueResolution
from robocsl.decide.planning.solve import solve_graph, solve_with_overlap
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.grids import grids_to_try, is_time_independent
from robocsl.decide.planning.validation import Fold, HeldOut
from robocsl.decide.table import PlanSettings, Problem, Table
from robocsl.decide.task import Task
from robocsl.errors import InputError

_LOG = logging.getLogger(__name__)

LowerBound = Literal["tight", "paper"]

_ONE_AT_A_TIME_SHARE, _ONE_AT_A_TIME_EFFORT = 0.25, 2e8  # of the time; in case no overlap is proved
_SMOOTH_EFFORT = 2.5e7  # a smooth model prunes little, and more effort gains little
_FOLD_EFFORT = {"auto": 4e6, "counts": 3e7}  # for each search during validation
_MIN_GAIN = 2.0  # standard errors by which an online policy must beat a small problem's graph


@dataclass(frozen=True)
class Plan:
    """A policy, and what is known of its cost."""

    policy: AnyPolicy
    model: ProbabilityModel[Any] | None
    """The model from which a graph policy was planned."""
    expected_cost: float
    """A graph's cost from time 0, on its grid and under that model, or the held-out cost."""
    lower_bound: float
    optimal: bool
    solve_seconds: float
    folds: tuple[Fold, ...] = ()
    held_out: HeldOut | None = None

    def figures(self, table: Table, limits: SearchLimits) -> dict[str, float | None]:
        """What `plan` prints. An estimate that there is no time or no row for is None."""
        task = self.policy.task
        result = self.held_out or validation.held_out(self.folds, task, limits)
        result = result if result and result.is_enough else None
        can_run = self.folds and limits.left > 0.1 * limits.elapsed
        return {
            "expected_cost": self.expected_cost,
            "lower_bound": self.lower_bound,
            "optimal": self.optimal,
            "solve_seconds": self.solve_seconds,
            "held_out_cost": float(result.costs.total.mean()) if result else None,
            "held_out_standard_error": standard_error(result.costs.total) if result else None,
            "cost_of_measuring_nothing": validation.cost_of_measuring_nothing(task, table),
            "cost_of_measuring_everything": (
                validation.cost_of_measuring_everything(task, self.folds) if can_run else None
            ),
        }


def make_plan(problem: Problem, limits: SearchLimits, heuristic: LowerBound = "tight") -> Plan:
    """Plan for one case, with no queue. `heuristic` chooses the lower bound of a graph's search."""
    task, table = replace(problem.task, ask_cost=None, arrival_rate=0.0), problem.table
    problem = Problem(task, table, problem.settings)
    if problem.settings.model == "auto":
        return _plan_auto(problem, limits, heuristic)
    plan = _plan_counts(problem, limits, heuristic)
    splits = (_GraphFold(problem, rows, limits).fold(held) for rows, held in _split(table))
    return replace(plan, folds=tuple(splits))


def _plan_counts(problem: Problem, limits: SearchLimits, heuristic: LowerBound = "tight") -> Plan:
    task, table, settings = problem.task, problem.table, problem.settings
    fitted = fit_counts(task, table, settings)
    counted = CountedRows.of(task, table, fitted[0], settings.smoothing)
    if not task.has_background:
        return _plan_graph(problem, *fitted, counted, limits, heuristic)
    share = replace(limits, seconds=limits.seconds - _ONE_AT_A_TIME_SHARE * min(limits.left, 1e9))
    solved = solve_with_overlap(problem, counted, share)
    if not solved.optimal:
        # The search without overlap gets much further in a large problem, and may do better.
        limits.effort = min(limits.effort, _ONE_AT_A_TIME_EFFORT)
        plan = _plan_graph(problem, *fitted, counted, limits, heuristic)
        if plan.expected_cost < solved.expected_cost:
            bound = min(solved.lower_bound, plan.expected_cost)
            return replace(plan, lower_bound=bound, optimal=False)
    bounds = solved.expected_cost, solved.lower_bound, solved.optimal
    return Plan(solved.policy, None, *bounds, limits.elapsed)


def _plan_auto(problem: Problem, limits: SearchLimits, heuristic: LowerBound) -> Plan:
    """A small problem gets a graph, unless planning at each step costs clearly less."""
    task, table = problem.task, problem.table
    refuse_identifiers(task.without_pictures, table)
    small = not (task.has_background or task.picture_features) and is_small(task, table)
    share = replace(limits, seconds=0.6 * limits.seconds) if small else limits
    fit = train_with_pictures if task.picture_features else train
    model, fitted = fit(
        with_shared_time(task), table, replace(share, seconds=share.seconds / (1 + small))
    )
    online = tuple(
        Fold(f.test, partial(online_policy, model=f.model), f.model.table_probabilities)
        for f in fitted
    )
    graphs = tuple(
        replace(fold, policy_for=_GraphFold(problem, f.train, share).policy_for)
        for fold, f in zip(online, fitted, strict=True)
    )
    graph_result = validation.held_out(graphs, task, share) if small else None
    result = validation.held_out(online, task, replace(share, seconds=0.85 * share.seconds))
    if small and not (result and graph_result and _is_clearly_cheaper(result, graph_result)):
        assert isinstance(model, Ensemble)
        limits.effort = min(limits.effort, _SMOOTH_EFFORT)
        plan = _plan_graph(problem, *fit_smooth(task, table), model, limits, heuristic)
        return replace(plan, folds=graphs, held_out=graph_result)
    # With no estimate, the cost of deciding at once is what the model expects at most.
    cost = (
        result.costs.total.mean() if result else validation.cost_of_measuring_nothing(task, table)
    )
    bound = task.weights.time * float(task.time_cost(0))
    policy = online_policy(task, model)
    return Plan(policy, None, float(cost), bound, False, limits.elapsed, online, result)


def _is_clearly_cheaper(one: HeldOut, other: HeldOut) -> bool:
    theirs = dict(zip(other.places, other.costs.total.tolist(), strict=True))
    ours = zip(one.places, one.costs.total.tolist(), strict=True)
    gains = np.array([theirs[place] - cost for place, cost in ours if place in theirs])
    return (
        one.is_enough
        and len(gains) > 1
        and bool(gains.mean() > _MIN_GAIN * standard_error(gains) > 0)
    )


def _plan_graph(
    problem: Problem,
    discretisers: tuple[Discretiser, ...],
    model: ProbabilityModel[Any],
    beliefs: Ensemble | CountedRows | None,
    limits: SearchLimits,
    heuristic: LowerBound = "tight",
) -> Plan:
    solved = solve_graph(problem, discretisers, model, limits, heuristic == "tight")
    assert isinstance(solved.policy, GraphPolicy)
    policy = replace(solved.policy, model=beliefs)
    bounds = solved.expected_cost, solved.lower_bound, solved.optimal
    return Plan(policy, model, *bounds, limits.elapsed)


def _split(table: Table) -> list[tuple[Table, Table]]:
    return [(table.take(rows), table.take(held)) for rows, held in folds(table, FOLDS)]


@dataclass(frozen=True)
class _GraphFold:
    """Plans a graph from one fold's training rows, with little effort and on one time grid."""

    problem: Problem
    train: Table
    limits: SearchLimits

    def fold(self, test: Table) -> Fold:
        def full_probabilities(rows: Table) -> Any:
            task, smoothing = self.problem.task, self.problem.settings.smoothing
            counted = CountedRows.of(task, self.train, self._discretisers, smoothing)
            return counted.table_probabilities(rows)

        return Fold(test, self.policy_for, full_probabilities)

    def policy_for(self, task: Task) -> AnyPolicy:
        settings, limits = self.problem.settings, self.limits
        allowed = SearchLimits(
            limits.left, limits.bytes, _FOLD_EFFORT[settings.model], limits.interrupted
        )
        problem = Problem(task, self.train, _on_one_grid(task, settings))
        if settings.model == "counts":
            return _plan_counts(problem, allowed).policy
        return _plan_graph(problem, *fit_smooth(task, self.train), None, allowed).policy

    @cached_property
    def _discretisers(self) -> tuple[Discretiser, ...]:
        return fit_counts(self.problem.task, self.train, self.problem.settings)[0]


def _on_one_grid(task: Task, settings: PlanSettings) -> PlanSettings:
    if task.has_background:
        return replace(settings, time_step=next(steps_to_try(task, settings)))
    durations = ActionDurations(task)
    if settings.time_step is not None or is_time_independent(task, durations):
        return settings
    return replace(settings, time_step=next(grids_to_try(task, durations, settings)).step)


def plan_for_stream(
    problem: Problem,
    plan: Plan,
    arrival_rate: float,
    opportunity: Opportunity,
    resolution: QueueResolution,
    limits: SearchLimits,
) -> AnyPolicy:
    """Extend a single-case `plan` to a policy that also counts the delay to other cases."""
    policy, table = plan.policy, problem.table
    if opportunity == "none":
        return policy
    task = replace(policy.task, arrival_rate=arrival_rate)
    if isinstance(policy, BackgroundPolicy | OnlineBackgroundPolicy):
        if opportunity != "auto":
            _LOG.warning(f"--opportunity {opportunity} allows for no overlap, so auto is used")
        return replace(policy, task=task)
    if isinstance(policy, OnlinePolicy):
        if opportunity == "auto":
            return replace(policy, task=task)
        if not isinstance(policy.model, Ensemble):
            raise InputError(f"opportunity cost {opportunity!r} cannot plan for images; use auto")
        if not has_few_outcomes(task, table):
            raise InputError(
                f"opportunity cost {opportunity!r} needs measurements with few outcomes; "
                "use auto, or set `model: counts`"
            )
        # The paper's estimates are defined for a graph.
        single = Problem(policy.task, table, problem.settings)
        allowed = replace(limits, effort=_SMOOTH_EFFORT)
        plan = _plan_graph(single, *fit_smooth(task, table), policy.model, allowed)
    assert isinstance(plan.policy, GraphPolicy)
    assert plan.model is not None
    planner = QueuePlanner(replace(plan.policy, task=task), plan.model, table, resolution, limits)
    return planner.policy(opportunity)
