"""Runs perception beside the control loop, and charges a simulated robot for its time."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

from robocsl.robot.clock import Clock, VirtualClock

T = TypeVar("T")

SLOWDOWN = 3.0
"""A robot's computer is taken to be this many times slower than the one that was measured."""


@dataclass(frozen=True)
class Job(Generic[T]):
    _future: Future[T]
    _clock: Clock
    _due: float | None
    """When a simulated robot gets the result."""

    def wait(self, seconds: float) -> bool:
        """Wait at most this long, and return whether the result is ready."""
        if self._due is None:
            return bool(wait([self._future], seconds).done)
        self._clock.sleep(max(min(seconds, self._due - self._clock.now()), 0))
        return self._clock.now() >= self._due - 1e-6

    def result(self) -> T:
        while not self.wait(1.0):
            pass
        return self._future.result()


class Computer:
    """Each piece of work states the seconds that it was measured to take, on one desktop core."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._worker = clock, ThreadPoolExecutor(1)
        self._free_at = 0.0

    def start(self, work: Callable[[], T], seconds: float) -> Job[T]:
        if not isinstance(self._clock, VirtualClock):
            return Job(self._worker.submit(work), self._clock, None)
        self._free_at = max(self._free_at, self._clock.now()) + SLOWDOWN * seconds
        future = Future[T]()
        future.set_result(work())
        return Job(future, self._clock, self._free_at)

    def run(self, work: Callable[[], T], seconds: float) -> T:
        return self.start(work, seconds).result()

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
