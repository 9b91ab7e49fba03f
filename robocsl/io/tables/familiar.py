"""Which numbers are like those of a training column, and the report on values that are not."""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from robocsl.arrays import Bools, Floats
from robocsl.decide.case import Value
from robocsl.errors import UnfamiliarValueWarning
from robocsl.io.documents import Schema

_MAX_MARGIN, _DAY = 20.0, 86_400
_FEW_ROWS = 10  # a table of few rows shows only part of a column's range
_MIN_SHARE, _MIN_COUNT = 0.4, 5
"""Numbers that are only just outside the range count if there are this many of them."""
_EVEN_MARGIN, _TAIL_SHARE, _TAIL_FACTOR = 1.5, 0.0025, 40.0
"""In a large batch, a column with a long tail may have this share of numbers this much larger."""
_PACKAGE = str(Path(__file__).parents[2])


class NumberRange(Schema):
    """The numbers that a training column held."""

    low: float
    high: float
    smallest: NonNegativeFloat
    """The least magnitude besides 0. A change to a larger unit takes numbers below it."""
    margin: NonNegativeFloat
    """A number is far outside if it is this many widths of the range beyond an end."""
    count: PositiveInt

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        """The margin is the range over that of the middle 80%, so a long tail makes it wide."""
        quantiles = np.quantile(numbers, [0, 0.1, 0.9, 1], method="nearest")
        low, inner_low, inner_high, high = quantiles.tolist()
        width, inner = high / 2 - low / 2, inner_high / 2 - inner_low / 2  # halves cannot overflow
        margin = min(width / inner, _MAX_MARGIN) if inner else _MAX_MARGIN
        sizes = np.abs(numbers[numbers != 0])
        return cls(
            low=low,
            high=high,
            smallest=sizes.min() if len(sizes) else 0,
            margin=round(margin * (1 + _FEW_ROWS / len(numbers)), 2),
            count=len(numbers),
        )

    def including(self, number: float) -> Self:
        ends = {"low": min(self.low, number), "high": max(self.high, number)}
        smallest = min(filter(None, (self.smallest, abs(number))), default=0.0)
        return self.model_copy(update=ends | {"smallest": smallest, "count": self.count + 1})

    def unfamiliar(self, numbers: Floats) -> Bools:
        """Those far outside the range or, if too many to be chance, all that are outside it.

        A column that never varied has none, since no decision depends on it.
        """
        if self.low == self.high:
            return np.zeros(len(numbers), bool)
        outside = self._beyond(numbers, 0, self.smallest)
        chance = 3 / self.count  # of a new least, greatest or smallest number
        rows = np.count_nonzero(~np.isnan(numbers) & (numbers != 0))
        if outside.sum() >= max(_MIN_COUNT, (_MIN_SHARE + 2 * chance) * rows):
            return outside
        largest, reach = max(-self.low, self.high), self.margin * (self.high - self.low)
        far = self._beyond(numbers, reach, self.smallest * (self.smallest / largest) / 10)
        has_tail = self.margin > _EVEN_MARGIN and self.smallest * _TAIL_FACTOR < largest
        if has_tail and far.sum() <= _TAIL_SHARE * rows:
            far &= np.abs(numbers) > _TAIL_FACTOR * largest
        return far

    def rules_out_seconds(self, number: float) -> bool:
        """Whether it is of another order than these times, as a spreadsheet's serial number is."""
        largest = max(-self.low, self.high)
        least = max(_DAY, self.smallest / 30) if largest > _DAY else 1  # else they are times of day
        return 0 < abs(number) < least or abs(number) > 30 * largest

    def _beyond(self, numbers: Floats, reach: float, smallest: float) -> Bools:
        is_tiny: Bools = (numbers != 0) & (np.abs(numbers) < smallest)
        return (numbers < self.low - reach) | (numbers > self.high + reach) | is_tiny


@dataclass(frozen=True)
class Unfamiliar:
    """The values of one column that are unlike any in training."""

    column: str
    count: int
    example: Value
    message: str

    def warn(self) -> None:
        """The warning points to the line of the user's program that called robocsl."""
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
            frame, level = frame.f_back, level + 1
        warnings.warn(self.message, UnfamiliarValueWarning, stacklevel=level)
