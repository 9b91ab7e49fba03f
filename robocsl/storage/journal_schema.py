"""The lines of a journal, after its header. A reader skips the keys that it does not know."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from robocsl.decide.costs import CostBreakdown
from robocsl.storage.records import Record, RunEvent, Trace
from robocsl.storage.schema import Stored, StoredReading

_Triple = tuple[float, float, float]
_MeasuredPose = Annotated[tuple[float, ...], Field(min_length=9, max_length=9)]


class _StoredCost(Stored[CostBreakdown], stores=CostBreakdown):
    error: float
    price: float
    time: float


class StoredRecord(Stored[Record], stores=Record):
    """An `object` or a `retry` line. Keys that have their default are left out."""

    number: int = 0
    time: str | None = None
    kind: str | None = None
    readings: tuple[StoredReading, ...]
    decided_after: int
    decision: str | None
    label: str | None
    taught: str | None
    consulted: Literal["teacher", "trial", "teleop"] | None = "teacher"
    spot_check: bool = False
    question: str | None = None
    likeliest: tuple[tuple[str, float], ...] = ()
    cost: _StoredCost = Field(alias="bill")
    is_late: bool = False
    wait_seconds: float = 0.0
    tries: tuple[tuple[str, str], ...] = ()
    grasp_views: tuple[int, ...] = ()
    trial_seconds: float = 0.0
    disturbed: bool = False
    skipped: str | None = None
    action: str = "left"
    grasp: str = "left"
    grasp_seconds: float = 0.0
    bin: str | None = None
    unconfirmed: str | None = None
    cycle_seconds: float = 0.0
    corrected: bool = False
    place: tuple[float, float] | None = None


class StoredTrace(Stored[Trace], stores=Trace):
    """The `trace` of an `object` or a `retry` line."""

    target: _Triple = (0.0, 0.0, 0.0)
    obstacles: tuple[_Triple, ...] = ()
    stands: tuple[_Triple | None, ...] = ()
    pings: tuple[tuple[tuple[float, float, float, float, float | None], ...], ...] = ()
    poses: tuple[tuple[_MeasuredPose, ...], ...] = ()
    sensed: tuple[tuple[tuple[str, JsonValue], ...], ...] = ()
    queues: tuple[tuple[int, float], ...] = ()
    arrival_rate: float = 0.0
    handling_seconds: float = 0.0
    travel: dict[str, dict[str, float]] = {}


class StoredEvent(Stored[RunEvent], stores=RunEvent):
    event: Literal["start", "pause", "resume", "warning", "stop"]
    time: str
    reason: str | None = None
    cause: Literal["finished", "request", "fault", "error"] | None = None
