"""The printed calibration board: a ChArUco pattern that fits A4 and Letter, on its long side."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

COLUMNS, ROWS, SQUARE = 6, 4, 0.042
WIDTH, HEIGHT = COLUMNS * SQUARE, ROWS * SQUARE
MIDDLE_HEIGHT = 0.105
"""With the sheet's lower edge on the floor."""

_MARKER = 0.031


@cache
def pattern() -> cv2.aruco.CharucoBoard:
    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard((COLUMNS, ROWS), SQUARE, _MARKER, family)


def board_picture(square_pixels: int = 168) -> NDArray[np.uint8]:
    """In grey levels, with no margin."""
    size = COLUMNS * square_pixels, ROWS * square_pixels
    return np.asarray(pattern().generateImage(size), np.uint8)
