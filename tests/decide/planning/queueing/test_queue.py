from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.arrivals import ArrivalQueue, random_arrivals
from robocsl.decide.case import Case, Queue
from robocsl.decide.costs import TimeCost
from robocsl.decide.durations import Normal, fixed
from robocsl.decide.loop import Decision
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.planner import make_plan, plan_for_stream
from robocsl.decide.planning.queueing.delay import delay_cost
from robocsl.decide.planning.queueing.dynamics import QueueDynamics
from robocsl.decide.planning.queueing.grid import QueueGrid
from robocsl.decide.planning.queueing.opportunity import (
    ServiceTimes,
    delayed_start_cost,
    delayed_total_cost,
)
from robocsl.decide.planning.queueing.planner import QueueResolution
from robocsl.decide.planning.queueing.simulation import simulate_stream
from robocsl.decide.planning.time.transitions import TimeGrid
from robocsl.decide.task import Measurement, Task
from robocsl.errors import InputError
from tests.decide.planning.problems import problem_of

SQUARED = TimeCost(1, 2)
GRID = QueueGrid(TimeGrid(1.0, "nearest", 40), (0, 1, 2, 3, 4), wait_step=1.0)


class TestByHand:
    """A 2 s measurement, 6 s into a case. Two others have waited 4 s and 2 s. Time costs t².

    The policy for one case measures once, for 3 s, if the case has waited under 6 s, and then
    errs at a cost of 10. Otherwise it decides at once, and errs at a cost of 50.
    """

    task = Task((Measurement("x", duration=fixed(2)),), ("a", "b"), time_cost=SQUARED)
    dynamics = QueueDynamics(replace(task, arrival_rate=0.25), GRID, bernoulli=True)
    point = GRID.point(6, Queue(2, 3.0))
    waits = np.arange(40.0)
    service = ServiceTimes(
        np.eye(4)[np.where(waits < 6, 3, 0)],
        np.where(waits < 6, 10 + (waits + 3) ** 2 - waits**2, 50),
    )

    def test_own_time(self):
        assert self.dynamics.own_cost[0, self.point] == 8**2 - 6**2

    def test_a_delays_both_from_now(self):
        assert self.dynamics.waiting_cost[0, self.point] == (6**2 - 4**2) + (4**2 - 2**2)

    def test_b_delays_the_second_from_after_the_first(self):
        cost = delayed_start_cost(self.dynamics, lambda behind: self.service)[0, self.point]
        assert cost == pytest.approx((6**2 - 4**2) + (7**2 - 5**2))

    def test_c_counts_the_errors_of_hurrying(self):
        cost = delayed_total_cost(self.dynamics, lambda behind: self.service)[0, self.point]
        now = (7**2 + 10) + (8**2 + 10)  # they start after 4 s and 2 + 3 s
        later = (6**2 + 50) + (7**2 + 10)  # the first, 6 s late, is not measured
        assert cost == pytest.approx(later - now)

    def test_arrivals_during_the_measurement_are_binomial(self):
        probabilities = self.dynamics.matrices[0][[self.point]].toarray()[0]
        time, length, wait = GRID.points
        assert np.bincount(length.astype(int), probabilities) == pytest.approx(
            [0, 0, 9 / 16, 6 / 16, 1 / 16]
        )
        assert probabilities @ time == pytest.approx(8)
        assert probabilities @ (length * wait) == pytest.approx(6 + 4 + 0.5 * 1)

    def test_the_head_of_the_queue_is_served_next(self):
        probabilities = GRID.next_case_transition()[[self.point]].toarray()[0]
        assert probabilities @ np.transpose(GRID.points) == pytest.approx([4, 1, 2])


def test_the_delay_cost_counts_the_rest_of_the_busy_period():
    task = Task((), ("a",), time_cost=TimeCost(1), arrival_rate=0.005, handling_seconds=100)
    cost = delay_cost(Case(task, queue=Queue(20, 50.0)), np.array([10.0]))
    assert cost == pytest.approx((20 * 10 + 0.005 * (110**2 - 100**2) / 2) / (1 - 0.5))


