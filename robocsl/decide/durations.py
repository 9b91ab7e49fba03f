"""How long a measurement takes, in seconds."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.errors import InputError, require_non_negative

Rounding = Literal["nearest", "down"]

_SHIFT = {"down": 0.0, "nearest": 0.5}
_TAIL_SDS = 5
"""A normal distribution is cut off this many standard deviations from its mean."""


def whole_steps(seconds: Floats | float, step: float, rounding: Rounding) -> Ints:
    """Times as numbers of steps. The 1e-9 keeps 0.3 / 0.1 from being rounded down to 2."""
    steps: Ints = np.floor(seconds / step + _SHIFT[rounding] + 1e-9).astype(int)
    return steps


def common_step(seconds: Iterable[float]) -> float:
    """The longest step that divides all these times, each taken as a fraction of few digits.

    >>> common_step([0.75, 2])
    0.25
    """
    fractions = [Fraction(each).limit_denominator(1000) for each in seconds]
    unit = math.lcm(*(fraction.denominator for fraction in fractions))
    return math.gcd(*(int(fraction * unit) for fraction in fractions)) / unit


@dataclass(frozen=True)
class Discrete:
    """A duration that takes one of a few values, each with its probability."""

    seconds: tuple[float, ...]
    probabilities: tuple[float, ...]

    def __post_init__(self) -> None:
        for seconds, probability in zip(self.seconds, self.probabilities, strict=True):
            require_non_negative("a duration", seconds)
            require_non_negative("a probability", probability)
        total = sum(self.probabilities)
        if not math.isclose(total, 1, rel_tol=1e-6):
            raise InputError(f"duration probabilities must sum to 1, not {total:g}")

    @cached_property
    def outcomes(self) -> tuple[Floats, Floats]:
        """Seconds and probabilities, for taking expectations."""
        probabilities = np.array(self.probabilities, float)
        return np.array(self.seconds, float), probabilities / probabilities.sum()

    @cached_property
    def expected(self) -> float:
        return float(np.dot(*self.outcomes))

    def draw(self, rng: np.random.Generator) -> float:
        if len(self.seconds) == 1:
            return self.seconds[0]
        return float(self.draws(rng, 1)[0])

    def draws(self, rng: np.random.Generator, count: int) -> Floats:
        return rng.choice(self.outcomes[0], count, p=self.outcomes[1])

    def on_grid(self, step: float, rounding: Rounding) -> Floats:
        """The probability of taking 0, 1, 2... time steps."""
        seconds, probabilities = self.outcomes
        return np.bincount(whole_steps(seconds, step, rounding), probabilities).astype(float)

    def steps(self, step: float, rounding: Rounding) -> dict[int, float]:
        """As `on_grid`, but only for the numbers of steps that it may take."""
        seconds, probabilities = self.outcomes
        counts, index = np.unique(whole_steps(seconds, step, rounding), return_inverse=True)
        return _possible(counts, np.bincount(index, probabilities).astype(float))


@dataclass(frozen=True)
class Normal:
    """A normally distributed duration. A negative draw counts as zero."""

    mean: float
    sd: float

    def __post_init__(self) -> None:
        require_non_negative("a duration's mean", self.mean)
        require_non_negative("a duration's sd", self.sd)

    @cached_property
    def outcomes(self) -> tuple[Floats, Floats]:
        """Seconds and probabilities, for taking expectations."""
        scores = np.linspace(-_TAIL_SDS, _TAIL_SDS, 201)
        density = np.exp(-(scores**2) / 2)
        return np.maximum(self.mean + self.sd * scores, 0), density / density.sum()

    @cached_property
    def expected(self) -> float:
        return float(np.dot(*self.outcomes))

    def draw(self, rng: np.random.Generator) -> float:
        return max(0.0, float(rng.normal(self.mean, self.sd)))

    def draws(self, rng: np.random.Generator, count: int) -> Floats:
        return np.maximum(rng.normal(self.mean, self.sd, count), 0)

    def on_grid(self, step: float, rounding: Rounding) -> Floats:
        """The probability of taking 0, 1, 2... time steps."""
        if self.sd == 0:
            return fixed(self.mean).on_grid(step, rounding)
        below = NormalDist(self.mean, self.sd).cdf
        last = math.ceil((self.mean + _TAIL_SDS * self.sd) / step)
        edges = [below((k + 1 - _SHIFT[rounding]) * step) for k in range(last)]
        return np.diff(edges, prepend=0.0, append=1.0)

    def steps(self, step: float, rounding: Rounding) -> dict[int, float]:
        """As `on_grid`, but only for the numbers of steps that it may take."""
        skipped = max(math.floor((self.mean - _TAIL_SDS * self.sd) / step) - 1, 0)
        probabilities = Normal(self.mean - skipped * step, self.sd).on_grid(step, rounding)
        return _possible(skipped + np.arange(len(probabilities)), probabilities)


def _possible(steps: Ints, probabilities: Floats) -> dict[int, float]:
    return {n: p for n, p in zip(steps.tolist(), probabilities.tolist(), strict=True) if p > 0}


Duration = Discrete | Normal


def fixed(seconds: float) -> Discrete:
    """A duration that never varies."""
    return Discrete((seconds,), (1.0,))


def recorded(seconds: Iterable[float]) -> Discrete:
    """The empirical distribution of some measured durations.

    >>> recorded([2, 4, 4, 4]).expected
    3.5
    """
    counts = dict(sorted(Counter(seconds).items()))
    if not counts:
        raise InputError("give at least one recorded duration")
    total = sum(counts.values())
    return Discrete(tuple(counts), tuple(count / total for count in counts.values()))


INSTANT = fixed(0.0)
