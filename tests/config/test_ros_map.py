import numpy as np
import pytest
from PIL import Image

from robocsl.config import ros_map
from robocsl.config.ros_map import RosMap, read_map, write_map
from robocsl.errors import InputError

KEYS = {
    "image": "map.png",
    "resolution": 0.05,
    "origin": [-1, 2, 0.5],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}


@pytest.fixture
def saved(tmp_path):
    def save(pixels=((0, 254),), **changes):
        Image.fromarray(np.array(pixels, np.uint8)).save(tmp_path / "map.png")
        lines = [f"{key}: {value}" for key, value in (KEYS | changes).items() if value is not None]
        (path := tmp_path / "map.yaml").write_text("\n".join(lines))
        return path

    return save


def test_the_first_row_is_the_bottom_of_the_picture(saved):
    grid = read_map(saved([[0, 254, 254], [205, 254, 0]]))
    assert grid.cells.tolist() == [[-1, 0, 100], [100, 0, 0]]
    assert (grid.cells.dtype, grid.resolution, grid.origin) == (np.int8, 0.05, (-1, 2, 0.5))


@pytest.mark.parametrize(
    ("changes", "cells"),
    [
        ({}, [100, 100, -1, -1, -1, 0, 0]),
        ({"saved_by": "another tool", "mode": "Trinary"}, [100, 100, -1, -1, -1, 0, 0]),
        ({"negate": 1}, [0, -1, -1, -1, 100, 100, 100]),
        ({"negate": "true"}, [0, -1, -1, -1, 100, 100, 100]),
        ({"free_thresh": 0.25}, [100, 100, -1, -1, -1, 0, 0]),
        ({"free_thresh": 0.25, "mode": "scale"}, [100, 100, -1, -1, 0, 0, 0]),
        ({"occupied_thresh": 0.5}, [100, 100, 100, 100, -1, 0, 0]),
        ({"mode": "raw", "negate": 1}, [0, 100, 100, 100, -1, -1, -1]),
    ],
)
def test_shades_become_cells(saved, changes, cells):
    assert read_map(saved([[0, 89, 90, 100, 205, 206, 255]], **changes)).cells.tolist() == [cells]


def test_colours_are_averaged_and_what_is_transparent_is_unknown(saved):
    pixels = [[(0, 255, 0, 255), (255, 255, 150, 255), (255, 255, 255, 0)]]
    assert read_map(saved(pixels, mode="scale")).cells.tolist() == [[100, 0, -1]]


def test_a_written_map_reads_back(tmp_path):
    cells = np.random.default_rng(0).choice(np.array([-1, 0, 100], np.int8), (7, 4))
    write_map(path := tmp_path / "my #1: home.yaml", RosMap(cells, np.float64(0.02), (1e-7, -3, 1)))
    grid = read_map(path)
    assert (grid.cells.tolist(), grid.resolution) == (cells.tolist(), 0.02)
    assert grid.origin == (1e-7, -3, 1)
    assert path.with_suffix(".pgm").read_bytes().startswith(b"P5")
    with pytest.raises(InputError, match="YAML file"):
        write_map(tmp_path / "home.pgm", grid)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"resolution": None}, "resolution: this key is missing"),
        ({"resolution": 0}, "resolution"),
        ({"resolution": "nan"}, "resolution"),
        ({"origin": [0, 0]}, "origin"),
        ({"mode": "binary"}, "trinary"),
        ({"free_thresh": 0.9}, "swap them"),
        ({"image": "gone.pgm"}, "gone.pgm cannot be read"),
        ({"image": "map.yaml"}, "no image"),
    ],
)
def test_a_bad_map_is_explained(saved, changes, message):
    with pytest.raises(InputError, match=message):
        read_map(saved(**changes))


def test_a_picture_alone_and_a_huge_map_are_refused(saved, monkeypatch):
    with pytest.raises(InputError, match="give the YAML file"):
        read_map(saved().with_suffix(".png"))
    monkeypatch.setattr(ros_map, "MAX_CELLS", 1)
    with pytest.raises(InputError, match="limit of 1 cells"):
        read_map(saved())
