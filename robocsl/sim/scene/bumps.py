"""Finds what the robot runs into. Its arm is spheres, and an object a box or a cylinder."""

import cmath
import math
from functools import lru_cache, partial

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import ObjectSpec
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import slopes
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.scene.shapes import build_shape
from robocsl.sim.scene.things import Thing

_LINK_RADIUS, _SONAR_RADIUS = 0.028, 0.02
_ALONG = np.linspace(0, 1, 6)  # Where the spheres are on each link and finger.


class ArmSpheres:
    def __init__(self, spec: RobotSpec) -> None:
        self._spec, self._ahead = spec, lru_cache(maxsize=256)(partial(_spheres_ahead, spec))

    def at(self, base: Pose, joints: Joints, opening: float | None) -> Floats:
        """Rows of x, y, z and radius. A jaw that is closing or holding has no moving finger."""
        yaw, *others = slopes(self._spec.arm, joints)
        spheres = self._ahead(*(round(each, 3) for each in others), opening).copy()
        torso = base.ahead(self._spec.arm.torso_ahead).turned(yaw)
        cos, sin = math.cos(torso.heading), math.sin(torso.heading)
        spheres[:, :2] = spheres[:, :2] @ [[cos, sin], [-sin, cos]] + torso[:2]
        return spheres


def _spheres_ahead(
    spec: RobotSpec, upper: float, fore: float, pitch: float, roll: float, opening: float | None
) -> Floats:
    """From the torso's axis, and with no yaw."""
    arm, gripper, mount = spec.arm, spec.gripper, spec.sonar.pose
    shoulder = complex(arm.shoulder_ahead, arm.shoulder_height)
    elbow = shoulder + cmath.rect(arm.upper_arm, upper)
    wrist = elbow + cmath.rect(arm.forearm, fore)
    thin, thick = gripper.finger_thickness / 2, gripper.palm_width / 2
    # The hand's spheres are x + i y in its own frame.
    hand = [(x, thick) for x in _ALONG * (gripper.palm - thick)]
    hinge, lengths = gripper.hinge, gripper.palm + _ALONG * (gripper.finger_length - thin)
    if hinge is not None:
        hand += [(complex(x, hinge.fixed_finger - thin), thin) for x in lengths]
    if opening is not None and hinge is not None:
        finger = complex(*gripper.shut_finger) * cmath.rect(1, gripper.hinge_angle(opening))
        hand += [(complex(hinge.ahead, hinge.left) + s * finger + 1j * thin, thin) for s in _ALONG]
    elif opening is not None:
        hand += [
            (complex(x, side * (opening / 2 + thin)), thin) for x in lengths for side in (1, -1)
        ]
    along, across = np.array([(at.real, at.imag) for at, _ in hand]).T
    along = np.append(along, mount.ahead - _SONAR_RADIUS)
    left, up = (
        np.append(across * np.cos(roll), mount.left),
        np.append(across * np.sin(roll), mount.up),
    )
    links = np.concatenate(
        [shoulder + _ALONG * (elbow - shoulder), elbow + _ALONG * (wrist - elbow)]
    )
    plane = np.concatenate([links, wrist + (along + 1j * up) * cmath.rect(1, pitch)])
    left = np.concatenate([np.zeros(len(links)), left])
    radii = [*[_LINK_RADIUS] * len(links), *(radius for _, radius in hand), _SONAR_RADIUS]
    return np.column_stack([plane.real, left, plane.imag, radii])


def depth_in(thing: Thing, spheres: Floats) -> float:
    """Return how far the deepest sphere is inside the object. It is negative if none touches."""
    spec, extent = thing.spec, thing.size * _extent(thing.spec)
    at = (spheres[:, 0] + 1j * spheres[:, 1] - thing.place) * cmath.rect(1, -thing.pose.heading)
    heights = spheres[:, 2]
    if spec.width or spec.lying:
        gaps = [np.abs(at.real) - extent[0], np.abs(at.imag) - extent[1], heights - extent[2]]
    else:
        bottom, top = (
            thing.size * (end or spec.diameter or 0) / 2 for end in (spec.bottom, spec.top)
        )
        sides = np.abs(at) - np.interp(heights, [0, extent[2]], [bottom, top])
        gaps = [sides, heights - extent[2]]
        if spec.shape == "cup":  # it is hollow, so a finger may pinch its wall
            gaps[0] = np.abs(sides)
    outside = np.linalg.norm(np.maximum(gaps, 0), axis=0) + np.minimum(np.max(gaps, axis=0), 0)
    return float((spheres[:, 3] - outside).max())


@lru_cache(maxsize=64)
def _extent(spec: ObjectSpec) -> Floats:
    return np.asarray(build_shape(spec).points.max(axis=0))
