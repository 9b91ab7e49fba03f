"""An occupancy grid of the floor, from pings that look down on it.

A ping says that its beam is empty up to the echo, and that something stands on the arc at that
range. A cell is free once a ping has passed it. All other cells may hold an object.
"""

import base64
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import RoomSpec, Scene
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.arm import Aim

_CELLS_A_BASE_RADIUS = 6.4
_MIN_ECHOES = 2  # So that one spurious range places nothing.
_LOWEST_OBJECT = 0.07  # Metres. A shorter object is heard only where its foot is in the beam.
_ECHO_HEIGHTS = (0.0, 0.07, 0.11, 0.15, 0.19)  # Where on an object an echo may come from.
_BEAM_MARGIN = 2 * DEGREE  # For the error in the heading.
_RANGE_MARGIN_CELLS = 1.4  # For the errors in the range and in the position.
_WALL_STRIP = 0.15  # Metres along each wall that cannot be searched, and must be kept clear.
_MAX_SPREAD = 0.9  # In object radii. Echoes that fix an object less well than this place none.
_CENTRE_DEPTH = 0.35  # In object radii, from the side that echoes to the centre.
_SIGHT_RADII = 8.0  # In base radii: how far away objects are placed, and silence is trusted.


class Beam(NamedTuple):
    place: complex
    height: float
    bearing: float
    pitch: float
    turn: float = 0.0
    """The bearing is known only to within an interval this wide."""


class Detection(NamedTuple):
    place: complex
    sd: float


def search_aim(spec: RobotSpec) -> Aim:
    """Return the aim whose beam covers the floor as near as it can, and still as far as `sight`."""
    assert spec.base is not None
    assert spec.sonar.searching is not None
    reach, height = spec.sonar.searching.reach, spec.sonar.searching.height
    farthest = math.atan2(height, _SIGHT_RADII * spec.base.radius)
    return Aim(reach, height, _BEAM_MARGIN - spec.sonar.half_angle - farthest)


class FloorMap:
    """Arrays have a row for each x, and a column for each y."""

    def __init__(self, spec: RobotSpec, scene: Scene, room: RoomSpec) -> None:
        assert spec.base is not None
        self._half_angle, self._object_radius = spec.sonar.half_angle, scene.object_radius
        self.cell = spec.base.radius / _CELLS_A_BASE_RADIUS
        self.sight = _SIGHT_RADII * spec.base.radius
        xs, ys = (np.arange(self.cell / 2, side, self.cell) for side in (room.length, room.width))
        self.places = places = xs[:, None] + 1j * ys
        gaps = [places.real, places.imag, room.length - places.real, room.width - places.imag]
        self.wall_gaps: Floats = np.min(gaps, axis=0)
        self.bin_gaps: Floats = np.min(
            [np.abs(places - complex(b.x, b.y)) - b.radius for b in scene.all_bins.values()]
            or [np.full(places.shape, np.inf)],
            axis=0,
        )
        self.is_furniture = np.minimum(self.wall_gaps, self.bin_gaps) < 2 * self.cell
        self._is_strip = np.minimum(self.wall_gaps, self.bin_gaps) < _WALL_STRIP
        self._is_free = np.zeros(places.shape, bool)

    @property
    def unknown(self) -> Bools:
        """The cells that may hold an object. A sliver one cell wide could not hide one."""
        cells = ~self._is_free & ~self._is_strip
        return np.asarray(ndimage.binary_opening(cells, np.ones((2, 2))))

    def index(self, places: complex | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = self.places.shape
        x, y = np.real(places) // self.cell, np.imag(places) // self.cell
        return np.clip(x, 0, rows - 1).astype(int), np.clip(y, 0, columns - 1).astype(int)

    def near(self, circles: Iterable[tuple[complex, float]]) -> Bools:
        cells = np.zeros(self.places.shape, bool)
        for centre, radius in circles:
            cells |= np.abs(self.places - centre) <= radius
        return cells

    def mark_free(self, centre: complex, radius: float) -> None:
        self._is_free |= self.near([(centre, radius)])

    def forget(self) -> None:
        self._is_free[:] = False

    def covered(self, beam: Beam, places: np.ndarray, distance: float | None) -> Bools:
        """Return the places where an object would have echoed from nearer than `distance`."""
        reach = (distance or self.sight) - _RANGE_MARGIN_CELLS * self.cell
        ranges, is_inside = self._in_beam(beam, places, (0.0, _LOWEST_OBJECT), -_BEAM_MARGIN)
        return np.asarray((is_inside & (ranges < reach)).any(axis=0))

    def nearest_covered(self, aim: Aim) -> float:
        """Return the least reach at which a ping with this aim would find an object."""
        steepest = self._half_angle - _BEAM_MARGIN - aim.pitch
        return aim.reach + (aim.height - _LOWEST_OBJECT) / math.tan(steepest)

    def add_scan(self, pings: Sequence[tuple[Beam, float | None]]) -> list[Detection]:
        """Add the pings from one place, and return the objects that they locate."""
        for beam, distance in pings:
            self._is_free |= self.covered(beam, self.places, distance)
        arcs = [self._arc(beam, r) for beam, r in pings if r is not None and r < self.sight]
        arcs = [arc for arc in arcs if not (arc & self.is_furniture).any()]
        is_open = ~self._is_free & ~self._is_strip
        detections = []
        while arcs and (votes := np.sum(arcs, axis=0) * is_open).max() >= _MIN_ECHOES:
            peaks, _ = ndimage.label(votes == votes.max(), np.ones((3, 3)))
            cells = peaks == np.bincount(peaks[peaks > 0]).argmax()
            arcs = [arc for arc in arcs if not (arc & cells).any()]
            side, spread = self.places[cells].mean(), float(self.places[cells].std())
            if spread <= _MAX_SPREAD * self._object_radius:
                away = side - pings[0][0].place
                centre = side + _CENTRE_DEPTH * self._object_radius * away / abs(away)
                detections.append(Detection(complex(centre), max(spread, self.cell)))
        return detections

    def encoded(self) -> str:
        return base64.b64encode(np.packbits(self._is_free).tobytes()).decode()

    def restore(self, encoded: str) -> None:
        """Take over a stored grid, unless it is of another size."""
        bits = np.unpackbits(np.frombuffer(base64.b64decode(encoded), np.uint8))
        if len(bits) == 8 * math.ceil(self._is_free.size / 8):
            self._is_free[:] = bits[: self._is_free.size].reshape(self._is_free.shape)

    def _arc(self, beam: Beam, distance: float) -> Bools:
        ranges, is_inside = self._in_beam(beam, self.places, _ECHO_HEIGHTS, _BEAM_MARGIN)
        return np.asarray((is_inside & (np.abs(ranges - distance) <= self.cell)).any(axis=0))

    def _in_beam(
        self, beam: Beam, places: np.ndarray, heights: Sequence[float], margin: float
    ) -> tuple[Floats, Bools]:
        """For each height above each place, return its range and whether it is in the beam.

        With a negative margin it must be so at every possible bearing, and otherwise at any.
        """
        offsets = (places - beam.place) * np.exp(-1j * beam.bearing)
        rises = np.reshape(heights, (-1, *[1] * offsets.ndim)) - beam.height
        across, turned = np.abs(offsets), np.abs(np.angle(offsets))
        ahead = across * np.cos(np.maximum(turned - math.copysign(beam.turn / 2, margin), 0))
        ranges = np.sqrt(across**2 + rises**2)
        along = ahead * math.cos(beam.pitch) + rises * math.sin(beam.pitch)
        return ranges, along > ranges * math.cos(self._half_angle + margin)
