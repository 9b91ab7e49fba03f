"""Draws random furnished homes as ROS maps, for training.

python -m tools.segmenter.homes FOLDER [--count N] [--seed N]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from robocsl.config.ros_map import FREE, OCCUPIED, RosMap, write_map

_RESOLUTION = 0.05  # Every other length here is in cells.
_SIDES, _NARROWEST_ROOM, _WALL, _DOORS, _PASSAGE = (80, 170), 44, 2, (15, 22), 13
_CELLS_A_PIECE, _RAGGED_SHARE = 700, 0.5

Cells = NDArray[np.int8]


def random_home(rng: np.random.Generator, folder: Path) -> Path:
    """Write a map of rooms, doors, furniture and legs into `folder`, and return its YAML file."""
    cells = np.full(rng.integers(*_SIDES, 2), FREE, np.int8)
    keep_clear = np.zeros(cells.shape, bool)
    _divide(cells, keep_clear, rng)
    cells = np.pad(cells, _WALL, constant_values=OCCUPIED)
    if rng.random() < _RAGGED_SHARE:
        cells = _as_mapped(cells, rng)
    path = folder / f"home-{rng.integers(1 << 32):08x}.yaml"
    write_map(path, RosMap(cells, _RESOLUTION))
    return path


def _divide(cells: Cells, keep_clear: NDArray[np.bool_], rng: np.random.Generator) -> None:
    """Binary space partitioning, with a door in each new wall. The arrays are views."""
    if cells.shape[0] < cells.shape[1]:
        cells, keep_clear = cells.T, keep_clear.T
    length, width = cells.shape
    rows = range(_NARROWEST_ROOM, length - _NARROWEST_ROOM)
    choices = [row for row in rows if not keep_clear[row : row + _WALL].any()]
    if not choices or (length < 110 and rng.random() < 0.4):
        _furnish(cells, keep_clear, rng)
        return
    wall, door = rng.choice(choices), rng.integers(*_DOORS)
    post = rng.integers(2, width - door - 2)
    cells[wall : wall + _WALL, :post] = cells[wall : wall + _WALL, post + door :] = OCCUPIED
    keep_clear[wall - _PASSAGE : wall + _WALL + _PASSAGE, post : post + door] = True
    for side in (slice(wall), slice(wall + _WALL, None)):
        _divide(cells[side], keep_clear[side], rng)


def _furnish(room: Cells, keep_clear: NDArray[np.bool_], rng: np.random.Generator) -> None:
    """Each piece leaves a passage to every other, and stands against a wall or well off it."""
    taken = np.zeros(room.shape, bool)
    for _ in range(3 * room.size // _CELLS_A_PIECE):
        turns = rng.integers(4)
        view, used, doors = (np.rot90(each, turns) for each in (room, taken, keep_clear))
        depth, width = rng.integers(7, 17), rng.integers(7, 30)
        is_free_standing = rng.random() < 0.4
        margin = _PASSAGE * is_free_standing
        spare = np.subtract(view.shape, (depth + _PASSAGE, width + margin))
        if (spare <= margin).any():
            continue
        row, column = rng.integers(margin, spare) * [is_free_standing, 1]
        window = np.s_[row : row + depth, column : column + width]
        if used[window].any() or doors[window].any():
            continue
        _draw_piece(view[window], rng, has_legs=rng.random() < 0.3 + 0.4 * is_free_standing)
        top, left = max(row - _PASSAGE, 0), max(column - _PASSAGE, 0)
        used[top : row + depth + _PASSAGE, left : column + width + _PASSAGE] = True


def _draw_piece(cells: Cells, rng: np.random.Generator, has_legs: bool) -> None:
    if has_legs:
        leg = rng.integers(1, 3)
        ends = np.r_[:leg, -leg:0]
        cells[np.ix_(ends, ends)] = OCCUPIED
    elif rng.random() < 0.2:  # a pouffe or a plant pot
        radius = min(cells.shape) / 2
        cells[np.hypot(*(np.indices(cells.shape) + 0.5 - radius)) < radius] = OCCUPIED
    else:
        cells[:] = OCCUPIED


def _as_mapped(cells: Cells, rng: np.random.Generator) -> Cells:
    """Bend the plan by a cell or so, which makes its walls ragged, as in a robot's map."""
    rows, columns = cells.shape
    bends = cv2.resize(rng.normal(0, 0.7, (rows // 12, columns // 12, 2)), (columns, rows))
    y, x = np.rint(np.indices(cells.shape) + bends.transpose(2, 0, 1)).astype(int)
    return cells[y.clip(0, rows - 1), x.clip(0, columns - 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(options.seed)
    for _ in range(options.count):
        print(random_home(rng, options.folder))


if __name__ == "__main__":
    main()
