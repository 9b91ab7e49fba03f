"""The tests that every back end must pass. They need pytest, and they move the robot a little.

Subclass `Contract` under a name that starts with `Test`, and give it three fixtures: `hardware`
(freshly connected), `spec` and `clock`. Start with the arm at rest, the jaw empty, and half a metre
clear all round, but for something that echoes straight ahead.
"""

import math
from statistics import median

from robocsl.files.robot import RobotSpec
from robocsl.hal import timing
from robocsl.hal.clock import Clock
from robocsl.hal.interfaces import Hardware, Joints

__all__ = ["Contract"]

_STEP = math.radians(12)
_TOLERANCE = math.radians(3.6)
_DRIVE = 0.1


class Contract:
    def test_reading_moves_nothing(self, hardware: Hardware, clock: Clock) -> None:
        before = hardware.arm.joints()
        hardware.sonar.ping()
        hardware.gripper.is_holding()
        clock.sleep(0.5)
        assert _gap(hardware.arm.joints(), before) < _TOLERANCE / 4

    def test_the_joints_read_within_their_ranges(self, hardware: Hardware, spec: RobotSpec) -> None:
        for joint, angle in zip(spec.arm.joints, hardware.arm.joints(), strict=True):
            assert joint.min - _TOLERANCE <= angle <= joint.max + _TOLERANCE

    def test_a_move_returns_once_it_has_ended(self, hardware: Hardware, spec: RobotSpec) -> None:
        start = hardware.arm.joints()
        for name, joint, angle in zip(Joints._fields, spec.arm.joints, start, strict=True):
            inward = math.copysign(_STEP, joint.min + joint.max - 2 * angle)
            goal = start._replace(**{name: angle + inward})
            for pose in (goal, start):
                hardware.arm.move(pose)
                assert _gap(hardware.arm.joints(), pose) < _TOLERANCE, name

    def test_a_move_takes_about_as_long_as_it_is_costed_at(
        self, hardware: Hardware, spec: RobotSpec, clock: Clock
    ) -> None:
        start = hardware.arm.joints()
        goal = start._replace(torso=start.torso + 3 * _STEP)
        hardware.arm.move(start)
        began = clock.now()
        hardware.arm.move(goal)
        hardware.arm.move(start)
        assert 0.5 < (clock.now() - began) / (2 * timing.move_seconds(spec, start, goal)) < 2

    def test_an_empty_jaw_holds_nothing(self, hardware: Hardware, spec: RobotSpec) -> None:
        for opening in (0.0, spec.gripper.opening):
            hardware.gripper.set_jaw(opening)
            assert not hardware.gripper.is_holding()

    def test_the_sonar_gives_metres(self, hardware: Hardware, spec: RobotSpec) -> None:
        assert spec.sonar.min_range <= _range(hardware) <= spec.sonar.max_range

    def test_the_base_drives_in_metres_and_turns_anticlockwise(
        self, hardware: Hardware, spec: RobotSpec
    ) -> None:
        assert (hardware.base is None) == (spec.base is None)
        if hardware.base is None:
            return
        start, near = hardware.arm.joints(), _range(hardware)
        hardware.base.drive(-_DRIVE)
        assert abs(_range(hardware) - near - _DRIVE) < _DRIVE / 3
        hardware.base.drive(_DRIVE)
        # If the base turns left and the torso as far right, the sonar finds its target again.
        right = 3 * _STEP if spec.arm.torso.reversed else -3 * _STEP
        hardware.base.turn(3 * _STEP)
        hardware.arm.move(start._replace(torso=start.torso + right))
        assert abs(_range(hardware) - near) < _DRIVE
        hardware.arm.move(start)
        hardware.base.turn(-3 * _STEP)

    def test_a_halt_moves_nothing_and_the_link_outlasts_it(
        self, hardware: Hardware, clock: Clock
    ) -> None:
        start = hardware.arm.joints()
        hardware.arm.move(start)
        if hardware.base is not None:
            hardware.base.halt()
        hardware.arm.halt()
        clock.sleep(0.5)
        assert _gap(hardware.arm.joints(), start) < _TOLERANCE
        hardware.arm.move(start)


def _gap(one: Joints, other: Joints) -> float:
    return max(abs(a - b) for a, b in zip(one, other, strict=True))


def _range(hardware: Hardware) -> float:
    echoes = [heard for _ in range(5) if (heard := hardware.sonar.ping()) is not None]
    assert echoes, "nothing echoes straight ahead"
    return median(echoes)
