"""What is known of one case: its readings, where the sensor stands, the time and the queue."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from robocsl.decide.task import START, Measurement, Side, Task

Vector = tuple[float, ...]
"""A picture's embedding. Only its direction counts."""
Scalar = float | str | None
"""A number, a category, or None: nothing was there (no echo, or a gap in a table)."""
Value = Scalar | Vector

MeasuredPose = tuple[float, ...]
"""The reach, height, pitch and yaw that the sonar really had at a ping, then the joint angles."""
Ping = tuple[float, float, float, float, float | None]
"""The sonar's reach, height, pitch and yaw, then the range or None: metres and radians."""


@dataclass(frozen=True)
class Reading:
    """The result of one measurement. A failed one has no values, but its time is charged."""

    measurement: str
    values: Mapping[str, Value]
    seconds: float = 0.0
    """The whole time taken, travel included."""
    travel_seconds: float = 0.0
    failure: str | None = None
    planned_travel: float = 0.0
    """The travel time that the task predicted. The decision loop fills this in."""
    bounds: tuple[float, float] | None = None
    """Only in old journals: a bisection that was stopped early has these limits, and no values."""
    side: Side | None = field(default=None, compare=False)
    """Copied from the measurement, since a learner is given examples without their task."""
    parameters: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Copied likewise, since the measurement may be defined differently later."""


@dataclass(frozen=True)
class Queue:
    """A summary of the cases that are waiting behind this one."""

    length: int = 0
    mean_wait: float = 0.0


@dataclass(frozen=True)
class Started:
    """A measurement that was started in the background."""

    measurement: str
    elapsed: float
    position: int
    """How many measurements had been tried before it."""


@dataclass(frozen=True)
class Case:
    """One thing to be classified, such as an object or a table's row, with its readings so far."""

    task: Task
    readings: tuple[Reading, ...] = ()
    place: str = START
    elapsed: float = 0.0
    """Seconds since the case arrived, its wait included."""
    queue: Queue = field(default_factory=Queue)
    started: tuple[Started, ...] = ()

    @cached_property
    def values(self) -> dict[str, Value]:
        """The latest value of each feature measured so far."""
        return {name: value for r in self.readings for name, value in r.values.items()}

    @cached_property
    def taken(self) -> frozenset[str]:
        return frozenset(r.measurement for r in self.readings if r.failure is None)

    @cached_property
    def failed(self) -> frozenset[str]:
        return frozenset(r.measurement for r in self.readings if r.failure is not None)

    @property
    def tried(self) -> list[Measurement]:
        """What has been paid for, in order, whether or not its result has come."""
        names = [r.measurement for r in self.readings]
        if self.started:
            background = {each.measurement for each in self.started}
            names = [name for name in names if name not in background]
            for each in self.started:
                names.insert(each.position, each.measurement)
        return [self.task.by_name[name] for name in names]

    @cached_property
    def running(self) -> dict[str, float]:
        """The measurements whose results are still to come, with the seconds since each began."""
        ended = self.taken | self.failed
        ages = {each.measurement: self.elapsed - each.elapsed for each in self.started}
        return {name: age for name, age in ages.items() if name not in ended}

    @property
    def price(self) -> float:
        """The weighted price so far. A failed or abandoned measurement is paid for too."""
        tried = self.tried
        return self.task.weights.price * sum(m.price_after(tried[:i]) for i, m in enumerate(tried))

    def after(self, reading: Reading) -> "Case":
        """The case with one more reading."""
        place = self.task.by_name[reading.measurement].place
        # Without travel, a failure means that the sensor never set off.
        arrived = reading.failure is None or reading.travel_seconds > 0
        return replace(
            self,
            readings=self.readings + with_definitions([reading], self.task),
            place=place if place is not None and arrived else self.place,
            elapsed=self.elapsed + reading.seconds,
        )

    def starting(self, measurement: Measurement) -> "Case":
        started = Started(measurement.name, self.elapsed, len(self.tried))
        return replace(self, started=(*self.started, started))

    def receiving(self, readings: Iterable[Reading]) -> "Case":
        """The case with results from the background, which add nothing to its time."""
        return replace(self, readings=(*self.readings, *readings))

    def later(self, seconds: float) -> "Case":
        return replace(self, elapsed=self.elapsed + seconds)

    def steps_to(self, measurement: Measurement) -> list[Measurement]:
        """The prerequisites still to be taken, in order, then the measurement itself."""
        steps: dict[str, Measurement] = {}

        def visit(step: Measurement) -> None:
            for name in step.requires:
                if name not in self.taken and name not in steps:
                    visit(self.task.by_name[name])
            steps[step.name] = step

        visit(measurement)
        return list(steps.values())

    def after_expected(self, measurement: Measurement) -> "Case":
        """The case after the measurement has taken its expected time. Its values stay unknown."""
        case = self
        for step in self.steps_to(measurement):
            case = case._after_expected_step(step)
        return case

    def cost(self, measurement: Measurement) -> float:
        """The weighted price of a measurement, plus the expected rise in weighted time cost.

        Travel and prerequisites are included. The cost is infinite if the measurement is blocked,
        has failed for this case, or has been taken and is not repeatable.
        """
        if measurement.name in self.taken and not measurement.repeatable:
            return math.inf
        *prerequisites, _ = self.steps_to(measurement)
        case, total = self, 0.0
        for step in prerequisites:
            total += case._step_cost(step)
            if total == math.inf:
                return total
            case = case._after_expected_step(step)
        return total + case._step_cost(measurement)

    def _after_expected_step(self, step: Measurement) -> "Case":
        travel = self.task.travel_seconds(self.place, step)
        return self.after(Reading(step.name, {}, travel + step.duration.expected, travel))

    def _step_cost(self, step: Measurement) -> float:
        task = self.task
        travel = task.travel_seconds(self.place, step)
        if step.name in self.failed or travel == math.inf:
            return math.inf
        if task.time_cost.is_linear:
            rise = task.time_cost.scale * (travel + step.duration.expected)
        else:
            seconds, probabilities = step.duration.outcomes
            rises = task.time_cost(self.elapsed + travel + seconds) - task.time_cost(self.elapsed)
            rise = float(rises @ probabilities)
        price = step.price_after(self.tried)
        return task.weights.price * price + task.weights.time * rise


def scalars(values: Mapping[str, Value]) -> dict[str, Scalar]:
    return {name: value for name, value in values.items() if not isinstance(value, tuple)}


def vectors(values: Mapping[str, Value]) -> dict[str, Vector]:
    return {name: value for name, value in values.items() if isinstance(value, tuple)}


def with_definitions(readings: Iterable[Reading], task: Task) -> tuple[Reading, ...]:
    """The readings, each with the `side` and the `parameters` of its measurement."""
    pairs = ((reading, task.by_name.get(reading.measurement)) for reading in readings)
    return tuple(
        replace(r, side=m.side, parameters=m.parameters) if m and (m.side or m.parameters) else r
        for r, m in pairs
    )
