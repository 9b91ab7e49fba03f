"""The interface through which a sensing procedure senses one object, and the echo filter."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from robocsl.config.hand import SonarSpec
from robocsl.config.robot import RobotSpec
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim

_NEIGHBOURS = 2  # An echo needs another within this many pings, which allows for a lost ping.
_AGREEMENT_TOLERANCES = 3  # The two ranges must agree to within this many sonar tolerances,
_AGREEMENT_SHARE = 0.02  # plus this share of the range.


class Echo(NamedTuple):
    """A range in metres, and the aim from which it was measured."""

    aim: Aim
    range: float


def as_commanded(aim: Aim) -> Aim:
    return aim


class Commands(Protocol):
    """What a procedure can do besides pinging. `View` says what each member means."""

    robot: RobotSpec
    bearing: float

    def read(self, sensor: str) -> Any: ...

    def joints(self) -> Joints: ...

    def approach(self) -> float | None: ...

    def close_jaw(self) -> bool: ...

    def lift(self, height: float) -> None: ...


@dataclass(frozen=True)
class View:
    """One object as seen from one viewpoint, facing it. Units are metres and radians."""

    distance: float
    """From the resting sonar to the object's centre."""
    object_radius: float
    sonar: SonarSpec
    ping: Callable[[Aim], float | None]
    """Move the sonar and give its raw range, or None for no echo."""
    measured: Callable[[Aim], Aim] = as_commanded
    """Given the last ping's aim, return the aim that the joints really had. They may sag."""
    _commands: Commands | None = None

    @property
    def robot(self) -> RobotSpec:
        """The robot file's keys."""
        return self._offered.robot

    @property
    def bearing(self) -> float:
        """How far to the left of the base's heading the object lies, about the torso's axis."""
        return self._offered.bearing

    def read(self, sensor: str) -> Any:
        """Return a fresh reading of a named sensor, or None in a dry run. Nothing moves."""
        return self._offered.read(sensor)

    def joints(self) -> Joints:
        return self._offered.joints()

    def approach(self) -> float | None:
        """Put the open hand round the object, by the grasp that suits what has been measured.

        Return the object's reach, or None if no grasp suits it. When the procedure ends, the hand
        puts the object down and backs away.
        """
        return self._offered.approach()

    def close_jaw(self) -> bool:
        """Close the jaw on the object, and return whether it is held."""
        return self._offered.close_jaw()

    def lift(self, height: float) -> None:
        """Bring the hand this far above where it meets the object, if its load allows."""
        self._offered.lift(height)

    @property
    def _offered(self) -> Commands:
        assert self._commands is not None, "only a procedure's view has them"
        return self._commands

    @property
    def rest(self) -> Aim:
        return Aim(self.sonar.rest_reach, self.sonar.rest_height)

    @property
    def centre(self) -> float:
        """The reach of the object's centre."""
        return self.sonar.rest_reach + self.distance

    def scan(self, aims: Iterable[Aim]) -> list[Echo]:
        """Ping from each aim in turn, and keep the echoes that came from the object."""
        pings = [(self.ping(aim), self.measured(aim)) for aim in aims]
        echoes = [
            Echo(aim, distance) if distance is not None and self._is_object(aim, distance) else None
            for distance, aim in pings
        ]
        return [echo for i, echo in enumerate(echoes) if echo and self._is_supported(echoes, i)]

    def _is_object(self, aim: Aim, distance: float) -> bool:
        """Test whether the echo could come from above the floor and near the object's centre."""
        sonar = self.sonar
        tolerance = 2 * sonar.tolerance
        steepest = min(sonar.half_angle - aim.pitch, math.pi / 2)
        floor_echoes = steepest >= math.pi / 2 - sonar.glancing_limit
        if floor_echoes and distance > aim.height / math.sin(steepest) - tolerance:
            return False
        reach = aim.reach + distance * math.cos(aim.pitch)
        x, y = reach * math.cos(aim.yaw), reach * math.sin(aim.yaw)
        beam = distance * math.sin(sonar.half_angle)
        return math.hypot(x - self.centre, y) <= self.object_radius + beam + 2 * tolerance

    def _is_supported(self, echoes: Sequence[Echo | None], index: int) -> bool:
        """Test for a neighbour at much the same range, which a spurious echo lacks."""
        nearby = echoes[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
        echo = echoes[index]
        assert echo is not None
        tolerance = _AGREEMENT_TOLERANCES * self.sonar.tolerance + _AGREEMENT_SHARE * echo.range
        agreeing = sum(abs(other.range - echo.range) <= tolerance for other in nearby if other)
        return agreeing >= min(2, len(echoes))


def extended_by(view: View, reach: float, rise: float = 0.0) -> View:
    """Return the view with the sonar and the object `reach` farther out, and the sonar higher."""
    if not reach and not rise:
        return view
    moved = {"rest_reach": view.rest.reach + reach, "rest_height": view.rest.height + rise}
    return replace(view, sonar=view.sonar.model_copy(update=moved))
