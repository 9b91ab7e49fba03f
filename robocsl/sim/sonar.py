"""What a sonar hears: the nearest thing in its beam that sends sound back."""

import math
from collections.abc import Iterable

import numpy as np

from robocsl.core.arrays import Bools, Floats
from robocsl.files.robot import SonarSpec
from robocsl.robot.geometry import Circle
from robocsl.sim import noise as levels
from robocsl.sim.noise import Noise
from robocsl.sim.shapes import Mouth, Shape

Vector = tuple[float, float, float]


def object_echo(sonar: SonarSpec, shape: Shape, origin: Vector, axis: Vector) -> float:
    """A face echoes if it is met squarely enough; an edge, from wherever it can be seen."""
    x, y, z = origin
    offset = x * axis[0] + y * axis[1] + z * axis[2]
    weights = np.array([[*axis, -offset, 0], [-2 * x, -2 * y, -2 * z, x * x + y * y + z * z, 1]])
    along, squared = weights @ shape.columns
    (lit,) = (along * np.abs(along) > math.cos(sonar.half_angle) ** 2 * squared).nonzero()
    if not len(lit):
        return math.inf
    ranges = np.sqrt(np.abs(squared[lit]))
    back = np.array(origin) - shape.points.take(lit, axis=0)
    first, second = np.einsum("nfk,nk->fn", shape.normals.take(lit, axis=0), back)
    needed = np.where(shape.is_edge[lit], 0.0, math.cos(sonar.glancing_limit) * ranges)
    heard = np.maximum(first, second) > needed
    inside = heard & shape.is_inside[lit]
    if shape.mouth is not None and inside.any():
        heard[inside] = _passes(shape.mouth, np.array(origin), back[inside])
    return float(ranges.min(where=heard, initial=math.inf))


def floor_echo(sonar: SonarSpec, origin: Vector, axis: Vector) -> float:
    incidence = max(math.acos(max(-1.0, min(-axis[2], 1.0))) - sonar.half_angle, 0)
    return origin[2] / math.cos(incidence) if incidence <= sonar.glancing_limit else math.inf


def post_echo(sonar: SonarSpec, posts: Iterable[Circle], origin: Vector, axis: Vector) -> float:
    """A tall round post echoes from the point that faces the sonar."""
    nearest = math.inf
    for post in posts:
        x, y = post.x - origin[0], post.y - origin[1]
        distance = math.hypot(x, y)
        if x * axis[0] + y * axis[1] >= distance * math.cos(sonar.half_angle):
            nearest = min(nearest, distance - post.radius)
    return nearest


def reported(sonar: SonarSpec, true_range: float, noise: Noise) -> float | None:
    """What the instrument makes of it. Anything too near reads as the least range."""
    if noise.happens(levels.LOST_PINGS):
        return None
    if noise.happens(levels.SPURIOUS_PINGS):
        heard = noise.rng.uniform(sonar.min_range, sonar.max_range)
    elif true_range > sonar.max_range:
        return None
    else:
        heard = true_range + noise.error(levels.RANGE + levels.RANGE_SHARE * true_range)
    return min(max(round(heard / sonar.step) * sonar.step, sonar.min_range), sonar.max_range)


def _passes(mouth: Mouth, origin: Floats, back: Floats) -> Bools:
    """Which rays, each given from its end back to the origin, go through the mouth."""
    above = (origin - mouth.centre) @ mouth.normal
    crossings = origin - back * (above / (back @ mouth.normal))[:, None]
    passes: Bools = np.linalg.norm(crossings - mouth.centre, axis=1) < mouth.radius
    return passes
