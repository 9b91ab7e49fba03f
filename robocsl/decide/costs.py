"""The cost of time, the cost of errors, and the weights that add them to prices."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from robocsl.arrays import Bools, Floats
from robocsl.errors import InputError, require_non_negative


@dataclass(frozen=True)
class TimeCost:
    """The cost of deciding t seconds after a case arrived.

    C(t) = scale * t^exponent + penalty * [t > deadline] + linear interpolation of `points`

    >>> float(TimeCost(scale=1, deadline=30, penalty=500)(31))
    531.0
    """

    scale: float = 0.0
    exponent: float = 1.0
    deadline: float = 0.0
    penalty: float = 0.0
    points: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        for term in ("scale", "exponent", "deadline", "penalty"):
            require_non_negative(f"the time cost's {term}", getattr(self, term))
        for point in self.points:
            for number in point:
                require_non_negative("a time cost point", number)
        for (start, low), (end, high) in pairwise(self.points):
            if end <= start:
                raise InputError(f"time cost points must be in rising order of time, at {end:g} s")
            if high < low and (low - high) / (end - start) > self._least_slope(start, end) + 1e-12:
                raise InputError(
                    f"the time cost decreases between {start:g} s and {end:g} s; "
                    "it may only rise or stay level"
                )

    def _least_slope(self, start: float, end: float) -> float:
        """The power term's slope is monotone, so it is least at one end."""
        seconds = start if self.exponent >= 1 else end
        return self.scale * self.exponent * math.pow(seconds, self.exponent - 1)

    def __call__(self, seconds: ArrayLike) -> Floats:
        t = np.asarray(seconds, float)
        cost: Floats = self.scale * t**self.exponent
        if self.penalty:
            cost = cost + self.penalty * self.is_late(t)
        if self.points:
            times, costs = zip(*self.points, strict=True)
            cost = cost + np.interp(t, times, costs)
        return cost

    def is_late(self, seconds: ArrayLike) -> Bools:
        """Whether a decision at this time pays the penalty. A rounding error does not count."""
        return np.asarray(np.greater(seconds, self.deadline + 1e-9) & (self.penalty > 0))

    @property
    def is_linear(self) -> bool:
        """Whether every second costs `scale`. The best action then does not depend on the time."""
        return not self.penalty and not self.points and (self.exponent == 1 or not self.scale)

    def without_deadline(self) -> "TimeCost":
        return replace(self, deadline=0.0, penalty=0.0)


@dataclass(frozen=True)
class ErrorCost:
    """The cost of a decision: `matrix[actual][predicted]`, or else `default` if it is wrong."""

    default: float = 1.0
    matrix: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_non_negative("an error cost", self.default)
        for row in self.matrix.values():
            for cost in row.values():
                require_non_negative("an error cost", cost)

    def __call__(self, actual: str, predicted: str) -> float:
        return self.matrix.get(actual, {}).get(predicted, self.default * (actual != predicted))


@dataclass(frozen=True)
class Weights:
    """How much each kind of cost counts."""

    error: float = 1.0
    time: float = 1.0
    price: float = 1.0

    def __post_init__(self) -> None:
        for kind, weight in vars(self).items():
            require_non_negative(f"the {kind} weight", weight)


@dataclass(frozen=True)
class CostBreakdown:
    """What one case cost, weights applied. Asking the operator counts under `error`."""

    error: float
    price: float
    time: float

    @property
    def total(self) -> float:
        return self.error + self.price + self.time
