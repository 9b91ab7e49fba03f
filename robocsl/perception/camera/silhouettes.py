"""The outlines of loose objects in a frame, and the crop by which each is recognised."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from robocsl.arrays import Floats
from robocsl.config.cameras import WRIST
from robocsl.config.robot import RobotSpec
from robocsl.perception.camera.own_body import base_mask
from robocsl.perception.camera.segmentation import FINE, NO_FLOOR, Map, brightened, segment
from robocsl.robot.cameras.frames import Frame, Picture

_EDGE, _FAINT, _SURE = 0.4, 0.55, 0.8  # Probabilities: of an outline, and of two kinds of peak.
_MIN_PIXELS = 100
_OWN = 0.3
_MARGINS = 5, 13  # In pixels of the segmenter's maps: round the hand, and round a load.
_CROP_MARGIN, _MIN_CROP, _MAX_CROP, _GREY = 1.15, 48, 224, 128


@dataclass(frozen=True, eq=False)
class Silhouette:
    pixels: Floats
    """The x and y of each pixel that it covers."""
    is_cut: bool
    """Whether it meets the frame's edge or the robot's own body."""
    is_faint: bool


@dataclass(frozen=True, eq=False)
class SegmentedFrame:
    """A frame with the segmenter's probabilities at every pixel."""

    frame: Frame
    not_floor: Map
    loose: Map
    is_hidden: NDArray[np.bool_]
    """Where the robot is in its own way."""
    features: Map

    @classmethod
    def of(
        cls,
        spec: RobotSpec,
        frame: Frame,
        known_floor: Map = NO_FLOOR,
        detail: int = FINE,
        has_load: bool = False,
    ) -> "SegmentedFrame":
        is_wrist = frame.camera == WRIST
        # From 60 mm up, the floor looks nothing like what the wrist camera has learned.
        known_floor = known_floor if is_wrist else NO_FLOOR
        found = segment(frame.picture, known_floor, detail, has_load and is_wrist)
        # The hand comes in from the bottom of the wrist camera's frame. Any other is an object.
        # A load is often taken for a loose object, but then it still joins the hand.
        regions, _ = ndimage.label(found.own + has_load * found.loose > _OWN)
        is_own = np.isin(regions, regions[-1][regions[-1] > 0]) & is_wrist
        if has_load:  # what shows beneath it, between the fingers, is too easily mistaken
            is_own = np.logical_or.accumulate(is_own)
        loose = found.loose + found.own * ~is_own
        grown = cv2.dilate(is_own.astype(np.float32), np.ones((_MARGINS[has_load],) * 2))
        not_floor, loose, own = (cv2.resize(m, frame.size) for m in (found.not_floor, loose, grown))
        is_hidden = (own > 0.5) | (is_wrist and base_mask(spec, frame))
        return cls(frame, not_floor, loose, is_hidden, found.features)

    def is_floor(self, doubt: float = 0.5) -> NDArray[np.bool_]:
        return (self.not_floor < doubt) & ~self.is_hidden

    @cached_property
    def silhouettes(self) -> list[Silhouette]:
        regions, _ = ndimage.label((self.loose > _EDGE) & ~self.is_hidden)
        border = np.pad(self.is_hidden[1:-1, 1:-1], 1, constant_values=True).astype(np.uint8)
        is_near_border = cv2.dilate(border, np.ones((5, 5), np.uint8)) > 0
        found = []
        for where in ndimage.value_indices(regions, ignore_value=0).values():
            if len(where[0]) >= _MIN_PIXELS and (peak := self.loose[where].max()) > _FAINT:
                pixels = np.column_stack(where[::-1]).astype(float)
                found.append(Silhouette(pixels, bool(is_near_border[where].any()), peak < _SURE))
        return found

    def silhouette_at(self, point: Floats, radius: float) -> Silhouette | None:
        """The one that comes nearest to a point of the base's frame, if it is within `radius`."""
        centre, frame = self.frame.pixels_of(point), self.frame
        reach = (
            frame.lens.focal_length * radius / np.linalg.norm(frame.base_from_camera[:3, 3] - point)
        )
        gaps = [np.percentile(np.hypot(*(s.pixels - centre).T), 10) for s in self.silhouettes]
        return self.silhouettes[int(np.argmin(gaps))] if gaps and min(gaps) < reach else None

    def crop(self, silhouette: Silhouette) -> Picture:
        """The object on a grey square, so that the floor beneath it does not affect recognition."""
        low, high = silhouette.pixels.min(axis=0), silhouette.pixels.max(axis=0)
        side = int(max(_CROP_MARGIN * (high - low).max(), _MIN_CROP))
        corner = np.rint((low + high - side) / 2)
        x, y = (silhouette.pixels - corner).astype(int).T
        mask = np.zeros((side, side), bool)
        mask[y, x] = True
        share = cv2.blur(ndimage.binary_fill_holes(mask).astype(np.float32), (3, 3))[..., None]
        centre = (corner + (side - 1) / 2).tolist()
        square = cv2.getRectSubPix(brightened(self.frame.picture), (side, side), centre)
        cut_out = (share * square + (1 - share) * _GREY).astype(np.uint8)
        size = (min(side, _MAX_CROP),) * 2
        return np.asarray(cv2.resize(cut_out, size, interpolation=cv2.INTER_AREA), np.uint8)
