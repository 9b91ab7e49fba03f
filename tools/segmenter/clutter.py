"""Random objects and floors, far more varied than the presets. Lengths are in millimetres."""

import colorsys
import string
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from skimage import data

from robocsl.sim.home.props import Piece, assembled, ellipsoid, tube
from robocsl.sim.physics.solids import box, frustum, wall
from robocsl.sim.rendering.textures import generate

FLOORS = (
    ["planks"] * 3 + ["tiles"] * 3 + ["carpet", "stone", "stone", "speckles", "plain", "checks"]
)
FLOORS += ["ornament"]
PATTERNS = ["plain"] * 5 + ["print"] * 3 + ["stone", "checks", "speckles", "carpet"]


def random_colour(rng, saturation=1.0):
    is_grey = rng.random() < 0.3
    vividness = rng.uniform(0, 0.1) if is_grey else rng.uniform(0.2, 1) * saturation
    return colorsys.hsv_to_rgb(rng.random() ** 1.7, vividness, rng.uniform(0.08, 1))


def random_floor(rng):
    """Return a texture and its main colour."""
    name = rng.choice(FLOORS)
    colour = np.maximum(random_colour(rng, 0.55), 0.2)
    if name == "planks" and rng.random() < 0.7:
        colour = colorsys.hsv_to_rgb(*rng.uniform([0.04, 0.2, 0.3], [0.12, 0.65, 0.9]))
    texture = generate(name, rng, colour, 768)
    side = int(rng.choice([256, 512, 768]))
    return cv2.resize(texture, (side, side), interpolation=cv2.INTER_AREA), colour


def random_shape(rng, floor_colour):
    """A fifth of the objects are near the floor's colour."""
    main = random_colour(rng)
    if rng.random() < 0.2:
        main = np.clip(
            np.multiply(floor_colour, rng.uniform(0.7, 1.3)) + rng.normal(0, 0.04, 3), 0, 1
        )
    groups = rng.choice([_lump, _lump, _utensil, _creature, _vessel])(rng)
    colours = [main if rng.random() < 0.6 else random_colour(rng) for _ in groups]
    pieces = [Piece(g, c, rng.choice(PATTERNS)) for g, c in zip(groups, colours, strict=True)]
    return assembled(pieces, rng)


def lifelike_shape(rng, floor_colour):
    """A packet, a tin or a figure, which is printed or painted as real ones are."""
    if is_packet := rng.random() < 0.45:
        half = rng.uniform([20, 15, 9], [50, 35, 25]) * [rng.choice([1, 1, 2]), 1, 1]
        solid = _solid(rng, half) if rng.random() < 0.3 else box(*((-h, h) for h in half))
        shape = assembled([Piece([solid], (1, 1, 1))], rng)
    else:
        shape = random_shape(rng, floor_colour)
    texture = _label(rng) if is_packet else cv2.GaussianBlur(_photograph(rng), (0, 0), 2)
    scale = rng.uniform(0.7, 1.6) if is_packet else rng.uniform(0.3, 1)
    surfaces = (replace(each, texture=texture, uv=each.uv * scale) for each in shape.surfaces)
    return replace(shape, surfaces=tuple(surfaces))


def _photograph(rng):
    """Part of one of scikit-image's samples, in another hue."""
    picture = rng.choice([data.astronaut, data.coffee, data.chelsea, data.rocket])()
    side = rng.integers(60, 280)
    row, column = rng.integers(np.subtract(picture.shape[:2], side))
    part = picture[row : row + side, column : column + side, rng.permutation(3)]
    return cv2.resize(part, (256, 256))


def _label(rng):
    """A coloured ground, with a picture, a name and panels of small print."""
    label = np.full((256, 256, 3), np.multiply(random_colour(rng), 255), np.uint8)
    letters = list(string.ascii_letters + " " * 9)
    for _ in range(rng.integers(2, 6)):
        (x, y), (width, height) = rng.integers(0, 190, 2).tolist(), rng.integers(50, 170, 2)
        panel, chance = label[y : y + height, x : x + width].copy(), rng.random()
        if chance < 0.3:
            panel = cv2.resize(_photograph(rng), panel.shape[1::-1])
        elif chance < 0.7:
            panel[:] = rng.uniform(170, 250)
            for line in range(8, height, rng.integers(7, 12)):
                cv2.putText(panel, "".join(rng.choice(letters, 40)), (2, line), 0, 0.25, (40,) * 3)
        else:
            ink = np.multiply(random_colour(rng), 255).tolist()
            cv2.putText(panel, "".join(rng.choice(letters, 7)), (2, 40), 2, 1.2, ink, 3)
        label[y : y + height, x : x + width] = panel
    return label


def _solid(rng, half):
    kind = rng.integers(3)
    if kind == 0:
        return box(*((-h, h) for h in half))
    if kind == 1:
        return ellipsoid((0, 0, 0), tuple(half))
    return frustum(half[0], half[0] * rng.uniform(0.6, 1), 2 * half[2]) - [0, 0, half[2]]


def _lump(rng):
    half = rng.uniform([12, 8, 10], [35, 32, 40]) * [1, 1, rng.choice([1, 1, 2.2])]
    turns = Rotation.random(rng.choice([0, 0, 1, 3]), rng)
    knobs = [
        _solid(rng, half * rng.uniform(0.2, 0.7, 3)) + turn.apply(half) * 0.7 for turn in turns
    ]
    return [[solid] for solid in (_solid(rng, half), *knobs)]


def _utensil(rng):
    length, width, thickness = rng.uniform([50, 4, 2], [120, 14, 9])
    handle = tube([(-length, 0, 0), (length / 3, 0, 0)], [(8, width, thickness), (4, 4, 3)])
    if rng.random() < 0.4:
        angles = np.linspace(0, 2 * np.pi, 8)
        ring = [(length / 3 + 20 + 20 * np.cos(a), 15 * np.sin(a), 0) for a in angles]
        return [handle, tube(ring, [4] * len(ring))]
    return [
        handle,
        [_solid(rng, rng.uniform([15, 8, 2], [35, 22, 8])) + np.array([length / 2, 0, 0])],
    ]


def _creature(rng):
    half = rng.uniform([20, 12, 12], [55, 26, 28])
    groups = [[_solid(rng, half)]]
    for _ in range(rng.integers(3, 8)):
        root = rng.uniform(-0.7, 0.7, 3) * half
        end = root + Rotation.random(None, rng).apply([rng.uniform(25, 70), 0, 0]) * [1, 0.5, 1]
        groups.append(tube([root, end], [rng.uniform(5, 12), rng.uniform(2, 13)]))
    return groups


def _vessel(rng):
    radius, height = rng.uniform([18, 25], [38, 90])
    return [[*wall(radius * 0.8, radius, height, 3), frustum(radius * 0.8, radius * 0.8, 3)]]
