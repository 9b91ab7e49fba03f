"""Couples the emulated servos to a home, whose objects the owner may change."""

from collections.abc import Callable

from robocsl.arrays import Floats
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.home.things import Thing
from robocsl.sim.noise import Noise
from robocsl.sim.physics.mechanics import RoamingMechanics
from robocsl.sim.physics.sonar import ping_meshes
from robocsl.sim.physics.stage import Stage
from robocsl.sim.world import WheelSlip

NewStage = Callable[[Floats, list[float]], Stage[Thing]]
"""Takes the joints' angles and the base's pose."""


class HomeMechanics(RoamingMechanics[Thing]):
    def __init__(self, servos: RobotServos, start: Pose, noise: Noise, new_stage: NewStage) -> None:
        super().__init__(servos, start, WheelSlip(servos.spec.deviations, noise), noise)
        stowed = servos.spec.arm.stowed or ()
        for servo, centre, angle in zip(
            servos.arm, servos.servo_spec.centres, stowed, strict=False
        ):
            servo.angle = centre + round(angle / TICK)
            servo.restart()
            servo.memory.put(reg.GOAL, round(servo.angle))
        self._new_stage, self.stage = new_stage, new_stage(self._set_points(), list(start))

    def restage(self, base: Pose | None = None) -> None:
        """Go on with other objects, and the robot as it stands, or carried to `base`."""
        if base is not None:
            self._goal[:] = base
        self.stage = self._new_stage(self.stage.shafts()[0], list(base or self.stage.base.tolist()))

    def remove_object(self) -> None:
        if (held := self.stage.held()) is not None:
            self.stage.remove_object(held)

    def ping(self) -> float | None:
        return ping_meshes(self.stage, self._servos.spec.sonar, self._noise)
