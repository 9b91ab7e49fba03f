"""Simulates a robot that deviates from its nominal description."""

import numpy as np

from robocsl.config.robot import Deviations, RobotSpec
from robocsl.config.units import DEGREE
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim, forward, rest_joints, sonar_aim


def with_random_deviations(spec: RobotSpec, seed: int) -> RobotSpec:
    """Return the robot with errors to calibrate. The seed picks joint offsets and all signs."""
    rng = np.random.default_rng([4, seed])
    signs = rng.choice([-1, 1], 8).tolist()
    deviations = Deviations(
        joint_offsets=tuple(rng.uniform(2, 5, 5) * signs[:5] * DEGREE),
        sonar_scale=1.04,
        sonar_offset=0.015,
        sonar_tilt=2 * DEGREE * signs[5],
        drive_scale=1 + 0.05 * signs[6],
        turn_scale=1 + 0.05 * signs[7],
    )
    return spec.model_copy(update={"deviations": deviations})


def hand_aim(spec: RobotSpec, readings: Joints) -> Aim:
    """Return the true aim of the wrist when the joints report `readings`."""
    return forward(spec.arm, Joints(*spec.deviations.true_angles(readings)), 0.0)


def true_sonar_aim(spec: RobotSpec, readings: Joints) -> Aim:
    return sonar_aim(spec, Joints(*spec.deviations.true_angles(readings)))


def resting_readings(spec: RobotSpec) -> Joints:
    """Return what the joints report when the arm is truly at rest."""
    return Joints(*spec.deviations.readings(rest_joints(spec)))
