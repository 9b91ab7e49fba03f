"""The link between a running robot and its clients: commands go in, and events come out."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from robocsl.robot.clock import Clock
from robocsl.robot.limiter import SafetyLimiter
from robocsl.storage.journal import Journal
from robocsl.storage.status import RunState, StatusFile

Command = Literal["pause", "resume", "home"]

_POLL_SECONDS = 0.05
_EVENTS_KEPT = 100


class Event(NamedTuple):
    number: int
    """Counts from 1."""
    state: RunState
    activity: str
    """What the robot is doing, in words for its owner."""


class Channel:
    """Any thread may call `submit` and `events`, and neither makes the robot wait.

    Other processes see the state, and ask for a pause, through the status file if there is one.
    """

    def __init__(
        self,
        limiter: SafetyLimiter,
        clock: Clock,
        journal: Journal,
        status: StatusFile | None = None,
    ) -> None:
        self._limiter, self._clock, self._journal, self._status = limiter, clock, journal, status
        self._events = deque([Event(0, "working", "")], _EVENTS_KEPT)
        self._paused_seconds, self._wants_pause = 0.0, False
        self.is_recalled = False
        """Whether the run is to go home and end, once its present object is done."""

    def submit(self, command: Command) -> None:
        self.is_recalled |= command == "home"
        self._wants_pause = command == "pause"
        if self._status is not None:
            self._status.request_pause(self._wants_pause)

    def events(self, after: int = 0) -> list[Event]:
        """The latest changes of state or activity, from the one after that number."""
        return [event for event in self._events.copy() if event.number > after]

    @property
    def is_pause_requested(self) -> bool:
        return self._status.is_pause_requested if self._status else self._wants_pause

    def now(self) -> float:
        """The robot's clock, without its pauses."""
        return self._clock.now() - self._paused_seconds

    def publish(self, state: RunState) -> None:
        """The file comes first, so that whoever has seen the event finds it there too."""
        try:
            if self._status is not None:
                self._status.publish(state)
        finally:
            self._note(state, self._events[-1].activity)

    def say(self, activity: str) -> None:
        self._note(self._events[-1].state, activity)

    @contextmanager
    def showing(self, state: RunState) -> Iterator[None]:
        """Publish `state` for the duration of the block."""
        before = self._events[-1].state
        self.publish(state)
        yield
        self.publish(before)

    def checkpoint(self) -> None:
        """Wait here while a pause is requested. Call this only at rest, with an empty jaw."""
        self._limiter.require_running()
        if not self.is_pause_requested:
            return
        began = self._clock.now()
        self._journal.note("pause")
        with self.showing("paused"):
            while self.is_pause_requested:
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

    def _note(self, state: RunState, activity: str) -> None:
        last = self._events[-1]
        if (state, activity) != last[1:]:
            self._events.append(Event(last.number + 1, state, activity))
