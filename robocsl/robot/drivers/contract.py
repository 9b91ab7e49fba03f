"""The tests that every back end must pass. They are run by pytest, and move the robot a little."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NoReturn, cast

from robocsl.config.settings import Settings
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.connection import connected, stopping_on_error
from robocsl.robot.interfaces import Hardware, Joints, NonBlockingArm, Twist, VelocityBase
from robocsl.robot.kinematics import timing
from robocsl.robot.limiter import SafetyLimiter

_STEP = math.radians(12)  # How far a test moves a joint.
_TOLERANCE = math.radians(3.6)  # The error that a joint is allowed.
_DRIVE = 0.1  # How far a test drives the base, in metres.


def _skip(reason: str) -> NoReturn:
    import pytest  # which only someone who runs the tests has

    pytest.skip(reason)


class Contract:
    """The contract tests. Subclass this under a name like `TestMine`; set `robot` and the ports.

    Start with the arm at rest, the jaw empty, and half a metre clear all round, except for
    something that echoes straight ahead.
    """

    robot: str | Path
    port: str
    sonar_port: str | None = None

    def setup_method(self) -> None:
        self._spec, self._stack = Settings(str(self.robot), self.port).spec(), ExitStack()
        self._hardware, self._clock = self._stack.enter_context(self._connected())
        self._arm = self._hardware.arm

    def teardown_method(self) -> None:
        self._stack.close()

    def test_reading_moves_nothing(self) -> None:
        before = self._arm.joints()
        if self._hardware.sonar is not None:
            self._hardware.sonar.ping()
        self._hardware.gripper.is_holding()
        self._clock.sleep(0.5)
        assert self._max_error_from(before) < _TOLERANCE / 4

    def test_the_joints_read_within_their_ranges(self) -> None:
        for joint, angle in zip(self._spec.arm.joints, self._arm.joints(), strict=True):
            assert joint.allows(angle, _TOLERANCE)

    def test_a_move_returns_once_it_has_ended(self) -> None:
        start = self._arm.joints()
        for name, joint, angle in zip(Joints._fields, self._spec.arm.joints, start, strict=True):
            goal = start._replace(**{name: angle + math.copysign(_STEP, joint.middle - angle)})
            for pose in (goal, start):
                self._arm.move(pose)
                assert self._max_error_from(pose) < _TOLERANCE, name

    def test_a_move_takes_about_as_long_as_it_is_costed_at(self) -> None:
        start = self._arm.joints()
        goal = start._replace(torso=start.torso + 3 * _STEP)
        self._arm.move(start)
        began = self._clock.now()
        self._arm.move(goal)
        self._arm.move(start)
        nominal = 2 * timing.move_seconds(self._spec, start, goal)
        assert 0.5 < (self._clock.now() - began) / nominal < 2

    def test_an_empty_jaw_holds_nothing(self) -> None:
        for opening in (0.0, self._spec.gripper.opening):
            self._hardware.gripper.set_jaw(opening)
            assert not self._hardware.gripper.is_holding()

    def test_the_sonar_gives_metres(self) -> None:
        assert (self._hardware.sonar is not None) == self._spec.has_sonar
        if not self._spec.has_sonar:
            _skip("this robot has no sonar")
        assert self._spec.sonar.min_range <= self._range() <= self._spec.sonar.max_range

    def test_the_base_drives_in_metres_and_turns_anticlockwise(self) -> None:
        base = self._hardware.base
        assert (base is None) == (self._spec.base is None)
        if base is None or not self._spec.has_sonar:
            _skip("it takes a base, and a sonar to tell how far that went")
        start, near = self._arm.joints(), self._range()
        base.drive(-_DRIVE)
        assert abs(self._range() - near - _DRIVE) < _DRIVE / 3
        base.drive(_DRIVE)
        # If the base turns left and the torso as far right, the sonar finds its target again.
        right = 3 * _STEP if self._spec.arm.torso.reversed else -3 * _STEP
        base.turn(3 * _STEP)
        self._arm.move(start._replace(torso=start.torso + right))
        assert abs(self._range() - near) < _DRIVE
        self._arm.move(start)
        base.turn(-3 * _STEP)

    def test_a_twist_shows_in_the_odometry_and_lapses_unless_it_is_renewed(self) -> None:
        if not hasattr(self._hardware.base, "set_twist"):
            _skip("the base has no `set_twist`, which is optional")
        base = cast(VelocityBase, self._hardware.base)
        base.take_odometry()
        base.set_twist(Twist(-_DRIVE / 2))
        steps = []
        for _ in range(30):
            self._clock.sleep(0.05)
            steps.append(base.take_odometry()[0])
        assert -_DRIVE / 2 < sum(steps) < -_DRIVE / 8
        assert not any(steps[-3:])
        base.drive(-sum(steps))

    def test_a_started_move_runs_by_itself(self) -> None:
        if not hasattr(self._arm, "start_move"):
            _skip("the arm has no `start_move`, which is optional")
        start = self._arm.joints()
        goal = start._replace(torso=start.torso + 3 * _STEP)
        cast(NonBlockingArm, self._arm).start_move(goal)
        assert self._max_error_from(goal) > _TOLERANCE
        self._clock.sleep(2 * timing.move_seconds(self._spec, start, goal))
        assert self._max_error_from(goal) < _TOLERANCE
        self._arm.move(goal)
        self._arm.move(start)

    def test_a_halt_moves_nothing_and_the_link_outlasts_it(self) -> None:
        start = self._arm.joints()
        self._arm.move(start)
        if self._hardware.base is not None:
            self._hardware.base.halt()
        self._arm.halt()
        self._clock.sleep(0.5)
        assert self._max_error_from(start) < _TOLERANCE
        self._arm.move(start)

    @contextmanager
    def _connected(self) -> Iterator[tuple[Hardware, Clock]]:
        """Connect as a run does. A signal, a crash or the end of the test stops the robot."""
        with connected(self._spec, self.port, self.sonar_port) as (hardware, clock):
            limiter = SafetyLimiter(hardware, self._spec)
            with stopping_on_error(limiter):
                yield hardware, clock
            limiter.stop("the test has ended")

    def _max_error_from(self, pose: Joints) -> float:
        return max(abs(a - b) for a, b in zip(self._arm.joints(), pose, strict=True))

    def _range(self) -> float:
        assert self._hardware.sonar is not None
        echoes = [echo for _ in range(5) if (echo := self._hardware.sonar.ping()) is not None]
        assert echoes, "nothing echoes straight ahead"
        return median(echoes)
