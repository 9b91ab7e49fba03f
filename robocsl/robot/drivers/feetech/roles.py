"""Works out what a robot needs from each servo, and whether its description can be trusted."""

import math
from collections.abc import Mapping

from robocsl.config.robot import RobotSpec
from robocsl.robot.drivers.feetech import leftovers
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN
from robocsl.robot.drivers.feetech.group import ServoGroup
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.drivers.feetech.leftovers import MAX_THRESHOLD, Role
from robocsl.robot.drivers.feetech.registers import Memory

_NEARLY_FULL_TORQUE = 999
"""In thousandths. A restart sets the torque limit to a round figure, which is how it is noticed."""
_LEROBOTS_THRESHOLD = 25
_CALIBRATE = "run `robocsl calibrate joints`, with `--lerobot FILE` if LeRobot has calibrated it"


def find_uncalibrated(
    group: ServoGroup, robot: RobotSpec, memories: Mapping[int, Memory], may_be_emulated: bool
) -> dict[int, str]:
    """Return the servos whose positions the description does not explain, each with a message."""
    spec, scale = group.spec, JawScale(robot.gripper, group.spec)
    if spec.homing_offsets is not None:
        return {}
    found = {
        id: f"{group.name(id)} has a homing offset of {offset} (register 31) from a calibration "
        f"that robocsl lacks; {_CALIBRATE}"
        for id in group.arm
        if (offset := memories[id].word(reg.OFFSET, 11))
    }
    jaw = memories[spec.jaw]
    closed, opened = jaw.word(reg.EMULATED_JAW), jaw.word(reg.EMULATED_JAW + 2)
    is_as_described = closed == spec.jaw_closed and (opened - closed) * scale.direction > 0
    unknown = f"{group.name(spec.jaw)} is not calibrated"
    # A real jaw's horn may be fitted at any angle, and nothing in its servo says which.
    if not (may_be_emulated and is_as_described):
        found[spec.jaw] = f"{unknown}, so opening the jaw might shut it; {_CALIBRATE}"
    elif (limits := leftovers.limits(jaw)) != (0, 0) and not leftovers.allows(jaw, closed):
        found[spec.jaw] = (
            f"{unknown}, and its position limits of {limits[0]} to {limits[1]} (registers 9 and "
            f"11) leave out the robot file's `jaw_closed`, {closed}; {_CALIBRATE}"
        )
    return found


def assign_roles(
    group: ServoGroup, robot: RobotSpec, uncalibrated: Mapping[int, str], jaw: Memory
) -> dict[int, Role]:
    spec, deviations, joints = group.spec, robot.deviations, robot.arm.joints
    lows = deviations.readings(joint.min for joint in joints)
    highs = deviations.readings(joint.max for joint in joints)
    roles = {}
    for id, centre, is_flipped, *ends in zip(
        spec.arm, spec.centres, deviations.joints_flipped, lows, highs, strict=True
    ):
        low, high = sorted(centre + round(end / math.tau * TICKS_A_TURN) for end in ends)
        roles[id] = Role(reg.POSITION_MODE, _NEARLY_FULL_TORQUE, (low, high), is_flipped)
    low, high = sorted(JawScale(robot.gripper, spec).ends)
    # The jaw keeps its overload threshold, which LeRobot lowers, and grips below it.
    found = jaw[reg.OVERLOAD_THRESHOLD]
    threshold = found if _LEROBOTS_THRESHOLD <= found <= MAX_THRESHOLD else _LEROBOTS_THRESHOLD
    torque = min(round(1000 * spec.jaw_torque), 10 * threshold) - 1
    is_reversed = spec.jaw_closed == high
    roles[spec.jaw] = Role(reg.POSITION_MODE, torque, (low, high), is_reversed, _LEROBOTS_THRESHOLD)
    wheel = Role(reg.WHEEL_MODE, _NEARLY_FULL_TORQUE, leftovers.WHOLE_TURN)
    roles |= {id: roles[id]._replace(travel=None) for id in uncalibrated}
    return roles | dict.fromkeys(group.wheels, wheel)
