"""Continuous manual control: velocities for the base, and an arm that follows a leader arm."""

import math
from typing import cast

from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.leader import Lead
from robocsl.robot.interfaces import Joints, StallError, Twist
from robocsl.robot.limiter import LimitError, SafetyLimiter

PERIOD = 1 / 30
LEVELS = {"slow": (0.1, 30 * DEGREE), "medium": (0.2, 60 * DEGREE), "fast": (0.3, 90 * DEGREE)}
"""LeRobot's speeds of driving and turning."""

_GENTLE_SHARE = 0.2  # Of each speed, until the arm has caught the leader up.
_CAUGHT_UP, _DEAD_BAND = 3 * DEGREE, 0.15 * DEGREE
_STRAINED, _STALL_SECONDS = 6 * DEGREE, 0.7
_HELD_GAP, _JAW_STILL, _HELD_SECONDS = 0.004, 0.001, 0.5


class LiveControl:
    """Call `drive` and `follow` once a `PERIOD`. Neither waits for the robot."""

    def __init__(self, spec: RobotSpec, limiter: SafetyLimiter, clock: Clock) -> None:
        self.spec, self.limiter, self.clock = spec, limiter, clock
        self.has_caught_up = False
        self.joints, self.opening = limiter.joints(), self._read_jaw()
        self._goal: Joints | None = None
        self._jaw_goal: float | None = None
        self._progress: dict[int, tuple[float, float]] = {}
        self._jaw_moved_at = self._followed_at = clock.now()
        self._is_driving = False

    @property
    def is_holding(self) -> bool:
        """The jaw rests short of its goal. Asking the driver would wait while the jaw moves."""
        is_short = self._jaw_goal is not None and self.opening - self._jaw_goal > _HELD_GAP
        return is_short and self.clock.now() - self._jaw_moved_at > _HELD_SECONDS

    def read_sensors(self) -> None:
        self.joints = self.limiter.joints()
        if abs((opening := self._read_jaw()) - self.opening) > _JAW_STILL:
            self.opening, self._jaw_moved_at = opening, self.clock.now()

    def drive(self, ahead: float, left: float, turn: float, level: str) -> None:
        """Each is a share of the level's speed, which is kept within the robot's own."""
        was_driving, self._is_driving = self._is_driving, any((ahead, left, turn))
        if (base := self.spec.base) is None or not (was_driving or self._is_driving):
            return
        speed, turn_speed = LEVELS[level]
        scale = min(speed, base.speed) / max(math.hypot(ahead, left), 1)
        turning = max(-1, min(turn, 1)) * min(turn_speed, base.turn_speed)
        self.limiter.set_twist(Twist(scale * ahead, scale * left, turning))

    def nudge_jaw(self, share: float, seconds: float) -> None:
        """Open the jaw, or close it, at this share of its speed."""
        gripper = self.spec.gripper
        goal = min(max(self._jaw_start + share * seconds * gripper.speed, 0.0), gripper.opening)
        if goal != self._jaw_goal:
            if self._jaw_start > self.opening - _HELD_GAP:  # it has yet to answer this
                self._jaw_moved_at = self.clock.now()
            self.limiter.start_jaw(goal)
            self._jaw_goal = goal

    def forget_goals(self) -> None:
        """The next `follow` begins gently again, from wherever the two arms then are."""
        self._goal, self.has_caught_up, self._is_driving = None, False, False
        self._progress.clear()
        if not self.is_holding:
            self._jaw_goal = None

    def follow(self, lead: Lead) -> None:
        """Take one step toward the leader.

        Raises LimitError if that step is not clear, and StallError if something holds the arm back.
        """
        now, specs = self.clock.now(), self.spec.arm.joints
        seconds, self._followed_at = min(now - self._followed_at, 3 * PERIOD), now
        measured = self.limiter.joints()
        start = self._goal or self.limiter.within_range(measured)
        self._give_way_if_stalled(start, measured, now)
        wanted = self.limiter.within_range(lead.joints)
        gaps = [b - a for a, b in zip(start, wanted, strict=True)]
        jaw_gap = lead.jaw * self.spec.gripper.opening - self._jaw_start
        self.has_caught_up |= max(map(abs, gaps)) < _CAUGHT_UP
        seconds *= 1 if self.has_caught_up else _GENTLE_SHARE
        if abs(jaw_gap) > _JAW_STILL / 2:
            self.nudge_jaw(
                math.copysign(1, jaw_gap), min(seconds, abs(jaw_gap) / self.spec.gripper.speed)
            )
        if max(map(abs, gaps)) < _DEAD_BAND:
            return
        share = min(1, seconds / max(abs(g) / j.speed for g, j in zip(gaps, specs, strict=True)))
        goal = Joints(*(a + share * gap for a, gap in zip(start, gaps, strict=True)))
        try:
            self.limiter.start_move(goal)
        except LimitError:
            self.has_caught_up = False  # or it would leap once the way is clear
            raise
        self._goal = goal

    def _give_way_if_stalled(self, goal: Joints, measured: Joints, now: float) -> None:
        for i, name in enumerate(Joints._fields):
            angle, since = self._progress.get(i, (math.inf, now))
            if abs(goal[i] - measured[i]) < _STRAINED or abs(measured[i] - angle) > DEGREE:
                self._progress[i] = measured[i], now
            elif now - since > _STALL_SECONDS:
                self.limiter.give_way()
                raise StallError(f"something is in the way of the {name} joint")

    @property
    def _jaw_start(self) -> float:
        return self.opening if self._jaw_goal is None else self._jaw_goal

    def _read_jaw(self) -> float:
        return cast(float, self.limiter.start_reading("jaw")())
