"""Time, real or virtual."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds from some fixed moment. It never goes back."""

    def sleep(self, seconds: float) -> None:
        """Let this long pass."""


class RealClock:
    now = staticmethod(time.monotonic)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class VirtualClock:
    """Counts whole microseconds, so that equal spans stay equal however long it has run."""

    def __init__(self) -> None:
        self._microseconds = 0

    def now(self) -> float:
        return self._microseconds / 1e6

    def sleep(self, seconds: float) -> None:
        self._microseconds += round(seconds * 1e6)
