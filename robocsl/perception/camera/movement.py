"""Notices that something has come into the front camera's view, far sooner than segmenting would.

Two frames a moment apart differ only by small shifts, unless something near has moved by itself.
"""

import cv2
import numpy as np

from robocsl.perception.camera.segmentation import Map
from robocsl.robot.cameras.frames import Frame

_SIZE = 64, 48
_SLACK = np.ones((7, 7), np.uint8)  # Pixels, by which driving past a door's post shifts it.
_CONTRAST = 0.2  # In the logarithm of a colour's brightness.
_TALL, _WIDE = 0.5, 5  # The share of a column that a leg fills; and the columns, from a metre off.


def has_moved(before: Frame, after: Frame) -> bool:
    old, new = _levels(before), _levels(after)
    turn = after.odometry.seen_from(before.odometry).heading
    shift = round(turn * after.lens.focal_length * _SIZE[0] / after.size[0])
    shared = slice(max(shift, 0), _SIZE[0] + min(shift, 0))
    old, new = np.roll(old, shift, axis=1)[:, shared], new[:, shared]
    if not new.size:
        return False
    new = new - np.median(new - old)  # the exposure may have changed
    excess = np.maximum(cv2.erode(old, _SLACK) - new, new - cv2.dilate(old, _SLACK))
    is_new = excess.max(axis=2) > _CONTRAST
    return int((is_new.mean(axis=0) > _TALL).sum()) >= _WIDE


def _levels(frame: Frame) -> Map:
    small = cv2.resize(frame.picture, _SIZE, interpolation=cv2.INTER_AREA)
    return np.asarray(np.log(small + np.float32(8)))
