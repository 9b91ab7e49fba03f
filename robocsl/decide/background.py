"""Measurements that run while other things are done: the actions, and their simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from robocsl.decide.case import Reading
from robocsl.decide.task import Measurement

_SAME_TIME = 1e-9  # seconds; sums of durations differ by rounding


@dataclass(frozen=True)
class Start:
    """Start a background measurement, and go on without its result."""

    measurement: Measurement


@dataclass(frozen=True)
class Wait:
    """Wait for the next result."""


WAIT = Wait()


class Background(Protocol):
    """Carries out one case's background measurements."""

    def start(self, measurement: Measurement) -> float:
        """Returns the seconds that starting took."""

    def wait(self) -> float:
        """Returns the seconds until a result had come."""

    def results(self, now: float) -> list[Reading]:
        """Those that have come by `now`, the case's elapsed time. It is called before each step."""


class SimulatedBackground:
    """For a source that answers at once, and says how long the measurement would have taken."""

    def __init__(
        self,
        source: Callable[[Measurement], Reading],
        on_wait: Callable[[float], object] = lambda seconds: None,
    ) -> None:
        self._source, self._on_wait, self._now = source, on_wait, 0.0
        self._due: list[tuple[float, Callable[[], Reading]]] = []

    def start(self, measurement: Measurement) -> float:
        reading = self._source(measurement)
        self._due.append((self._now + reading.seconds, lambda: reading))
        return 0.0

    def wait(self) -> float:
        seconds = min(due for due, _ in self._due) - self._now
        self._on_wait(seconds)
        return seconds

    def results(self, now: float) -> list[Reading]:
        self._now = now
        come = [read() for due, read in self._due if due <= now + _SAME_TIME]
        self._due = [entry for entry in self._due if entry[0] > now + _SAME_TIME]
        return come
