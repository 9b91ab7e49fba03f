"""How actions move a case through time, when measurements may overlap. Outcomes play no part."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from robocsl.decide.durations import Discrete, common_step
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Task
from robocsl.errors import InputError

_MAX_EXACT_VALUES = 8  # of a duration; one with more is rounded to a grid
_MAX_STEPS = 10**8  # in all the durations together
_MAX_SPREAD_STEPS = 20_000  # between the ends of a normal duration
_FIRST_SPREAD_STEPS, _MAX_GRIDS = 4, 3

Steps = Mapping[int, float]
"""A duration, as the probability of each number of time steps."""
Running = tuple[tuple[int, int], ...]
"""Each running measurement's index and its age in steps, in the order of the indices."""
Endings = Iterator[tuple[float, int, int, Running]]
"""How an action may end: the chance, the steps taken, the results, and what still runs."""


class Stage(NamedTuple):
    """A state without its outcomes."""

    ended: int
    """The measurements whose results have come, as a set of bits."""
    running: Running
    cell: int


@dataclass(frozen=True)
class Move:
    """An action, its expected cost in price and time, and the chance of each stage after it."""

    action: int
    """The index of the measurement to start or to take. One past the last stands for waiting."""
    cost: float
    stages: dict[Stage, float]


class Schedule:
    """The moves from each stage.

    Cell 0 is at `origin` seconds. Each second also costs `delay_rate`, for the cases that wait.
    """

    def __init__(
        self,
        task: Task,
        durations: Sequence[Steps],
        step: float,
        origin: float = 0.0,
        delay_rate: float = 0.0,
    ) -> None:
        self._task, self._durations = task, durations
        self._last_cell = last_cell(task, step, origin)
        bits = {name: 1 << index for index, name in enumerate(task.by_name)}
        self._requires = [sum(bits[name] for name in set(m.requires)) for m in task.measurements]

        @cache
        def time_cost(cell: int) -> float:
            own = task.weights.time * float(task.time_cost(origin + cell * step))
            return own + delay_rate * cell * step

        self._time_cost, self._remaining = time_cost, cache(self._remaining_steps)
        self._arrivals = cache(self._arrivals_within)

    def moves(self, stage: Stage, failed: int = 0) -> Iterator[Move]:
        """`failed` has the bits of the measurements that ended with no result."""
        if stage.running:
            yield self._move(len(self._durations), 0.0, stage, self._waiting(stage))
        begun = stage.ended | sum(1 << index for index, _ in stage.running)
        tried = [m for index, m in enumerate(self._task.measurements) if begun >> index & 1]
        for index, m in enumerate(self._task.measurements):
            if not begun >> index & 1 and not self._requires[index] & ~(stage.ended & ~failed):
                price = self._task.weights.price * m.price_after(tried)
                ends = self._starting(stage, index) if m.background else self._taking(stage, index)
                yield self._move(index, price, stage, ends)

    def _move(self, action: int, price: float, stage: Stage, ends: Endings) -> Move:
        stages: dict[Stage, float] = {}
        cost, before = price, self._time_cost(stage.cell)
        for chance, steps, come, running in ends:
            if chance > 0:
                cost += chance * (self._time_cost(stage.cell + steps) - before)
                after = Stage(stage.ended | come, running, min(stage.cell + steps, self._last_cell))
                stages[after] = stages.get(after, 0.0) + chance
        return Move(action, cost, stages)

    def _starting(self, stage: Stage, index: int) -> Endings:
        at_once = self._durations[index].get(0, 0.0)
        yield at_once, 0, 1 << index, stage.running
        if any(self._durations[index]):
            yield 1 - at_once, 0, 0, tuple(sorted((*stage.running, (index, 0))))

    def _taking(self, stage: Stage, index: int) -> Endings:
        for steps, chance in self._durations[index].items():
            for share, come, running in self._arrivals(stage.running, 0, steps):
                yield chance * share, steps, come | 1 << index, running

    def _waiting(self, stage: Stage) -> Endings:
        remaining = [self._remaining(*each) for each in stage.running]
        latest = min(map(max, remaining))
        for steps in sorted({n for each in remaining for n in each if n <= latest}):
            for chance, come, running in self._arrivals(stage.running, steps, steps):
                if come:
                    yield chance, steps, come, running

    def _arrivals_within(
        self, running: Running, first: int, last: int
    ) -> list[tuple[float, int, Running]]:
        """Each way in which results come from step `first` to `last`, with none earlier."""
        ways: list[tuple[float, int, Running]] = [(1.0, 0, ())]
        for index, age in running:
            remaining = self._remaining(index, age).items()
            comes = sum(chance for steps, chance in remaining if first <= steps <= last)
            runs = sum(chance for steps, chance in remaining if steps > last)
            ways = [
                *((p * comes, come | 1 << index, rest) for p, come, rest in ways if comes),
                *((p * runs, come, (*rest, (index, age + last))) for p, come, rest in ways if runs),
            ]
        return ways

    def _remaining_steps(self, index: int, age: int) -> Steps:
        """P(duration - age | duration > age). One that is overdue is expected in the next step."""
        later = {steps - age: p for steps, p in self._durations[index].items() if steps > age}
        total = sum(later.values())
        return {steps: chance / total for steps, chance in later.items()} or {1: 1.0}


def last_cell(task: Task, step: float, origin: float = 0.0) -> int:
    """From this cell on the time cost is linear, so later times need no cells of their own."""
    cost = task.time_cost
    if cost.is_linear or not task.weights.time:
        return 0
    if cost.scale and cost.exponent != 1:
        return 2**31 - 1
    last = max(cost.deadline if cost.penalty else 0.0, cost.points[-1][0] if cost.points else 0.0)
    return min(max(math.floor((last - origin) / step + 1e-9) + 2, 0), 2**31 - 1)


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
        yield max(common_step(seconds), finest) or 1.0
