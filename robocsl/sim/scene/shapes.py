"""Samples an object's faces and edges as points with normals, for the sonar and contact models.

Points are in metres in the object frame, whose origin is on the floor under the object's centre.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Bools, Floats
from robocsl.config.scene import ObjectSpec

_SPACING = 0.007  # Metres between the points on a face.
_EDGE_SPACING = 0.003  # Metres between the points on an edge.
_MAX_INTERVALS = 100  # Across one face, so that a large object takes bounded work.

_SURFACE, _EDGE, _INSIDE = range(3)
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Mouth:
    """The opening of a cup: the only way for sound to reach its inside."""

    centre: Floats
    normal: Floats
    radius: float


@dataclass(frozen=True, eq=False)
class SampledShape:
    """An object as points. The first axis of every array is the point, and the last is xyz."""

    points: Floats
    normals: Floats
    """Shape (points, 2, 3): the outward normals of an edge's two faces, or one face's twice."""
    is_edge: Bools
    is_inside: Bools
    mouth: Mouth | None


class _Patch(NamedTuple):
    points: Floats
    first_normal: Floats
    second_normal: Floats
    region: int


@lru_cache(maxsize=256)
def build_shape(spec: ObjectSpec) -> SampledShape:
    """Sample an object. Its width faces along x or, if it is lying, its top points along x."""
    lean = 0.0
    if spec.width and spec.depth:
        patches = _box(np.array([spec.depth, spec.width, spec.height]))
    else:
        top, bottom = ((end or spec.diameter or 0) / 2 for end in (spec.top, spec.bottom))
        patches = _frustum(bottom, top, spec.height, is_open=spec.shape == "cup")
        lean = math.atan2(top - bottom, spec.height)
    tilt = math.pi / 2 - lean if spec.lying else 0.0
    cos, sin = math.cos(tilt), math.sin(tilt)
    rotation = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    points, first, second = np.hstack([np.broadcast_arrays(*p[:3]) for p in patches]) @ rotation
    regions = np.concatenate([np.full(len(patch.points), patch.region) for patch in patches])
    low, high = points.min(axis=0), points.max(axis=0)
    origin = np.array([(low[0] + high[0]) / 2, 0, low[2]])
    mouth = None
    if spec.top:
        axis = _UP @ rotation
        mouth = Mouth(spec.height * axis - origin, axis, spec.top / 2)
    normals = np.stack([first, second], axis=1)
    return SampledShape(points - origin, normals, regions == _EDGE, regions == _INSIDE, mouth)


def _fractions(length: float, spacing: float = _SPACING) -> Floats:
    """Return evenly spaced fractions from 0 to 1, about `spacing` apart along this length."""
    limit = round(_MAX_INTERVALS * _SPACING / spacing)
    return np.linspace(0, 1, min(math.ceil(length / spacing), limit) + 1)


def _ring(radius: float, spacing: float = _SPACING) -> Floats:
    """Return horizontal unit vectors. Their number is a multiple of four, so all sides match."""
    count = 4 * len(_fractions(radius * math.pi / 2, spacing))
    angles = np.arange(count) * math.tau / count
    return np.stack([np.cos(angles), np.sin(angles), np.zeros(count)], axis=1)


def _frustum(bottom: float, top: float, height: float, *, is_open: bool) -> list[_Patch]:
    def wall(ring: Floats) -> Floats:
        slant = math.hypot(height, top - bottom)
        return np.asarray((height * ring - (top - bottom) * _UP) / slant)

    def disc(radius: float, level: float, normal: Floats, region: int) -> _Patch:
        rings = [radius * share * _ring(radius * share) for share in _fractions(radius)[:-1]]
        return _Patch(np.vstack(rings) + level * _UP, normal, normal, region)

    ring, rim = _ring(max(top, bottom)), _ring(max(top, bottom), _EDGE_SPACING)
    hoops = [(bottom + (top - bottom) * up) * ring + up * height * _UP for up in _fractions(height)]
    return [
        *(_Patch(hoop, wall(ring), wall(ring), _SURFACE) for hoop in hoops),
        _Patch(bottom * rim, wall(rim), -_UP, _EDGE),
        _Patch(top * rim + height * _UP, wall(rim), _UP, _EDGE),
        disc(bottom, 0, -_UP, _SURFACE),
        disc(bottom, 0, _UP, _INSIDE) if is_open else disc(top, height, _UP, _SURFACE),
    ]


def _box(size: Floats) -> list[_Patch]:
    axes = np.eye(3)

    def grid(fixed: dict[int, int], spacing: float) -> Floats:
        spans = [
            [fixed[i] / 2] if i in fixed else _fractions(size[i], spacing) - 0.5 for i in range(3)
        ]
        return np.asarray(np.array(list(product(*spans))) * size)

    patches: list[_Patch] = []
    for i, side in product(range(3), (-1, 1)):
        patches.append(_Patch(grid({i: side}, _SPACING), side * axes[i], side * axes[i], _SURFACE))
    for (i, j), a, b in product(combinations(range(3), 2), (-1, 1), (-1, 1)):
        patches.append(_Patch(grid({i: a, j: b}, _EDGE_SPACING), a * axes[i], b * axes[j], _EDGE))
    return patches
