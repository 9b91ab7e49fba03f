"""A table of fully measured cases, and a classification problem on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Ints
from robocsl.decide.case import Reading, Value
from robocsl.decide.durations import Rounding
from robocsl.decide.loop import Source
from robocsl.decide.task import Measurement, Task

Column = NDArray[Any]
"""Floats with NaN for gaps, or objects: text with None for gaps."""


def distinct(column: Column) -> tuple[str, ...]:
    """A text column's values, in order of appearance, so that renaming them changes nothing."""
    return tuple(value for value in dict.fromkeys(column.tolist()) if value is not None)


def numbered(column: Column) -> tuple[list[str], Ints]:
    """The distinct values in order of appearance, and each row's index among them."""
    numbers: dict[str, int] = {}
    rows = [numbers.setdefault(value, len(numbers)) for value in column.tolist()]
    return list(numbers), np.array(rows, int)


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    labels: Column
    groups: Column | None = None
    """Rows with the same group stay together in any validation split."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints) -> "Table":
        return Table(
            {name: column[rows] for name, column in self.columns.items()},
            self.labels[rows],
            None if self.groups is None else self.groups[rows],
        )

    def value(self, feature: str, row: int) -> Value:
        value: Value = self.columns[feature].item(row)
        return None if value != value else value

    def source(self, row: int, rng: np.random.Generator) -> Source:
        """A source of readings from one row. Each measurement's duration is drawn at random."""
        return lambda measurement: self._read(row, measurement, measurement.duration.draw(rng))

    def timed_source(self, row: int, seconds: Mapping[str, float]) -> Source:
        """A source of readings from one row, with the given duration for each measurement."""
        return lambda measurement: self._read(row, measurement, seconds[measurement.name])

    def _read(self, row: int, measurement: Measurement, seconds: float) -> Reading:
        values = {feature: self.value(feature, row) for feature in measurement.features}
        return Reading(measurement.name, values, seconds)


@dataclass(frozen=True)
class PlanSettings:
    """The problem file's choices of probability model and time grid."""

    model: Literal["auto", "counts"] = "auto"
    smoothing: float = 1.0
    bins: int = 3
    time_step: float | None = None
    """None halves the step until nothing is gained."""
    rounding: Rounding = "nearest"


@dataclass(frozen=True, eq=False)
class Problem:
    task: Task
    table: Table
    settings: PlanSettings = field(default_factory=PlanSettings)
