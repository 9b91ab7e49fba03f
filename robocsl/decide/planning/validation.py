"""Estimates what a policy will cost, from policies that were planned without the rows they meet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import CaseCosts, draw_seconds, evaluate
from robocsl.decide.planning.policy import AnyPolicy, GraphPolicy
from robocsl.decide.table import Column, Table
from robocsl.decide.task import Task

_MAX_WORK = 5000.0
"""For an online policy, in plain steps. Unlike seconds, it gives the same rows on every machine."""
_SEARCH_WORK, _CELLS_PER_WORK, _WIDE_WORK = 4.0, 50.0, 0.25
"""A row's last step has a search. A step grows with the columns, and with each wide measurement."""
_BACKGROUND_WORK = 3.0  # such a step has a search more often
_ROWS_AT_ONCE, _MIN_ROWS = 5, 100
_CURVE_SCALES = (1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16)


@dataclass(frozen=True)
class Fold:
    """Held-out rows, with what was fitted to the other rows."""

    test: Table
    policy_for: Callable[[Task], AnyPolicy]
    """Plans for the task, whose costs may have been changed."""
    full_probabilities: Callable[[Table], Floats]
    """Each label's probability with everything measured. Axes: row, label."""


@dataclass(frozen=True)
class HeldOut:
    """The results on the first rows of each fold, taking the folds in turn."""

    costs: CaseCosts
    labels: Column
    places: list[tuple[int, int]]
    """Each row's fold, and its index there."""
    is_enough: bool
    """A few rows may hold no error at all, and then even their standard error misleads."""


def held_out(folds: Sequence[Fold], task: Task, limits: SearchLimits) -> HeldOut | None:
    """Run each fold's policy on as many rows as the work and the time allow, or on none."""
    policies, parts, places, work = dict[int, AnyPolicy](), [], list[tuple[int, int]](), 0.0
    wide = sum(len(m.features) > 1 for m in task.measurements)
    step_work = 1 + (len(task.by_feature) + len(task.labels)) / _CELLS_PER_WORK + _WIDE_WORK * wide
    step_work *= _BACKGROUND_WORK if task.has_background else 1
    done, reserve = [0] * len(folds), 0.0
    while remaining := [n for n, fold in enumerate(folds) if done[n] < len(fold.test)]:
        if limits.left <= 2 * reserve or (work > _MAX_WORK and len(places) >= _MIN_ROWS):
            break
        number, began = min(remaining, key=done.__getitem__), limits.elapsed
        test, first = folds[number].test, done[number]
        if number not in policies:
            policies[number] = folds[number].policy_for(task)
        is_online = not isinstance(policies[number], GraphPolicy)
        done[number] = min(first + _ROWS_AT_ONCE, len(test)) if is_online else len(test)
        costs = evaluate(policies[number], test.take(np.arange(first, done[number])), len(places))
        parts.append(costs)
        places += [(number, row) for row in range(first, done[number])]
        work += is_online * (costs.taken.sum() * step_work + _SEARCH_WORK * len(costs.taken))
        reserve = limits.elapsed - began
    if len(places) < 2:
        return None
    labels = np.array([folds[number].test.labels[row] for number, row in places], object)
    return HeldOut(
        CaseCosts.joined(parts), labels, places, not remaining or len(places) >= _MIN_ROWS
    )


def cost_of_measuring_nothing(task: Task, table: Table) -> float:
    names, counts = np.unique(table.labels, return_counts=True)
    risk = (counts / len(table) @ task.loss(names.tolist())).min()
    return float(risk + task.weights.time * task.time_cost(0))


def cost_of_measuring_everything(task: Task, folds: Sequence[Fold]) -> float:
    case = Case(task)
    for measurement in task.measurements:
        case = case if measurement.name in case.taken else case.after_expected(measurement)
    seconds = _seconds_for_everything(task, draw_seconds(task, 1000, np.random.default_rng(0)))
    loss, errors = task.loss(task.labels), []
    for fold in folds:
        decisions = (fold.full_probabilities(fold.test) @ loss).argmin(axis=1)
        errors += loss[task.label_indices(fold.test.labels), decisions].tolist()
    time = task.weights.time * float(task.time_cost(seconds).mean())
    return CostBreakdown(float(np.mean(errors)), case.price, time).total


def _seconds_for_everything(task: Task, seconds: Floats) -> Floats:
    """Each background measurement starts as soon as its prerequisites have ended."""
    own, ends = dict(zip(task.by_name, seconds.T, strict=True)), dict[str, Floats]()
    busy_until = np.zeros(len(seconds))
    for name in TopologicalSorter({m.name: m.requires for m in task.measurements}).static_order():
        m = task.by_name[name]
        free = 0 * busy_until if m.background else busy_until
        ends[name] = np.max([free, *map(ends.__getitem__, m.requires)], axis=0) + own[name]
        busy_until = busy_until if m.background else ends[name]
    return np.asarray(np.max(list(ends.values()), axis=0))


def error_curve(folds: Sequence[Fold], task: Task, limits: SearchLimits) -> list[dict[str, float]]:
    """Held-out error against spending, from policies for which errors cost more or less."""
    points = []
    for scale in _CURVE_SCALES:
        weights = replace(task.weights, error=scale * task.weights.error)
        result = held_out(folds, replace(task, weights=weights), limits)
        if result and result.is_enough:
            figures = result.costs.figures(result.labels)
            spending = figures["mean_price"] + figures["mean_time_cost"]
            error = figures["mean_error_cost"] / scale
            points.append(
                {
                    "error_cost_scale": scale,
                    "spending": spending,
                    "error_rate": figures["error_rate"],
                    "mean_error_cost": error,
                    "mean_cost": spending + error,
                }
            )
    return points
