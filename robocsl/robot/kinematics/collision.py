"""How far the arm is from the floor and from the rest of the robot.

All links move in one upright plane, so each link's boxes are projected onto that plane as
rectangles. Two rectangles are apart if their shadows on one of their four axes are apart (the
separating axis theorem). The jaw is taken to be wide open, since no driver reads it back.

A point in the plane is a complex number, reach + i height. Arrays have a row for each pose.
"""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats
from robocsl.config.hand import Link, LinkBox
from robocsl.config.robot import RobotSpec
from robocsl.robot.interfaces import Hardware, Joints
from robocsl.robot.kinematics.arm import slopes
from robocsl.robot.limiter import Clearance, SafetyLimiter

_Points = NDArray[np.complex128]

_BASE, _TORSO, _UPPER_ARM, _FOREARM, _WRIST, _HAND = range(6)
_PLACE_IN_CHAIN: dict[Link, int] = {
    "base": _BASE,
    "torso": _TORSO,
    "upper_arm": _UPPER_ARM,
    "forearm": _FOREARM,
    "wrist": _WRIST,
    "sonar": _HAND,
    "hand": _HAND,
    "moving_finger": _HAND,
}
"""Links that are at most one apart here share a joint, whose own limits keep them apart."""
_SWINGS = 4  # The moving finger's box is taken at this many angles, from shut to open.


class CollisionModel:
    """The robot's boxes, and the pairs of them that could meet."""

    def __init__(self, spec: RobotSpec) -> None:
        self._spec = spec
        shapes = spec.arm.shapes or _lines(spec)
        boxes = [(link, box) for link in shapes for box in shapes[link]]
        corners = [self._corners(link, box) for link, box in boxes]
        tilts = [box.tilt + spec.sonar.pose.pitch * (link == "sonar") for link, box in boxes]
        links = [link for link, _ in boxes]
        if spec.base and spec.base.height:
            corners.append(_deck(spec, spec.base.radius, spec.base.height))
            links, tilts = [*links, "base"], [*tilts, 0.0]
        self._x, self._y, self._z = np.array(corners).transpose(2, 0, 1)
        self._tilts = np.exp(1j * np.array(tilts))
        self._places = places = np.array([_PLACE_IN_CHAIN[link] for link in links])
        self._turns = (places == _BASE)[:, None]
        self._rolls = np.isin(links, ["hand", "moving_finger"])[:, None]
        self._mounts = complex(spec.sonar.pose.ahead, spec.sonar.pose.up) * np.isin(links, "sonar")
        pairs = combinations(range(len(links)), 2) if spec.arm.shapes else ()
        apart = [pair for pair in pairs if np.ptp(places[list(pair)]) > 1]
        self._pairs = np.array(apart, int).reshape(-1, 2).T

    def clearance(self, poses: Sequence[Joints]) -> Clearance:
        """Return the least clearance over all of these poses."""
        centres, halves, axes = self._rectangles(poses)
        touch = self._spec.arm.floor_touch
        lowest = centres.imag - halves.real * abs(axes.imag) - halves.imag * abs(axes.real)
        # Each pair is measured along the first one's axes, and then along the second one's.
        ours, theirs = self._pairs, self._pairs[::-1]
        into_ours = axes[:, ours].conj()
        offset = (centres[:, theirs] - centres[:, ours]) * into_ours
        turn, own, other = axes[:, theirs] * into_ours, halves[:, ours], halves[:, theirs]
        cos, sin = abs(turn.real), abs(turn.imag)
        along = abs(offset.real) - own.real - other.real * cos - other.imag * sin
        across = abs(offset.imag) - own.imag - other.real * sin - other.imag * cos
        return Clearance(
            floor=float(lowest[:, self._places > _TORSO].min(initial=np.inf)) + touch,
            robot=float(np.maximum(along, across).max(axis=1).min(initial=np.inf)),
        )

    def _rectangles(self, poses: Sequence[Joints]) -> tuple[_Points, _Points, _Points]:
        """Return each box's centre, its half length and half depth, and its unit x axis."""
        arm = self._spec.arm
        yaw, upper, fore, hand, roll = np.exp(1j * np.array([slopes(arm, p) for p in poses])).T
        level = np.ones_like(yaw)
        top = level * 1j * arm.shoulder_height
        shoulder = top + arm.shoulder_ahead
        elbow = shoulder + arm.upper_arm * upper
        wrist = elbow + arm.forearm * fore
        origins = np.array([top, top, shoulder, elbow, wrist, wrist])[self._places].T
        links = np.array([level, level, upper, fore, hand, hand])[self._places].T
        yaws = np.where(self._turns, yaw[:, None, None], 1)
        rolls = np.where(self._rolls, roll[:, None, None], 1)
        xs = self._x * yaws.real + self._y * yaws.imag
        zs = self._z * rolls.real + self._y * rolls.imag
        low, high = xs.min(axis=2) + 1j * zs.min(axis=2), xs.max(axis=2) + 1j * zs.max(axis=2)
        axes = links * self._tilts
        return origins + self._mounts * links + (low + high) / 2 * axes, (high - low) / 2, axes

    def _corners(self, link: Link, box: LinkBox) -> Floats:
        """Return a box's corners, once for each swing, so that all boxes have as many."""
        gripper = self._spec.gripper
        x, y, z = np.tile(list(product(box.x, box.y, box.z)), (_SWINGS, 1)).T
        if link == "moving_finger" and (hinge := gripper.hinge):
            swings = np.linspace(0, gripper.hinge_angle(gripper.opening), _SWINGS).repeat(8)
            swung = complex(hinge.ahead, hinge.left) + (x + 1j * y) * np.exp(1j * swings)
            x, y = swung.real, swung.imag
        return np.column_stack([x, y, z])


def limiter_for(hardware: Hardware, spec: RobotSpec) -> SafetyLimiter:
    """Return a safety limiter that keeps this arm clear of the floor and of the robot."""
    return SafetyLimiter(hardware, spec, CollisionModel(spec).clearance)


def _deck(spec: RobotSpec, radius: float, height: float) -> Floats:
    """Return points on the rim of the round base, alternately at its top and on the floor."""
    count = 8 * _SWINGS
    rim = radius * np.exp(2j * np.pi * np.arange(count) / count) - spec.arm.torso_ahead
    heights = np.resize([0, height], count) - spec.arm.shoulder_height
    return np.column_stack([rim.real, rim.imag, heights])


def _lines(spec: RobotSpec) -> dict[Link, tuple[LinkBox, ...]]:
    lengths: dict[Link, float] = {"forearm": spec.arm.forearm, "hand": spec.gripper.tip}
    return {link: (LinkBox(x=(0, x), y=(0, 0), z=(0, 0)),) for link, x in lengths.items()}
