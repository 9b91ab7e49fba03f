"""Turns a segmented frame into places on the floor: clear spots, obstacles' feet and objects."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.perception.camera.cues import Map
from robocsl.perception.camera.silhouettes import SegmentedFrame, Silhouette
from robocsl.perception.percepts import Detection
from robocsl.robot.kinematics.frames import Pose

_SPACING = 0.035  # Of the clear spots. It is finer than any map's cells.
_FLOOR, _OBSTACLE = 0.35, 0.55  # Probabilities of not being floor.
_STRIDE, _FOOT_GAP = 4, 3  # Pixels; and strides within which floor must show below a foot.
_MARGIN = 9  # Pixels round a clear spot that must be floor too.
_NEAR_ROWS, _MARKING, _CUT_MARKING = 0.25, 0.08, 0.3  # Shares of the frame's height.
_SPECK = 250  # Pixels.
_MAX_LENGTH, _STANDING_SHARE = 0.36, 0.4


class Reach(NamedTuple):
    """Distances along the floor from a camera, which depend on its height."""

    trusted: float
    farthest: float
    searched: float

    def trust(self, distances: Floats) -> Floats:
        return np.asarray(np.interp(distances, [self.trusted, self.farthest], [1.0, 0.2]))


def clear_spots(seen: SegmentedFrame, reach: Reach) -> tuple[Floats, Floats]:
    """Rows of x, y and trust; and each one's distance."""
    frame, steps = seen.frame, np.arange(-reach.farthest, reach.farthest, _SPACING)
    offsets = np.stack(np.meshgrid(steps, steps, [0.0]), axis=-1).reshape(-1, 3)
    distances = np.hypot(*offsets[:, :2].T)
    is_near = (distances < reach.farthest) & (offsets @ frame.base_from_camera[:3, 2] > -0.3)
    points, distances = (
        offsets[is_near] + frame.base_from_camera[:3, 3] * [1, 1, 0],
        distances[is_near],
    )
    pixels = frame.pixels_of(points)
    is_clear = frame.contains(pixels)
    is_floor = cv2.erode(seen.is_floor(_FLOOR).astype(np.uint8), np.ones((_MARGIN,) * 2, np.uint8))
    x, y = pixels[is_clear].astype(int).T
    is_clear[is_clear] = is_floor[y, x] > 0
    points[:, 2] = reach.trust(distances)
    return points[is_clear], distances[is_clear]


def foot_pixels(seen: SegmentedFrame) -> Floats:
    """Where something that is not floor has floor, or the frame's edge, just below it."""
    hidden = seen.is_hidden[::_STRIDE, ::_STRIDE]
    is_solid = (seen.not_floor[::_STRIDE, ::_STRIDE] > _OBSTACLE) & ~hidden
    is_solid &= ~_markings(is_solid, hidden, seen.loose[::_STRIDE, ::_STRIDE])
    is_open = np.pad(~is_solid & ~hidden, ((0, _FOOT_GAP), (0, 0)), constant_values=True)
    for gap in range(1, _FOOT_GAP + 1):
        is_solid &= is_open[gap : gap + len(is_solid)]
    return np.asarray(np.argwhere(is_solid)[:, ::-1] * _STRIDE + np.array([0, _STRIDE / 2]))


def _markings(is_solid: Bools, is_hidden: Bools, loose: Map) -> Bools:
    """Regions that are too short for furniture, and are no object. A rug's stripes leave many.

    With little of it in view, at the frame's edge or by the hand, more of a rug is mistaken.
    """
    regions, count = ndimage.label(is_solid)
    labels = np.arange(1, count + 1)
    spans = np.array([(rows.start, rows.stop) for rows, _ in ndimage.find_objects(regions)])
    top, bottom = spans.reshape(-1, 2).T / len(regions)
    is_border = ndimage.binary_dilation(is_hidden, iterations=2, border_value=1)
    tallest = np.where(np.isin(labels, regions[is_border]), _CUT_MARKING, _MARKING)
    is_flat = (top > _NEAR_ROWS) & (bottom - top < tallest)
    is_flat &= ndimage.mean(loose, regions, labels) < 0.5
    is_speck = ndimage.sum_labels(is_solid, regions, labels) * _STRIDE**2 < _SPECK
    return np.asarray(np.append(False, is_flat | is_speck)[regions])


def feet(seen: SegmentedFrame, reach: Reach) -> tuple[Floats, Floats]:
    """Rows of x, y and trust; and each one's distance."""
    points = seen.frame.floor_points(foot_pixels(seen))
    distances = _distances(seen, points)
    points[:, 2] = reach.trust(distances)
    return points[distances < reach.farthest], distances[distances < reach.farthest]


def detections(seen: SegmentedFrame, reach: Reach) -> tuple[Detection, ...]:
    found = (_detection(seen, silhouette) for silhouette in seen.silhouettes)
    return tuple(each for each in found if each and each.distance < reach.farthest * 0.8)


def _detection(seen: SegmentedFrame, silhouette: Silhouette) -> Detection | None:
    """None unless it is small and stands on the floor, and not in a bin or on furniture."""
    frame, pixels = seen.frame, silhouette.pixels
    x, y = pixels.astype(int).T
    lowest = np.zeros(frame.size[0], int)
    np.maximum.at(lowest, x, y)
    columns = np.unique(x)
    below = np.minimum(lowest[columns] + 3 * _STRIDE, frame.size[1] - 1), columns
    if np.mean((seen.not_floor[below] < _OBSTACLE) | seen.is_hidden[below]) < _STANDING_SHARE:
        return None
    edge = frame.floor_points(np.column_stack([columns, lowest[columns]]).astype(float))
    middle = frame.floor_points(pixels.mean(axis=0), _usual_height(edge))
    length = float(np.hypot(*np.ptp(edge[:, :2], axis=0)))
    if not (np.isfinite(middle).all() and length < _MAX_LENGTH):
        return None
    # A tall object's middle would seem too far, so it is kept within its own size of its foot.
    foot = edge[_distances(seen, edge).argmin()]
    beyond = middle - foot
    x0, y0, _ = foot + beyond * min(1, 0.6 * length / (np.hypot(*beyond[:2]) + 1e-9))
    distance = float(_distances(seen, np.array([x0, y0, 0])))
    picture = None if silhouette.is_cut else seen.crop(silhouette)
    return Detection(Pose(float(x0), float(y0)), length / 2, distance, picture, silhouette.is_cut)


def _usual_height(edge: Floats) -> float:
    """Of an object's middle, guessed from its width."""
    return min(float(np.hypot(*np.ptp(edge[:, :2], axis=0))) / 3, 0.02)


def _distances(seen: SegmentedFrame, points: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points[..., :2] - seen.frame.base_from_camera[:2, 3], axis=-1))
