"""A grasp as arm poses: in along the hand's axis, close, lift, and put the object back."""

import math
from dataclasses import dataclass

from robocsl.files.robot import RobotSpec
from robocsl.files.scene import GraspSpec
from robocsl.hal.gate import Gate
from robocsl.hal.interfaces import Joints
from robocsl.robot.kinematics import Aim, inverse

_WAYPOINTS = 5
"""Joints move in arcs, so a straight approach is made of short ones."""


@dataclass(frozen=True)
class Grasp:
    opening: float
    approach: tuple[Joints, ...]
    lifted: Joints

    def perform(self, gate: Gate) -> bool:
        """Whether the object was in the hand once lifted."""
        gate.set_jaw(self.opening)
        for joints in self.approach:
            gate.move(joints)
        gate.set_jaw(0.0)
        gate.move(self.lifted)
        held = gate.is_holding()
        gate.move(self.approach[-1])
        gate.set_jaw(self.opening)
        for joints in self.approach[-2::-1]:
            gate.move(joints)
        return held


def plan_grasp(spec: RobotSpec, given: GraspSpec, gate: Gate) -> Grasp:
    """Raises LimitError if the arm cannot do it."""
    pitch = 0.0 if given.approach == "front" else -math.pi / 2
    reach = spec.sonar.rest_reach + given.distance + given.beyond

    def pose(back: float, up: float = 0.0) -> Joints:
        height = given.height + up - back * math.sin(pitch)
        aim = Aim(reach - back * math.cos(pitch), height, pitch, roll=given.roll)
        joints = inverse(spec.arm, aim, spec.gripper.tip)
        gate.check_move(joints)
        return joints

    opening = given.opening or spec.gripper.opening
    gate.check_jaw(opening)
    approach = tuple(pose(given.clearance * i / _WAYPOINTS) for i in range(_WAYPOINTS, -1, -1))
    return Grasp(opening, approach, pose(0.0, given.lift))
