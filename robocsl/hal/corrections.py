"""Wraps drivers to correct for a robot's calibrated deviations from its nominal description."""

from dataclasses import dataclass, replace
from typing import cast

from robocsl.config.robot import Deviations
from robocsl.hal.interfaces import Arm, Base, Hardware, HolonomicBase, Joints, Sonar


def corrected(hardware: Hardware, deviations: Deviations) -> Hardware:
    if deviations == Deviations():
        return hardware
    wrap_base = _CorrectedHolonomicBase if hasattr(hardware.base, "slide") else _CorrectedBase
    return replace(
        hardware,
        base=None if hardware.base is None else wrap_base(hardware.base, deviations),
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


class _CorrectedHolonomicBase(_CorrectedBase):
    def slide(self, ahead: float, left: float) -> None:
        scale = self.deviations.drive_scale
        cast(HolonomicBase, self.raw).slide(ahead / scale, left / scale)


@dataclass(frozen=True, eq=False)
class _CorrectedArm:
    raw: Arm
    deviations: Deviations

    def move(self, joints: Joints) -> None:
        self.raw.move(Joints(*self.deviations.readings(joints)))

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
