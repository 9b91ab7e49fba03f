"""Separates one object from its background in a frame, given a box that holds it.

It uses OpenCV's GrabCut (Rother, Kolmogorov and Blake, 2004). All that is outside the box is taken
as a sample of the background's colours.
"""

from typing import NamedTuple

import numpy as np

from robocsl.arrays import Bools
from robocsl.robot.drivers.sensors.camera import Frame, opencv

_BORDER = 0.15  # The background is sampled this far around the box, as a share of its size.
_MAX_PIXELS = 30_000  # A larger region is shrunk, which bounds the time.
_ITERATIONS = 2
_MIN_AREA = 0.002  # Of the box. Anything smaller is a speck.
_SAME_COLOUR, _MAX_SHARED = 20, 0.1
"""Nothing stands out if over a tenth of the background is this near its colour, out of 255."""


class Box(NamedTuple):
    """In pixels."""

    left: float
    top: float
    right: float
    bottom: float


class Silhouette(NamedTuple):
    box: Box
    fill: float
    """The share of its box that it covers."""
    colour: tuple[float, float, float]
    """The median red, green and blue, from 0 to 255."""


def find_silhouette(frame: Frame, within: Box) -> Silhouette | None:
    """Return the largest thing in the box that stands out from the background, if any does."""
    cv2 = opencv()
    corners, size = np.reshape(within, (2, 2)), frame.shape[1::-1]
    border = _BORDER * (corners[1] - corners[0]) * [[-1], [1]]
    (left, top), (right, bottom) = (corners + border).clip(0, size).round().astype(int)
    region = frame[top:bottom, left:right]
    if min(region.shape[:2]) < 8:
        return None
    if (scale := min(1.0, (_MAX_PIXELS / region[:, :, 0].size) ** 0.5)) < 1:
        region = cv2.resize(region, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    # The region's own edge is background, even where the box runs off the frame.
    inner = ((corners - [left, top]) * scale).clip(1, np.subtract(region.shape[1::-1], 1))
    (x0, y0), (x1, y1) = inner.round().astype(int)
    is_inside = np.zeros(region.shape[:2], bool)
    is_inside[y0:y1, x0:x1] = True
    _, parts, stats, _ = cv2.connectedComponentsWithStats(
        _foreground(region, is_inside).view(np.uint8)
    )
    largest = 1 + int(stats[1:, 4].argmax()) if len(stats) > 1 else None
    if largest is None or stats[largest, 4] < _MIN_AREA * is_inside.sum():
        return None
    x, y, width, height, area = stats[largest].tolist()
    box = Box(*(np.array([x, y, x + width, y + height]) / scale + [left, top, left, top]).tolist())
    red, green, blue = colour = np.median(region[parts == largest], axis=0).tolist()
    if np.mean(np.linalg.norm(region[~is_inside] - colour, axis=1) < _SAME_COLOUR) > _MAX_SHARED:
        return None  # GrabCut finds such an object only at times, and gets its outline wrong
    return Silhouette(box, area / (width * height), (red, green, blue))


def _foreground(region: Frame, is_inside: Bools) -> Bools:
    cv2 = opencv()
    if is_inside.sum() < 10:
        return np.zeros_like(is_inside)
    labels = np.where(is_inside, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)  # it starts from k-means
    cv2.grabCut(
        np.ascontiguousarray(region), labels, None, None, None, _ITERATIONS, cv2.GC_INIT_WITH_MASK
    )
    return np.asarray(labels == cv2.GC_PR_FGD)
