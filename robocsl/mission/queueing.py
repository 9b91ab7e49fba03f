"""Runs a mission on objects that arrive while it works, and wait in a queue."""

from dataclasses import replace
from functools import partial

from robocsl.decide.arrivals import ArrivalProcess, ArrivalQueue, random_arrivals
from robocsl.decide.case import Queue
from robocsl.errors import require_non_negative
from robocsl.mission.mission import Mission
from robocsl.mission.supervision.supervisors import Supervisor
from robocsl.storage.records import Record

_MAX_IDLE_SECONDS = 86_400.0
"""Seconds. A longer wait changes nothing, and would only cost the clocks their precision."""


class QueueRunner:
    """Serves objects first in, first out, starting from an empty queue.

    A `blind` learner meets the same arrivals and pays for the same waits, but is told neither the
    queue nor the rate. At a rate of 0 there is no queue: each object arrives when it is wanted.
    """

    def __init__(
        self, mission: Mission, rate: float, seed: int = 0, *, blind: bool = False
    ) -> None:
        require_non_negative("the arrival rate", rate)
        self.mission = mission
        self.rate = rate
        self.busy_seconds = 0.0
        self.idle_seconds = 0.0
        self.longest_queue = 0
        self._blind = blind
        self._served = 0
        self._handling = 0.0
        pattern: ArrivalProcess = "poisson" if rate > 1 else "bernoulli"
        self._line = ArrivalQueue(random_arrivals(rate, seed, pattern)) if rate else None
        self._arrival: float | None = None
        """The arrival time of the current object, which keeps its turn if the robot is stopped."""

    @property
    def busy_share(self) -> float:
        return self.busy_seconds / self._now if self.busy_seconds else 0.0

    @property
    def is_overloaded(self) -> bool:
        """Whether objects come faster than they have been served, so that waits grow for ever."""
        return self.rate * self.busy_seconds > self._served

    @property
    def waiting(self) -> Queue:
        """The queue, between two objects."""
        return self._line.waiting(self._now) if self._line else Queue()

    def handle_next(self, supervisor: Supervisor) -> Record | None:
        """Idle until an object has arrived, and deal with it."""
        mission, channel = self.mission, self.mission.context.channel
        if not self._line:
            return mission.handle_next(supervisor)
        if self._arrival is None:
            self._arrival = self._line.serve()
        if (idle := self._arrival - self._now) > 0:
            channel.wait(min(idle, _MAX_IDLE_SECONDS))
            self.idle_seconds += idle
        waited, began = round(max(0.0, -idle), 6), channel.now()
        if not self._blind:
            training = mission.context.training
            training.task = replace(
                training.task, arrival_rate=self.rate, handling_seconds=round(self._handling, 3)
            )
        waiting = None if self._blind else partial(self._waiting_since, self._line, began)
        record = mission.handle_next(supervisor, waited, waiting)
        if record is not None:
            self._account(record, round(channel.now() - began, 6))
        return record

    @property
    def _now(self) -> float:
        return self.busy_seconds + self.idle_seconds

    def _waiting_since(self, line: ArrivalQueue, began: float) -> Queue:
        return line.waiting(self._now + round(self.mission.context.channel.now() - began, 6))

    def _account(self, record: Record, seconds: float) -> None:
        deciding = sum(reading.seconds for reading in record.readings[: record.decided_after])
        self._arrival = None
        self._served += 1
        self._handling += (max(0.0, seconds - deciding) - self._handling) / self._served
        self.busy_seconds += seconds
        self.longest_queue = max(self.longest_queue, self.waiting.length)
