"""The relation between the jaw's opening and its servo's position."""

import math

from robocsl.config.hand import GripperSpec
from robocsl.config.robot import ServosSpec
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN

_TICK = math.tau / TICKS_A_TURN  # Radians.


class JawScale:
    """Converts between the opening at the fingertips and the ticks of the jaw's servo."""

    def __init__(self, gripper: GripperSpec, servo_spec: ServosSpec) -> None:
        self._gripper, self._closed = gripper, servo_spec.jaw_closed
        self._travel = servo_spec.jaw_open - servo_spec.jaw_closed
        self.direction = 1 if self._travel > 0 else -1
        """The sign of the change in ticks that opens the jaw."""

    def ticks(self, opening: float) -> float:
        if self._gripper.hinge is None:
            return self._closed + self._travel * opening / self._gripper.opening
        return self._closed + self.direction * self._gripper.hinge_angle(opening) / _TICK

    def opening(self, ticks: float) -> float:
        if self._gripper.hinge is None:
            return (ticks - self._closed) / self._travel * self._gripper.opening
        return self._gripper.opening_at(self.direction * (ticks - self._closed) * _TICK)

    @property
    def ends(self) -> tuple[int, int]:
        """The ticks at which the jaw is shut, and open to its widest."""
        return self._closed, round(self.ticks(self._gripper.opening))
