"""The person whom the robot works for, or whatever stands in for them."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from robocsl.config.feed import FeedLine
from robocsl.robot.kinematics.frames import Pose

_SAME_OBJECT = 0.4  # A feed's line is about an object that the robot places within this of it.


class Known(NamedTuple):
    """What is known of an object, apart from the robot."""

    kind: str | None = None
    """The truth, which is used only for scoring."""
    lesson: str | None = None
    """What the owner says if consulted."""
    goes_in: str | None = None
    tag: int | None = None

    @classmethod
    def of(cls, line: FeedLine) -> "Known":
        named = line.naming()
        return cls(named.kind or named.label, named.label, *line.destination())


class Owner(Protocol):
    def shows_objects(self) -> bool:
        """Whether objects are set down ahead of the robot one by one, and need no search."""

    def show_next(self) -> bool:
        """Return once the next has been set down, or False if there are no more."""

    def identify(self, from_base: Pose, from_start: Pose) -> Known:
        """Say what lies at a place, which is given from the base and from where the run began."""

    def note_claim(self, bin: str) -> None:
        """The robot says that it has just put an object in this bin."""


class Absent:
    """Nobody is there, so the robot searches."""

    def shows_objects(self) -> bool:
        return False

    def show_next(self) -> bool:
        return False

    def identify(self, from_base: Pose, from_start: Pose) -> Known:
        return Known()

    def note_claim(self, bin: str) -> None:
        pass


class Teaching(Absent):
    """An object of this kind has been set down ahead of the robot."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def shows_objects(self) -> bool:
        return True

    def show_next(self) -> bool:
        return True

    def identify(self, from_base: Pose, from_start: Pose) -> Known:
        return Known(lesson=self._kind)


class FeedOwner(Absent):
    """Each line announces an object ahead. Lines in the `room` frame list a whole floor instead."""

    def __init__(self, lines: Callable[[], FeedLine | None]) -> None:
        self._lines = lines
        self._unused: list[FeedLine | None] = []
        self._listed: list[tuple[Pose, Known]] | None = None
        self._shown: Known | None = None

    def shows_objects(self) -> bool:
        if self._listed is None:
            line, self._listed = self._lines(), []
            while line is not None and line.is_in_room:
                self._listed.append((Pose(line.position().x, line.position().y), Known.of(line)))
                line = self._lines()
            self._unused = [line]
        return not self._listed

    def show_next(self) -> bool:
        line = self._unused.pop() if self._unused else self._lines()
        self._shown = None if line is None else Known.of(line)
        return line is not None

    def identify(self, from_base: Pose, from_start: Pose) -> Known:
        near = [(place.distance_to(from_start), known) for place, known in self._listed or ()]
        distance, known = min(near, key=lambda each: each[0], default=(0, self._shown or Known()))
        return known if distance < _SAME_OBJECT else Known()
