"""The interfaces that a back end implements. Units are metres and radians.

Every call blocks, except those that are named `start_...`, which a back end need not offer.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from robocsl.errors import HardwareError


class SonarError(HardwareError):
    """The sonar gave no trustworthy reading. This differs from a valid reading of no echo."""


class StallError(HardwareError):
    """Something is in the way of a joint, which is still pressing on it."""


class Joints(NamedTuple):
    """The arm's five joint angles in radians, from the base to the hand."""

    torso: float
    arm: float
    elbow: float
    pitch: float
    roll: float


class Base(Protocol):
    """A wheeled base. Its motions are relative to where it stands."""

    def turn(self, angle: float) -> None:
        """Turn on the spot, anticlockwise."""

    def drive(self, length: float) -> None:
        """Drive straight; a negative length is backwards."""

    def halt(self) -> None:
        """Stop the wheels at once."""


class HolonomicBase(Base, Protocol):
    """A base that can also drive sideways. A back end need not offer this."""

    def slide(self, ahead: float, left: float) -> None:
        """Drive straight in any direction, without turning."""


class Twist(NamedTuple):
    """A velocity in the base's frame, in metres and radians a second."""

    ahead: float = 0.0
    left: float = 0.0
    turn: float = 0.0


class VelocityBase(Base, Protocol):
    """A base that takes velocities. A back end need not offer this."""

    def set_twist(self, twist: Twist) -> None:
        """Move at this velocity. The wheels stop unless it is renewed within half a second."""

    def take_odometry(self) -> tuple[float, float, float]:
        """Return how far it has gone ahead, gone left and turned since the last call."""


class Arm(Protocol):
    """An arm with five joints, under position control."""

    def move(self, joints: Joints) -> None:
        """Move every joint together."""

    def joints(self) -> Joints:
        """Return the present joint angles."""

    def halt(self) -> None:
        """Hold the arm and its grip where they are."""

    def home(self) -> None:
        """Find the joints' zero positions, if the hardware needs that."""

    def relax(self) -> None:
        """Switch the motors off, if that can be done. The next move switches them on."""


class NonBlockingArm(Arm, Protocol):
    """An arm that can move while the base drives and the sonar pings. `halt` ends the move."""

    def start_move(self, joints: Joints) -> None:
        """Set off. A `move` to the same goal follows, to wait for the arm and to check on it."""


class Gripper(Protocol):
    """A hand with one jaw."""

    def set_jaw(self, opening: float) -> None:
        """Open or close to this width, or until the fingers meet something."""

    def is_holding(self) -> bool:
        """Return whether the fingers are pressing on something."""


class NonBlockingGripper(Gripper, Protocol):
    """A jaw that can follow a leader arm's."""

    def start_jaw(self, opening: float) -> None:
        """Set off, and go on pressing safely on whatever the fingers meet."""


class Sonar(Protocol):
    """A range finder that is mounted on the arm's hand."""

    def ping(self) -> float | None:
        """Return the range of the first echo, or None if there is no echo."""


class Sensor(Protocol):
    """Any other sensor. It may also have a `close` method, which is called at the end."""

    def read(self) -> object:
        """Return a fresh reading. Raise MeasurementError if there is none to trust."""


@dataclass(frozen=True)
class Hardware:
    """The parts of a connected robot. One driver object may serve as several of them."""

    base: Base | None
    arm: Arm
    gripper: Gripper
    sonar: Sonar | None
    sensors: Mapping[str, Sensor] = field(default_factory=dict, kw_only=True)
    """The other sensors, by name. A back end gives those that are built into the robot."""
