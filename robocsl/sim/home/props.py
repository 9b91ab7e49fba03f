"""Household objects that robocsl generates from convex solids. Lengths here are in millimetres."""

import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from robocsl.arrays import Floats
from robocsl.errors import InputError, describe_unknown
from robocsl.sim.physics.solids import box, frustum, wall
from robocsl.sim.rendering.shapes import Shape, Surface
from robocsl.sim.rendering.textures import generate

_Triple = tuple[float, float, float]
_RED, _GREEN, _BLUE = (0.85, 0.13, 0.1), (0.15, 0.6, 0.25), (0.12, 0.3, 0.8)
_YELLOW, _ORANGE, _PURPLE = (0.95, 0.82, 0.15), (0.95, 0.5, 0.1), (0.5, 0.2, 0.6)
_WHITE, _BLACK, _BROWN = (0.92, 0.92, 0.9), (0.1, 0.1, 0.11), (0.4, 0.24, 0.12)
_OBLIQUE = np.array([[1, 0.2], [0.3, 1], [0.6, -0.8]]) / 110
"""Projects a texture from the side, so that no face of a box is left with a single colour."""


class Piece(NamedTuple):
    """Convex solids that share one texture."""

    solids: Sequence[Floats]
    colour: _Triple
    pattern: str = "plain"


def ellipsoid(centre: _Triple, radii: _Triple | float, count: int = 160) -> Floats:
    """Points spread evenly over the surface, on a Fibonacci spiral."""
    z, angle = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - z**2)
    unit = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z])
    return np.asarray(unit * np.array(radii) + centre)


def tube(path: Sequence[_Triple], radii: Sequence[_Triple | float]) -> list[Floats]:
    """A smooth solid that runs through these points."""
    ends = [ellipsoid(point, radius, 60) for point, radius in zip(path, radii, strict=True)]
    return [np.vstack(pair) for pair in pairwise(ends)]


def _disc(centre: _Triple, radius: float, height: float, axes: str = "xyz") -> Floats:
    """A cylinder along the last of `axes`."""
    upright = frustum(radius, radius, height) - [0, 0, height / 2]
    return np.asarray(upright[:, [axes.index(axis) for axis in "xyz"]] + centre)


def _props() -> dict[str, list[Piece]]:
    wheels = [_disc((x, y, 11), 11, 8, "xzy") for x in (-30, 30) for y in (-19, 19)]
    studs = [_disc((x, y, 27), 5, 6) for x in (-24, -8, 8, 24) for y in (-8, 8)]
    arc = [(70 * np.sin(a), 70 - 70 * np.cos(a), 16.0) for a in np.linspace(-1, 1, 6)]
    heel, cuff = (24, 24, 10), (22, 22, 7)
    return {
        "ball": [Piece([ellipsoid((0, 0, 27), 27, 400)], _RED, "checks")],
        "banana": [Piece(tube(arc, [5, 14, 16, 16, 14, 5]), _YELLOW, "stone")],
        "brick": [Piece([box((-32, 32), (-16, 16), (0, 24)), *studs], _BLUE)],
        "can": [
            Piece([_disc((0, 0, 45), 26, 84)], _GREEN, "print"),
            Piece([_disc((0, 0, 45), 24, 90)], (0.7, 0.7, 0.72)),
        ],
        "car": [
            Piece([box((-48, 48), (-18, 18), (8, 26)), box((-28, 14), (-16, 16), (26, 42))], _RED),
            Piece([box((-24, 16), (-17, 17), (29, 38))], (0.6, 0.8, 0.95)),
            Piece(wheels, _BLACK),
        ],
        "carton": [Piece([box((-42, 42), (-26, 26), (0, 30))], _ORANGE, "print")],
        "cup": [Piece([*wall(21, 28, 62, 3), frustum(21, 21, 4)], _PURPLE)],
        "duck": [
            Piece([ellipsoid((0, 0, 20), (36, 24, 20)), ellipsoid((20, 0, 48), 16)], _YELLOW),
            Piece([ellipsoid((38, 0, 46), (11, 9, 4))], _ORANGE),
            Piece([ellipsoid((28, y, 54), 3, 30) for y in (-11, 11)], _BLACK),
        ],
        "marker": [
            Piece([_disc((0, 0, 9), 8, 100, "zyx")], _WHITE, "print"),
            Piece([_disc((60, 0, 9), 9, 36, "zyx")], _GREEN),
        ],
        "remote": [
            Piece([box((-70, 70), (-21, 21), (0, 17))], _BLACK),
            Piece([_disc((x, y, 18), 4, 3) for x in range(-50, 40, 18) for y in (-10, 10)], _WHITE),
        ],
        "shoe": [
            Piece(tube([(-48, 0, 5), (48, 0, 5)], [(24, 24, 5), (28, 28, 5)]), _WHITE),
            Piece(
                tube([(-46, 0, 34), (48, 0, 17)], [(23, 22, 30), (26, 25, 13)]), _BROWN, "carpet"
            ),
        ],
        "sock": [
            Piece(
                tube([(-70, 0, 7), (15, 0, 10), (55, 42, 9)], [cuff, heel, cuff]), _BLUE, "checks"
            )
        ],
    }


def prop(name: str) -> Shape:
    if name not in (props := _props()):
        raise InputError(describe_unknown("prop", name, props))
    return assembled(props[name], np.random.default_rng(zlib.crc32(name.encode())))


def assembled(pieces: Sequence[Piece], rng: np.random.Generator) -> Shape:
    surfaces = []
    for solids, colour, pattern in pieces:
        corners = np.vstack([_triangles(solid) for solid in solids]).reshape(-1, 3)
        faces = np.arange(len(corners)).reshape(-1, 3)
        texture = generate(pattern, rng, colour, 128)
        surfaces.append(Surface(corners / 1000, faces, corners @ _OBLIQUE + 0.5, texture))
    return Shape(tuple(surfaces), tuple(s / 1000 for piece in pieces for s in piece.solids))


def _triangles(points: Floats) -> Floats:
    """The faces of the convex hull, each anticlockwise as seen from outside."""
    hull = ConvexHull(points)
    corners = points[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_outward = (normals * hull.equations[:, :3]).sum(axis=1) > 0
    return np.asarray(np.where(is_outward[:, None, None], corners, corners[:, ::-1]))
