"""An occupancy grid (Moravec and Elfes 1985), in bounded log odds, so that it can change."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Bools, Floats
from robocsl.robot.kinematics.frames import Pose

CELL = 0.05
"""Of a home's grid."""

_HIT, _MISS = 1.7, -1.2  # One trusted hit outweighs all earlier misses, so a newcomer shows.
_BOUNDS = -1.0, 3.0
_OCCUPIED, _FREE, _CERTAIN = 0.3, -0.1, 1.6
_NEWCOMER = 1.4  # The bound on floor that was once clear. One trusted miss shows that it has left.
_PASSED = 0.18
_RECENT_SECONDS, _PAUSE_SECONDS = 20.0, 6.0  # A hit is believed so long; on once clear floor, less.
_LONG_STAY = 9.0  # Seconds. What stays so long, where the robot has never driven, is no passer-by.
_TRUSTED = 0.6
_GROWTH = 40  # Cells.
_SPOT_SPACING = 0.0175  # So that spots at any angle miss none of the finest cells.

Cells = tuple[NDArray[np.intp], NDArray[np.intp]]


class Evidence(NamedTuple):
    """What was seen from one place, as rows of x, y and trust in the base's frame there."""

    time: float
    free: Floats
    occupied: Floats
    overhangs: Floats
    searched: Floats


