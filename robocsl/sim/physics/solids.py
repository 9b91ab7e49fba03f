"""Convex solids, each given by its vertices. MuJoCo collides only convex shapes."""

from itertools import pairwise, product

import mujoco
import numpy as np

from robocsl.arrays import Floats

Colour = tuple[float, float, float]

_SIDES = 48  # Of the polygon that stands for a circle. It is within 0.3% of the radius.
_WALL_SEGMENTS = 16


def add_solid(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, vertices: Floats, colour: Colour, **keys: object
) -> mujoco.MjsGeom:
    """Add the convex hull of these points, in the body's frame."""
    name = f"solid-{len(spec.meshes)}"
    spec.add_mesh(name=name, uservert=np.ravel(vertices))
    return body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, rgba=[*colour, 1], **keys)


def box(*extents: tuple[float, float]) -> Floats:
    return np.array(list(product(*extents)), float)


def frustum(bottom: float, top: float, height: float) -> Floats:
    """An upright solid with these two radii, standing on the origin."""
    angles = np.arange(_SIDES) * 2 * np.pi / _SIDES
    return np.vstack([_arc(bottom, angles, 0.0), _arc(top, angles, height)])


def wall(bottom: float, top: float, height: float, thickness: float) -> list[Floats]:
    """The segments of a hollow frustum with these outer radii."""
    edges = np.linspace(0, 2 * np.pi, _WALL_SEGMENTS + 1)
    rims = list(product(((bottom, 0.0), (top, height)), (0.0, thickness)))
    return [
        np.vstack([_arc(radius - inset, np.array(ends), z) for (radius, z), inset in rims])
        for ends in pairwise(edges)
    ]


def _arc(radius: float, angles: Floats, z: float) -> Floats:
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), angles * 0 + z])
