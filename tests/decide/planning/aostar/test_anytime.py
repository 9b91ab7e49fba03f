from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Measurement
from tests.decide.planning.problems import noisy_problem, problem_of


@pytest.fixture(scope="module")
def too_large():
    return replace(noisy_problem(300, 16), settings=PlanSettings("counts", smoothing=0))


def after_some_checks():
    calls = count()
    return lambda: next(calls) > 40


@pytest.mark.parametrize(
    "limit",
    [{"seconds": 0}, {"effort": 5e6}, {"bytes": 1e5}, {"interrupted": after_some_checks()}],
    ids=lambda limit: next(iter(limit)),
)
def test_any_limit_leaves_a_whole_policy_with_its_true_cost(too_large, limit):
    plan = make_plan(too_large, SearchLimits(**limit))
    assert not plan.optimal
    assert 0 < plan.lower_bound < plan.expected_cost
    assert evaluate(plan.policy, too_large.table).total.mean() == pytest.approx(plan.expected_cost)


def test_a_short_search_beats_the_greedy_policy_and_reports_progress(too_large):
    reports = []
    plan = make_plan(
        too_large, SearchLimits(effort=5e6, report=lambda *bounds: reports.append(bounds))
    )
    assert plan.expected_cost < 0.99 * reports[0][1]  # the first sweep gives the greedy policy
    assert reports[0][0] <= reports[-1][0] < reports[-1][1] <= reports[0][1]


def test_a_deep_tree_is_grown_where_no_single_measurement_pays():
    """The label is whether 8 of 11 bits are set, among 20. Thorough sweeps alone cost 6.9."""
    bits = np.random.default_rng(0).integers(2, size=(4000, 20))
    columns = {f"x{index}": column for index, column in enumerate(bits.T)}
    measurements = [Measurement(name, price=0.2) for name in columns]
    problem = problem_of(columns, bits[:, :11].sum(axis=1) >= 8, measurements)
    assert make_plan(problem, SearchLimits(effort=6e7)).expected_cost < 6.2
