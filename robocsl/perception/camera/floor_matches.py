"""Finds the same spots of the floor in two frames, by its texture."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats
from robocsl.robot.cameras.frames import Frame

_WINDOW, _LEVELS = 25, 2  # Of the Lucas-Kanade tracker.
_CONTRAST_RADIUS, _CONTRAST_FLOOR = 6.0, 0.012
_MAX_ROUND_TRIP, _MIN_CORRELATION = 0.6, 0.45


class Plan(NamedTuple):
    """The floor as seen from above, with its contrast evened out so that shadows matter little."""

    image: NDArray[np.uint8]
    is_seen: NDArray[np.bool_]
    pixels: NDArray[np.float32]
    """Where each of its pixels lies in the frame."""

    def in_frame(self, points: Floats) -> Floats:
        x, y = points.astype(np.float32).T[:, :, None]
        return np.asarray(cv2.remap(self.pixels, x, y, cv2.INTER_LINEAR)[:, 0], float)


def plan_of(frame: Frame, floor: Floats, is_floor: NDArray[np.bool_]) -> Plan:
    """Resample the frame on a grid of floor points, in the base's frame."""
    pixels = frame.pixels_of(floor).astype(np.float32)
    grey = cv2.GaussianBlur(cv2.cvtColor(frame.picture, cv2.COLOR_RGB2GRAY), (0, 0), 1.2)
    x, y = pixels[..., 0], pixels[..., 1]
    level = np.log(
        cv2.remap(grey, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) + np.float32(8)
    )
    detail = level - cv2.GaussianBlur(level, (0, 0), _CONTRAST_RADIUS)
    spread = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), _CONTRAST_RADIUS)) + _CONTRAST_FLOOR
    is_seen = cv2.remap(is_floor.astype(np.uint8), x, y, cv2.INTER_NEAREST) > 0
    image = np.clip(128 + 50 * detail / spread * is_seen, 0, 255).astype(np.uint8)
    return Plan(image, is_seen, pixels)


def matches(first: Plan, second: Plan, most: int) -> tuple[Floats, Floats]:
    """Pairs of points in the two plans. Each was tracked there and back, and looks alike."""
    both = (first.is_seen & second.is_seen).astype(np.uint8)
    inside = cv2.erode(both, np.ones((_WINDOW, _WINDOW), np.uint8), borderValue=0)
    corners = cv2.goodFeaturesToTrack(first.image, most, 0.1, 9, mask=inside, blockSize=11)
    if corners is None:
        return np.zeros((0, 2)), np.zeros((0, 2))

    def track(source: Plan, target: Plan, points: cv2.typing.MatLike) -> cv2.typing.MatLike:
        return cv2.calcOpticalFlowPyrLK(
            source.image, target.image, points, points.copy(), None, None, (_WINDOW,) * 2, _LEVELS
        )[0]

    there = track(first, second, corners)
    is_sure = np.linalg.norm(track(second, first, there) - corners, axis=2)[:, 0] < _MAX_ROUND_TRIP
    pairs = np.hstack([corners, there]).reshape(-1, 2, 2)[is_sure]
    is_alike = [_correlation(first, second, *pair) > _MIN_CORRELATION for pair in pairs]
    kept = pairs[np.array(is_alike, bool)].astype(float)
    return kept[:, 0], kept[:, 1]


def _correlation(first: Plan, second: Plan, here: Floats, there: Floats) -> float:
    one, other = (
        cv2.getRectSubPix(plan.image, (_WINDOW, _WINDOW), point.tolist())
        for plan, point in ((first, here), (second, there))
    )
    return float(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0])
