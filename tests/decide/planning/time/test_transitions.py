import numpy as np
import pytest

from robocsl.decide.case import Queue
from robocsl.decide.planning.time.transitions import TimeGrid


@pytest.mark.parametrize(
    ("rounding", "cells"), [("down", [0, 0, 3, 4, 4]), ("nearest", [0, 1, 3, 4, 4])]
)
def test_one_time_and_many_times_find_the_same_cells(rounding, cells):
    grid, seconds = TimeGrid(0.1, rounding, 5), [0, 0.06, 0.3, 7, 1e300]
    assert [grid.cell(elapsed, Queue()) for elapsed in seconds] == cells
    assert grid.cells_at(np.array(seconds)).tolist() == cells
