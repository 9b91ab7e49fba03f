"""Tells floor, loose objects and everything else apart, in one frame.

1. A small network reads each of DINOv2's patches, and gives two log odds for each of its 4 x 4
   cells: that it is not floor, and that it is a loose object. That knows only rendered scenes.
2. A smaller one corrects it at each pixel, from `cues` that compare the pixel with the floor that
   the first was sure of, and with floor that the robot has driven over.

`python -m tools.segmenter` trains both, on homes and objects that the project generates.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit, softmax

from robocsl.perception.camera.cues import Map, novelty, pixel_cues
from robocsl.perception.camera.features import PATCH, load_encoder
from robocsl.robot.cameras.frames import Picture

WEIGHTS = Path(__file__).with_name("segmenter.npz")
CELLS = 4
"""Along each side of a patch."""
FINE, COARSE = 24, 17
"""The patches along a frame's long side: to find small things, and to watch the way."""
SECONDS = {FINE: 0.14, COARSE: 0.075}
"""Measured, for one frame."""
NO_FLOOR = np.zeros((0, 384), np.float32)

_USUAL_BRIGHTNESS, _MAX_GAIN = 140, 3.0
_SURELY_FLOOR = -1.0  # Log odds.
_AFFINITY = 12.0  # How sharply a patch takes its opinion from those that are like it.

Weights = Mapping[str, Map]


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Probabilities. Each map covers the whole frame, at a lower resolution."""

    not_floor: Map
    movable: Map
    """That what is there is a loose object, if it is not floor."""
    features: Map


def segment(picture: Picture, known_floor: Map = NO_FLOOR, detail: int = FINE) -> Segmentation:
    """`known_floor` holds the features of patches that are floor for certain, at unit length."""
    return segment_with(_weights(), picture, patch_features(picture, detail), known_floor)


def segment_with(
    weights: Weights, picture: Picture, features: Map, known_floor: Map
) -> Segmentation:
    not_floor, loose = coarse_odds(weights, features)
    cues = fine_cues(picture, features, not_floor, known_floor)
    refined = expit(_network(weights, "fine", cues)[..., 0])
    return Segmentation(refined, _movable(features, not_floor, loose), features)


def coarse_odds(weights: Weights, features: Map) -> Map:
    rows, columns, _ = features.shape
    cells = _network(weights, "coarse", features).reshape(rows, columns, 2, CELLS, CELLS)
    return cells.transpose(2, 0, 3, 1, 4).reshape(2, rows * CELLS, columns * CELLS)


def fine_cues(picture: Picture, features: Map, odds: Map, known_floor: Map) -> Map:
    rows, columns, _ = features.shape
    highest = odds.reshape(rows, CELLS, columns, CELLS).max(axis=(1, 3))
    is_floor = cv2.dilate(highest, np.ones((3, 3))) < _SURELY_FLOOR
    return pixel_cues(brightened(picture), novelty(features, is_floor, known_floor), odds)


def patch_features(picture: Picture, detail: int = FINE) -> Map:
    height, width, _ = picture.shape
    size = [round(detail * side / max(height, width)) * PATCH for side in (width, height)]
    small = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
    return load_encoder().patches(brightened(small))


def brightened(picture: Picture) -> Picture:
    """Lift a dim picture to the usual brightness, so that the light matters less."""
    gain = _USUAL_BRIGHTNESS / (np.median(picture[::8, ::8].max(axis=2)) + 1)
    return np.asarray(cv2.convertScaleAbs(picture, alpha=np.clip(gain, 1, _MAX_GAIN)), np.uint8)


def _movable(features: Map, not_floor: Map, loose: Map) -> Map:
    """Each patch takes the vote of those like it, so that one object gets one answer."""
    rows, columns, _ = features.shape
    flat = features.reshape(rows * columns, -1)
    flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
    solid, light = (
        cv2.resize(expit(odds), (columns, rows), interpolation=cv2.INTER_AREA).ravel()
        for odds in (not_floor, loose)
    )
    affinity = softmax(_AFFINITY * flat @ flat.T, axis=1)
    shares = (affinity @ light + 0.02) / (affinity @ np.maximum(solid, light) + 0.03)
    return np.asarray(shares, np.float32).reshape(rows, columns)


def _network(weights: Weights, name: str, inputs: Map) -> Map:
    hidden = np.maximum(inputs @ weights[f"{name}_0"] + weights[f"{name}_bias_0"], 0)
    return np.asarray(hidden @ weights[f"{name}_1"] + weights[f"{name}_bias_1"])


@cache
def _weights() -> Weights:
    with np.load(WEIGHTS) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
