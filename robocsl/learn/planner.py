"""From a problem to a policy: bin the table, fit a probability model, and search."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from robocsl.core.table import Problem
from robocsl.learn.binning import fit_coders
from robocsl.learn.counts import Counts
from robocsl.plan.anytime import Limits
from robocsl.plan.clock import TimeGrid
from robocsl.plan.coding import Coder, encode
from robocsl.plan.evaluation import evaluate, numbered
from robocsl.plan.graph import Graph
from robocsl.plan.model import Model
from robocsl.plan.policy import Policy
from robocsl.plan.solve import solve

Heuristic = Literal["tight", "paper"]

_TRIAL_CASES = 20_000
"""Grids are compared on this many cases: the training rows, repeated with fresh durations."""


@dataclass(frozen=True)
class Plan:
    policy: Policy
    expected_cost: float
    """The policy's cost from time 0, on its grid and under the probability model."""
    lower_bound: float
    optimal: bool
    solve_seconds: float

    @property
    def figures(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if name != "policy"}


def make_plan(problem: Problem, limits: Limits, heuristic: Heuristic = "tight") -> Plan:
    task, table = replace(problem.task, ask_cost=None), problem.table
    coders, model = fit_model(problem, limits)

    def true_cost(graph: Graph, grid: TimeGrid) -> float:
        rows = np.resize(np.random.default_rng(0).permutation(len(table)), _TRIAL_CASES)
        return float(evaluate(Policy(task, coders, grid, graph), table.take(rows)).total.mean())

    solved = solve(task, model, problem.settings, limits, true_cost, heuristic == "tight")
    policy = Policy(task, coders, solved.grid, solved.extract.graph)
    return Plan(policy, solved.expected_cost, solved.lower_bound, solved.optimal, limits.elapsed)


def fit_model(problem: Problem, limits: Limits) -> tuple[tuple[Coder, ...], Model[Any]]:
    task, table, settings = problem.task, problem.table, problem.settings
    coders = fit_coders(task, table, settings.bins)
    names, labels = numbered(table.labels)
    outcomes = np.array([coder.count for coder in coders], int)
    codes = encode(coders, table)
    return coders, Counts(codes, outcomes, labels, task.loss(names), settings.smoothing)
