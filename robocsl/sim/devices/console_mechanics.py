"""The moving parts of an emulated console robot."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from robocsl.config.robot import RobotSpec
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.caching import memoised
from robocsl.sim.deviations import hand_aim, resting_readings, true_sonar_aim
from robocsl.sim.noise import DURATION_SHARE
from robocsl.sim.scene.surroundings import Surroundings


class TimedMotion(NamedTuple):
    """A motion in progress, which can be interrupted part of the way through."""

    seconds: float
    finish: Callable[[float], None]
    """Applies the given share of the motion, from 0 to 1."""


class ConsoleMechanics:
    """Holds the state of the joints and the jaw, and turns each command into a timed motion."""

    def __init__(self, spec: RobotSpec, world: Surroundings) -> None:
        self.spec = spec
        self._world = world
        self._sonar_aim = memoised(partial(true_sonar_aim, spec))
        self._move_seconds = memoised(partial(timing.move_seconds, spec))
        self._opening = spec.gripper.opening
        self.joints = resting_readings(spec)
        self.is_holding = False
        self.is_jammed = False

    def turn(self, angle: float) -> TimedMotion:
        seconds = timing.turn_seconds(self.spec, angle)
        return self._motion(seconds, lambda share: self._world.move_base(share * angle, 0.0))

    def drive(self, length: float) -> TimedMotion:
        seconds = timing.drive_seconds(self.spec, length)
        return self._motion(seconds, lambda share: self._world.move_base(0.0, share * length))

    def move(self, goal: Joints) -> TimedMotion:
        def finish(share: float) -> None:
            if not self.is_jammed:
                between = (a + share * (b - a) for a, b in zip(self.joints, goal, strict=True))
                self.joints = Joints(*between) if share < 1 else goal

        return self._motion(self._move_seconds(self.joints, goal), finish)

    def home(self) -> TimedMotion:
        return self.move(resting_readings(self.spec))

    def set_jaw(self, opening: float) -> TimedMotion:
        def finish(share: float) -> None:
            if share < 1:
                return
            if opening > 0:
                self._world.release(hand_aim(self.spec, self.joints))
                self.is_holding = False
            elif self._opening > 0:
                wrist = hand_aim(self.spec, self.joints)
                self.is_holding = self._world.held_width(wrist, self._opening) is not None
            self._opening = opening

        return self._motion(timing.jaw_seconds(self.spec, opening - self._opening), finish)

    def lose_object(self) -> None:
        self._world.remove_object()
        self.is_holding = False

    def ping(self) -> float | None:
        return self._world.ping(self._sonar_aim(self.joints))

    def _motion(self, seconds: float, finish: Callable[[float], None]) -> TimedMotion:
        def finish_and_tell(share: float) -> None:
            finish(share)
            self._world.end_base_move()
            self._world.note_motion(self.joints, self._opening or None)

        return TimedMotion(seconds * self._world.noise.factor(DURATION_SHARE), finish_and_tell)
