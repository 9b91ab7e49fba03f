"""What a back end must offer. Units are metres, radians and seconds; every call blocks."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from robocsl.core.errors import HardwareError


class SonarError(HardwareError):
    """The sonar gave no reading that can be trusted. That is not the same as no echo."""


class Joints(NamedTuple):
    torso: float
    arm: float
    elbow: float
    pitch: float
    roll: float


class Base(Protocol):
    def turn(self, angle: float) -> None:
        """Turn on the spot, anticlockwise."""

    def drive(self, length: float) -> None:
        """Drive straight; a negative length is backwards."""

    def halt(self) -> None:
        """Stop the wheels at once."""


class Arm(Protocol):
    def move(self, joints: Joints) -> None:
        """Move every joint together."""

    def joints(self) -> Joints:
        """Where the joints are now."""

    def halt(self) -> None:
        """Hold the arm and its grip where they are."""

    def home(self) -> None:
        """Find the joints' zeros, if they need finding."""

    def relax(self) -> None:
        """Switch the motors off, if that can be done. The next move switches them on."""


class Gripper(Protocol):
    def set_jaw(self, opening: float) -> None:
        """Open or close to this width, or until the fingers meet something."""

    def is_holding(self) -> bool:
        """Whether the fingers are pressing on something."""


class Sonar(Protocol):
    def ping(self) -> float | None:
        """The range of the first echo, or None if there is none."""


@dataclass(frozen=True)
class Hardware:
    """One driver may serve several parts."""

    base: Base | None
    arm: Arm
    gripper: Gripper
    sonar: Sonar
