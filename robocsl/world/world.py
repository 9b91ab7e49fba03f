"""What the robot believes of its home. Every perceiver's output comes in through `update`."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats
from robocsl.perception.percepts import Measured, Percept
from robocsl.robot.cameras.tags import BIN_TAGS
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.grid import CELL, Evidence, Grid, Mask, disc_of_spots, placed
from robocsl.world.objects import Objects, Track
from robocsl.world.pose_graph import PoseGraph

BIN_DEPTH = 0.3
"""A bin is taken to reach this far behind its tag, and to be as wide."""

_REDRAW_SHIFT = 0.06  # The grid is drawn afresh once a correction moves its evidence this far.
_ZONE_MARGIN = 0.3  # For the robot's own size, and the error in its pose.
_BUMP_RADIUS, _BUMP_SECONDS = 0.16, 60.0
_UNDER_BASE, _BIN_SLACK, _BIN_FRONT = 0.12, 0.05, 0.7
_NOTHING = np.zeros((0, 3))


class World:
    """Its frame is that of the odometry at the `start`."""

    def __init__(self, start: Pose) -> None:
        self.graph, self.grid = PoseGraph(start), Grid()
        self.objects = Objects(self.graph.pose)
        self.home = start
        """Where the run began, and ends."""
        self.time = 0.0
        """Of the latest percept."""
        self.has_slipped = False
        """Whether the latest step was one in which the wheels turned in vain."""
        self.keep_out: list[Floats] = []
        """Polygons that the robot may not enter."""
        self.part: Floats | None = None
        """The polygon that is to be tidied, if not the whole home."""
        self.expected_tags: dict[int, Pose] = {}
        """Where an earlier map has them."""
        self._expected = _NOTHING, _NOTHING
        self._bumps: list[tuple[int, Pose, float]] = []
        self._evidence: list[tuple[int, Evidence]] = []
        self._drawn_at: dict[int, Pose] = {}
        self._node_times: set[float] = set()

    def pose(self, odometry: Pose) -> Pose:
        graph = self.graph
        return graph.pose(graph.last).then(odometry.seen_from(graph.odometry[-1]))

    def estimate(self, odometry: Pose) -> Measured:
        return self.graph.estimate(odometry)

    @property
    def path(self) -> list[Pose]:
        return [self.graph.pose(node) for node in range(self.graph.last + 1)]

    @property
    def bins(self) -> dict[int, Pose]:
        """The pose of each bin's tag that has been seen, by its number."""
        return {tag: pose for tag, pose in self.graph.tags.items() if tag in BIN_TAGS}

    def expect(self, floor: Floats, obstacles: Floats, tags: Mapping[int, Pose]) -> None:
        """Take an earlier map as a first guess, which anything that is seen now overrules."""
        self._expected, self.expected_tags = (floor, obstacles), dict(tags)
        self._redraw()

    def update(self, percept: Percept) -> None:
        graph, motion, self.time = self.graph, percept.motion, percept.time
        if percept.odometry != graph.odometry[-1]:
            motion = motion if motion and motion.since in self._node_times else None
            self.has_slipped = bool(motion and motion.has_slipped)
            graph.advance(percept.odometry, motion)
            self._node_times = set()
        self._node_times.add(percept.time)
        for landmark in percept.landmarks:
            graph.sight(landmark)
        if percept.landmarks and self._has_shifted():
            self._redraw()
        under = disc_of_spots(Pose(0, 0), _UNDER_BASE)
        overhangs = np.vstack([self._away_from_bins(percept.overhangs), under * [1, 1, -3]])
        free, searched = np.vstack([percept.free, under]), np.vstack([percept.searched, under])
        self._note(Evidence(percept.time, free, percept.occupied, overhangs, searched))
        found = [each for each in percept.detections if not self._is_in_a_bin(each.place)]
        self.objects.update(graph.last, found, percept.free[percept.free[:, 2] > 0.9])

    def mark(self, place: Pose, radius: float, *, is_blocked: bool) -> None:
        """Note what was learned by acting: that an object has gone, or a way cannot be seen."""
        spots = disc_of_spots(place.seen_from(self.graph.pose(self.graph.last)), radius, 5.0)
        if is_blocked:
            self._note(Evidence(self.time, _NOTHING, _NOTHING, spots, spots))
        else:
            self._note(Evidence(self.time, spots, _NOTHING, _NOTHING, spots))

    def note_bump(self, place: Pose) -> None:
        """The robot has met something that its cameras miss, so their word cannot clear it."""
        node = self.graph.last
        self._bumps.append((node, place.seen_from(self.graph.pose(node)), self.time))
        self.graph.is_disturbed = True

    def bumps(self, since: float = -np.inf) -> NDArray[np.intp]:
        """How many bumps there have been at each cell."""
        counts = np.zeros(self.grid.log_odds.shape, np.intp)
        for node, place, time in self._bumps:
            counts += self.grid.disc(self.graph.pose(node).then(place), _BUMP_RADIUS) & (
                time > since
            )
        return counts

    def count_as_searched(self, points: Floats) -> None:
        origin = Pose(0, 0).seen_from(self.graph.pose(self.graph.last))
        around = points[:, None] + disc_of_spots(Pose(0, 0), CELL)[:, :2]
        cells = np.unique(np.round(placed(origin, around.reshape(-1, 2)) / 0.03), axis=0) * 0.03
        self._note(Evidence(0.0, _NOTHING, _NOTHING, _NOTHING, np.pad(cells, ((0, 0), (0, 1)))))

    def forbidden(self) -> Mask:
        """The cells that the base's centre may not enter."""
        mask = np.zeros(self.grid.log_odds.shape, np.uint8)
        for zone in self.keep_out:
            corners = self._corner_cells(zone)
            cv2.fillPoly(mask, [corners], 1)
            cv2.polylines(mask, [corners], True, 1, 2 * round(_ZONE_MARGIN / CELL) + 1)
        return mask > 0

    def in_part(self) -> Mask:
        """The cells that are to be tidied."""
        mask = np.full(self.grid.log_odds.shape, self.part is None, np.uint8)
        if self.part is not None:
            cv2.fillPoly(mask, [self._corner_cells(self.part)], 1)
        return mask > 0

    def _corner_cells(self, polygon: Floats) -> NDArray[np.int32]:
        return np.round((polygon / CELL - 0.5 - self.grid.corner)[:, ::-1]).astype(np.int32)

    def obstacles(self, without: Track | None = None, doubted: Mask | bool = False) -> Mask:
        """The cells that the robot must keep off, the bins and the objects included."""
        grid = self.grid
        blocked = grid.is_occupied & ~np.asarray(doubted)
        square = np.mgrid[-BIN_DEPTH:0:13j, -BIN_DEPTH / 2 : BIN_DEPTH / 2 : 13j].reshape(2, -1).T
        for tag in self.bins.values():
            blocked[grid.cells(placed(tag, square * 0.9 - [0.015, 0]))] = True
        # One bump may have been with someone who has walked on.
        blocked |= (self.bumps() > 1) | (self.bumps(self.time - _BUMP_SECONDS) > 0)
        for track in (track for track in self.objects.tracks if track is not without):
            blocked[grid.cells(disc_of_spots(self.objects.place(track), track.radius * 0.7))] = True
        return np.asarray(blocked)

    def is_fixed_near(self, place: Pose, radius: float) -> bool:
        """Whether any obstacle that is no known object lies so near."""
        is_fixed = self.obstacles() & self.grid.disc(place, radius)
        for track in self.objects.tracks:
            is_fixed &= ~self.grid.disc(self.objects.place(track), track.radius + 2 * CELL)
        return bool(is_fixed.any())

    def _away_from_bins(self, spots: Floats) -> Floats:
        """A bin's slanting edges show false parallax, and the owner keeps its front clear."""
        here = self.graph.pose(self.graph.last)
        for tag in self.bins.values():
            spots = spots[np.hypot(*(spots[:, :2] - tag.seen_from(here)[:2]).T) > _BIN_FRONT]
        return spots

    def _is_in_a_bin(self, place: Pose) -> bool:
        """Part of a bin may look like an object, and so does whatever has been put in it."""
        seen = (
            self.graph.pose(self.graph.last).then(place).seen_from(tag)
            for tag in self.bins.values()
        )
        return any(
            -2 * BIN_DEPTH < x < _BIN_SLACK and abs(y) < BIN_DEPTH / 2 + _BIN_SLACK
            for x, y, _ in seen
        )

    def _note(self, evidence: Evidence) -> None:
        node = self.graph.last
        compact = Evidence._make([evidence.time, *(r.astype(np.float16) for r in evidence[1:])])
        self._evidence.append((node, compact))
        self.grid.add(self._drawn_at.setdefault(node, self.graph.pose(node)), compact)

    def _has_shifted(self) -> bool:
        recent = list(self._drawn_at.items())[::-5][:40]
        lever = Pose(1.0, 0.0)
        shifts = (old.then(lever).distance_to(self.graph.pose(n).then(lever)) for n, old in recent)
        return max(shifts, default=0.0) > _REDRAW_SHIFT

    def _redraw(self) -> None:
        self.grid, self._drawn_at = Grid(), {}
        self.grid.expect(*self._expected)
        for node, evidence in self._evidence:
            self.grid.add(self._drawn_at.setdefault(node, self.graph.pose(node)), evidence)
