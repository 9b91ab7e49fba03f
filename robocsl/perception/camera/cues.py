"""Cues to what is not floor, each of which compares a pixel with the floor around the robot.

They hold on any floor and for any object, since none of them knows what either looks like.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

Map = NDArray[Any]
"""Single-precision numbers, laid out as the picture is."""

SCALE = 4
"""Cues are maps at this fraction of a frame's size."""

_NEIGHBOURS, _APART = 3, 2.5  # A patch is compared with its likest floor patches, so far from it.
_BINS, _LOWS, _SPANS = (14, 20, 20), (2.2, -1.25, -1.25), (3.5, 2.5, 2.5)
_SHADOWS = (1, 2, 3)  # In bins of brightness.
_GUIDE_RADII, _GUIDE_EPSILON = (3, 8), 0.003


def novelty(features: Map, is_floor: NDArray[np.bool_], remembered: Map) -> Map:
    """For each patch, 1 less its cosine with the likest floor, in this frame or remembered."""
    rows, columns, _ = features.shape
    flat = features.reshape(rows * columns, -1)
    flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
    places = np.argwhere(np.ones((rows, columns)))
    is_apart = np.linalg.norm(places[:, None] - places[is_floor.ravel()], axis=-1) > _APART
    parts = (flat @ flat[is_floor.ravel()].T) * is_apart, flat @ remembered.T
    cosines = np.pad(np.hstack(parts), ((0, 0), (0, _NEIGHBOURS)))
    likest = np.partition(cosines, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
    return np.asarray(1 - likest.mean(axis=1), np.float32).reshape(rows, columns)


def pixel_cues(picture: NDArray[np.uint8], strangeness: Map, odds: Map) -> Map:
    """A stack of maps. `strangeness` is each patch's novelty, and `odds` the coarse log odds."""
    size = picture.shape[1] // SCALE, picture.shape[0] // SCALE
    levels = np.log(cv2.resize(picture, size, interpolation=cv2.INTER_AREA) + np.float32(8))
    colours = levels @ np.array([[1 / 3, 1, -0.5], [1 / 3, -1, -0.5], [1 / 3, 0, 1]], np.float32)
    usual = np.percentile(strangeness, 25)
    near = cv2.dilate(strangeness, np.ones((5, 5)))
    new, peak = (
        cv2.resize(m, size, interpolation=cv2.INTER_CUBIC) - usual for m in (strangeness, near)
    )
    share = new / (peak + 0.1)
    odds = cv2.resize(np.clip(odds, -6, 6), size) / 6
    inside = np.maximum(np.clip((share - 0.5) * 4, 0, 1) * (new > 0.22), np.clip(odds * 2, 0, 1))
    outside = 1 - cv2.dilate(np.clip(inside * 2, 0, 1), np.ones((5, 5)))
    cues = [new, peak, share, odds, cv2.blur(odds, (7, 7)), *_colour_cues(colours, inside, outside)]
    cues += [_guided(colours, m, radius) for m in (share, odds) for radius in _GUIDE_RADII]
    cues += [cv2.blur(cue, (5, 5)) for cue in cues[5:7]]
    return np.stack(cues, axis=-1).astype(np.float32)


def _colour_cues(colours: Map, inside: Map, outside: Map) -> list[Map]:
    """The log odds of each pixel's colour, and how rare it is on the floor, lit or in shadow."""
    bins = np.clip(((colours - _LOWS) / _SPANS * _BINS).astype(int), 0, np.array(_BINS) - 1)
    index = np.ravel_multi_index(tuple(np.moveaxis(bins, -1, 0)), _BINS)

    def density(weights: Map) -> Map:
        counts = np.bincount(index.ravel(), weights.ravel(), np.prod(_BINS)).reshape(_BINS)
        return np.asarray(gaussian_filter(counts / (counts.sum() + 1), 0.5), np.float32)

    things, floor = density(inside), density(outside)
    shaded = np.mean(
        [np.pad(floor[step:], ((0, step), (0, 0), (0, 0))) for step in _SHADOWS], axis=0
    )
    logs = [np.log(each.ravel()[index] + 1e-4) / 5 for each in (things, floor, shaded)]
    return [logs[0] - logs[1], logs[1], logs[2]]


def _guided(guide: Map, image: Map, radius: int) -> Map:
    """The guided filter (He et al. 2010), which moves the image's edges onto the guide's.

    The guide's three channels are taken as independent.
    """

    def mean(values: Map) -> Map:
        return np.asarray(cv2.blur(values, (2 * radius + 1,) * 2), np.float32)

    centre, level = mean(guide), mean(image)
    variance = mean(guide * guide) - centre**2
    covariance = mean(guide * image[..., None]) - centre * level[..., None]
    slope = covariance / (variance.sum(axis=-1, keepdims=True) + _GUIDE_EPSILON)
    return np.asarray(
        (mean(slope) * guide).sum(axis=-1) + mean(level - (slope * centre).sum(axis=-1))
    )
