"""The printed tags that mark bins and walls: their family, their size and their numbers."""

import zlib
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from robocsl.decide.labels import fold

SHEET_SIDE = 0.15
"""Metres, with the white margin."""
SQUARE_SIDE = 0.12
"""Of the black square, which is 8 of the sheet's 10 cells."""
BIN_TAGS, WALL_TAGS = range(500), range(500, 587)
"""The numbers in AprilTag's 36h11 family that each kind of place may use."""


def tag_for(bin: str, taken: Collection[int]) -> int:
    """A new bin's tag. It follows from the name, so a printed one suits any state folder.

    >>> tag_for("toys", []), tag_for("Toys", [tag_for("toys", [])]) - tag_for("toys", [])
    (343, 1)
    """
    first = zlib.crc32(fold(bin).encode())
    candidates = ((first + step) % len(BIN_TAGS) for step in BIN_TAGS)
    return next(tag for tag in candidates if tag not in taken)


def tag_picture(tag: int, cell_pixels: int = 32) -> NDArray[np.uint8]:
    """The whole sheet, in grey levels."""
    import cv2

    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    square = cv2.aruco.generateImageMarker(family, tag, 8 * cell_pixels)
    return np.pad(square, cell_pixels, constant_values=255).astype(np.uint8)
