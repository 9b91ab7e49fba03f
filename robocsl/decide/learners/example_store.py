"""Stores partly measured examples as arrays."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats, Ints, unit
from robocsl.decide.case import Value
from robocsl.decide.loop import Example

UNMEASURED = 0
"""The code of a feature that an example does not hold."""


class ExampleStore:
    """Each distinct (feature, value) pair has an integer code. An example is a row of codes."""

    def __init__(self) -> None:
        self.examples: list[Example] = []
        self.features: dict[str, int] = {}
        """Each feature's column."""
        self.label_numbers: dict[str, int] = {}
        self.values: list[Value] = [None]
        """Each code's value."""
        self.numbers: Floats = np.full(1, math.nan)
        """Each code's number; NaN for a category, a picture, None or UNMEASURED."""
        self.columns: Ints = np.full(1, -1)
        """Each code's column."""
        self.directions: dict[int, NDArray[np.float32]] = {}
        """The unit vector of each code that is a picture."""
        self._code_of: dict[tuple[str, Value], int] = {}
        self._codes: Ints = np.zeros((0, 16), np.int64)
        self._labels: Ints = np.zeros(16, np.int64)

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def codes(self) -> Ints:
        """Axes: example, feature. Each feature is contiguous, since it is read as a whole."""
        return self._codes[:, : len(self)].T

    @property
    def labels(self) -> Ints:
        return self._labels[: len(self)]

    def column(self, feature: str) -> Ints:
        """Every example's code for one feature."""
        return self.codes[:, self.features[feature]]

    def code(self, feature: str, value: Value) -> int:
        """The pair's code, or -1 if no example has that value."""
        return self._code_of.get((feature, value), -1)

    def label_shares(self, rows: Ints, task_labels: Sequence[str]) -> dict[str, float]:
        """Each label's frequency in `rows`. With no rows, the task's labels share equally."""
        votes = Counter([self.examples[row].label for row in rows.tolist()] or task_labels)
        return {label: count / votes.total() for label, count in votes.items()}

    def add(self, example: Example) -> None:
        row = len(self)
        new = [pair for pair in example.values.items() if pair not in self._code_of]
        if new:
            self._add_codes(new)
        if row == len(self._labels):
            self._codes = np.pad(self._codes, [(0, 0), (0, row)])
            self._labels = np.pad(self._labels, (0, row))
        for pair in example.values.items():
            self._codes[self.features[pair[0]], row] = self._code_of[pair]
        self._labels[row] = self.label_numbers.setdefault(example.label, len(self.label_numbers))
        self.examples.append(example)

    def _add_codes(self, pairs: list[tuple[str, Value]]) -> None:
        columns = [self.features.setdefault(name, len(self.features)) for name, _ in pairs]
        for pair in pairs:
            self._code_of[pair] = len(self.values)
            if isinstance(pair[1], tuple):
                self.directions[len(self.values)] = unit(np.array(pair[1]))
            self.values.append(pair[1])
        self.numbers = np.append(self.numbers, [as_number(value) for _, value in pairs])
        self.columns = np.append(self.columns, columns)
        if added := len(self.features) - len(self._codes):
            self._codes = np.pad(self._codes, [(0, added), (0, 0)])


def as_number(value: Value) -> float:
    return math.nan if value is None or isinstance(value, str | tuple) else value
