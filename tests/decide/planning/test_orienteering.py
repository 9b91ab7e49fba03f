from itertools import permutations

import numpy as np
import pytest

from robocsl.decide.planning.orienteering import best_order


def value(order, worths, seconds, left, rate):
    times = [seconds[a, b] for a, b in zip([-1, *order], order, strict=False)]
    return worths[list(order)].sum() - rate * sum(times) if sum(times[:-1]) < left else -np.inf


@pytest.mark.parametrize("seed", range(10))
def test_no_other_order_is_worth_more(seed):
    rng = np.random.default_rng(seed)
    problem = rng.uniform(0, 2, 5), rng.uniform(20, 120, (6, 5)), rng.uniform(50, 300), seed / 600
    orders = (order for length in range(6) for order in permutations(range(5), length))
    best = max(value(order, *problem) for order in orders)
    assert value(best_order(*problem), *problem) == pytest.approx(best, abs=1e-3)


def test_a_slow_job_gives_way_to_cases_that_have_yet_to_arrive():
    seconds = np.array([[0.0], [300.0]])
    assert (best_order([1], seconds, 600), best_order([1], seconds, 600, 0.01)) == ([0], [])


def test_with_no_jobs_there_is_no_plan():
    assert best_order([], np.array([[]]), 60) == []
