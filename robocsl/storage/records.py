"""What happened to one object, as the controller reports it and the journal keeps it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from robocsl.decide.case import MeasuredPose, Ping, Reading, Value
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.loop import Example, Miss

Triple = tuple[float, float, float]
"""A pose (x, y, heading) or a circle (x, y, radius)."""
LabelSource = Literal["teacher", "trial", "teleop"]
"""Who may be consulted about an object's label."""

LEFT = "left"
UNFINISHED, INTERRUPTED = "unfinished", "interrupted"
"""A grasp that may be under way; and one that a later run found cut short, with an empty hand."""


def no_rule_for(kind: str | None) -> str:
    """The question about an object whose kind has no destination. A rule for it is the answer."""
    return f"nobody has said where {kind} goes"


@dataclass(frozen=True, kw_only=True)
class Record:
    """One object: its readings, the decision, who was consulted, the grasp and the cost."""

    number: int = field(default=0, compare=False)
    """Counts from 1, over all the runs of a state folder."""
    time: str | None = field(default=None, compare=False)
    """When it was journalled, in ISO 8601. Release 1 kept no times."""
    kind: str | None = None
    readings: tuple[Reading, ...]
    decided_after: int
    """How many of the readings came before the decision; the rest were for learning."""
    decision: str | None
    """None if the learner asked, or never came to decide."""
    label: str | None
    """What the decision is scored against: the truth, as far as anyone knows it."""
    taught: str | None
    """What the learner was told. Never the robot's own unchecked decision."""
    consulted: LabelSource | None = "teacher"
    """None if the robot acted alone."""
    spot_check: bool = False
    """Whether a decision was checked at the cost of a question."""
    question: str | None = None
    """Why the object was left for a person to label."""
    likeliest: tuple[tuple[str, float], ...] = ()
    """For a question, the likeliest labels and their chances."""
    cost: CostBreakdown
    is_late: bool = False
    wait_seconds: float = 0.0
    tries: tuple[tuple[str, str], ...] = ()
    """Each grasp of a trial or a retry, with its outcome."""
    grasp_views: tuple[int, ...] = ()
    """For a robot that works by sight, how many views shaped each of those."""
    trial_seconds: float = 0.0
    disturbed: bool = False
    """Whether the trial knocked the object over or away."""
    skipped: str | None = None
    """Why the object was given up before it was decided."""
    action: str = LEFT
    """The last grasp that was attempted, apart from those of a trial."""
    grasp: str = LEFT
    """The outcome of `action`: held, missed, blocked, gone, or unfinished if the run ended first.
    """
    grasp_seconds: float = 0.0
    bin: str | None = None
    unconfirmed: str | None = None
    """The bin over which it was let go, if that bin could not be sensed. `bin` is then None."""
    cycle_seconds: float = 0.0
    """From asking for the object to being ready for the next, without pauses."""
    corrected: bool = False
    is_asked_again: bool = False
    """Whether a new question, about its delivery, has come since it was corrected."""
    place: tuple[float, float] | None = None
    """Where it lay on the map, for a robot that works by sight."""

    @cached_property
    def values(self) -> dict[str, Value]:
        """The latest value of each feature."""
        return {name: value for r in self.readings for name, value in r.values.items()}

    @cached_property
    def example(self) -> Example | None:
        return None if self.taught is None else Example(self.readings, self.decision, self.taught)

    @property
    def miss(self) -> Miss | None:
        """What can be learned from grasps that missed, when there is no label."""
        failed = tuple(grasp for grasp in self.failed if grasp != self.held)
        if self.taught is None and failed and not self.corrected:
            return Miss(self.readings, failed)
        return None

    @property
    def failed(self) -> tuple[str, ...]:
        """The grasps that missed. If the object was disturbed, only the first miss is reliable."""
        failed = tuple(grasp for grasp, outcome in self.tries if outcome == "missed")
        return failed[:1] if self.disturbed else failed

    @property
    def held(self) -> str | None:
        """The grasp that a trial or a retry found to hold."""
        return next((grasp for grasp, outcome in self.tries if outcome == "held"), None)

    @property
    def sensing_seconds(self) -> float:
        return round(sum((reading.seconds for reading in self.readings), 0.0), 6)

    @property
    def asked(self) -> bool:
        return self.decision is None and self.skipped is None and self.consulted != "teleop"

    @property
    def is_handled(self) -> bool:
        """Whether a run saw the object through. An example from teleop is no part of a run."""
        return (
            not self.skipped
            and self.grasp not in (UNFINISHED, INTERRUPTED)
            and self.consulted != "teleop"
        )

    @property
    def is_open_question(self) -> bool:
        return self.question is not None and (self.is_asked_again or not self.corrected)

    @property
    def settled_label(self) -> str | None:
        """What the robot is to act on: a person's word, or else its own if nobody was asked."""
        if self.corrected or self.taught or self.consulted == "teacher":
            return self.taught
        return self.held or (None if self.consulted else self.decision)

    @property
    def is_due(self) -> bool:
        """Whether its label is still to be acted on, and nothing stands in the way."""
        is_untried = self.action == LEFT or self.grasp in (UNFINISHED, INTERRUPTED)
        is_away = self.bin or self.unconfirmed or self.grasp == "gone"
        return (is_untried or self.corrected) and not (self.is_open_question or is_away)

    @property
    def is_taught_by_person(self) -> bool:
        """Any label but a trial's counts as a person's, including a feed's and a program's."""
        return self.taught is not None and (self.corrected or self.consulted != "trial")

    @property
    def is_wrong(self) -> bool:
        if self.label is None:
            return self.decision in self.failed and self.held != self.decision
        return self.decision not in (None, self.label)


def skipped_record(reason: str) -> Record:
    return Record(
        readings=(),
        decided_after=0,
        decision=None,
        label=None,
        taught=None,
        consulted=None,
        cost=CostBreakdown(0.0, 0.0, 0.0),
        skipped=reason,
    )


@dataclass(frozen=True, kw_only=True)
class Trace:
    """The raw data of one object, from which features, the path and each decision can be
    recomputed.
    """

    target: Triple = (0.0, 0.0, 0.0)
    obstacles: tuple[Triple, ...] = ()
    """Like `target`, in the frame of the base as it stood when the object was located."""
    stands: tuple[Triple | None, ...] = ()
    """Where the base stood for each reading, in the object's frame; None if it never set off."""
    pings: tuple[tuple[Ping, ...], ...] = ()
    """The raw pings of each reading."""
    poses: tuple[tuple[MeasuredPose, ...], ...] = ()
    """The measured pose at each of those pings. Empty if the arm does not sag."""
    sensed: tuple[tuple[tuple[str, object], ...], ...] = ()
    """The other sensors that each reading used, and what they gave. Empty if none was used."""
    queues: tuple[tuple[int, float], ...] = ()
    """The length and mean wait that the learner was shown at each step, the decision included."""
    arrival_rate: float = 0.0
    handling_seconds: float = 0.0
    travel: dict[str, dict[str, float]] = field(default_factory=dict)
    """Seconds by origin and destination, for the origins that differ from the journal's task."""


@dataclass(frozen=True, kw_only=True)
class RunEvent:
    """Something that happened to a run, rather than to an object."""

    event: Literal["start", "pause", "resume", "warning", "stop"]
    time: str
    reason: str | None = None
    cause: Literal["finished", "request", "fault", "error"] | None = None
    """Of a stop."""
