"""Cases that arrive over time and are served first in, first out."""

import math
from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from robocsl.decide.case import Queue
from robocsl.errors import InputError, require_non_negative

Arrivals = Callable[[], Iterator[float]]
"""Makes an iterator of arrival times in seconds. Every call gives the same times."""
ArrivalProcess = Literal["bernoulli", "poisson"]

_BATCH = 1024
"""How many arrivals are drawn at once."""
_MIN_RATE = 1e-9
"""Arrivals per second. At this rate nothing ever waits, yet the times stay finite."""
_MAX_COUNTED = 10_000
"""The queue is counted no further than this, so that an overload does not slow the program."""


def random_arrivals(rate: float, seed: int, pattern: ArrivalProcess = "bernoulli") -> Arrivals:
    """Bernoulli arrivals (at most one a second, as in the paper), or a Poisson process."""
    require_non_negative("the arrival rate", rate)
    if pattern == "bernoulli" and rate > 1:
        raise InputError(f"Bernoulli arrivals come at most once a second, not {rate:g} times")
    rate = max(rate, _MIN_RATE)

    def times() -> Iterator[float]:
        rng, latest = np.random.default_rng([seed, 0xA881]), 0.0
        while True:
            gaps = rng.exponential(size=_BATCH)
            if pattern == "poisson":
                gaps /= rate
            else:
                gaps = np.floor(gaps / (-math.log1p(-rate) if rate < 1 else math.inf)) + 1
            batch = (latest + gaps.cumsum()).tolist()
            latest = batch[-1]
            yield from batch

    return times


class ArrivalQueue:
    """A first-in, first-out queue. It runs two iterators, at its head and tail, and stores no case.

    >>> line = ArrivalQueue(lambda: iter([1.0, 2.0, 4.0, 9.0]))
    >>> line.serve(), line.waiting(now=5.0)
    (1.0, Queue(length=2, mean_wait=2.0))
    """

    def __init__(self, arrivals: Arrivals) -> None:
        self._head, self._tail = arrivals(), arrivals()
        self._coming = next(self._tail, math.inf)
        self._length, self._sum_of_arrivals = 0, 0.0

    def serve(self) -> float:
        """Remove the next case. Returns its arrival time (maybe in the future), or infinity."""
        if not self._length:
            self._admit()
        arrival = next(self._head, math.inf)
        self._length -= 1
        self._sum_of_arrivals = self._sum_of_arrivals - arrival if self._length else 0.0
        return arrival

    def waiting(self, now: float) -> Queue:
        while self._coming <= now and self._length < _MAX_COUNTED:
            self._admit()
        length = self._length
        return Queue(length, max(0.0, now - self._sum_of_arrivals / length)) if length else Queue()

    def _admit(self) -> None:
        self._length += 1
        self._sum_of_arrivals += self._coming
        self._coming = next(self._tail, math.inf)
