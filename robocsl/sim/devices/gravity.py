"""The built-in simulator's load on the shoulder, from the arm's weight and from what it lifts."""

import math

from robocsl.config.robot import RobotSpec
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim, slopes
from robocsl.sim import noise as levels
from robocsl.sim.scene.surroundings import Surroundings

_GRAVITY = 9.81
_LINKS = (0.103, 0.089), (0.104, 0.098), (0.178, 0.069)
"""The kilograms of the SO-101's upper arm, forearm and hand, and the metres from each one's joint
to its centre of mass. They are from the maker's model.
"""
_LIFTED = 0.002  # Metres by which the hand must rise before it carries the object.


class Payload:
    """The object that the jaw is closing on, with the error by which the servo will weigh it."""

    def __init__(self, spec: RobotSpec, world: Surroundings, wrist: Aim) -> None:
        torso = world.base.ahead(spec.arm.torso_ahead)
        tip = torso.turned(wrist.yaw).ahead(wrist.reach + spec.gripper.tip * math.cos(wrist.pitch))
        body = min(world.bodies(), key=lambda body: math.dist(body.pose[:2], tip[:2]))
        noise, mass = world.noise.apart(), body.spec.mass
        self.width_error = noise.error(levels.JAW_WIDTH)
        self._mass = mass + noise.error(levels.WEIGHT + levels.WEIGHT_SHARE * mass)
        self._beyond_wrist = math.dist(body.pose[:2], torso[:2]) - wrist.reach
        self._shoulder, self._height = spec.arm.shoulder_ahead, wrist.height

    def torque(self, wrist: Aim) -> float:
        lever = wrist.reach + self._beyond_wrist - self._shoulder
        return _GRAVITY * self._mass * lever * (wrist.height > self._height + _LIFTED)


def arm_torque(spec: RobotSpec, joints: Joints) -> float:
    """Return the newton metres that the arm's own weight puts on its shoulder."""
    lengths, lever, moment = (spec.arm.upper_arm, spec.arm.forearm, 0.0), 0.0, 0.0
    links = zip(_LINKS, lengths, slopes(spec.arm, joints)[1:4], strict=True)
    for (mass, centre), length, slope in links:
        moment += mass * (lever + centre * math.cos(slope))
        lever += length * math.cos(slope)
    return _GRAVITY * moment
