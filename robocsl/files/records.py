"""What happened to one object: as the controller reports it, and as the journal keeps it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from robocsl.core.case import Reading
from robocsl.core.costs import Bill
from robocsl.core.loop import Example, Miss
from robocsl.core.task import Task

Ping = tuple[float, float, float, float, float | None]
"""The sonar's reach, height, pitch and yaw, then the range or None: metres and radians."""
Triple = tuple[float, float, float]
"""A pose (x, y, heading) or a circle (x, y, radius)."""


@dataclass(frozen=True, kw_only=True)
class Record:
    kind: str | None = None
    readings: tuple[Reading, ...]
    decided_after: int
    """How many of the readings came before the decision; the rest were for learning."""
    decision: str | None
    """None if the learner asked, or never came to decide."""
    label: str | None
    """What the decision is scored against: the truth, as far as anyone knows it."""
    taught: str | None
    """What the learner was told. It differs from `label` only after a trial or a correction."""
    bill: Bill
    is_late: bool = False
    wait_seconds: float = 0.0
    tries: tuple[tuple[str, str], ...] = ()
    """Each grasp of a trial, with its outcome."""
    trial_seconds: float = 0.0
    disturbed: bool = False
    """Whether the trial knocked the object over or away."""
    skipped: str | None = None
    """Why the object was given up before it was decided."""
    grasp: str = "left"
    grasp_seconds: float = 0.0
    corrected: bool = False

    @cached_property
    def example(self) -> Example | None:
        return None if self.taught is None else Example(self.readings, self.decision, self.taught)

    @property
    def miss(self) -> Miss | None:
        """What is left of a trial that found no label."""
        if self.taught is None and self.failed and not self.corrected:
            return Miss(self.readings, self.failed)
        return None

    @property
    def failed(self) -> tuple[str, ...]:
        """Of a disturbed object, only the first is sure to have met it as it was read."""
        failed = tuple(grasp for grasp, outcome in self.tries if outcome == "missed")
        return failed[:1] if self.disturbed else failed

    @property
    def held(self) -> str | None:
        """The grasp that a trial found to hold."""
        return next((grasp for grasp, outcome in self.tries if outcome == "held"), None)

    @property
    def sensing_seconds(self) -> float:
        return round(sum((reading.seconds for reading in self.readings), 0.0), 6)

    @property
    def asked(self) -> bool:
        return self.decision is None and self.skipped is None

    @property
    def is_wrong(self) -> bool:
        if self.label is None:
            return self.decision in self.failed and self.held != self.decision
        return self.decision not in (None, self.label)


@dataclass(frozen=True, kw_only=True)
class Trace:
    """The bulky rest, from which features, the path and each decision can be worked out again."""

    target: Triple = (0.0, 0.0, 0.0)
    obstacles: tuple[Triple, ...] = ()
    """With `target`, the sighting: in the frame of the base as it stood at first."""
    stands: tuple[Triple | None, ...] = ()
    """Where the base stood for each reading, in the object's frame; None if it never set off."""
    pings: tuple[tuple[Ping, ...], ...] = ()
    """Those of each reading, unfiltered."""
    queues: tuple[tuple[int, float], ...] = ()
    """The length and mean wait that the learner was shown at each step, the decision included."""
    arrival_rate: float = 0.0
    handling_seconds: float = 0.0
    travel: dict[str, dict[str, float]] = field(default_factory=dict)
    """Seconds from place to place, for each origin whose row differs from the terms'."""


def usable(records: Iterable[Record], task: Task) -> list[Record]:
    """Without the readings that the task cannot take, as a run on that task is taught them."""
    features = {m.name: set(m.features) for m in task.measurements}

    def fits(reading: Reading) -> bool:
        wanted = features.get(reading.measurement)
        return wanted is not None and bool(reading.failure or set(reading.values) == wanted)

    return [replace(record, readings=tuple(filter(fits, record.readings))) for record in records]
