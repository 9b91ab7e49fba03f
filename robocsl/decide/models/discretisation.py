"""Maps the values that a measurement reads to the index of a discrete outcome."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robocsl.arrays import Ints
from robocsl.decide.case import Value
from robocsl.decide.table import Column, Table

_NO_BIN = -1


@dataclass(frozen=True)
class Bins:
    """One feature's bins: the ranges between `cuts`, or `categories`. Missing values come last."""

    feature: str
    cuts: tuple[float, ...] | None = None
    """A value on a cut belongs below it."""
    categories: tuple[str, ...] = ()
    has_gaps: bool = False

    @cached_property
    def count(self) -> int:
        return (len(self.categories) if self.cuts is None else len(self.cuts) + 1) + self.has_gaps

    @cached_property
    def _numbers(self) -> dict[Value, int]:
        numbers: dict[Value, int] = {name: number for number, name in enumerate(self.categories)}
        if self.has_gaps:
            numbers[None] = self.count - 1
        return numbers

    def of(self, value: Value) -> int:
        """The index of the value's bin, or -1 if it has none."""
        if self.cuts is None or value is None or isinstance(value, str) or value != value:
            return self._numbers.get(value if value == value else None, _NO_BIN)
        return bisect_left(self.cuts, value)

    def of_column(self, column: Column) -> Ints:
        if self.cuts is None or column.dtype == object:
            return np.array([self.of(value) for value in column.tolist()], int)
        return np.where(np.isnan(column), self.of(None), np.searchsorted(self.cuts, column))


@dataclass(frozen=True)
class Discretiser:
    """One measurement's outcomes. Values that match no outcome get the index `count`."""

    bins: tuple[Bins, ...]
    combinations: tuple[tuple[int, ...], ...] = ()
    """With several features, each outcome's bins."""

    @cached_property
    def count(self) -> int:
        return len(self.combinations) or self.bins[0].count

    @cached_property
    def _numbers(self) -> dict[tuple[int, ...], int]:
        combinations = self.combinations or [(number,) for number in range(self.count)]
        return {combination: number for number, combination in enumerate(combinations)}

    def of(self, values: Mapping[str, Value]) -> int:
        key = tuple(
            [b.of(values[b.feature]) if b.feature in values else _NO_BIN for b in self.bins]
        )
        return self._numbers.get(key, self.count)

    def of_table(self, table: Table) -> Ints:
        columns = [bins.of_column(table.columns[bins.feature]) for bins in self.bins]
        if not self.combinations:
            return np.where(columns[0] == _NO_BIN, self.count, columns[0])
        keys = zip(*(column.tolist() for column in columns), strict=True)
        return np.array([self._numbers.get(key, self.count) for key in keys], int)


def discretise(discretisers: tuple[Discretiser, ...], table: Table) -> Ints:
    """The index of each outcome. Axes: row, measurement."""
    columns = np.array([discretiser.of_table(table) for discretiser in discretisers], int)
    return np.ascontiguousarray(columns.reshape(len(discretisers), len(table)).T)
