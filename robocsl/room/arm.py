"""The arm's poses in a room. It stays above the objects, except at a place known to be clear."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median_low
from typing import NamedTuple

from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.perception.sonar.scanner import SonarScanner, hand_range
from robocsl.robot.kinematics.arm import Aim, forward, slopes, sonar_aim, sonar_joints
from robocsl.robot.kinematics.frames import PolarOffset
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.room.floor import search_aim

_LIMIT_MARGIN = 2 * DEGREE
_SAME_RANGE_FACTOR = 1.1
_MIN_TURN = 0.5 * DEGREE  # A torso that turns less than this during a ping has stalled.


class SweptPing(NamedTuple):
    aim: Aim
    turn: float
    """How far the torso turned during the ping. The aim is halfway."""
    range: float | None
    moved: complex = 0j
    """How far the base had come, if it was driving."""


class RoomArm:
    def __init__(self, spec: RobotSpec, limiter: SafetyLimiter, scanner: SonarScanner) -> None:
        sonar = spec.sonar
        if spec.base is None or sonar.raised is None or sonar.searching is None:
            raise InputError(
                f"{spec.name} cannot work in a room; that needs a `base`, and the places "
                "`sonar.raised` and `sonar.searching` in its robot file"
            )
        self._spec, self._limiter, self._scanner = spec, limiter, scanner
        self._raised = Aim(sonar.raised.reach, sonar.raised.height, sonar.half_angle)
        self.search_aim = search_aim(spec)
        try:
            for aim in (self._raised, self.search_aim):
                limiter.check_move(sonar_joints(spec, aim))
        except LimitError as refusal:
            raise InputError(f"sonar.raised or sonar.searching: {refusal}") from None
        self.is_blind = False
        """Whether the sonar hears the object that the hand carries."""

    @property
    def is_raised(self) -> bool:
        """Whether the sonar is known to be at one of its two places above the objects."""
        if (joints := self._limiter.last_goal) is None:
            return False
        place = sonar_aim(self._spec, joints)[:2]
        return any(math.dist(place, aim[:2]) < 1e-3 for aim in (self._raised, self.search_aim))

    @property
    def yaw(self) -> float:
        return slopes(self._spec.arm, self._limiter.last_goal or self._limiter.joints())[0]

    def search_offset(self, yaw: float) -> PolarOffset:
        """Return the searching place as an offset from the sonar's rest."""
        sonar, aim = self._spec.sonar, self.search_aim
        return PolarOffset(yaw, aim.reach - sonar.rest_reach, aim.height - sonar.rest_height)

    def raised(self, yaw: float, pitch: float | None = None) -> Aim:
        return self._raised._replace(yaw=yaw, pitch=self._raised.pitch if pitch is None else pitch)

    def fingertip_reach(self, aim: Aim) -> float:
        spec = self._spec
        return forward(spec.arm, sonar_joints(spec, aim), spec.gripper.tip).reach

    def can_face(self, yaw: float) -> bool:
        torso = self._spec.arm.torso
        return torso.allows((torso.zero - yaw) * (1 if torso.reversed else -1), -_LIMIT_MARGIN)

    def lift(self) -> None:
        """Raise the arm without turning it, unless it is above the objects already."""
        if not self.is_raised:
            yaw = self.yaw
            yaw -= 0 if self.can_face(yaw) else math.copysign(2 * _LIMIT_MARGIN, yaw)
            self._scanner.point(self.raised(yaw))

    def draw_in(self) -> None:
        """Take the pose for driving, without turning."""
        self.lift()
        self.face(self.yaw)

    def face(self, yaw: float) -> None:
        self.point(self.raised(yaw))

    def point(self, aim: Aim) -> None:
        """Take an aim that is above the objects."""
        self.lift()
        self._scanner.point(aim)

    def sweep(
        self, yaws: Sequence[float], moved: Callable[[], complex] = complex
    ) -> list[SweptPing]:
        """Search from the first yaw to the last, without stopping at each if the hardware allows.

        `moved` says how far the base has come, if it is driving.
        """
        aim = self.search_aim
        self.point(aim._replace(yaw=yaws[0]))
        if not self._limiter.can_overlap:
            return [self._nearer_of_two(aim._replace(yaw=yaw)) for yaw in yaws]
        pings, before = [], self._measured()
        with self._scanner.pointing(aim._replace(yaw=yaws[-1])):
            has_turned = True
            while has_turned and abs(before.yaw - yaws[-1]) > _LIMIT_MARGIN:
                distance, after = self._scanner.ping_as_aimed(), self._measured()
                middle = after._replace(yaw=(before.yaw + after.yaw) / 2)
                pings.append(SweptPing(middle, abs(after.yaw - before.yaw), distance, moved()))
                has_turned, before = pings[-1].turn > _MIN_TURN or len(pings) == 1, after
        return _without_lone_gaps(pings)

    def ping(self, aim: Aim, count: int) -> tuple[Aim, float | None]:
        """Return the aim that the sonar really had, and the average of its ranges.

        If fewer than half of the pings echo, the range is None. One lost ping is always repeated.
        """
        self.lift()
        ranges = [self._scanner.ping(aim) for _ in range(count)]
        ranges += [self._scanner.ping(aim)] if None in ranges else []
        echoes = [distance for distance in ranges if distance is not None]
        distance = self._average(echoes) if 2 * len(echoes) >= len(ranges) else None
        if distance is not None and distance <= hand_range(self._spec):
            self.is_blind = self.is_blind or self._limiter.is_holding()
        return self._measured() if self._spec.arm.sags else aim, distance

    def _nearer_of_two(self, aim: Aim) -> SweptPing:
        """One lost or spurious ping must not free the floor under an object."""
        ranges = [self._scanner.ping(aim) for _ in range(2)]
        return SweptPing(self._measured(), 0.0, min(filter(None, ranges), default=None))

    def _measured(self) -> Aim:
        return Aim(*self._scanner.measured_pose(0.0)[:4])

    def _average(self, ranges: list[float]) -> float:
        """Leave out the spurious ones."""
        middle = median_low(ranges)
        return fmean(r for r in ranges if abs(r - middle) <= 4 * self._spec.sonar.tolerance)


def _without_lone_gaps(pings: list[SweptPing]) -> list[SweptPing]:
    """Drop each ping that reaches farther than both of its neighbours, as it may be lost."""
    ranges = [0.0, *(ping.range or math.inf for ping in pings), 0.0]
    neighbours = zip(ranges, pings, ranges[2:], strict=False)
    return [p for a, p, b in neighbours if (p.range or math.inf) <= max(a, b) * _SAME_RANGE_FACTOR]
