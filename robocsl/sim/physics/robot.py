"""Completes an arm's model: its servos, its sonar, and the base that carries it."""

from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from robocsl.config.robot import RobotSpec
from robocsl.errors import InputError
from robocsl.sim.physics import so101
from robocsl.sim.physics.makers_model import load_arm, posed_as_drawn
from robocsl.sim.physics.solids import add_solid, box, frustum

FULL_TORQUE = 2.94  # Newton metres. This and the next four are from the maker's model.
_SPEED_GAIN, _DAMPING, _FRICTION, _ARMATURE = 2.731, 0.6, 0.052, 0.028
_POSITION_GAIN = 30.0
"""Newton metres a radian. It gives the 30 ticks that owners measured under 1.5 kg at 10 cm."""
FEED_FORWARD = _SPEED_GAIN / _POSITION_GAIN
"""Seconds by which a goal leads, so that the speed gain acts on the error in speed."""
_BACKLASH = np.radians(1)
_PAD_FRICTION = 0.8

BASE_JOINTS = ("base-x", "base-y", "base-heading")
_BASE_MASS, _BASE_INERTIA = 4.0, 0.05
_BASE_RATE = 50.0  # Radians a second: the base follows its wheels with a lag of 40 ms.
_SONAR_BOX = box((-0.02, -0.0005), (-0.0225, 0.0225), (-0.0105, 0.0105))
_SONAR_MASS = 0.015  # Kilograms, with its bracket.
_LENGTH_TOLERANCE = 0.002
_BLUE, _GREY, _BLACK = (0.15, 0.4, 0.8), (0.55, 0.57, 0.6), (0.15, 0.15, 0.15)


def build_robot(robot: RobotSpec, makers_model: Path | None) -> mujoco.MjSpec:
    """Return the robot. Its actuators are the arm's six, and then the base's three."""
    errors = (robot.arm.upper_arm - so101.UPPER_ARM, robot.arm.forearm - so101.FOREARM)
    if robot.driver != "sts" or max(map(abs, errors)) > _LENGTH_TOLERANCE:
        raise InputError(
            f"--physics mujoco models the SO-101 arm, which {robot.name} does not have; "
            "use --robot so101 or lekiwi, or --physics builtin"
        )
    arm = so101.build_arm() if makers_model is None else load_arm(makers_model)
    if not robot.cameras or robot.has_sonar:
        _add_sonar(arm, robot)
    for geom in (geom for name in so101.FINGER_BODIES for geom in arm.body(name).geoms):
        geom.friction[0], geom.condim = _PAD_FRICTION, 4
    for name in so101.JOINTS:
        _add_servo(arm, arm.joint(name))
    _add_base(arm, robot)
    return arm


def _add_servo(spec: mujoco.MjSpec, joint: mujoco.MjsJoint) -> None:
    """Drive a joint, and add a second one on its axis for the play in the gears."""
    joint.damping, joint.frictionloss, joint.armature = [_DAMPING, 0, 0], _FRICTION, _ARMATURE
    joint.parent.add_joint(
        name=f"{joint.name}-play",
        axis=joint.axis,
        pos=joint.pos,
        range=[-_BACKLASH / 2, _BACKLASH / 2],
        damping=0.01,
        armature=0.01,
        frictionloss=0,
        solref_limit=[0.004, 1],
    )
    _add_position_control(spec, joint.name, _POSITION_GAIN, _SPEED_GAIN, forcelimited=True)


def _add_position_control(
    spec: mujoco.MjSpec, joint: str, gain: float, speed_gain: float, forcelimited: bool = False
) -> None:
    actuator = spec.add_actuator(
        name=joint,
        target=joint,
        trntype=mujoco.mjtTrn.mjTRN_JOINT,
        forcelimited=forcelimited,
        forcerange=[-FULL_TORQUE, FULL_TORQUE],
    )
    actuator.set_to_position(kp=gain, kv=speed_gain)


def _add_sonar(arm: mujoco.MjSpec, robot: RobotSpec) -> None:
    """Fix the sonar to the wrist. Its body's x axis is the beam."""
    pose, data = robot.sonar.pose, posed_as_drawn(arm.compile())
    wrist = data.body("wrist")
    into_wrist = Rotation.from_matrix(wrist.xmat.reshape(3, 3)).inv()
    face = wrist.xpos * [1, 0, 1] + [pose.ahead, pose.left, pose.up]
    beam = Rotation.from_euler("ZY", [pose.yaw, -pose.pitch - robot.deviations.sonar_tilt])
    body = arm.body("wrist").add_body(
        name="sonar",
        pos=into_wrist.apply(face - wrist.xpos),
        quat=np.roll((into_wrist * beam).as_quat(), 1),
    )
    add_solid(arm, body, _SONAR_BOX, _BLUE, mass=_SONAR_MASS)
    plate = box((-0.019, -0.016), (-0.008, 0.008), (0, 0.001))
    bracket = np.vstack([plate, plate - [0, pose.left / 2, pose.up]])
    add_solid(arm, body, bracket, _GREY, mass=0, contype=0, conaffinity=0)


def _add_base(spec: mujoco.MjSpec, robot: RobotSpec) -> None:
    """The base slides and turns as its wheels say. A fixed arm's base is simply held still."""
    foot, height = spec.body("base"), robot.arm.shoulder_height - so101.SHOULDER_HEIGHT
    foot.pos += [robot.arm.torso_ahead - so101.PAN_AXIS_AHEAD, 0, height]
    base = foot.add_body(
        name="chassis",
        pos=-foot.pos,
        explicitinertial=True,
        mass=_BASE_MASS,
        ipos=[0, 0, 0],
        inertia=[_BASE_INERTIA] * 3,
    )
    kinds = [mujoco.mjtJoint.mjJNT_SLIDE] * 2 + [mujoco.mjtJoint.mjJNT_HINGE]
    inertias = (_BASE_MASS, _BASE_MASS, 2 * _BASE_INERTIA)
    for name, kind, axis, inertia in zip(BASE_JOINTS, kinds, np.eye(3), inertias, strict=True):
        foot.add_joint(name=name, type=kind, axis=axis, pos=base.pos, frictionloss=0)
        _add_position_control(spec, name, inertia * _BASE_RATE**2, 2 * inertia * _BASE_RATE)
    spec.add_exclude(bodyname1="world", bodyname2="base")
    if robot.base is None or robot.servos is None or (wheels := robot.servos.wheels) is None:
        return
    radius = wheels.from_centre - 0.015
    add_solid(spec, base, frustum(radius, radius, height / 2) + np.array([0, 0, height / 2]), _GREY)
    disc = frustum(wheels.radius, wheels.radius, 0.03)[:, ::-1]
    wheel = disc + np.array([radius, 0, wheels.radius + 0.001])  # clear of the floor
    for angle in wheels.angles:
        add_solid(spec, base, Rotation.from_euler("z", angle - np.pi / 2).apply(wheel), _BLACK)
