"""The decision loop, which joins any decider to any source of readings."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, cast, runtime_checkable

from robocsl.decide.background import Background, SimulatedBackground, Start, Wait
from robocsl.decide.case import Case, Queue, Reading, Value
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.task import Measurement


@dataclass(frozen=True)
class Decision:
    """A label, or None to ask the operator."""

    label: str | None


ASK = Decision(None)

Action = Measurement | Decision | Start | Wait
"""A `Measurement` is carried out to its end, even if it could run in the background."""


@dataclass(frozen=True)
class Example:
    """A labelled case: all its readings, what was decided, and the true label."""

    readings: tuple[Reading, ...]
    decision: str | None
    label: str

    @cached_property
    def values(self) -> dict[str, Value]:
        return {name: value for r in self.readings for name, value in r.values.items()}


class Decider(Protocol):
    def act(self, case: Case) -> Action:
        """The next step. Never a measurement of infinite `case.cost`."""


class Learner(Decider, Protocol):
    def act(self, case: Case) -> Measurement | Decision: ...

    def beliefs(self, case: Case) -> dict[str, float]:
        """The probability of each label, given the readings so far. An absent label has none.

        What they leave of 1 is the probability of a new kind.
        """

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        """Now that the label is known, one more measurement to learn from, or None."""

    def learn(self, example: Example) -> None:
        """Store the example. The same examples in the same order always give the same learner."""


@dataclass(frozen=True)
class Miss:
    """A case with no label, on which the `failed` grasps missed. Even the right grasp can miss."""

    readings: tuple[Reading, ...]
    failed: tuple[str, ...]


@runtime_checkable
class TrialLearner(Protocol):
    """A learner that can also learn from grasps that missed."""

    def learn_miss(self, miss: Miss) -> None: ...


Source = Callable[[Measurement], Reading]
"""Carries a measurement out: the robot, a row of a table, or a user's own function."""

QueueReader = Callable[[], Queue]
"""Reports the queue as it is now."""


def decision_loop(
    decider: Decider, case: Case, waiting: QueueReader | None, background: Background
) -> Generator[Action, Any, tuple[Case, str | None]]:
    """Measure until the decider decides. Returns the case and the label, or None for asking.

    The loop never blocks, so threads and asyncio share it. It yields each action, and is sent the
    result: a measurement's reading, or the seconds that starting or waiting took.
    """
    while True:
        if results := background.results(case.elapsed):
            case = case.receiving(results)
        if waiting is not None:
            case = replace(case, queue=waiting())
        action = decider.act(case)
        if isinstance(action, Decision):
            nobody_to_ask = action.label is None and case.task.ask_cost is None
            return case, case.task.safest_label if nobody_to_ask else action.label
        if isinstance(action, Start):
            case = case.starting(action.measurement).later((yield action))
        elif isinstance(action, Wait):
            case = case.later((yield action))
        else:
            for step in case.steps_to(action):
                reading = yield step
                if 0 < (planned := case.task.travel_seconds(case.place, step)) < math.inf:
                    reading = replace(reading, planned_travel=planned)
                case = case.after(reading)
                if reading.failure is not None:
                    break


def decide(
    decider: Decider,
    source: Source,
    case: Case,
    waiting: QueueReader | None = None,
    background: Background | None = None,
) -> tuple[Case, str | None]:
    """Run the decision loop on a source. By default, the `background` is simulated."""
    background = background or SimulatedBackground(source)
    loop = decision_loop(decider, case, waiting, background)
    result: Reading | float | None = None
    while True:
        try:
            action = loop.send(result)
        except StopIteration as end:
            return cast(tuple[Case, str | None], end.value)
        if isinstance(action, Measurement):
            result = source(action)
        elif isinstance(action, Start):
            result = background.start(action.measurement)
        else:
            result = background.wait()


def teach(
    learner: Learner,
    source: Source,
    decided: Case,
    decision: str | None,
    label: str,
    waiting: QueueReader | None = None,
) -> tuple[Example, CostBreakdown]:
    """Take the extra readings, and teach the learner. Returns the example and its cost."""
    case = take_extra_readings(learner, source, decided, decision, label, waiting)
    example = Example(case.readings, decision, label)
    learner.learn(example)
    due, task = cost_at_decision(decided, decision, label), case.task
    extra = float(task.time_cost(case.elapsed) - task.time_cost(decided.elapsed))
    return example, CostBreakdown(due.error, case.price, due.time + task.weights.time * extra)


def take_extra_readings(
    learner: Learner,
    source: Source,
    decided: Case,
    decision: str | None,
    label: str,
    waiting: QueueReader | None = None,
) -> Case:
    """Take the further readings that the learner wants of a case with this label.

    The deadline applies only to the decision, so these readings cannot miss it.
    """
    task = decided.task
    if task.time_cost.penalty:
        task = replace(task, time_cost=task.time_cost.without_deadline())
    return decide(_Study(learner, decision, label), source, replace(decided, task=task), waiting)[0]


@dataclass(frozen=True)
class _Study:
    """A decider that takes a learner's extra measurements of a case whose label is known."""

    learner: Learner
    decision: str | None
    label: str

    def act(self, case: Case) -> Action:
        example = Example(case.readings, self.decision, self.label)
        return self.learner.extra_measurement(case, example) or Decision(self.label)


def cost_at_decision(decided: Case, decision: str | None, label: str) -> CostBreakdown:
    """The cost of a case up to its decision, without any extra readings."""
    task = decided.task
    error = (task.ask_cost or 0.0) if decision is None else task.error_cost(label, decision)
    time = float(task.time_cost(decided.elapsed))
    return CostBreakdown(task.weights.error * error, decided.price, task.weights.time * time)
