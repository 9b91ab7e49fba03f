"""The stored form of a task, so that a journal, a policy or a model needs no other file."""

import math
import re
from typing import Self

from pydantic import (
    NonNegativeFloat,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from robocsl.decide.costs import ErrorCost, TimeCost, Weights
from robocsl.decide.durations import Discrete, Normal
from robocsl.decide.task import Measurement, Side, Task
from robocsl.io.documents import Schema
from robocsl.storage.schema import Stored

_VIEWPOINT = re.compile(r".+,(-?[\d.]+)deg")
"""A robot's `place` is a viewpoint, stored as its distance and side: `26in,270deg`."""


class _StoredDiscrete(Stored[Discrete], stores=Discrete):
    seconds: tuple[float, ...]
    probabilities: tuple[float, ...]


class _StoredNormal(Stored[Normal], stores=Normal):
    mean: float
    sd: float


class _StoredMeasurement(Stored[Measurement], stores=Measurement):
    name: str
    features: tuple[str, ...] = ()
    price: float = 0.0
    duration: _StoredDiscrete | _StoredNormal = _StoredDiscrete(seconds=(0,), probabilities=(1,))
    group: str | None = None
    group_price: float | None = None
    requires: tuple[str, ...] = ()
    place: str | None = None
    repeatable: bool = False
    parameters: tuple[tuple[str, str], ...] = ()
    background: bool = False
    is_picture: bool = False

    @model_serializer(mode="wrap")
    def _without_unused_new_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        new_keys = "parameters", "background", "is_picture"
        return {key: v for key, v in dump(self).items() if v or key not in new_keys}

    def build(self, **more: object) -> Measurement:
        found = _VIEWPOINT.fullmatch(self.place or "")
        side = Side(self.name.rpartition(",")[0], float(found[1])) if found else None
        return super().build(side=side)


class _StoredErrorCost(Stored[ErrorCost], stores=ErrorCost):
    default: float = 1.0
    matrix: dict[str, dict[str, float]] = {}


class _StoredTimeCost(Stored[TimeCost], stores=TimeCost):
    scale: float = 0.0
    exponent: float = 1.0
    deadline: float = 0.0
    penalty: float = 0.0
    points: tuple[tuple[float, float], ...] = ()


class _StoredWeights(Stored[Weights], stores=Weights):
    error: float = 1.0
    time: float = 1.0
    price: float = 1.0


class _StoredTerms(Stored[Task], stores=Task):
    measurements: tuple[_StoredMeasurement, ...]
    labels: tuple[str, ...]
    error_cost: _StoredErrorCost = _StoredErrorCost()
    time_cost: _StoredTimeCost = _StoredTimeCost()
    weights: _StoredWeights = _StoredWeights()
    ask_cost: float | None = None
    arrival_rate: float = 0.0
    handling_seconds: float = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.build()
        return self


class StoredTask(Schema):
    terms: _StoredTerms
    routes: tuple[tuple[str, str, NonNegativeFloat], ...] = ()
    """The task's `travel`, as (origin, destination, seconds): JSON cannot hold its keys."""

    @classmethod
    def of(cls, task: Task) -> Self:
        routes = [(*pair, seconds) for pair, seconds in task.travel.items() if seconds < math.inf]
        return cls(terms=_StoredTerms.of(task), routes=tuple(routes))

    def build(self) -> Task:
        return self.terms.build(travel={(start, end): s for start, end, s in self.routes})
