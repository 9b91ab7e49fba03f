"""One step's choice, under a belief that is known exactly."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pytest

from robocsl.decide.case import Case, Queue, Reading
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import Normal, fixed
from robocsl.decide.models.interface import Forecast
from robocsl.decide.planning.costs import StepCosts
from robocsl.decide.planning.online.step import plan_step
from robocsl.decide.task import Measurement, Task


@dataclass
class KnownBelief:
    """Equally likely components, each with a label and a chance that each column reads 1."""

    labels: list[int]
    chances: list[list[float]]

    @property
    def probabilities(self):
        return np.bincount(self.labels) / len(self.labels)

    def forecast(self, measurements):
        ones, count = np.array(self.chances)[:, measurements], len(self.labels)
        members = np.eye(max(self.labels) + 1)[self.labels]
        return Forecast(np.full(count, 1 / count), members, np.stack([1 - ones, ones], axis=2))


def first_steps(belief, measurements, **options):
    """The first measurement with the search, and without it."""
    labels = tuple(map(str, range(len(belief.probabilities))))
    task = Task(tuple(measurements), labels, ErrorCost(100), **options)
    arguments = Case(task), belief, StepCosts(task)(Case(task))
    return [plan_step(*arguments, ratio).measurement for ratio in (1, np.inf)]


def right_with(*accuracies):
    return KnownBelief([0, 1], [[1 - a for a in accuracies], list(accuracies)])


def test_columns_that_matter_only_together_are_found_among_many():
    bits = list(product((0, 1), repeat=2))
    belief = KnownBelief([x ^ y for x, y in bits], [[0.5] * 8 + [x, y] for x, y in bits])
    measurements = [Measurement(f"m{i}", price=5) for i in range(10)]
    assert first_steps(belief, measurements) == ["m8", None]


def test_a_cheap_measurement_is_passed_over_if_it_leaves_no_time_for_a_better_one():
    cheap, better = (Measurement(n, price=p, duration=fixed(8)) for n, p in (("a", 1), ("b", 10)))
    belief, deadline = right_with(0.7, 0.99), TimeCost(deadline=10, penalty=500)
    assert first_steps(belief, [cheap, better], time_cost=deadline) == ["b", "a"]


def test_a_prerequisite_is_bought_for_all_that_it_unlocks():
    unlocked = [Measurement(f"m{i}", price=0.1, requires=("open",)) for i in range(3)]
    belief = right_with(0.5, 0.75, 0.75, 0.75)
    assert first_steps(belief, [Measurement("open", price=26), *unlocked]) == ["open", None]


def test_a_group_is_entered_for_all_that_it_makes_cheap():
    group = [Measurement(f"m{i}", price=26, group="lab", group_price=0.1) for i in range(3)]
    assert first_steps(right_with(0.75, 0.75, 0.75), group) == ["m0", None]


def test_a_series_too_long_for_the_search_is_begun():
    """Seven bits name one of 128 labels. Three of them would save 5.5, and cost 12."""
    belief = KnownBelief(list(range(128)), list(product((0, 1), repeat=7)))
    assert first_steps(belief, [Measurement(f"m{i}", price=4) for i in range(7)])[0] is not None


def test_a_measurement_that_tells_something_but_does_not_pay_is_left():
    assert first_steps(right_with(0.8), [Measurement("m", price=31)]) == [None, None]
    assert first_steps(right_with(0.8), [Measurement("m", price=20)]) == ["m", "m"]


def test_the_errors_that_a_plan_leaves_are_raised_but_asking_is_not():
    assert first_steps(right_with(0.8), [Measurement("m", price=29)]) == [None, None]
    belief = KnownBelief([0, 0, 1], [[1], [0], [0]])  # a third of cases need no question
    assert first_steps(belief, [Measurement("m", price=9.5)], ask_cost=30) == ["m", "m"]


@pytest.mark.parametrize("time_cost", [TimeCost(2), TimeCost(0.1, 2, deadline=9, penalty=50)])
def test_the_costs_are_those_of_the_case(time_cost):
    measurements = (
        Measurement("a", price=3, group="lab", duration=fixed(2)),
        Measurement("b", price=9, group="lab", group_price=1, duration=Normal(5, 2)),
        Measurement("c", price=2, requires=("b",)),
        Measurement("d", price=1),
    )
    task = Task(measurements, ("x",), time_cost=time_cost)
    case = Case(task).after(Reading("a", {"a": 1.0}, 2.5)).after(Reading("d", {}, failure="jam"))
    assert StepCosts(task)(case) == pytest.approx([case.cost(m) for m in measurements])
    busy = replace(case, task=replace(task, arrival_rate=0.1), queue=Queue(5, 1.0))
    assert StepCosts(busy.task)(busy)[1] > 2 * case.cost(measurements[1])
