"""The sonar as a perceiver: pings that look down on the floor, to clear spots and objects.

A ping says that its beam is empty up to the echo, and that something stands on the arc at that
range. A beam has no sharp edge, so only its core clears the floor, and an echo may have come from
well outside that.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.config.hand import SonarSpec
from robocsl.perception.percepts import Detection, Percept
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Observation, Range

CORE, _FRINGE = 2 / 3, 4 / 3  # Of the beam's nominal half angle.
LOWEST_OBJECT = 0.07
"""A shorter one is heard only where its foot is in the beam."""

_ECHO_HEIGHTS = np.linspace(0, 0.65, 5)  # Where on an object, as shares of the sonar's height.
_LOST_IN_A_ROW = 2  # A gap of no more pings than this, in an echo, is filled in.
_MIN_ECHOES = 2  # So that one spurious range places nothing.
_MAX_SPREAD = 0.9  # In object radii. Echoes that fix an object less well than this place none.
_USUAL_RADIUS, _CENTRE_DEPTH = 0.75, 0.5  # In object radii; the second from the side that echoes.

Mask = Callable[[Floats], Bools]
"""Says something of each point in the base's frame."""


class FloorPerceiver:
    def __init__(self, sonar: SonarSpec, object_radius: float, sight: float, cell: float) -> None:
        self._sonar, self._object_radius, self._cell = sonar, object_radius, cell
        steps = np.arange(-sight, sight, 0.7 * cell)
        self._lattice = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1)
        self._is_in_sight = sight > np.hypot(*self._lattice.T).T

    def perceive(
        self, seen: Observation, is_open: Mask, is_explained: Callable[[Range, Floats], bool]
    ) -> Percept:
        """`is_open` is floor that may hold an object. `is_explained` gets each echo's arc."""
        where = self._is_in_sight & is_open(self._lattice)
        points, is_free = self._lattice[where], np.zeros(where.sum(), bool)
        for ping in seen.ranges:
            is_free |= self._cleared(ping, points)
        around, arcs = self._lattice[self._is_in_sight], []
        for ping in (ping for ping in seen.ranges if ping.range is not None):
            arc = self._on_arc(ping, points) & ~is_free
            if arc.any() and not is_explained(ping, around[self._on_arc(ping, around)]):
                arcs.append(arc)
        free = np.pad(points[is_free], ((0, 0), (0, 1)), constant_values=1.0)
        found = tuple(self._crossings(arcs, where))
        return Percept(seen.time, seen.odometry, free=free, searched=free, detections=found)

    def _cleared(self, ping: Range, points: Floats) -> Bools:
        """Where even the lowest object would have echoed sooner."""
        reach = (ping.range or math.inf) - 2 * self._sonar.tolerance
        ranges, cosines = _seen_by(ping, points, np.array([0, LOWEST_OBJECT]), ping.turn / 2)
        is_in_core = cosines > math.cos(CORE * self._sonar.half_angle)
        return np.asarray((is_in_core & (ranges < reach)).any(axis=0))

    def _on_arc(self, ping: Range, points: Floats) -> Bools:
        assert ping.range is not None
        ranges, cosines = _seen_by(ping, points, _ECHO_HEIGHTS * ping.height, -ping.turn / 2)
        is_in_beam = cosines > math.cos(_FRINGE * self._sonar.half_angle)
        return np.asarray((is_in_beam & (np.abs(ranges - ping.range) <= self._cell)).any(axis=0))

    def _crossings(self, arcs: list[Bools], where: Bools) -> list[Detection]:
        """An object is where the most arcs cross. It explains those, and the rest vote again."""
        found, radius = [], self._object_radius
        while arcs and (votes := np.sum(arcs, axis=0)).max() >= _MIN_ECHOES:
            is_best = np.zeros(where.shape, bool)
            is_best[where] = votes == votes.max()
            peaks, _ = ndimage.label(is_best, np.ones((3, 3)))
            peak = peaks == np.bincount(peaks[is_best]).argmax()
            arcs = [arc for arc in arcs if not (arc & peak[where]).any()]
            points = self._lattice[peak]
            if np.hypot(*points.std(axis=0)) <= _MAX_SPREAD * radius:
                side = Pose(*points.mean(axis=0).tolist())
                place = side._replace(heading=math.atan2(side.y, side.x))
                place = place.ahead(_CENTRE_DEPTH * radius)._replace(heading=0.0)
                found.append(Detection(place, _USUAL_RADIUS * radius, math.hypot(*place[:2])))
        return found


def without_lost_pings(sweep: Sequence[Range]) -> list[Range]:
    """A lost ping must not clear the floor under an object, so it takes its neighbours' range."""
    ranges = [ping.range or math.inf for ping in sweep]
    filled = ndimage.grey_opening(ranges, _LOST_IN_A_ROW + 1, mode="constant", cval=0)
    # A gap at either end has one neighbour, and a sweep may be too short to judge.
    return [
        ping._replace(range=None if math.isinf(distance) else distance)
        for ping, distance in zip(sweep, filled.tolist(), strict=True)
        if distance > 0
    ]


def widened(sweep: Sequence[Range], beyond: float) -> list[Range]:
    """Far off the beam is narrow, and a small error in heading could clear a thin object's floor.

    So an echo from so far is given to the pings on either side too.
    """
    ranges = [ping.range or math.inf for ping in sweep]
    far = [math.inf, *(each if each > beyond else math.inf for each in ranges), math.inf]
    nearest = map(min, ranges, far, far[2:])
    return [
        p._replace(range=None if math.isinf(r) else r) for p, r in zip(sweep, nearest, strict=True)
    ]


def _seen_by(ping: Range, points: Floats, heights: Floats, swing: float) -> tuple[Floats, Floats]:
    """For each height over each point: its range, and the cosine of its angle from the beam's axis.

    Each point is taken to lie `swing` further round, since the sonar turned during the ping.
    """
    x, y = (points - [ping.x, ping.y]).T
    across, rises = np.hypot(x, y), heights[:, None] - ping.height
    turned = np.abs((np.arctan2(y, x) - ping.yaw + np.pi) % (2 * np.pi) - np.pi)
    ahead, ranges = across * np.cos(np.maximum(turned + swing, 0)), np.hypot(across, rises)
    return ranges, (ahead * math.cos(ping.pitch) + rises * math.sin(ping.pitch)) / ranges
