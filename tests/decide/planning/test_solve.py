"""Refining the time grid."""

from dataclasses import replace

import pytest

from robocsl.decide.costs import TimeCost
from robocsl.decide.durations import Normal
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Measurement
from tests.decide.planning.problems import noisy_problem, problem_of


@pytest.fixture(scope="module")
def refined():
    """The plan for an exclusive or, which is never solved greedily, and each sweep's bounds."""
    measurements = [Measurement(name, duration=Normal(4, 1)) for name in "xy"]
    settings = PlanSettings("counts", smoothing=0, rounding="down")
    columns = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}
    problem = problem_of(columns, "abba", measurements, settings, 600, time_cost=TimeCost(1, 2))
    bounds = []
    plan = make_plan(problem, SearchLimits(report=lambda *pair: bounds.append(pair)))
    return plan, *zip(*bounds, strict=True)


def test_the_step_is_halved(refined):
    plan, _, _ = refined
    assert plan.policy.grid.step < 4 / 2


def test_a_finer_grid_starts_from_the_policy_of_the_coarser_one(refined):
    _, _, (greedy, *later) = refined
    assert greedy == 300 > max(later)


def test_a_finer_grid_starts_from_the_lower_bounds_of_the_coarser_one():
    problem = noisy_problem(100, 4)
    measurements = tuple(replace(m, duration=Normal(4, 1)) for m in problem.task.measurements)
    task = replace(problem.task, measurements=measurements, time_cost=TimeCost(0.03, 2))
    problem = replace(problem, task=task, settings=PlanSettings("counts", rounding="down"))
    lower = []
    make_plan(problem, SearchLimits(report=lambda bound, _: lower.append(bound)))
    assert lower == sorted(lower)
