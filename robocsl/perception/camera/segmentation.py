"""Tells floor, loose objects, the robot itself and everything else apart, in one frame.

A small network reads the picture, DINOv2's patch features, and how like each patch is to floor that
the robot knows. `python -m tools.segmenter` trains it, on homes and objects that it generates.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from robocsl.arrays import unit
from robocsl.perception.camera.features import PATCH, load_encoder, one_core_session
from robocsl.robot.cameras.frames import Picture

Map = NDArray[Any]
"""Single-precision numbers, laid out as the picture is."""

NETWORK = Path(__file__).with_name("segmenter.onnx")
FINE, COARSE = 24, 17
"""The patches along a frame's long side: to find small things, and to watch the way."""
SECONDS = {FINE: 0.14, COARSE: 0.075}
"""Measured, for one frame."""
NO_FLOOR = np.zeros((0, 384), np.float32)

_LONG_SIDE = 160  # Of the maps, in pixels.
_USUAL_BRIGHTNESS, _MAX_GAIN = 140, 3.0
_NEIGHBOURS = 3  # A patch is compared with so many of the likest floor patches.


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Probabilities. Each map covers the whole frame, at a lower resolution."""

    not_floor: Map
    loose: Map
    own: Map
    """That it is part of the robot, or of its load."""
    features: Map


def segment(
    picture: Picture, known_floor: Map = NO_FLOOR, detail: int = FINE, has_load: bool = False
) -> Segmentation:
    """`known_floor` holds the features of patches that are floor for certain, at unit length."""
    small, features = inputs(picture, detail)
    maps = {
        "picture": small / np.float32(128) - 1,
        "features": features,
        "hints": hints(features, known_floor, has_load),
    }
    logits = _network().run(None, {name: m.transpose(2, 0, 1)[None] for name, m in maps.items()})
    floor, loose, _, own = softmax(logits[0][0], axis=0)
    return Segmentation(1 - floor, loose, own, features)


def inputs(picture: Picture, detail: int) -> tuple[Picture, Map]:
    """The picture at the size of the maps, and its patches' features."""

    def resized(steps: int, step: int) -> Picture:
        size = [round(steps * side / max(picture.shape)) * step for side in picture.shape[1::-1]]
        return brightened(np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA)))

    return resized(_LONG_SIDE, 1), load_encoder().patches(resized(detail, PATCH))


def hints(features: Map, known_floor: Map, has_load: bool) -> Map:
    """Two maps: each patch's cosine with the likest known floor, and whether there is a load."""
    cosines = np.pad(unit(features) @ known_floor.T, ((0, 0), (0, 0), (0, _NEIGHBOURS)))
    likeness = np.partition(cosines, -_NEIGHBOURS)[..., -_NEIGHBOURS:].mean(axis=-1)
    return np.dstack([likeness, np.full_like(likeness, has_load)])


def brightened(picture: Picture) -> Picture:
    """Lift a dim picture to the usual brightness, so that the light matters less."""
    gain = _USUAL_BRIGHTNESS / (np.median(picture[::8, ::8].max(axis=2)) + 1)
    return np.asarray(cv2.convertScaleAbs(picture, alpha=np.clip(gain, 1, _MAX_GAIN)), np.uint8)


@cache
def _network() -> Any:
    return one_core_session(NETWORK)
