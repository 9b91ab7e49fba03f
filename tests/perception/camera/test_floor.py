from types import SimpleNamespace

import numpy as np
import pytest

from robocsl.perception.camera.floor import foot_pixels


def frame_with(rows, looseness=0.0):
    not_floor = np.zeros((640, 480))
    not_floor[rows, 200:260] = 1
    return SimpleNamespace(
        not_floor=not_floor, loose=not_floor * looseness, is_hidden=np.zeros((640, 480), bool)
    )


@pytest.mark.parametrize(
    ("rows", "looseness"),
    [(slice(0, 640), 0), (slice(0, 300), 0), (slice(400, 460), 0), (slice(580, 640), 1)],
    ids=["a leg at the base", "a leg further off", "a low thing", "an object at the edge"],
)
def test_a_foot_is_the_lowest_row_of_what_stands(rows, looseness):
    feet = foot_pixels(frame_with(rows, looseness))
    assert len(feet) == 15
    assert feet[:, 1] == pytest.approx(rows.stop, abs=4)


@pytest.mark.parametrize(
    ("rows", "looseness"),
    [(slice(580, 640), 0), (slice(400, 430), 0), (slice(400, 404), 1), (slice(0, 0), 0)],
    ids=["a scrap at the edge", "a stripe", "a speck", "bare floor"],
)
def test_a_marking_has_no_foot(rows, looseness):
    assert not len(foot_pixels(frame_with(rows, looseness)))
