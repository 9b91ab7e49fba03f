"""Generates textures that tile: floors, rugs, walls, and the patterns on objects."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats
from robocsl.errors import InputError, describe_unknown
from robocsl.io.pictures import read_picture

Texture = NDArray[np.uint8]
Generator = Callable[[np.random.Generator, Floats, int], Floats]
"""Takes the main colour, from 0 to 1, and the side in pixels."""

_FLOOR_PIXELS, _MAX_PIXELS = 768, 2048
_FLOOR_COLOURS = {
    "planks": (0.66, 0.5, 0.33),
    "tiles": (0.7, 0.72, 0.7),
    "carpet": (0.4, 0.46, 0.55),
}


def generate(name: str, rng: np.random.Generator, colour: object, side: int = 256) -> Texture:
    picture = GENERATORS[name](rng, np.array(colour, float), side)
    return np.asarray(np.clip(picture * 255, 0, 255), np.uint8)


def floor_texture(name: str) -> Texture:
    """The picture in a file, or a generated floor, which is the same every time."""
    if Path(name).suffix:
        return read_texture(Path(name))
    if name not in GENERATORS:
        raise InputError(f"floor: {describe_unknown('floor', name, GENERATORS)}, or give a picture")
    colour = _FLOOR_COLOURS.get(name, (0.62, 0.58, 0.52))
    return generate(name, np.random.default_rng(0), colour, _FLOOR_PIXELS)


def read_texture(path: Path) -> Texture:
    picture = read_picture(path)
    if (scale := _MAX_PIXELS / max(picture.shape)) < 1:
        return np.asarray(cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA), np.uint8)
    return picture


def _noise(rng: np.random.Generator, side: int, across: float, along: float = 0.0) -> Floats:
    """Smooth noise of unit variance, with about so many waves across and along the picture."""
    rows, columns = np.fft.fftfreq(side, 1 / side)[:, None], np.fft.rfftfreq(side, 1 / side)
    gain = (1 + (columns / across) ** 2 + (rows / (along or across)) ** 2) ** -1.2
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((side, side))) * gain)
    return np.asarray((noise - noise.mean()) / noise.std())[..., None]


def _other_colour(rng: np.random.Generator, colour: Floats) -> Floats:
    return np.asarray(colour + rng.uniform(0.3, 0.9) * (rng.uniform(0, 1, 3) ** 1.5 - colour))


def _slabs(
    rng: np.random.Generator, side: int, columns: int, rows: int, is_staggered: bool, joint: float
) -> tuple[Floats, Floats]:
    """A random number for each pixel's slab, and how much of the pixel is in a joint."""
    y, x = np.mgrid[:side, :side] / side
    column = (x * columns).astype(int)
    along = (y * rows + is_staggered * rng.uniform(0, 1, columns)[column]) % rows
    to_edge = np.minimum((x * columns % 1) / columns, (along % 1) / rows) * side
    in_joint = np.clip(joint * side + 0.5 - to_edge, 0, 1)
    shades = rng.standard_normal((columns, rows))
    return shades[column, along.astype(int), None], in_joint[..., None]


def _plain(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    return colour * (1 + rng.uniform(0.005, 0.04) * _noise(rng, side, rng.uniform(3, 30)))


def _planks(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    shade, joint = _slabs(rng, side, int(rng.integers(5, 14)), int(rng.integers(1, 3)), True, 0.002)
    grain = _noise(rng, side, 60, 3) + np.maximum(_noise(rng, side, 14, 8) - 2.2, 0) * -6
    wood = colour * (1 + rng.uniform(0.03, 0.13) * shade + 0.06 * grain)
    return np.asarray(wood * (1 - 0.5 * joint))


def _tiles(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    columns = int(rng.choice([2, 3, 4, 6, 10, 16, 30]))
    rows = max(columns // int(rng.choice([1, 1, 2, 3])), 1)
    shade, joint = _slabs(rng, side, columns, rows, rng.random() < 0.3, rng.uniform(0.002, 0.007))
    glaze = _plain(rng, colour, side) * (1 + rng.uniform(0.01, 0.08) * shade)
    return glaze + joint * (colour * rng.uniform(0.25, 1.3) + rng.normal(0, 0.04, 3) - glaze)


def _carpet(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    pile = rng.uniform(0.06, 0.2) * _noise(rng, side, rng.uniform(60, 250))
    return colour * (1 + pile + 0.03 * _noise(rng, side, 5))


def _stone(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    veins = np.exp(-((_noise(rng, side, rng.uniform(1, 4)) * rng.uniform(5, 14)) ** 2))
    stains = rng.uniform(0.03, 0.14) * _noise(rng, side, rng.uniform(2, 12))
    return colour * (1 + stains + 0.04 * _noise(rng, side, 150) - rng.uniform(0, 0.4) * veins)


def _speckles(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    picture = _plain(rng, colour, side)
    for _ in range(3):
        is_chip = _noise(rng, side, rng.uniform(25, 90)) > rng.uniform(1.1, 1.8)
        picture = np.where(is_chip, _other_colour(rng, colour), picture)
    return picture


def _checks(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    y, x = np.mgrid[:side, :side] * 2 * int(rng.integers(1, 7)) // side
    is_odd = ((x + y * int(rng.integers(0, 2))) % 2)[..., None]  # or else stripes
    return _plain(rng, np.where(is_odd, colour, _other_colour(rng, colour)), side)


def _ornament(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    """A mirrored, repeating motif, as on a rug."""
    half = side // int(rng.choice([4, 8, 16]))
    motif = np.digitize(_noise(rng, half, rng.uniform(1, 3))[..., 0], [-0.8, 0.3, 1.0])
    palette = np.array([_other_colour(rng, colour) if i != 1 else colour for i in range(4)])
    return _carpet(rng, palette[np.pad(motif, (0, side - half), "symmetric")], side)


def _print(rng: np.random.Generator, colour: Floats, side: int) -> Floats:
    """Blocks of colour and lettering, as on a packet."""
    picture = np.full((side, side, 3), colour * 255, np.uint8)
    for _ in range(7):
        x, y, width, height = rng.integers(side // 10, side * 2 // 3, 4).tolist()
        ink = (rng.uniform(0, 1, 3) ** 2 * 255).tolist()
        if rng.random() < 0.4:
            cv2.ellipse(picture, (x, y), (width // 3, height // 4), 0, 0, 360, ink, -1)
        else:
            word = "".join(rng.choice(list("ABCDEKMORSTabcdeorst"), 6))
            cv2.putText(picture, word, (x // 3, y + height // 2), 0, width / 90, ink, side // 60)
    return picture / 255


GENERATORS: dict[str, Generator] = {
    generator.__name__[1:]: generator
    for generator in (
        _plain,
        _planks,
        _tiles,
        _carpet,
        _stone,
        _speckles,
        _checks,
        _ornament,
        _print,
    )
}
