"""The simulator's truth, whatever robot is in it and whichever engine moves it.

A scene's bench, a scene's room and a home differ only in how they are set out.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from robocsl.config.robot import Deviations
from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.noise import MAX_SCALE, Noise

KEYS = ("to_bin", "binned", "misbinned", "to_leave", "disturbed", "collisions", "false_claims")
IN_PLACE = 0.03
"""An object that has moved no further than this lies where it lay."""

_SCALE_SD = 0.01  # Of every drive and every turn of one robot.
_MOVE_SDS = 0.02, 0.01, 1 * DEGREE, 0.02  # Of a move: along, across, for each metre, and of a turn.
_LONGEST_MOVE = 2.0  # Metres, after which a drive that has not stopped draws fresh errors.


class Fate(NamedTuple):
    """What has become of an object."""

    bin: str | None
    has_moved: bool
    is_knocked_over: bool
    """Whether it has tipped over, outside a bin."""
    was_lifted: bool = False


class World(ABC):
    noise: Noise

    def __init__(self, noise: float) -> None:
        if not 0 <= noise <= MAX_SCALE:
            raise InputError(f"the noise must be from 0 to {MAX_SCALE:g}, not {noise}")

    @property
    @abstractmethod
    def base(self) -> Pose:
        """The base's true pose."""

    @property
    @abstractmethod
    def collisions(self) -> int: ...

    @abstractmethod
    def fates(self) -> list[tuple[str | None, Fate]]:
        """For each object, the bin that it belongs in, if any, and what has become of it."""

    def score(self, claims: Sequence[str] = ()) -> dict[str, int]:
        """`claims` has a bin's name for each delivery that the robot has reported."""
        fates, counts = self.fates(), Counter[str]()
        for belongs_in, fate in fates:
            counts["to_leave" if belongs_in is None else "to_bin"] += 1
            if fate.bin is not None:
                counts["binned" if fate.bin == belongs_in else "misbinned"] += 1
            elif belongs_in is None:
                counts["disturbed"] += fate.has_moved or fate.is_knocked_over
        counts["collisions"] = self.collisions
        counts["false_claims"] = (Counter(claims) - Counter(f.bin or "" for _, f in fates)).total()
        return {key: int(counts[key]) for key in KEYS}


class WheelSlip:
    """How a base's true motion differs from its wheels'. All parts of one move err alike."""

    def __init__(self, deviations: Deviations, noise: Noise) -> None:
        self._drive_scale = deviations.drive_scale * noise.factor(_SCALE_SD)
        self._turn_scale = deviations.turn_scale * noise.factor(_SCALE_SD)
        self._errors: list[float] = []
        self._length = 0.0

    def end_move(self) -> None:
        self._errors, self._length = [], 0.0

    def true_step(self, step: Pose, noise: Noise) -> Pose:
        if self._length > _LONGEST_MOVE:
            self.end_move()
        self._errors = self._errors or [noise.error(sd) for sd in _MOVE_SDS]
        along, across, drift, turning = self._errors
        shift = complex(step.x, step.y) * self._drive_scale * complex(1 + along, across)
        self._length += abs(shift)
        veer = Pose(0, 0, drift * abs(shift) / 2)
        turn = step.heading * self._turn_scale * (1 + turning)
        x, y, _ = veer.then(Pose(shift.real, shift.imag))
        return Pose(x, y, 2 * veer.heading + turn)
