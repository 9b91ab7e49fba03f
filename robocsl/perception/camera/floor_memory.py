"""Remembers the look of the floor, where it was plain to see or has been driven over."""

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from robocsl.perception.camera.segmentation import NO_FLOOR, Map
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply, from_pose

_AHEAD, _UNDER = 0.8, 0.11  # Patches this near may be driven over; this near the centre, they are.
_MOST_WAITING, _MOST_KEPT = 1500, 600
_PLAIN, _IN_VIEW = 0.02, 2.0  # A probability of not being floor; and metres.
_KNOWN = 0.8  # A cosine, above which a patch adds nothing to those that are kept.


class FloorMemory:
    def __init__(self) -> None:
        self.features = NO_FLOOR
        """Of patches that are floor for certain, at unit length."""
        self._waiting, self._places = NO_FLOOR, np.zeros((0, 2))

    def note(self, seen: SegmentedFrame) -> None:
        """Keep a frame's nearby patches, until the base passes over them or they are old."""
        frame, (rows, columns, _) = seen.frame, seen.features.shape
        pixels = (
            (np.argwhere(np.ones((rows, columns)))[:, ::-1] + 0.5) * frame.size / (columns, rows)
        )
        points = frame.floor_points(pixels)
        x, y = pixels.astype(int).T
        # An object that is about to be picked up is driven over too, but it is no floor.
        is_kept = (
            (np.hypot(*points[:, :2].T) < _AHEAD) & ~seen.is_hidden[y, x] & (seen.loose[y, x] < 0.1)
        )
        flat = seen.features.reshape(rows * columns, -1)
        flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
        doubt = maximum_filter(
            cv2.resize(seen.not_floor, (columns, rows), interpolation=cv2.INTER_AREA), 3
        )
        self._learn(flat[(doubt.ravel() < _PLAIN) & (np.hypot(*points[:, :2].T) < _IN_VIEW)][::7])
        flat = flat[is_kept]
        places = apply(from_pose(frame.odometry), points[is_kept])[:, :2]
        self._waiting = np.vstack([self._waiting, flat])[-_MOST_WAITING:]
        self._places = np.vstack([self._places, places])[-_MOST_WAITING:]

    def pass_over(self, odometry: Pose) -> None:
        is_under = np.hypot(*(self._places - odometry[:2]).T) < _UNDER
        self._learn(self._waiting[is_under])
        self._waiting, self._places = self._waiting[~is_under], self._places[~is_under]

    def _learn(self, patches: Map) -> None:
        is_new = (patches @ self.features.T).max(axis=1, initial=0) < _KNOWN
        self.features = np.vstack([self.features, patches[is_new]])[-_MOST_KEPT:]
