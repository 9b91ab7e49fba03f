from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.case import Case, Queue
from robocsl.decide.costs import TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.loop import Decision
from robocsl.decide.models.folds import folds
from robocsl.decide.planning import planner
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.planning.planner import make_plan, plan_for_stream
from robocsl.decide.planning.policy import GraphPolicy
from robocsl.decide.planning.queueing.planner import QueueResolution
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Measurement
from robocsl.errors import MeasurementError
from tests.decide.planning.problems import answer, noisy_problem, problem_of


def test_auto_costs_less_than_counts_on_unseen_rows():
    unseen, costs = noisy_problem(300, 10, seed=1).table, {}
    for model in ("counts", "auto"):
        policy = make_plan(noisy_problem(90, 10, model=model), SearchLimits(effort=5e6)).policy
        costs[model] = evaluate(policy, unseen).total.mean()
    assert costs["auto"] < 0.95 * costs["counts"]


def test_a_small_problem_gets_a_graph_that_follows_a_sharp_threshold():
    values = np.random.default_rng(0).random((2, 300))
    problem = problem_of({"x": values[0], "y": values[1]}, values[0] > 0.9, settings=PlanSettings())
    policy = make_plan(problem, SearchLimits()).policy
    assert isinstance(policy, GraphPolicy)
    assert [answer(policy, x=x, y=0.5)[0] for x in (0.87, 0.93)] == ["False", "True"]


def test_the_held_out_cost_is_honest_where_the_expected_cost_is_not():
    problem, limits = noisy_problem(120, 6), SearchLimits(effort=5e6)
    problem = replace(problem, settings=PlanSettings("counts", smoothing=0))
    plan = make_plan(problem, limits)
    figures = plan.figures(problem.table, limits)
    real = evaluate(plan.policy, noisy_problem(4000, 6, seed=1).table).total.mean()
    assert figures["expected_cost"] < 0.6 * real
    assert abs(figures["held_out_cost"] - real) < 2 * figures["held_out_standard_error"]
    assert figures["cost_of_measuring_nothing"] == pytest.approx(50, abs=5)


def test_with_no_time_there_is_still_a_policy_but_no_estimate():
    problem, limits = noisy_problem(200, 10, model="auto"), SearchLimits(seconds=0)
    plan = make_plan(problem, limits)
    assert plan.figures(problem.table, limits)["held_out_cost"] is None
    assert evaluate(plan.policy, problem.table.take(np.arange(40))).total.mean() < 35


def test_folds_keep_groups_whole_and_spread_labels():
    table = problem_of({"x": range(36)}, "a" * 18 + "b" * 18).table
    table = replace(table, groups=(np.arange(36) // 3).astype(str).astype(object))
    splits = folds(table, 3)
    assert sorted(row for _, test in splits for row in test) == list(range(36))
    for train, test in splits:
        assert set(table.groups[train]).isdisjoint(table.groups[test])
        assert list(table.labels[test]).count("a") == 6


def wide_problem(seed):
    """Two measurements of six correlated columns: the slow one is useless."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=150)
    columns = {f"{m}.{k}": rng.normal(size=150) for m in ("tap", "shake") for k in range(6)}
    common = 5 * rng.normal(size=150)
    for k in range(6):
        columns[f"tap.{k}"] += common + 5 * (labels == k)
    measurements = [
        Measurement(name, tuple(c for c in columns if c.startswith(name)), duration=fixed(seconds))
        for name, seconds in (("tap", 2), ("shake", 8))
    ]
    return problem_of(columns, labels, measurements, PlanSettings(), time_cost=TimeCost(1))


def test_many_columns_are_weighed_together():
    plan, unseen = make_plan(wide_problem(0), SearchLimits()), wide_problem(1).table
    costs = evaluate(plan.policy, unseen)
    assert costs.taken.mean(axis=0) == pytest.approx([1, 0], abs=0.02)
    assert costs.total.mean() < 5
    assert plan.expected_cost == pytest.approx(costs.total.mean(), abs=2)
    assert not plan.optimal
    assert answer(plan.policy, tap=MeasurementError(), shake=[0] * 6)[1][0] == "tap"


def test_a_large_problem_measures_less_when_cases_wait(monkeypatch):
    monkeypatch.setattr(planner, "is_small", lambda *_: False)
    measurements = [Measurement("x", duration=fixed(2))]
    columns = {"x": [0, 1] * 12}
    problem = problem_of(columns, "ab" * 12, measurements, PlanSettings(), time_cost=TimeCost(1))
    plan = make_plan(problem, SearchLimits())
    for opportunity, kind in (("auto", OnlinePolicy), ("a", GraphPolicy)):
        policy = plan_for_stream(problem, plan, 0.1, opportunity, QueueResolution(), SearchLimits())
        assert isinstance(policy, kind)
        assert policy.act(Case(policy.task)) == measurements[0]
        assert isinstance(policy.act(Case(policy.task, queue=Queue(60, 1.0))), Decision)
