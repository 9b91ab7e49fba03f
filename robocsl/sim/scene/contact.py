"""Decides whether a grasp holds, from the shapes of the hand and the object."""

import math

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.hand import GripperSpec, HingeSpec

FRICTION_ANGLE = math.radians(30)  # A surface that slants more than this slips from a pad.
_PAD_COMPLIANCE = 0.002  # A soft pad touches all that is within this many metres of first contact.
_MAX_PUSH = 0.010  # Metres that the palm may push an object without toppling it.
_MAX_DEFLECTION = 0.003  # An object that overlaps a fingertip by this much slides past it.


def held_width(
    gripper: GripperSpec, opening: float, points: Floats, normals: Floats
) -> float | None:
    """Return the width held by a hand that approaches along its axis and closes, or None.

    The object is given in the wrist's frame: x is along the hand, and the jaw closes along y.
    """
    if gripper.hinge is not None:
        return _held_by_hinged_jaw(gripper, gripper.hinge, opening, points, normals)
    along, across, aside = points[:, 0], points[:, 1], np.abs(points[:, 2])
    within_hand = np.abs(across) <= opening / 2 + gripper.finger_thickness
    if np.any(within_hand & (along < gripper.palm) & (aside <= gripper.palm_width / 2)):
        return None  # the palm has pushed it
    passed = within_hand & (along <= gripper.tip) & (aside <= gripper.finger_width / 2)
    if not passed.any():
        return None  # nothing is between the fingers
    across = across[passed]
    if np.abs(across).max() >= opening / 2:
        return None  # a finger has struck it
    if _is_squeezed_out(across, normals[passed]):
        return None
    return max(float(np.ptp(across)), _PAD_COMPLIANCE)


def _held_by_hinged_jaw(
    gripper: GripperSpec, hinge: HingeSpec, opening: float, points: Floats, normals: Floats
) -> float | None:
    """The moving finger sweeps the object onto the fixed one. Returns the fingertips' opening."""
    along, across, aside = points[:, 0], points[:, 1] - hinge.fixed_finger, np.abs(points[:, 2])
    within_hand = (across > -gripper.finger_thickness) & (across < opening)
    at_palm = within_hand & (points[:, 1] < hinge.left) & (aside <= gripper.palm_width / 2)
    if np.any(at_palm & (along < gripper.palm - _MAX_PUSH)):
        return None  # the palm has pushed it over
    passed = within_hand & (along <= gripper.tip) & (aside <= gripper.finger_width / 2)
    if not passed.any():
        return None  # nothing is between the fingers
    along, across = along[passed], across[passed]
    if across.min() < -_MAX_DEFLECTION or _is_squeezed_out(across, normals[passed]):
        return None
    length, shut = gripper.shut_finger
    bearings = np.arctan2(across - across.min() + shut, along - hinge.ahead)
    swing = float(bearings.max()) - math.atan2(shut, length)
    if swing >= gripper.hinge_angle(opening) or along.min() > gripper.tip - np.ptp(across) / 2:
        return None  # it is too wide for the jaw, or its widest part is beyond the fingertips
    return max(gripper.opening_at(swing), _PAD_COMPLIANCE)


def _is_squeezed_out(across: Floats, normals: Floats) -> bool:
    is_square = np.abs(normals[:, :, 1]).max(axis=1) >= math.cos(FRICTION_ANGLE)
    pads = (across >= across.max() - _PAD_COMPLIANCE, across <= across.min() + _PAD_COMPLIANCE)
    return not all(is_square[pad].any() for pad in pads)