def stream_problem(time_cost):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    columns = {name: labels ^ (rng.random(200) < 0.15) for name in "xyz"}
    measurements = [Measurement(name, duration=Normal(4, 1)) for name in columns]
    problem = problem_of(columns, labels, measurements, error=600, time_cost=time_cost)
    return replace(problem, settings=replace(problem.settings, time_step=2.0))


def policy_at(problem, rate, opportunity):
    plan = make_plan(problem, SearchLimits())
    return plan_for_stream(problem, plan, rate, opportunity, QueueResolution(), SearchLimits())


def figures_at(problem, rate, opportunity, count=600):
    policy, arrivals = policy_at(problem, rate, opportunity), random_arrivals(rate, 0)
    return simulate_stream(policy, policy.task, problem.table, arrivals, count, seed=0)


@pytest.mark.parametrize(
    "time_cost", [SQUARED, TimeCost(5), TimeCost(deadline=15, penalty=300)], ids=str
)
def test_every_estimate_beats_none_and_auto_beats_a(time_cost):
    problem, methods = stream_problem(time_cost), ("none", "a", "b", "c", "iterated", "auto")
    none, *estimates, auto = (figures_at(problem, 0.2, m)["mean_cost"] for m in methods)
    assert max(estimates) < none
    assert auto < estimates[0]


def test_iterating_estimate_c_lowers_the_cost_of_a_heavy_load():
    problem = stream_problem(TimeCost(0.2, 2))
    once, iterated = (figures_at(problem, 0.4, m)["mean_cost"] for m in ("c", "iterated"))
    assert iterated < 0.98 * once


def test_auto_counts_the_cases_that_have_yet_to_arrive():
    """Without the value iteration, the costs are 232 and 277."""
    for time_cost in (SQUARED, TimeCost(5)):
        assert figures_at(stream_problem(time_cost), 0.4, "auto")["mean_cost"] < 190


@pytest.mark.parametrize("opportunity", ["b", "c", "iterated"])
def test_an_estimate_that_would_fill_the_memory_is_refused(opportunity):
    measurements = [Measurement("x", duration=fixed(1)), Measurement("y", duration=fixed(9000))]
    problem = problem_of(dict.fromkeys("xy", (0, 1)), "ab", measurements, time_cost=SQUARED)
    with pytest.raises(InputError, match="use auto"):
        policy_at(problem, 0.1, opportunity)


def test_a_running_policy_can_be_told_what_is_waiting():
    policy = policy_at(stream_problem(SQUARED), 0.1, "auto")
    assert isinstance(policy.act(Case(policy.task)), Measurement)
    for queue in (Queue(8, 1.0), Queue(10**9, 1e12)):
        assert isinstance(policy.act(Case(policy.task, elapsed=2, queue=queue)), Decision)


def test_waits_are_those_of_a_queue_worked_by_hand():
    problem = problem_of({"x": [0, 1] * 9}, "ab" * 9, [Measurement("x", duration=fixed(5))])
    policy, task = (
        make_plan(problem, SearchLimits()).policy,
        replace(problem.task, time_cost=SQUARED),
    )
    figures = simulate_stream(policy, task, problem.table, lambda: iter([0, 1, 2, 30]), 99, seed=0)
    assert (figures["arrivals"], figures["longest_wait"]) == (4, 8)
    assert figures["mean_wait"] == (0 + 4 + 8 + 0) / 4
    assert figures["mean_time_cost"] == (5**2 + 9**2 + 13**2 + 5**2) / 4


@pytest.mark.parametrize(
    ("pattern", "rate"), [("bernoulli", 0.3), ("bernoulli", 1), ("poisson", 4)]
)
def test_arrivals_come_at_their_rate(pattern, rate):
    times = np.fromiter(random_arrivals(rate, 0, pattern)(), float, 5000)
    assert len(times) / times[-1] == pytest.approx(rate, rel=0.05)
    assert (np.diff(times).min() >= 1) == (pattern == "bernoulli")


def test_an_endless_queue_saturates():
    queue = ArrivalQueue(random_arrivals(1e9, 0, "poisson"))
    queue.serve()
    assert queue.waiting(1e6) == Queue(10_000, pytest.approx(1e6))
