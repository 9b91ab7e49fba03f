"""Wraps drivers to correct for a robot's calibrated deviations from its nominal description.

An optional ability is a property, so a wrapper has it only if its driver does.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

from robocsl.config.robot import Deviations
from robocsl.robot.interfaces import (
    Arm,
    Base,
    Hardware,
    HolonomicBase,
    Joints,
    NonBlockingArm,
    Sonar,
    Twist,
    VelocityBase,
)


def corrected(hardware: Hardware, deviations: Deviations) -> Hardware:
    if deviations == Deviations():
        return hardware
    return replace(
        hardware,
        base=None if hardware.base is None else _CorrectedBase(hardware.base, deviations),
        arm=_CorrectedArm(hardware.arm, deviations),
        sonar=None if hardware.sonar is None else _CorrectedSonar(hardware.sonar, deviations),
    )


@dataclass(frozen=True, eq=False)
class _CorrectedBase:
    raw: Base
    deviations: Deviations

    def turn(self, angle: float) -> None:
        self.raw.turn(angle / self.deviations.turn_scale)

    def drive(self, length: float) -> None:
        self.raw.drive(length / self.deviations.drive_scale)

    def halt(self) -> None:
        self.raw.halt()

    @property
    def slide(self) -> Callable[[float, float], None]:
        slide, scale = cast(HolonomicBase, self.raw).slide, self.deviations.drive_scale
        return lambda ahead, left: slide(ahead / scale, left / scale)

    @property
    def set_twist(self) -> Callable[[Twist], None]:
        send = cast(VelocityBase, self.raw).set_twist
        drive, turn = self.deviations.drive_scale, self.deviations.turn_scale
        return lambda twist: send(Twist(twist.ahead / drive, twist.left / drive, twist.turn / turn))

    def take_odometry(self) -> tuple[float, float, float]:
        ahead, left, turn = cast(VelocityBase, self.raw).take_odometry()
        drive = self.deviations.drive_scale
        return ahead * drive, left * drive, turn * self.deviations.turn_scale


@dataclass(frozen=True, eq=False)
class _CorrectedArm:
    raw: Arm
    deviations: Deviations

    def move(self, joints: Joints) -> None:
        self.raw.move(Joints(*self.deviations.readings(joints)))

    @property
    def start_move(self) -> Callable[[Joints], None]:
        start = cast(NonBlockingArm, self.raw).start_move
        return lambda joints: start(Joints(*self.deviations.readings(joints)))

    def joints(self) -> Joints:
        return Joints(*self.deviations.true_angles(self.raw.joints()))

    def halt(self) -> None:
        self.raw.halt()

    def home(self) -> None:
        self.raw.home()

    def relax(self) -> None:
        self.raw.relax()


@dataclass(frozen=True, eq=False)
class _CorrectedSonar:
    raw: Sonar
    deviations: Deviations

    def ping(self) -> float | None:
        distance = self.raw.ping()
        if distance is None:
            return None
        true_distance = (distance - self.deviations.sonar_offset) / self.deviations.sonar_scale
        return max(true_distance, 0.001)
