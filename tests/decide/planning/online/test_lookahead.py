from dataclasses import replace

import pytest

from robocsl.decide.case import Case, Queue
from robocsl.decide.costs import TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.planning.discrete_models import fit_counts
from robocsl.decide.planning.online.lookahead import first_steps
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Measurement
from tests.decide.planning.problems import problem_of


def exclusive_or(time_cost, seconds=(3, 3)):
    """Two measurements that tell nothing alone, and together give the label."""
    measurements = [Measurement(m, duration=fixed(s)) for m, s in zip("xy", seconds, strict=True)]
    columns, settings = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}, PlanSettings("counts", smoothing=0)
    problem = problem_of(columns, "abba", measurements, settings, time_cost=time_cost)
    return problem.task, fit_counts(problem.task, problem.table, settings)[1]


def test_a_measurement_is_valued_with_those_that_would_follow_it():
    task, model = exclusive_or(TimeCost(1))
    assert first_steps(Case(task), model) == pytest.approx({"x": 6, "y": 6})


def test_the_delay_to_waiting_cases_is_counted():
    task, model = exclusive_or(TimeCost(1))
    case = Case(replace(task, arrival_rate=1e-9), queue=Queue(4, 1.0))
    assert first_steps(case, model)["x"] == pytest.approx(6 * (1 + 4))


@pytest.mark.parametrize(("deadline", "cost"), [(6.15, 20), (6.5, 0)])
def test_a_deadline_is_met_or_missed_by_less_than_a_time_step(deadline, cost):
    task, model = exclusive_or(TimeCost(deadline=deadline, penalty=20), seconds=(3, 3.2))
    assert first_steps(Case(task), model)["x"] == pytest.approx(cost)
