"""What can be measured, what can be decided, and what each costs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.costs import ErrorCost, TimeCost, Weights
from robocsl.decide.durations import INSTANT, Duration
from robocsl.errors import InputError, describe_unknown, require_non_negative

START = "start"
"""The place where a case begins."""


def grasp_place(label: str) -> str:
    """The destination, in a task's `travel`, where the robot stands to act on this label."""
    return f"grasp {label}"


class Side(NamedTuple):
    """Marks a measurement as one of a series that differ only in the side they are taken from."""

    series: str
    degrees: float
    """Anticlockwise around the object."""


@dataclass(frozen=True)
class Measurement:
    """One action, paid for once, that reveals one or more features."""

    name: str
    features: tuple[str, ...] = ()
    """By default, one feature of the same name."""
    price: float = 0.0
    duration: Duration = INSTANT
    group: str | None = None
    group_price: float | None = None
    """The price once another member of the group has been measured."""
    requires: tuple[str, ...] = ()
    place: str | None = None
    """Where the sensor must stand, or None for anywhere."""
    repeatable: bool = False
    """Whether a second reading has fresh noise, and so may be worth taking."""
    side: Side | None = None
    parameters: tuple[tuple[str, str], ...] = ()
    """The names and values of its procedure's parameters, on which its readings depend."""
    background: bool = False
    """Whether it can be started, and left to run while other things are done."""
    is_picture: bool = False
    """Whether its features are pictures, whose values are vectors."""

    def __post_init__(self) -> None:
        if not self.features:
            object.__setattr__(self, "features", (self.name,))
        require_non_negative(f"the price of {self.name}", self.price)
        require_non_negative(f"the group price of {self.name}", self.group_price or 0)

    def price_after(self, taken: Sequence["Measurement"]) -> float:
        if self.group is None or self.group_price is None:
            return self.price
        return self.group_price if any(m.group == self.group for m in taken) else self.price


@dataclass(frozen=True)
class Task:
    """The measurements, labels and costs of a case. Each case has its own, so they may differ."""

    measurements: tuple[Measurement, ...]
    labels: tuple[str, ...]
    """It may be empty if there is somebody to ask."""
    error_cost: ErrorCost = field(default_factory=ErrorCost)
    time_cost: TimeCost = field(default_factory=TimeCost)
    weights: Weights = field(default_factory=Weights)
    ask_cost: float | None = None
    """The cost of asking an operator instead of deciding; None if there is nobody to ask."""
    travel: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """Expected seconds from one place to another. A pair that is absent has no route."""
    arrival_rate: float = 0.0
    """Cases a second that join the queue behind this one."""
    handling_seconds: float = 0.0
    """How long a case holds up the queue after its decision, as when a robot grasps it."""

    def __post_init__(self) -> None:
        if not self.labels and self.ask_cost is None:
            raise InputError("a task needs at least one label")
        require_non_negative("the arrival rate", self.arrival_rate)
        _refuse_repeats("label", list(self.labels))
        _refuse_repeats("measurement", [m.name for m in self.measurements])
        _refuse_repeats("feature", [f for m in self.measurements for f in m.features])
        for measurement in self.measurements:
            for name in measurement.requires:
                if name not in self.by_name:
                    problem = describe_unknown("measurement", name, self.by_name)
                    raise InputError(f"{measurement.name} requires an {problem}")
        try:
            TopologicalSorter(
                {m.name: m.requires for m in self.measurements if m.requires}
            ).prepare()
        except CycleError as error:
            circle = " -> ".join(error.args[1])
            raise InputError(f"`requires` is circular ({circle}); remove one link") from None

    @cached_property
    def by_name(self) -> dict[str, Measurement]:
        return {m.name: m for m in self.measurements}

    @cached_property
    def by_feature(self) -> dict[str, Measurement]:
        """Every feature, in order, with the measurement that reveals it."""
        return {feature: m for m in self.measurements for feature in m.features}

    @cached_property
    def has_background(self) -> bool:
        return any(m.background for m in self.measurements)

    @cached_property
    def picture_features(self) -> tuple[str, ...]:
        return tuple(feature for feature, m in self.by_feature.items() if m.is_picture)

    @cached_property
    def without_pictures(self) -> "Task":
        others = {m.name: m for m in self.measurements if not m.is_picture}
        kept = (
            replace(m, requires=tuple(name for name in m.requires if name in others))
            for m in others.values()
        )
        return replace(self, measurements=tuple(kept))

    def travel_seconds(self, place: str, measurement: Measurement) -> float:
        """The time to get from `place` to where the measurement is taken; infinite if blocked."""
        if measurement.place is None or measurement.place == place:
            return 0.0
        return self.travel.get((place, measurement.place), float("inf"))

    def loss(self, actual: Sequence[str]) -> Floats:
        """Weighted error costs: a row for each of `actual`, a column for each of `labels`."""
        costs = [[self.error_cost(truth, guess) for guess in self.labels] for truth in actual]
        return np.reshape(np.multiply(self.weights.error, costs), (len(actual), len(self.labels)))

    @cached_property
    def decision_loss(self) -> Floats:
        """`loss` for the task's own labels. Asking, if allowed, is one more decision."""
        loss = self.loss(self.labels)
        if self.ask_cost is None:
            return loss
        return np.column_stack([loss, np.full(len(loss), self.weights.error * self.ask_cost)])

    @cached_property
    def open_loss(self) -> Floats:
        """`decision_loss` with one more row, for a case that has none of the labels."""
        new = [self.error_cost.default] * len(self.labels)
        new += [] if self.ask_cost is None else [self.ask_cost]
        return np.vstack([self.decision_loss, np.multiply(self.weights.error, new)])

    def measurement_indices(self, features: Iterable[str]) -> Ints:
        """The index of the measurement that reveals each feature."""
        index = {name: number for number, name in enumerate(self.by_name)}
        return np.array([index[self.by_feature[feature].name] for feature in features], int)

    def label_indices(self, labels: Iterable[str]) -> Ints:
        index = {label: number for number, label in enumerate(self.labels)}
        return np.array([index[label] for label in labels], int)

    @cached_property
    def safest_label(self) -> str:
        """The label with the least expected error cost when all labels are equally likely."""
        return self.labels[int(self.loss(self.labels).sum(axis=0).argmin())]


def _refuse_repeats(kind: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{kind} {name!r} is given {count} times; keep one")
