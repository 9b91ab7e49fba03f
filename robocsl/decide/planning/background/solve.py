"""Plans a `BackgroundPolicy`, on finer and finer time grids until nothing is gained."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from robocsl.decide.durations import Discrete
from robocsl.decide.models.counts import CountedRows
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.background.policy import NOT_BEGUN, BackgroundPolicy, actions_of
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Task
from robocsl.errors import InputError

_MAX_EXACT_VALUES = 8  # of a duration; one with more is rounded to a grid
_MAX_STEPS = 10**8  # in all the durations together
_MAX_SPREAD_STEPS = 20_000  # between the ends of a normal duration
_FIRST_SPREAD_STEPS, _MAX_GRIDS = 4, 3
_MIN_GAIN = 1e-3  # the share of the cost that a finer grid must save
_REFINED_EFFORT = 3e8  # a finer grid multiplies the states, so its search is limited


@dataclass(frozen=True)
class Solution:
    policy: BackgroundPolicy
    expected_cost: float
    lower_bound: float
    optimal: bool


def solve(
    task: Task,
    model: CountedRows,
    settings: PlanSettings,
    limits: SearchLimits,
    simulated_cost: Callable[[BackgroundPolicy], float],
) -> Solution:
    """`simulated_cost` compares the grids, since each has its own rounding bias."""
    first, *finer = steps_to_try(task, settings)
    best = _solve_on(BackgroundPolicy(task, model, first, settings.rounding, {}), limits)
    for step in finer:
        if not best.optimal:
            break
        allowed = replace(limits, effort=min(limits.effort, _REFINED_EFFORT))
        solved = _solve_on(replace(best.policy, step=step), allowed)
        if not solved.optimal:
            break
        before = simulated_cost(best.policy)
        gain = before - simulated_cost(solved.policy)
        best = solved if gain >= -_MIN_GAIN * before else best
        if gain <= _MIN_GAIN * before:
            break
    return best


def _solve_on(grid: BackgroundPolicy, limits: SearchLimits) -> Solution:
    task = grid.task
    start = (0, *[NOT_BEGUN] * len(task.measurements))
    search = grid.search_from(start)
    assert search is not None
    search.run(limits)
    at_once = task.weights.time * float(task.time_cost(0))
    cost = at_once + (search.upper if search.is_proved else search.policy_cost())
    bound = cost if search.is_proved else at_once + search.lower
    return Solution(replace(grid, actions=actions_of(search, start)), cost, bound, search.is_proved)


def steps_to_try(task: Task, settings: PlanSettings) -> Iterator[float]:
    """A fine step adds no states if the durations have few values, so an exact one is used."""
    durations = [m.duration for m in task.measurements]
    values = [duration.outcomes[0] for duration in durations]
    total = sum(float(seconds.max()) for seconds in values)
    spreads = [
        float(seconds.max() - seconds.min())
        for duration, seconds in zip(durations, values, strict=True)
        if not isinstance(duration, Discrete) or len(seconds) > _MAX_EXACT_VALUES
    ]
    finest = max(total / _MAX_STEPS, max(spreads, default=0) / _MAX_SPREAD_STEPS)
    if settings.time_step is not None:
        if settings.time_step < finest:
            raise InputError(
                f"time_step: use at least {1.01 * finest:.3g} s for these durations, or auto"
            )
        yield settings.time_step
    elif any(spreads):
        first = 2.0 ** math.floor(
            math.log2(max(max(spreads) / _FIRST_SPREAD_STEPS, 2**_MAX_GRIDS * finest))
        )
        yield from (first / 2**halvings for halvings in range(_MAX_GRIDS))
    else:
        # With the deadline among them, a case that starts late is on the right side of it.
        seconds = [task.time_cost.deadline, *(s for each in values for s in each.tolist())]
        fractions = [Fraction(s).limit_denominator(1000) for s in seconds]
        unit = math.lcm(*(fraction.denominator for fraction in fractions))
        step = math.gcd(*(int(fraction * unit) for fraction in fractions)) / unit
        yield max(step, finest) or 1.0
