"""A pinhole camera with radial distortion, as OpenCV models it.

A point (X, Y, Z) in the camera's frame has x = X / Z and y = Y / Z. With r² = x² + y², it appears
at the pixel  centre + focal_length · (x, y) · (1 + k1 r² + k2 r⁴).
"""

import math

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.cameras import CameraSpec, LensSpec

_NEAREST = 0.005  # Metres. Anything nearer counts as behind the lens.
_WIDEST = 1.3  # Beyond this r the polynomial folds back into the picture.
_UNSEEN = -1e4
_ITERATIONS = 8


def assumed_lens(camera: CameraSpec) -> LensSpec:
    """The calibrated lens, or else an ideal one with the stated field of view."""
    width, height = camera.upright_size
    focal_length = camera.size[0] / 2 / math.tan(camera.field_of_view / 2)
    centre = (width - 1) / 2, (height - 1) / 2
    return camera.lens or LensSpec(focal_length=focal_length, centre=centre)


def project(lens: LensSpec, points: Floats) -> Floats:
    """The pixel of each point. One that cannot be seen falls far outside the picture."""
    flat = points[..., :2] / np.maximum(points[..., 2:], _NEAREST)
    squared = (flat**2).sum(axis=-1, keepdims=True)
    is_visible = (points[..., 2:] > _NEAREST) & (squared < _WIDEST**2)
    pixels = lens.centre + lens.focal_length * flat * _stretch(lens, squared)
    return np.where(is_visible, pixels, _UNSEEN)


def rays(lens: LensSpec, pixels: Floats) -> Floats:
    """The direction of each pixel, with z = 1. The distortion is undone by iteration."""
    flat = distorted = (pixels - np.array(lens.centre)) / lens.focal_length
    for _ in range(_ITERATIONS):
        flat = distorted / _stretch(lens, (flat**2).sum(axis=-1, keepdims=True))
    return np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1)


def _stretch(lens: LensSpec, squared: Floats) -> Floats:
    k1, k2 = lens.distortion
    return np.asarray(np.maximum(1 + squared * (k1 + k2 * squared), 0.5))
