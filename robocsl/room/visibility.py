"""Predicts which floor a sweep would find free. The beam is wide, so shadows are wide too."""

import math
from collections.abc import Sequence

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.scene import RoomSpec

_COUNT = 60
_BEARINGS = np.arange(_COUNT) * math.tau / _COUNT


def free_ranges(
    places: np.ndarray,
    cells: np.ndarray,
    circles: Sequence[tuple[complex, float]],
    room: RoomSpec,
    half_angle: float,
) -> Floats:
    """Return how far a sweep from each place would reach in the direction of each cell."""
    walls = [_to_wall(places[:, None], _BEARINGS + side * half_angle, room) for side in (-1, 1)]
    echoes = np.minimum(*walls)
    for centre, radius in circles:
        offsets = (centre - places)[:, None]
        off_axis = np.abs(np.angle(offsets * np.exp(-1j * _BEARINGS)))
        is_heard = off_axis < half_angle + np.arctan2(radius, np.abs(offsets))
        echoes = np.where(is_heard, np.minimum(echoes, np.abs(offsets) - radius), echoes)
    # A ping counts only as far as a neighbour agrees. It then frees the bearings beside it too.
    echoes = np.minimum(echoes, _farther_neighbour(echoes))
    reach = np.maximum(echoes, _farther_neighbour(echoes))
    indices = np.rint(np.angle(cells - places[:, None]) / math.tau * _COUNT).astype(int) % _COUNT
    return np.take_along_axis(reach, indices, axis=1)


def _farther_neighbour(ranges: Floats) -> Floats:
    return np.asarray(np.maximum(np.roll(ranges, 1, axis=1), np.roll(ranges, -1, axis=1)))


def _to_wall(places: np.ndarray, bearings: Floats, room: RoomSpec) -> Floats:
    def along(at: Floats, rate: Floats, size: float) -> Floats:
        return np.asarray(np.where(rate > 0, size - at, at) / np.maximum(np.abs(rate), 1e-9))

    x, y = (
        along(places.real, np.cos(bearings), room.length),
        along(places.imag, np.sin(bearings), room.width),
    )
    return np.asarray(np.minimum(x, y))
