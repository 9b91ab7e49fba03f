"""The servos as sensors: the jaw's opening, and the torque on each joint."""

from statistics import median

from robocsl.config.hand import GripperSpec
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech import health
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.drivers.feetech.servos import Servos
from robocsl.robot.interfaces import Joints

_KILOGRAM_CENTIMETRE = 0.0980665  # Newton metres.
_STALL_TORQUE_12_V, _STALL_TORQUE_7_V = 30 / 12, 19 / 7.4
"""Of the two builds of the STS3215, in kilogram centimetres for each volt of the supply."""
_SAMPLES, _SAMPLE_SECONDS = 5, 0.02


class JawSensor:
    """Reads the opening between the fingertips, in metres."""

    def __init__(self, servos: Servos, gripper: GripperSpec) -> None:
        self._servos, self._scale = servos, JawScale(gripper, servos.spec)

    def read(self) -> float:
        jaw = self._servos.jaw
        return self._scale.opening(self._servos.states([jaw])[jaw].position)


class LoadSensor:
    """Reads the size of each joint's torque, in newton metres. It holds only for a still arm.

    The load register is the motor's duty cycle. A motor that is not turning gives that share of
    its stall torque, which is proportional to the supply.
    """

    def __init__(self, servos: Servos, clock: Clock) -> None:
        self._servos, self._clock = servos, clock

    def read(self) -> Joints:
        servos, samples = self._servos, []
        is_low_build = servos.nominal_volts <= health.LOW_BUILD_VOLTS[1]
        scale = _KILOGRAM_CENTIMETRE * (_STALL_TORQUE_7_V if is_low_build else _STALL_TORQUE_12_V)
        for _ in range(_SAMPLES):
            self._clock.sleep(_SAMPLE_SECONDS)
            samples.append([s.load * s.volts for s in servos.states(servos.spec.arm).values()])
        return Joints(*(scale * median(joint) for joint in zip(*samples, strict=True)))
