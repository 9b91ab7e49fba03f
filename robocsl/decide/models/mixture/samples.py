"""Encodes readings as rows of numbers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property
from statistics import median

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Reading, Value
from robocsl.decide.models.mixture import sides
from robocsl.decide.models.mixture.sides import MeasurementKey

_MAX_CATEGORIES = 12
"""The most columns that one feature may have."""
_EXTREME_DEVIATIONS = 200
"""A number this many median absolute deviations from the median is treated as a category."""
_MAX_MEDIAN_TO_DEVIATION = 20
"""That deviation is taken to be at least the median divided by this."""
_MAX_MAGNITUDE = 1e50
"""Beyond this, or below its inverse, products of variances leave a float's range."""
_NUMBER = 0.0
"""The key of a feature's numeric column. Its other columns are keyed by category."""


@dataclass(frozen=True)
class Samples:
    """One row for each reading. Columns differ by measurement; NaN fills the unused ones."""

    values: Floats
    measurement: Ints
    example: Ints
    unseen: Bools
    """Whether the reading holds a category that has no column."""

    @cached_property
    def first(self) -> Ints:
        """For each row, the row of the example's first reading of that measurement."""
        pairs = self.example * (self.measurement.max(initial=0) + 1) + self.measurement
        _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
        return first[pair]

    @cached_property
    def without_repeats(self) -> "Samples":
        return self.take(np.flatnonzero(self.first == np.arange(len(self.first))))

    def take(self, rows: Ints) -> "Samples":
        return Samples(*(getattr(self, field.name)[rows] for field in fields(self)))


class ReadingEncoder:
    """Gives each feature a numeric column, and a one-hot column for each of its other values.

    None (no echo, or a gap) is thus a category. So is a number far outside the range of the first
    `cases`, such as a sensor's fault code, which would otherwise swamp every variance.
    """

    def __init__(self, cases: Sequence[Sequence[Reading]] = ()) -> None:
        self._valid_ranges = _valid_ranges(cases)
        self.measurements: dict[MeasurementKey, int] = {}
        self._columns: list[dict[str, dict[Value, int]]] = []
        self._widths: list[int] = []
        for readings in cases:
            self.extend(readings)

    @property
    def width(self) -> int:
        return max([2, *self._widths])

    def copy(self) -> "ReadingEncoder":
        other = copy(self)
        other.measurements, other._widths = dict(self.measurements), list(self._widths)
        other._columns = [{name: dict(c) for name, c in m.items()} for m in self._columns]
        return other

    def extend(self, readings: Sequence[Reading]) -> bool:
        """Add columns for the readings. Returns whether earlier rows must be encoded again."""
        before = list(self._widths), self.width
        for name, values in self._cleaned(readings):
            index = self.measurements.setdefault(name, len(self.measurements))
            if index == len(self._columns):
                self._columns.append({})
                self._widths.append(0)
            for feature, value in values.items():
                columns = self._columns[index].setdefault(feature, {})
                if _column_key(value) not in columns and len(columns) < _MAX_CATEGORIES:
                    columns[_column_key(value)] = self._widths[index]
                    self._widths[index] += 1
        return before != (self._widths[: len(before[0])], self.width)

    def encode(self, cases: Sequence[Sequence[Reading]], first: int = 0) -> Samples:
        """The readings of known measurements, with the cases numbered from `first`."""
        found = [
            (self.measurements[name], number, features)
            for number, readings in enumerate(cases, first)
            for name, features in self._cleaned(readings)
            if name in self.measurements
        ]
        values, unseen = np.full((len(found), self.width), np.nan), np.zeros(len(found), bool)
        for row, (measurement, _, features) in enumerate(found):
            for feature, value in features.items():
                columns, key = self._columns[measurement].get(feature, {}), _column_key(value)
                unseen[row] |= key not in columns
                for category, column in columns.items():
                    if category != _NUMBER:
                        values[row, column] = category == key
                    elif key == _NUMBER:
                        values[row, column] = value
        measurements, examples = (np.array([entry[i] for entry in found], int) for i in (0, 1))
        return Samples(values, measurements, examples, unseen)

    def _cleaned(
        self, readings: Sequence[Reading]
    ) -> Iterator[tuple[MeasurementKey, dict[str, Value]]]:
        """The readings, with extreme numbers replaced by categories."""
        for name, values in keyed_values(readings):
            for feature, value in values.items():
                centre, radius = self._valid_ranges.get((name, feature), (0, _MAX_MAGNITUDE))
                if isinstance(value, float | int) and abs(value - centre) > radius:
                    values[feature] = "far above" if value > centre else "far below"
                elif isinstance(value, float) and abs(value) < 1 / _MAX_MAGNITUDE:
                    values[feature] = 0.0
            yield name, values


def _valid_ranges(
    cases: Sequence[Sequence[Reading]],
) -> dict[tuple[MeasurementKey, str], tuple[float, float]]:
    """The centre and radius of each feature's range, if it has three or more distinct numbers."""
    numbers: defaultdict[tuple[MeasurementKey, str], set[float]] = defaultdict(set)
    for name, values in (keyed for readings in cases for keyed in keyed_values(readings)):
        for feature, value in values.items():
            if isinstance(value, float | int) and abs(value) <= _MAX_MAGNITUDE:
                numbers[name, feature].add(value)
    ranges = {}
    for key, distinct in numbers.items():
        if len(distinct) > 2:
            centre = median(distinct)
            deviation = median(abs(value - centre) for value in distinct)
            deviation = max(deviation, abs(centre) / _MAX_MEDIAN_TO_DEVIATION)
            ranges[key] = centre, _EXTREME_DEVIATIONS * deviation
    return ranges


def keyed_values(readings: Sequence[Reading]) -> Iterator[tuple[MeasurementKey, dict[str, Value]]]:
    first = sides.first_side(readings)
    for reading in readings:
        if reading.values:
            # The measurements of one series must share their features' names too.
            prefix = reading.measurement if reading.side else ""
            values = {feature.removeprefix(prefix): v for feature, v in reading.values.items()}
            yield sides.key_of(reading.measurement, reading.side, first), values


def _column_key(value: Value) -> Value:
    return value if value is None or isinstance(value, str) else _NUMBER


def concatenate(first: Samples, second: Samples) -> Samples:
    names = [field.name for field in fields(Samples)]
    return Samples(*(np.concatenate([getattr(first, n), getattr(second, n)]) for n in names))
