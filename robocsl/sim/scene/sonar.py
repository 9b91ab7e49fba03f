"""A geometric sonar model: the range is that of the nearest point in a conical beam that echoes.

For a sonar at o with unit axis u, a point p with outward normal n and range r = |p - o| echoes if

    (p - o) . u > r cos(half_angle(r))     it is inside the beam, and
    (o - p) . n > r cos(glancing_limit)    the sound meets its face squarely enough.

An edge echoes whenever one of its faces is turned toward the sonar. The inside of a cup echoes only
through its mouth. Vectors are in metres in the object frame. A range of infinity is no echo.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Bools, Floats
from robocsl.config.hand import SonarSpec
from robocsl.sim import noise as levels
from robocsl.sim.noise import Noise
from robocsl.sim.scene.shapes import Mouth, SampledShape

Vector = tuple[float, float, float]

_EPSILON = 1e-6  # Added to a squared range, so that rounding cannot make it negative.
_MARGIN = 0.001  # Metres added to the bounding sphere, to cover rounding at the edge of the beam.


_RANGES, _WIDTHS = (0.2, 0.6, 1.2), np.array([15, 12, 9]) / 12
"""A faint echo needs the beam's strong middle, so the beam narrows with range, by these shares."""


class Beam(NamedTuple):
    """One ping."""

    origin: Vector
    axis: Vector
    half_angles: tuple[float, ...]
    """At each of `_RANGES`."""

    def half_angle(self, distance: float) -> float:
        return float(np.interp(distance, _RANGES, self.half_angles))


def draw_beam(sonar: SonarSpec, origin: Vector, axis: Vector, noise: Noise) -> Beam:
    """With no noise, the beam is the perfect cone of the robot file."""
    widths = 1 + min(noise.scale, 1) * (_WIDTHS - 1)
    half_angles = np.maximum(sonar.half_angle * widths + noise.error(levels.HALF_ANGLE), 0)
    return Beam(origin, axis, tuple(half_angles.tolist()))


class Reflector:
    """Computes the echo of one object, testing all of its points at once."""

    def __init__(self, sonar: SonarSpec, shape: SampledShape) -> None:
        points, normals = shape.points, shape.normals
        self._shape = shape
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        self._centre: list[float] = centre.tolist()
        self._radius = float(np.linalg.norm(points - centre, axis=1).max()) + _MARGIN
        self._min_cosine = np.where(shape.is_edge, 0, math.cos(sonar.glancing_limit)).astype("f4")
        # Each quantity that a ping needs is linear in these rows, so it costs one product.
        self._point_rows = _rows(points, np.ones(len(points)), (points**2).sum(axis=1))
        self._plane_rows = np.hstack(
            [_rows(n, (n * points).sum(axis=1)) for n in normals.swapaxes(0, 1)]
        )

    def echo(self, beam: Beam) -> float:
        if self._is_out_of_beam(beam):
            return math.inf
        origin, axis, half_angles = beam
        x, y, z = origin
        along_axis = [*axis, -(x * axis[0] + y * axis[1] + z * axis[2]), 0]
        squared_range = [-2 * x, -2 * y, -2 * z, x * x + y * y + z * z + _EPSILON, 1]
        products = np.array([along_axis, squared_range], "f4") @ self._point_rows
        ranges = np.sqrt(products[1])
        echoes = products[0] > np.interp(ranges, _RANGES, np.cos(half_angles)) * ranges
        if not np.count_nonzero(echoes):
            return math.inf
        facing = np.array([x, y, z, -1], "f4") @ self._plane_rows
        count = len(ranges)
        echoes &= np.maximum(facing[:count], facing[count:]) > self._min_cosine * ranges
        ranges[~echoes] = np.inf
        nearest, shape = ranges.argmin(), self._shape
        if shape.mouth is not None and shape.is_inside[nearest]:
            (inside,) = (echoes & shape.is_inside).nonzero()
            ranges[inside[~_passes(shape.mouth, np.array(origin), shape.points[inside])]] = np.inf
            nearest = ranges.argmin()
        return float(ranges[nearest])

    def _is_out_of_beam(self, beam: Beam) -> bool:
        """Test whether the beam misses the object's bounding sphere, which is far quicker."""
        origin, axis, half_angles = beam
        x, y, z = (centre - at for centre, at in zip(self._centre, origin, strict=True))
        distance = math.hypot(x, y, z)
        if distance <= self._radius:
            return False
        widest = half_angles[0] + math.asin(self._radius / distance)
        return x * axis[0] + y * axis[1] + z * axis[2] < distance * math.cos(widest)


def floor_echo(sonar: SonarSpec, beam: Beam) -> float:
    """Return the range of the floor along the beam's steepest ray, if that ray echoes."""
    height, tilt = beam.origin[2], math.acos(max(-1.0, min(-beam.axis[2], 1.0)))
    if tilt > beam.half_angles[0] + sonar.glancing_limit:
        return math.inf
    incidence = max(tilt - beam.half_angle(height), 0)
    return height / math.cos(incidence) if incidence <= sonar.glancing_limit else math.inf


def reported(sonar: SonarSpec, true_range: float, noise: Noise) -> float | None:
    """Add noise, quantise and clamp a true range, as the instrument does. None is no echo."""
    if noise.happens(levels.LOST_PINGS):
        return None
    if noise.happens(levels.SPURIOUS_PINGS):
        measured = noise.rng.uniform(sonar.min_range, sonar.max_range)
    elif true_range > sonar.max_range:
        return None
    else:
        measured = true_range + noise.error(levels.RANGE + levels.RANGE_SHARE * true_range)
    return min(max(round(measured / sonar.step) * sonar.step, sonar.min_range), sonar.max_range)


def _rows(*columns: Floats) -> NDArray[np.float32]:
    return np.ascontiguousarray(np.column_stack(columns).T, np.float32)


def _passes(mouth: Mouth, origin: Floats, ends: Floats) -> Bools:
    """Return which rays from `origin` to `ends` go through the cup's mouth."""
    rays = ends - origin
    shares = ((mouth.centre - origin) @ mouth.normal) / (rays @ mouth.normal)
    off_centre = origin + rays * shares[:, None] - mouth.centre
    passes: Bools = np.linalg.norm(off_centre, axis=1) < mouth.radius
    return passes
