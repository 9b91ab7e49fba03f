"""What the robot is told of the world, besides what it senses: where things are, and what to do."""

from dataclasses import dataclass
from typing import Protocol

from robocsl.core.errors import RobocslError
from robocsl.robot.geometry import Circle, Pose


class ObjectGoneError(RobocslError):
    """The object is not where it was sighted. The controller skips it, with this as the reason."""


@dataclass(frozen=True)
class Sighting:
    """An object and the obstacles near it, seen from where the base stands now."""

    target: Pose
    obstacles: tuple[Circle, ...] = ()


@dataclass(frozen=True)
class Verdict:
    label: str | None
    """None if the teacher cannot say: the object is left, and teaches nothing."""
    kind: str | None = None
    """What the object is, if the teacher knows. It is only reported, never learned from."""


class Locator(Protocol):
    def locate(self) -> Sighting | None:
        """The next object, or None when there are no more."""


class Teacher(Protocol):
    def judge(self, decision: str | None) -> Verdict:
        """The right label for the object in hand. A decision of None is a question."""
