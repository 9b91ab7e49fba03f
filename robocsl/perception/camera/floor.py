"""Turns a segmented frame into places on the floor: clear spots, obstacles' feet and objects."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.config.cameras import FRONT
from robocsl.perception.camera.segmentation import Map
from robocsl.perception.camera.silhouettes import SegmentedFrame, Silhouette
from robocsl.perception.percepts import Detection
from robocsl.robot.cameras import lens
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.kinematics.frames import Pose

_SPACING = 0.035  # Of the clear spots. It is finer than any map's cells.
_FLOOR, _OBSTACLE = 0.35, 0.55  # Probabilities of not being floor.
_LEAST_FLOOR = 0.3  # As a share of what is in view.
_STRIDE = 4  # Pixels.
_THICK = np.ones((7, 7), bool)  # In strides.
_WEDGE = np.array([(5, 0), (10, 0), (18, -3), (18, 3), (26, -5), (26, 5)])
"""Pixels down the plumb line from a foot, and aside from it, at which floor must show."""
_MARGIN = 9  # Pixels round a clear spot that must be floor too.
_NEAR_ROWS, _MARKING, _CUT_MARKING = 0.25, 0.08, 0.3  # Shares of the frame's height.
_SHADE_SHARE = 0.85  # Of the brightness, which is left out of a colour.
_SHADE_RANGE, _SHADE_LENGTH, _RING = 0.8, 0.13, 20  # Of the hand's own shadow; and pixels.
_SHADES, _SHADE_TINT = (-0.9, -0.15), 0.09  # Logarithms of ratios to the floor's colour.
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


def shows_floor(seen: SegmentedFrame) -> bool:
    """Whether enough floor is found to trust the frame. Plain floor alone can pass for a wall."""
    doubts = seen.not_floor[::_STRIDE, ::_STRIDE][~seen.is_hidden[::_STRIDE, ::_STRIDE]]
    return bool((doubts < _FLOOR).sum() > _LEAST_FLOOR * len(doubts))


def foot_pixels(seen: SegmentedFrame) -> Floats:
    """Where something that is not floor has floor beneath it.

    The camera looks down, so the sides of a leg slant, and have floor below them in the picture.
    Beneath is therefore along the plumb line, and a little to either side of it.
    """
    frame, is_solid = seen.frame, (seen.not_floor > _OBSTACLE) & ~seen.is_hidden
    coarse, hidden, loose = (
        m[::_STRIDE, ::_STRIDE] for m in (is_solid, seen.is_hidden, seen.loose)
    )
    coarse = coarse & ~_markings(coarse, hidden, loose)
    if frame.camera == FRONT:
        coarse &= _reaches_the_horizon(frame, coarse)
    edges = np.argwhere(coarse & ~ndimage.binary_erosion(coarse))
    # What is thick and tall, and passes out of view, stands no further off than where it does so.
    regions, _ = ndimage.label(ndimage.binary_opening(coarse, _THICK, border_value=0))
    is_tall = np.isin(regions[tuple(edges.T)], regions[0][regions[0] > 0])[:, None]
    is_tall &= shows_floor(seen)
    pixels = edges[:, ::-1].astype(float) * _STRIDE
    rays = lens.rays(frame.lens, pixels)
    down = lens.project(frame.lens, rays - 0.01 * frame.base_from_camera[2, :3]) - pixels
    down /= np.linalg.norm(down, axis=1, keepdims=True) + 1e-9
    beneath = pixels[:, None] + _WEDGE @ np.stack([down, down[:, ::-1] * [-1, 1]], axis=1)
    is_inside = frame.contains(beneath)
    x, y = np.moveaxis(beneath.astype(int) * is_inside[..., None], -1, 0)
    is_covered = (is_solid[y, x] | (seen.is_hidden[y, x] & ~is_tall)) & is_inside
    is_covered[:, :1] |= ~is_inside[:, :1] & ~is_tall
    is_at_side = ~is_inside[:, 0] & (beneath[:, 0, 1] < frame.size[1] - 1)
    return np.asarray((pixels + down * _STRIDE / 2)[~is_covered.any(axis=1) & ~is_at_side])


def _reaches_the_horizon(frame: Frame, is_solid: Bools) -> Bools:
    """The front camera is lower than any furniture. Shadows stay below its horizon."""
    horizon = frame.pixels_of(frame.base_from_camera[:3, 3] + [1, 0, 0])[1]
    is_above = np.arange(len(is_solid))[:, None] * _STRIDE < horizon
    return np.asarray(np.logical_and.accumulate(is_solid | is_above) & ~is_above)


def _markings(is_solid: Bools, is_hidden: Bools, loose: Map) -> Bools:
    """Regions that are too short for furniture, and are no object. Rugs and shadows leave some.

    With little of it in view, at the frame's edge or by the hand, more of a rug is mistaken.
    """
    regions, count = ndimage.label(is_solid)
    labels = np.arange(1, count + 1)
    spans = np.array([(rows.start, rows.stop) for rows, _ in ndimage.find_objects(regions)])
    top, bottom = spans.reshape(-1, 2).T / len(regions)
    is_border = ndimage.binary_dilation(is_hidden, iterations=2, border_value=1)
    tallest = np.where(np.isin(labels, regions[is_border]), _CUT_MARKING, _MARKING)
    is_flat = (top > _NEAR_ROWS) & (bottom - top < tallest)
    is_flat &= ndimage.mean(loose, regions, labels) < 0.3
    return np.asarray(np.append(False, is_flat)[regions])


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
    levels = np.log(frame.picture[y, x].mean(axis=0) + 8)
    colour = levels - _SHADE_SHARE * levels.mean()
    place = Pose(float(x0), float(y0))
    is_shade = distance < _SHADE_RANGE and length < _SHADE_LENGTH and _is_shade(seen, silhouette)
    doubts = {"is_faint": silhouette.is_faint, "may_be_shade": is_shade}
    return Detection(place, length / 2, distance, picture, silhouette.is_cut, colour, **doubts)


def _is_shade(seen: SegmentedFrame, silhouette: Silhouette) -> bool:
    """Whether it has the colour of the floor round it, only darker."""
    (x, y), picture = silhouette.pixels.astype(int).T, seen.frame.picture
    window = tuple(slice(max(each.min() - _RING, 0), each.max() + _RING) for each in (y, x))
    if not len(floor := picture[window][seen.is_floor()[window]]):
        return False
    ratios = np.log((np.median(picture[y, x], axis=0) + 8) / (np.percentile(floor, 75, axis=0) + 8))
    return bool(np.ptp(ratios) < _SHADE_TINT and _SHADES[0] < ratios.mean() < _SHADES[1])


def _usual_height(edge: Floats) -> float:
    """Of an object's middle, guessed from its width."""
    return min(float(np.hypot(*np.ptp(edge[:, :2], axis=0))) / 3, 0.02)


def _distances(seen: SegmentedFrame, points: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points[..., :2] - seen.frame.base_from_camera[:2, 3], axis=-1))
