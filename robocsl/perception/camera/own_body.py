"""Where the wrist camera may see the robot itself: its base, and its fixed finger."""

from itertools import product

import cv2
import numpy as np

from robocsl.arrays import Bools, Floats
from robocsl.config.robot import RobotSpec
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.kinematics.chain import base_from_hand
from robocsl.robot.kinematics.transforms import apply

_SCALE = 4  # Masks are drawn at this fraction of the frame's size.
_SLACK, _MARGIN = 47, 7  # In a mask's pixels. The finger is too near the lens to place well.
_BEYOND = 200  # Pixels outside the frame, within which a point still shapes an outline.


def finger_mask(spec: RobotSpec, frame: Frame) -> Bools:
    """All the pixels that the fixed finger may cover."""
    boxes = spec.arm.shapes.get("hand", ())
    boxes = tuple(b for b in boxes if b.x[1] > spec.gripper.palm and b.z[0] < 0)
    grids = (product(*(np.linspace(*ends, 6) for ends in (b.x, b.y, b.z))) for b in boxes)
    hand = base_from_hand(spec.arm, frame.joints)
    return _outlines(frame, [apply(hand, np.array(list(grid))) for grid in grids], _SLACK)


def base_mask(spec: RobotSpec, frame: Frame) -> Bools:
    assert spec.base is not None
    rim = spec.base.radius * np.exp(2j * np.pi * np.arange(48) / 48)
    drum = np.array([(point.real, point.imag, z) for point in rim for z in (0, 0.06)])
    return _outlines(frame, [drum], _MARGIN)


def _outlines(frame: Frame, solids: list[Floats], side: int) -> Bools:
    mask = np.zeros(frame.picture[::_SCALE, ::_SCALE].shape[:2], np.uint8)
    for pixels in map(frame.pixels_of, solids):
        if len(pixels := pixels[frame.contains(pixels, -_BEYOND)]):
            cv2.fillConvexPoly(mask, cv2.convexHull((pixels / _SCALE).astype(np.int32)), 1)
    grown = cv2.dilate(mask, np.ones((side, side), np.uint8))
    return np.asarray(cv2.resize(grown, frame.size, interpolation=cv2.INTER_NEAREST), bool)
