"""Makes up for the sag of the joints that carry the arm's weight.

A servo's torque is proportional to its error, so a loaded joint rests short of its goal. The
shortfall changes little from one pose to the next, so it is added to the next goal.
"""

import math
from collections.abc import Mapping

from robocsl.config.robot import RobotSpec, ServosSpec
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN
from robocsl.robot.drivers.feetech.takeover import SAG_TICKS

_LOADED = slice(1, 4)  # The shoulder, the elbow and the wrist's pitch.
_ACCURATE_TICKS = 6  # Half a degree, which is half of the play in the gears.


class SagCompensator:
    """Takes and gives ticks, by the servo's ID."""

    def __init__(self, spec: RobotSpec, servo_spec: ServosSpec) -> None:
        lows = spec.deviations.readings(joint.min for joint in spec.arm.joints)
        highs = spec.deviations.readings(joint.max for joint in spec.arm.joints)
        joints = list(zip(servo_spec.arm, servo_spec.centres, lows, highs, strict=True))
        self._ranges = {
            id: sorted(centre + round(end / math.tau * TICKS_A_TURN) for end in ends)
            for id, centre, *ends in (joints[_LOADED] if spec.arm.sags else ())
        }
        self._sag: dict[int, int] = {}

    def goals(self, wanted: Mapping[int, int]) -> dict[int, int]:
        """Return the goals that should bring the joints to `wanted`, within their ranges."""
        return dict(wanted) | {
            id: min(max(wanted[id] + sag, self._ranges[id][0]), self._ranges[id][1])
            for id, sag in self._sag.items()
        }

    def learn(self, wanted: Mapping[int, int], reached: Mapping[int, int]) -> bool:
        """Note where a move to `goals(wanted)` ended. Return whether that is near enough."""
        goals = self.goals(wanted)
        self._sag = {
            id: min(max(goals[id] - reached[id], -SAG_TICKS), SAG_TICKS) for id in self._ranges
        }
        return all(abs(wanted[id] - reached[id]) <= _ACCURATE_TICKS for id in self._ranges)

    def forget(self) -> None:
        self._sag = {}
