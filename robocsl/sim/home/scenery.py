"""Puts walls, furniture and a rug into a MuJoCo model: boxes to collide, and meshes to draw."""

from collections.abc import Sequence

import mujoco
import numpy as np

from robocsl.arrays import Floats
from robocsl.sim.home.furnishing import Piece, block
from robocsl.sim.home.grid import corners_of
from robocsl.sim.rendering.shapes import HIDDEN, SHADOWLESS, Surface, add_material, add_surface
from robocsl.sim.rendering.textures import Texture, generate

_WALL_PATTERNS = ("plain",) * 5 + ("tiles", "planks", "stone", "checks", "ornament")
_FURNITURE_PATTERNS = ("plain", "plain", "planks", "planks", "carpet", "stone", "checks")
_RUG_PATTERNS = ("carpet", "carpet", "ornament", "ornament", "checks", "speckles")
_FINISHES = 8  # For walls, and as many for furniture. Every fourth is near the floor's colour.
_RUG_THICKNESS = 0.001


def add_pieces(
    spec: mujoco.MjSpec,
    body: mujoco.MjsBody,
    pieces: Sequence[Piece],
    floor_colour: Floats,
    rng: np.random.Generator,
) -> None:
    """A geom's name is its obstacle's, a slash and a number. The walls are one obstacle."""
    finishes = {}
    for is_wall, patterns in ((True, _WALL_PATTERNS), (False, _FURNITURE_PATTERNS)):
        textures = [
            generate(rng.choice(patterns), rng, colour)
            for colour in finish_colours(floor_colour, is_wall, rng)
        ]
        finishes[is_wall] = [(texture, add_material(spec, texture)) for texture in textures]
    for index, (piece, turn) in enumerate(zip(pieces, rng.permutation(len(pieces)), strict=True)):
        is_wall = piece.kind == "wall"
        name = "wall" if is_wall else f"{piece.kind}-{index}"
        if not len(piece.sides) and is_wall:
            continue  # it lies behind other walls
        texture, material = finishes[is_wall][turn % _FINISHES]
        drawn = add_surface(spec, body, _surface(piece, texture), material)
        drawn.name, drawn.group = f"{name}/{index}", SHADOWLESS if is_wall else 0
        for number, box in enumerate(piece.boxes):
            low, high = np.array([[*box[:2], piece.bottom], [*box[2:], piece.top]])
            body.add_geom(
                name=f"{name}/{index}.{number}",
                type=mujoco.mjtGeom.mjGEOM_BOX,
                pos=(low + high) / 2,
                size=(high - low) / 2,
                group=HIDDEN,
            )


def add_rug(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, box: Floats, rng: np.random.Generator
) -> None:
    texture = generate(rng.choice(_RUG_PATTERNS), rng, _colour(rng, (0.2, 0.75), 0.12), 512)
    rug = add_surface(spec, body, _surface(block("rug", box, -0.01, _RUG_THICKNESS), texture))
    rug.name, rug.group = "rug", SHADOWLESS


def finish_colours(floor_colour: Floats, is_wall: bool, rng: np.random.Generator) -> list[Floats]:
    greys, tint = ((0.55, 0.92), 0.06) if is_wall else ((0.12, 0.85), 0.11)
    return [
        _colour(rng, greys, tint) if index % 4 else floor_colour + rng.normal(0, 0.025, 3)
        for index in range(_FINISHES)
    ]


def _colour(rng: np.random.Generator, greys: tuple[float, float], tint: float) -> Floats:
    return np.clip(rng.uniform(*greys) + rng.normal(0, tint, 3), 0.03, 0.97)


def _surface(piece: Piece, texture: Texture) -> Surface:
    """The sides that can be seen, the top and any underside. A texture covers a square metre."""
    heights = np.array([piece.bottom, piece.bottom, piece.top, piece.top])
    sides = np.dstack([piece.sides[:, [0, 1, 1, 0]], np.tile(heights, (len(piece.sides), 1))])
    quads, uv = [sides], [np.dstack([sides[..., 0] + sides[..., 1], -sides[..., 2]])]
    outlines = corners_of(piece.boxes)
    levels = [(outlines, piece.top), (outlines[:, ::-1], piece.bottom)]
    for corners, height in levels if piece.bottom or not len(sides) else levels[:1]:
        quads.append(np.dstack([corners, np.full(corners.shape[:2], height)]))
        uv.append(corners)
    vertices = np.vstack(quads).reshape(-1, 3)
    faces = np.arange(len(vertices)).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Surface(vertices, faces, np.vstack(uv).reshape(-1, 2), texture)
