"""Forward and inverse kinematics of a planar three-link arm on a turning torso.

Positions are cylindrical coordinates about the torso's vertical axis, in metres and radians. With a
and b the lengths of the upper arm and the forearm, d a distance along the hand from the wrist, and
`upper`, `fore` and `pitch` the slopes of those three links above the horizontal:

    reach  = shoulder_ahead  + a cos(upper) + b cos(fore) + d cos(pitch)
    height = shoulder_height + a sin(upper) + b sin(fore) + d sin(pitch)
"""

import math
from typing import NamedTuple

from robocsl.config.robot import ArmSpec, RobotSpec
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.frames import PolarOffset
from robocsl.robot.limiter import LimitError

_NO_OFFSET = PolarOffset()


class Aim(NamedTuple):
    """The position of a point on the hand, and the hand's orientation."""

    reach: float
    """The horizontal distance from the torso's axis."""
    height: float
    """Above the floor."""
    pitch: float = 0.0
    """Positive above the horizontal."""
    yaw: float = 0.0
    """About the torso's axis, positive to the left of straight ahead."""
    roll: float = 0.0


def forward(arm: ArmSpec, joints: Joints, along: float, above: float = 0.0) -> Aim:
    """Return the aim of the point that lies `along` the hand from the wrist, and `above` it."""
    yaw, upper, fore, pitch, roll = slopes(arm, joints)
    reach = arm.upper_arm * math.cos(upper) + arm.forearm * math.cos(fore) + along * math.cos(pitch)
    rise = arm.upper_arm * math.sin(upper) + arm.forearm * math.sin(fore) + along * math.sin(pitch)
    reach, rise = reach - above * math.sin(pitch), rise + above * math.cos(pitch)
    return Aim(arm.shoulder_ahead + reach, arm.shoulder_height + rise, pitch, yaw, roll)


def inverse(arm: ArmSpec, aim: Aim, along: float, above: float = 0.0) -> Joints:
    """Return the elbow-up joint angles that put the point `along` the hand at `aim`.

    The pitch fixes where the wrist is, at a distance r from the shoulder. The law of cosines then
    gives the elbow: cos(bend) = (r^2 - a^2 - b^2) / 2ab. Joint limits are not checked here.
    """
    if not math.isfinite(sum(aim)):
        raise LimitError(f"the arm cannot go to {aim}")
    cos, sin = math.cos(aim.pitch), math.sin(aim.pitch)
    ahead = aim.reach - along * cos + above * sin - arm.shoulder_ahead
    up = aim.height - along * sin - above * cos - arm.shoulder_height
    a, b = arm.upper_arm, arm.forearm
    cosine = (ahead * ahead + up * up - a * a - b * b) / (2 * a * b)
    if abs(cosine) > 1:
        raise LimitError(
            f"the arm cannot reach {aim.reach * 1000:.0f} mm out and {aim.height * 1000:.0f} mm up"
        )
    bend = -math.acos(cosine)
    upper = math.atan2(up, ahead) - math.atan2(b * math.sin(bend), a + b * cosine)
    angles = (aim.yaw, upper, bend, aim.pitch - upper - bend, aim.roll)
    pairs = zip(arm.joints, angles, strict=True)
    return Joints(*(j.zero - angle if j.reversed else angle - j.zero for j, angle in pairs))


def sonar_aim(spec: RobotSpec, joints: Joints) -> Aim:
    """Return the position and direction of the sonar, as seen in the plane of the arm."""
    pose = spec.sonar.pose
    aim = forward(spec.arm, joints, pose.ahead, pose.up)
    return aim._replace(pitch=aim.pitch + pose.pitch)


def sonar_joints(spec: RobotSpec, aim: Aim) -> Joints:
    """Return the joint angles that give the sonar this aim."""
    pose = spec.sonar.pose
    return inverse(spec.arm, aim._replace(pitch=aim.pitch - pose.pitch), pose.ahead, pose.up)


def finger_overhang(spec: RobotSpec) -> float:
    """Return how far the fingertips reach beyond the sonar's face, along the hand."""
    return spec.gripper.tip - spec.sonar.pose.ahead


def rest_joints(spec: RobotSpec, offset: PolarOffset = _NO_OFFSET) -> Joints:
    """Return the joint angles at which the sonar waits between procedures."""
    sonar = spec.sonar
    aim = Aim(sonar.rest_reach + offset.reach, sonar.rest_height + offset.rise, yaw=offset.yaw)
    return sonar_joints(spec, aim)


def searching_offset(spec: RobotSpec, yaw: float) -> PolarOffset:
    """Return the sonar's place for looking down on objects, as an offset from its rest."""
    sonar = spec.sonar
    assert sonar.searching is not None
    reach, height = sonar.searching.reach, sonar.searching.height
    return PolarOffset(yaw, reach - sonar.rest_reach, height - sonar.rest_height)


def slopes(arm: ArmSpec, joints: Joints) -> list[float]:
    """Return the torso's yaw, the three links' slopes above the horizontal, and the hand's roll."""
    yaw, upper, bend, tilt, roll = (
        joint.zero - angle if joint.reversed else joint.zero + angle
        for joint, angle in zip(arm.joints, joints, strict=True)
    )
    return [yaw, upper, upper + bend, upper + bend + tilt, roll]
