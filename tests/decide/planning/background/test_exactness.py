"""The search against a plain exhaustive solver, and the policy against its own expected cost."""

from dataclasses import replace
from itertools import product
from math import prod

import numpy as np
import pytest

from robocsl.decide.durations import Normal
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from tests.decide.planning.background.exhaustive import least_cost, random_background_problem


def mean_cost(policy, problem, waited=0.0):
    """On every training row with every combination of durations, as the grid rounds them."""
    step, rounding, table = problem.settings.time_step, problem.settings.rounding, problem.table
    steps = [m.duration.steps(step, rounding).items() for m in problem.task.measurements]
    total = 0.0
    for drawn in product(*steps):
        seconds = np.tile([count * step for count, _ in drawn], (len(table), 1))
        costs = evaluate(policy, table, waited=waited, seconds=seconds)
        total += prod(chance for _, chance in drawn) * costs.total.mean()
    return total


def unsmoothed(problem):
    return replace(problem, settings=replace(problem.settings, smoothing=0.0))


def test_the_optimum_is_that_of_an_exhaustive_search():
    for seed in range(200):
        # Few problems have four measurements or normal durations, which are slow to enumerate.
        is_normal = seed % 25 == 0
        problem = random_background_problem(
            seed, is_normal, 2 if is_normal else 3 + (seed % 20 == 1)
        )
        plan = make_plan(problem, SearchLimits())
        assert plan.optimal, seed
        assert plan.expected_cost == pytest.approx(least_cost(problem), rel=1e-8), seed


@pytest.mark.parametrize("waited", [0.0, 4.0])
def test_the_policy_achieves_it_from_any_start(waited):
    for seed in range(8):
        problem = unsmoothed(random_background_problem(seed, most=3))
        policy = make_plan(problem, SearchLimits()).policy
        assert mean_cost(policy, problem, waited) == pytest.approx(least_cost(problem, waited)), (
            seed
        )


def test_a_search_that_is_cut_short_keeps_its_bounds_and_its_cost():
    unproved = 0
    for seed in range(8):
        problem = unsmoothed(random_background_problem(seed, most=3))
        plan = make_plan(problem, SearchLimits(effort=2e4))
        assert plan.lower_bound - 1e-9 <= least_cost(problem) <= plan.expected_cost + 1e-9
        assert mean_cost(plan.policy, problem) == pytest.approx(plan.expected_cost)
        unproved += not plan.optimal
    assert unproved >= 2


@pytest.mark.parametrize("duration", [Normal(100, 3), Normal(1, 2), Normal(7, 0)])
def test_the_sparse_grid_of_a_duration_is_the_dense_one(duration):
    dense, sparse = duration.on_grid(0.5, "down"), duration.steps(0.5, "down")
    assert [sparse.get(n, 0) for n in range(len(dense))] == pytest.approx(dense, abs=1e-6)
