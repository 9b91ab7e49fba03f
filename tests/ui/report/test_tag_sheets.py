import cv2
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from robocsl.config.units import INCH
from robocsl.robot.cameras import board
from robocsl.ui.report.tag_sheets import _board_page


def test_the_printed_board_is_read_at_its_true_size_and_height():
    canvas = FigureCanvasAgg(page := _board_page())
    canvas.draw()
    grey = np.asarray(canvas.buffer_rgba())[..., 0].copy()
    pixels = cv2.aruco.CharucoDetector(board.pattern()).detectBoard(grey)[0].reshape(-1, 2)
    corners, height = pixels * INCH / page.dpi, len(grey) * INCH / page.dpi
    assert corners[-1] - corners[0] == pytest.approx([4 * board.SQUARE, 2 * board.SQUARE], abs=5e-4)
    assert height - corners[:, 1].mean() == pytest.approx(board.MIDDLE_HEIGHT, abs=1e-3)
