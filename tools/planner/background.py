"""What running laboratory tests in the background saves, on rows that the policies have not seen.

The prices are Turney's. The tables record no durations, so those here are assumed.
"""

import time
from dataclasses import replace

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.costs import TimeCost
from robocsl.decide.durations import Discrete, fixed
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from tools.common import print_table, with_interval
from tools.planner.unseen import FIRST_SEED
from tools.problems import public_problem, split

_MINUTE = 60.0
_QUESTION = fixed(2 * _MINUTE)
_LABORATORY = Discrete((40 * _MINUTE, 60 * _MINUTE), (0.7, 0.3))
_COSTS_A_MINUTE = (0.2, 1.0)
_SPLITS, _TEST_ROWS = 3, 400
_TABLES = {
    "thyroid, auto": ("thyroid_prices", None, "auto", {"TSH", "T3", "TT4", "T4U"}),
    "pima in 3 bins, counts": ("pima_prices", "pima_3bin", "counts", {"glucose_tol", "insulin"}),
}


def _with_laboratory(problem, slow, cost_a_minute, **changes):
    measurements = tuple(
        replace(m, duration=_LABORATORY, **changes)
        if m.name in slow
        else replace(m, duration=_QUESTION)
        for m in problem.task.measurements
    )
    time_cost = TimeCost(scale=cost_a_minute / _MINUTE)
    return replace(
        problem, task=replace(problem.task, measurements=measurements, time_cost=time_cost)
    )


def _price_of_all(task, names):
    case = Case(task)
    for name in sorted(names):
        case = case.after_expected(task.by_name[name])
    return case.price


def _compare(train, test, slow, cost_a_minute):
    """Each row's cost under the three methods, and the background policy's seconds."""

    def costs(**changes):
        plan = make_plan(_with_laboratory(train, slow, cost_a_minute, **changes), SearchLimits())
        began = time.process_time()
        total = evaluate(plan.policy, test).total
        return total, (plan.solve_seconds, (time.process_time() - began) / len(test))

    # Once all are paid for, the planner treats them as free. It may still decide without a result.
    everything = costs(background=True, price=0.0, group_price=0.0)[0] + _price_of_all(
        train.task, slow
    )
    overlapped, seconds = costs(background=True)
    return np.array([costs()[0], everything, overlapped]), seconds


def slow_laboratory_tests():
    rows = []
    for name, (problem_name, data, model, slow) in _TABLES.items():
        problem = public_problem(problem_name, data, model=model)
        for cost_a_minute in _COSTS_A_MINUTE:
            results = []
            for seed in range(_SPLITS):
                train, test = split(problem, FIRST_SEED + seed)
                test = test.take(np.arange(min(len(test), _TEST_ROWS)))
                results.append(_compare(train, test, slow, cost_a_minute))
            costs = np.hstack([each for each, _ in results])
            planning, deciding = np.mean([seconds for _, seconds in results], axis=0)
            means = (f"{mean:.1f}" for mean in costs.mean(axis=1))
            gains = (with_interval(rival - costs[2], 1) for rival in costs[:2])
            rows.append(
                (name, cost_a_minute, *means, *gains, f"{planning:.1f}", f"{1e3 * deciding:.1f}")
            )
    methods = ["one at a time", "start everything", "background"]
    gains = ["saved on the first", "on the second"]
    print_table(["table", "a minute costs", *methods, *gains, "plan, s", "a row, ms"], rows)
