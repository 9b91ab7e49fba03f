"""What a locator, such as a ceiling camera, reports about the next object."""

from dataclasses import dataclass
from typing import Protocol

from robocsl.errors import RobocslError
from robocsl.robot.kinematics.frames import Circle, Pose


class ObjectGoneError(RobocslError):
    """The object is not where it was sighted. The controller skips it, with this as the reason."""


@dataclass(frozen=True)
class Sighting:
    """An object and the obstacles near it, in the base's present frame."""

    target: Pose
    obstacles: tuple[Circle, ...] = ()
    label: str | None = None
    """The true label, if the locator knows it. A learner gets it only through a supervisor."""
    kind: str | None = None
    """The type of object, if the locator knows it. It is reported, but never learned from."""
    is_in_room_frame: bool = False
    """Whether the positions are in a room's frame instead."""
    width: float | None = None
    """As the sonar found it while locating the object."""
    leeway: float | None = None
    """Among clutter, how far the base may back away. It then keeps to the side that it is on."""


class Locator(Protocol):
    """A source of objects for the robot to handle."""

    def locate(self) -> Sighting | None:
        """Return the next object, or None when there are no more."""
