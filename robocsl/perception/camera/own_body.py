"""Where the wrist camera sees the robot itself: its base, and its fixed finger."""

from itertools import product

import cv2
import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.config.robot import RobotSpec
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.kinematics.chain import base_from_hand
from robocsl.robot.kinematics.transforms import apply

_SCALE = 4  # Masks are drawn at this fraction of the frame's size.
_SLACK, _MARGIN = 41, 7  # In a mask's pixels: for the mount's error, and round what is seen.
_MEMORY, _USUALLY = 60, 0.75
_BEYOND = 200  # Pixels outside the frame, within which a point still shapes an outline.


class OwnBody:
    """The finger is too near the lens to place by geometry, so it is learned from frames."""

    def __init__(self, spec: RobotSpec) -> None:
        self._spec, self._frames = spec, 0
        self._covered: Floats | float = 0.0
        """For each pixel, the share of the frames in which the finger seemed to be there."""

    def mask(self, frame: Frame, is_solid: Bools | None = None) -> Bools:
        """The pixels that the robot may cover, with its jaw open. `is_solid` is not floor."""
        spec = self._spec
        if spec.cameras[frame.camera].mount.link != "hand":
            return np.zeros(frame.picture.shape[:2], bool)
        assert spec.base is not None
        boxes = (
            b for b in spec.arm.shapes.get("hand", ()) if b.x[1] > spec.gripper.palm and b.z[0] < 0
        )
        grids = (product(*(np.linspace(*e, 6) for e in (b.x, b.y, b.z))) for b in boxes)
        hand = base_from_hand(spec.arm, frame.joints)
        finger = _grown(_outlines(frame, [apply(hand, np.array(list(g))) for g in grids]), _SLACK)
        if is_solid is not None:
            regions, _ = ndimage.label(finger & is_solid[::_SCALE, ::_SCALE])
            finger = np.isin(regions, regions[-1][regions[-1] > 0])
            self._frames += 1
            self._covered += (finger - np.asarray(self._covered)) / min(self._frames, _MEMORY)
            finger = (finger & _grown(self._covered > _USUALLY, _MARGIN)) | (
                self._covered > _USUALLY
            )
        rim = spec.base.radius * np.exp(2j * np.pi * np.arange(48) / 48)
        base = _outlines(frame, [np.array([(p.real, p.imag, z) for p in rim for z in (0, 0.06)])])
        mask = _grown(finger | base, _MARGIN).astype(np.uint8)
        return np.asarray(cv2.resize(mask, frame.size, interpolation=cv2.INTER_NEAREST), bool)


def _outlines(frame: Frame, solids: list[Floats]) -> Bools:
    mask = np.zeros(frame.picture[::_SCALE, ::_SCALE].shape[:2], np.uint8)
    for pixels in map(frame.pixels_of, solids):
        if len(pixels := pixels[frame.contains(pixels, -_BEYOND)]):
            cv2.fillConvexPoly(mask, cv2.convexHull((pixels / _SCALE).astype(np.int32)), 1)
    return mask > 0


def _grown(mask: Bools, side: int) -> Bools:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((side, side), np.uint8)), bool)
