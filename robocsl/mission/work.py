"""What the one loop needs of each kind of robot: the next object, and how to sense and move it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from robocsl.decide.case import Case, Reading
from robocsl.decide.loop import Learner
from robocsl.decide.task import Measurement, Task
from robocsl.storage.records import Record, Trace


class Truth(NamedTuple):
    """What a simulator or a feed says of an object."""

    kind: str | None
    label: str | None
    """What the decision is scored against."""
    lesson: str | None
    """What the teacher says, if consulted."""


class Visit(ABC):
    """The robot's dealings with one object."""

    task: Task
    """With the travel times from where the robot stands."""
    number: int | None = None
    """Of the object's record, if the robot has come back for it."""

    @property
    def gone(self) -> str | None:
        """Why the object is given up, if it has gone while it was measured."""
        return None

    @abstractmethod
    def measure(self, measurement: Measurement) -> Reading: ...

    def watched(self, learner: Learner) -> Learner:
        """The learner, with any checks that the robot adds before it may decide."""
        return learner

    def free_measurements(self) -> Sequence[Measurement]:
        """Those that finding the object has given already."""
        return ()

    def needed_anyway(self, decision: str | None, is_taught: bool) -> Sequence[Measurement]:
        """Those that the grasp or the lesson will need, so the learner may as well see them."""
        return ()

    def is_new(self, readings: Sequence[Reading], is_taught: bool) -> bool:
        """False if nothing is there, or it is an earlier object, whose `number` it then takes."""
        return True

    @abstractmethod
    def known(self) -> Truth: ...

    def lesson(self, label: str) -> str:
        """Take in what the teacher said. Returns the label as it is stored."""
        return label

    def note_detour(self, case: Case) -> None:  # noqa: B027
        """A grasp has moved the robot from where it measured."""

    @abstractmethod
    def stored(self, record: Record) -> tuple[Record, Trace]:
        """The record as it goes in the journal, with its raw data."""

    def note(self, record: Record) -> None:  # noqa: B027
        """The record is in the journal."""

    @abstractmethod
    def intend(self, record: Record, label: str | None) -> Record:
        """The record with what is to be done: an unfinished grasp, a question, or nothing."""

    @abstractmethod
    def deliver(self, record: Record, label: str) -> Record:
        """Make that grasp, and take the object to its bin. Returns the record with the outcome."""

    def finish(self, record: Record | None) -> None:  # noqa: B027
        """Make ready for the next object."""


class Work(Protocol):
    """One run of one kind of robot."""

    def get_ready(self, is_afresh: bool) -> None:
        """The run's first motions. `is_afresh` after connecting, and after a stop."""

    def next_visit(self) -> Visit | Record | None:
        """A record says why a turn was skipped. None once there are no more objects."""

    def finish(self) -> None:
        """The run's last motions."""
