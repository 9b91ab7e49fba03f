"""The segmenter's training examples. Each scene is slow to make, so is kept in a folder."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from robocsl.arrays import unit
from robocsl.perception.camera import segmentation
from robocsl.perception.camera.segmentation import COARSE, FINE, NO_FLOOR
from tools.segmenter.clutter import lifelike_shape
from tools.segmenter.scenes import FIXED, FLOOR, LOOSE, Studio

HOMES, SCENES = 250, 340
"""The first scenes show mostly the home, and the rest mostly its objects."""
_FINE_SHARE, _FORGETFUL_SHARE, _MOST_KNOWN = 0.3, 0.3, 200
_EDGE_WEIGHT, _OBJECT_WEIGHT = 5, 8


class Shot(NamedTuple):
    picture: np.ndarray
    shares: np.ndarray
    """Of each class in each pixel, out of 255."""
    features: np.ndarray
    has_load: bool


def scene(folder, seed):
    path = folder / f"{seed}.npz"
    if not path.exists():
        is_of_objects, arrays = seed >= HOMES, []
        studio = Studio(seed, draw_shape=lifelike_shape) if is_of_objects else Studio(seed)
        shots = studio.shots(10, 5) if is_of_objects else studio.shots()
        for picture, labels, is_close, has_load in shots:
            detail = FINE if is_close or studio.rng.random() < _FINE_SHARE else COARSE
            small, features = segmentation.inputs(picture, detail)
            masks = cv2.merge([cv2.compare(labels, label, cv2.CMP_EQ) for label in range(4)])
            shares = cv2.resize(masks, small.shape[1::-1], interpolation=cv2.INTER_AREA)
            arrays += [small, shares, np.float16(features), has_load]
        np.savez(path, *arrays)
        studio.cameras.close()
    with np.load(path) as stored:
        arrays = list(stored.values())
    return [Shot(*arrays[start : start + 4]) for start in range(0, len(arrays), 4)]


def batches(scenes, size, rng):
    """One pass over all shots. Those in a batch are of one shape."""
    by_shape = defaultdict(list)
    for shots in scenes:
        floors = [_floor_patches(shot, rng) for shot in shots]
        for index, shot in enumerate(shots):
            others = np.vstack(floors[:index] + floors[index + 1 :])
            known = rng.permutation(others)[: rng.integers(_MOST_KNOWN)]
            is_forgotten = rng.random() < _FORGETFUL_SHARE
            by_shape[shot.features.shape].append((shot, NO_FLOOR if is_forgotten else known))
    groups = []
    for alike in by_shape.values():
        rng.shuffle(alike)
        groups += [alike[start : start + size] for start in range(0, len(alike) - 3, size)]
    rng.shuffle(groups)
    for group in groups:
        examples = (_example(shot, known, rng) for shot, known in group)
        yield [np.stack(each) for each in zip(*examples, strict=True)]


def _floor_patches(shot, rng):
    """As the robot would remember them, which is with the odd piece of wall."""
    grid = shot.features.shape[1::-1]
    shares = cv2.resize(shot.shares, grid, interpolation=cv2.INTER_AREA)
    is_kept = (shares[..., FLOOR] > 250) & (rng.random(grid[::-1]) < 0.06)
    is_kept |= (shares[..., FIXED] > 250) & (rng.random(grid[::-1]) < 0.001)
    return unit(np.float32(shot.features[is_kept]))


def _example(shot, known, rng):
    """The network's three inputs, the shares that it should give, and each pixel's weight."""
    picture, features = np.float32(shot.picture[..., rng.permutation(3)]), np.float32(shot.features)
    picture = picture * np.float32(rng.uniform(0.7, 1.3) * rng.normal(1, 0.08, 3))
    hints = segmentation.hints(features, known, shot.has_load)
    solid, loose = 255 - shot.shares[..., FLOOR], shot.shares[..., LOOSE]
    is_edge = cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, np.ones((5, 5))) > 127
    is_by_object = cv2.dilate(loose, np.ones((7, 7))) > 60
    weights = np.float32(1 + _EDGE_WEIGHT * is_edge + _OBJECT_WEIGHT * is_by_object)[..., None]
    maps = picture / 128 - 1, features, hints, shot.shares / np.float32(255), weights
    is_mirrored = rng.random() < 0.3
    return [each[:, ::-1] if is_mirrored else each for each in maps]