class Grid:
    """Its arrays are indexed by x and then y, and grow to hold whatever is seen."""

    def __init__(self, cell: float = CELL) -> None:
        self.cell = cell
        self.corner = np.array([-_GROWTH, -_GROWTH])
        """The first cell's place, in cells from the origin."""
        shape = 2 * _GROWTH, 2 * _GROWTH
        self.log_odds = np.zeros(shape, np.float32)
        self.overhead = np.zeros(shape, np.float32)
        """The evidence that something hangs over each cell."""
        self.seen_at = np.full(shape, -np.inf, np.float32)
        """When each cell was last seen to be clear, from near enough to trust."""
        self.hit_at = self.seen_at.copy()
        """Likewise, when it was last seen to be blocked."""
        self.blocked_since = self.seen_at.copy()
        """When it was first seen to be blocked, after it was last seen to be clear."""
        self.is_searched = np.zeros(shape, bool)

    @property
    def is_tall(self) -> Bools:
        """Where the raised hand would meet something."""
        return self.overhead > 1

    @property
    def has_foot(self) -> Bools:
        """Where something stands on the floor."""
        return self.log_odds > _OCCUPIED

    @property
    def is_occupied(self) -> Bools:
        return self.has_foot | self.is_tall

    @property
    def is_free(self) -> Bools:
        return (self.log_odds < _FREE) & ~self.is_tall

    @property
    def is_clear(self) -> Bools:
        """Free beyond doubt."""
        return self.log_odds < _BOUNDS[0] / 2

    def is_doubtful(self, now: float) -> Bools:
        """Obstacles that may not be there: seen only from afar, or come lately, as people do."""
        has_stayed = (self.hit_at > self.blocked_since + _LONG_STAY) & (self.overhead >= 0)
        was_clear = np.isfinite(self.seen_at)
        is_weak = np.where(was_clear, ~has_stayed, self.log_odds < _CERTAIN)
        is_weak &= self.overhead < _CERTAIN
        is_old = now - self.hit_at > np.where(was_clear, _PAUSE_SECONDS, _RECENT_SECONDS)
        return np.asarray(self.is_occupied & is_weak & is_old)

    def has_passed(self, place: Pose) -> bool:
        """Whether the robot has been there, with its arm raised."""
        return bool(self.overhead[self.cells(place)] < 0)

    def cells(self, points: object) -> Cells:
        """The cell of each x and y. A point outside the grid gets the nearest one."""
        indices = np.floor(np.asarray(points)[..., :2] / self.cell).astype(int) - self.corner
        x, y = np.moveaxis(np.clip(indices, 0, np.array(self.log_odds.shape) - 1), -1, 0)
        return x, y

    def points(self, cells: object) -> Floats:
        """The centre of each cell, given as a row of two indices."""
        return np.asarray((np.asarray(cells) + self.corner + 0.5) * self.cell)

    def disc(self, centre: Pose, radius: float) -> Bools:
        mask = np.zeros(self.log_odds.shape, bool)
        (left, right), (low, high) = self.cells(np.add(centre[:2], [[-radius], [radius]]))
        x, y = np.ogrid[left : right + 1, low : high + 1]
        middle = np.divide(centre[:2], self.cell) - self.corner - 0.5
        mask[x, y] = np.hypot(x - middle[0], y - middle[1]) * self.cell < radius
        return mask

    def add(self, pose: Pose, evidence: Evidence) -> None:
        free, occupied, overhangs, searched = (placed(pose, rows) for rows in evidence[1:])
        self.hold(np.vstack([free, occupied, overhangs, [[pose.x, pose.y, 0]]]))
        clear, hit = self.cells(free), self.cells(occupied)
        # Indexed assignment counts a cell once, however many spots fall in it.
        before = self.log_odds[hit]
        self.log_odds[clear] = np.maximum(self.log_odds[clear] + _MISS * free[:, 2], _BOUNDS[0])
        most = np.where(np.isfinite(self.seen_at[hit]), _NEWCOMER, _BOUNDS[1])
        self.log_odds[hit] = np.minimum(before + _HIT * occupied[:, 2], most)
        self._add_overhangs(pose, overhangs)
        self.seen_at[self.cells(free[free[:, 2] > _TRUSTED])] = evidence.time
        for rows in (occupied, overhangs):
            cells = self.cells(rows[rows[:, 2] > _TRUSTED])
            is_new = self.hit_at[cells] <= self.seen_at[cells]
            self.blocked_since[cells] = np.where(is_new, evidence.time, self.blocked_since[cells])
            self.hit_at[cells] = evidence.time
        self.is_searched[self.cells(searched)] = True

    def _add_overhangs(self, pose: Pose, overhangs: Floats) -> None:
        """Where the robot has passed, parallax comes from a walker far more often than a shelf."""
        for rows in (overhangs[overhangs[:, 2] < 0], overhangs[overhangs[:, 2] > 0]):
            before = self.overhead[above := self.cells(rows)]
            self.overhead[above] = np.clip(before + rows[:, 2], np.minimum(before, 0), _BOUNDS[1])
        before = self.overhead[passed := self.cells(disc_of_spots(pose, _PASSED))]
        self.overhead[passed] = np.where(before > 1, before, -_BOUNDS[1])

    def expect(self, floor: Floats, obstacles: Floats) -> None:
        """Mark points of an earlier map, so faintly that one look outweighs it."""
        for points, log_odds in ((floor, 2 * _FREE), (obstacles, 1.3 * _OCCUPIED)):
            if len(points):
                self.hold(points)
                self.log_odds[self.cells(points)] = log_odds

    def hold(self, points: Floats) -> None:
        """Grow, so that these points lie well inside."""
        indices = np.floor(points[:, :2] / self.cell).astype(int) - self.corner
        room = _GROWTH // 4
        short = room - indices.min(axis=0), indices.max(axis=0) + room - self.log_odds.shape
        padding = [np.where(each > 0, each + _GROWTH, 0) for each in short]
        if np.any(padding):
            widths = np.transpose(padding)
            self.corner = self.corner - padding[0]
            self.log_odds, self.overhead = (
                np.pad(self.log_odds, widths),
                np.pad(self.overhead, widths),
            )
            self.is_searched = np.pad(self.is_searched, widths)
            self.seen_at, self.hit_at, self.blocked_since = (
                np.pad(times, widths, constant_values=-np.inf)
                for times in (self.seen_at, self.hit_at, self.blocked_since)
            )


def placed(pose: Pose, rows: Floats) -> Floats:
    """Rows that begin with an x and a y in the frame at `pose`, moved out of that frame."""
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    moved = np.array(rows, float)
    moved[..., :2] = moved[..., :2] @ np.array([[cos, sin], [-sin, cos]]) + pose[:2]
    return moved


def disc_of_spots(centre: Pose, radius: float, trust: float = 1.0) -> Floats:
    steps = np.linspace(-radius, radius, 1 + 2 * math.ceil(radius / _SPOT_SPACING))
    x, y = (each.ravel() for each in np.meshgrid(steps, steps))
    spots = np.column_stack([x + centre.x, y + centre.y, np.full(len(x), trust)])
    return np.asarray(spots[np.hypot(x, y) <= radius])
