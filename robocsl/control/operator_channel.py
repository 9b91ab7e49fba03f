"""A run's side of `robocsl status`, `pause` and `resume`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from robocsl.robot.clock import Clock
from robocsl.robot.limiter import SafetyLimiter
from robocsl.storage.journal import Journal
from robocsl.storage.status import RunState, StatusFile

_POLL_SECONDS = 0.05


class OperatorChannel:
    """Publishes the run's state, and obeys a pause. With no status file, it does neither."""

    def __init__(
        self,
        limiter: SafetyLimiter,
        clock: Clock,
        journal: Journal,
        status: StatusFile | None = None,
    ) -> None:
        self._limiter, self._clock, self._journal, self._status = limiter, clock, journal, status
        self._state: RunState = "working"
        self._paused_seconds = 0.0

    def now(self) -> float:
        """The robot's clock, without its pauses."""
        return self._clock.now() - self._paused_seconds

    def publish(self, state: RunState) -> None:
        self._state = state
        if self._status is not None:
            self._status.publish(state)

    @contextmanager
    def showing(self, state: RunState) -> Iterator[None]:
        """Publish `state` for the duration of the block."""
        before = self._state
        self.publish(state)
        yield
        self.publish(before)

    def checkpoint(self) -> None:
        """Wait here while a pause is requested. Call this only at rest, with an empty jaw."""
        status = self._status
        self._limiter.require_running()
        if status is None or not status.is_pause_requested:
            return
        began = self._clock.now()
        self._journal.note("pause")
        with self.showing("paused"):
            while status.is_pause_requested:
                self._limiter.require_running()
                time.sleep(_POLL_SECONDS)
        self._journal.note("resume")
        self._paused_seconds += self._clock.now() - began

    def wait(self, seconds: float) -> None:
        """Idle on the robot's clock, still obeying a pause or a stop."""
        clock = self._clock
        end = clock.now() + seconds
        with self.showing("waiting"):
            while (left := end - clock.now()) > 1e-6:
                clock.sleep(min(left, max(_POLL_SECONDS, seconds / 1000)))
                self.checkpoint()
