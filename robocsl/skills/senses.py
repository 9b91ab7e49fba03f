"""What the shared skills need of a robot's own way of sensing and of driving."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, Protocol

from robocsl.arrays import Floats
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Robot
from robocsl.world.objects import Track
from robocsl.world.world import World

Ending = Literal["arrived", "blocked", "interrupted"]


class Senses(Protocol):
    """Keeps the world up to date."""

    robot: Robot
    world: World

    @property
    def pose(self) -> Pose: ...

    def finish(self) -> None:
        """Wait until all that has been observed is in the world."""


class Sight(NamedTuple):
    """What one scan covers, in metres from the base, and what it costs."""

    nearest: float
    farthest: float
    seconds: float
    least_gain: float
    """In square metres. Nothing less is worth a scan."""
    least_rate: float
    """In square metres a second, with the journey counted."""
    looks: int
    """At one block, before it is taken to be real."""
    beam: float = 0.0
    """An object hides all that is behind it within this angle."""
    least_side: float = 0.0
    """The share of a view's gain that lies ahead, or behind, for that side to be scanned."""


class Berth(NamedTuple):
    """The room that the robot needs at an object. Distances are from the base's centre to it."""

    standoff: float
    """Where it works."""
    stagings: tuple[float, float]
    """Where it stops first, to place the object exactly: with room to spare, and without."""
    sweep: Floats
    """The outline of where the hand goes, in the frame of the base at `standoff`."""
    own_radius: float
    """Unseen floor so near to the object is taken to be part of it."""
    slack: float
    """How far from a staging it may stand."""
    passes_over: bool
    """Whether the hand stays above other objects."""
    step_back: float = 0.0
    """How far behind a staging it measures from, if there is room."""


class Driver(Protocol):
    """Moves the base and aims the sensors, so that it drives only over floor that it has seen."""

    sight: Sight
    berth: Berth
    speed: float
    """Its average, along a path."""

    def follow(self, path: Floats, interrupt: Callable[[], bool]) -> Ending: ...

    def turn_to(self, heading: float) -> None: ...

    def scan(self, headings: Iterable[float]) -> None:
        """Search the floor in each of these directions."""

    def look_at(self, place: Pose, again: bool) -> None:
        """Find out whether something there still blocks the way."""

    def pinpoint(self, track: Track) -> bool:
        """Place an object exactly, from a staging. False if it is not there."""

    def park(self, place: Pose) -> None:
        """Get ready to work on the object at this place in the base's frame."""

    def back_away(self) -> None:
        """Undo that, until the robot is free to turn and drive."""
