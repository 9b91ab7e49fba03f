"""What the robot believes of its home. Every perceiver's output comes in through `update`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.perception.percepts import Measured, Percept
from robocsl.robot.cameras.tags import BIN_TAGS
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.grid import CELL, Evidence, Grid, disc_of_spots, placed
from robocsl.world.objects import Objects
from robocsl.world.odometer import Odometer
from robocsl.world.scan_matching import ScanMatcher
from robocsl.world.zones import Zones

BIN_DEPTH = 0.3
"""A bin is taken to reach this far behind its tag, and to be as wide."""

_REDRAW_SHIFT = 0.06  # The grid is drawn afresh once a correction moves its evidence this far.
_BUMP_RADIUS, _BUMP_SECONDS = 0.16, 60.0
_BOARD = np.mgrid[-0.03:0.2:0.03, -0.3:0.31:0.03].reshape(2, -1).T
_BOARD_TRUST = 3.5  # Not quite enough to block floor over which the arm has passed.
_UNDER_BASE, _BIN_SLACK = 0.6, 0.05  # A share of the footprint; and metres.
_BELIEVED_RANGE = 0.65
_SURELY_BARE = 0.95  # From any further, a fork can pass for floor.
_TRAIL_STEPS = 40  # From one node to the next.
_NEAR_TRUST, _INTRUDER_SPOTS = 0.5, 8
_STRIDE_SECONDS = 2.0
_STRAY_CELLS, _STRAY_SHARE = 7, 0.1  # The side of a square; and the share of it.
_MATCHABLE, _LOST = (1.0, 0.25), (1.5, 0.4)
"""The deviations of position and heading at which scans mislead, and at which it is lost."""
_NOTHING = np.zeros((0, 3))


class Footprint(NamedTuple):
    """The room that the robot needs. The defaults are a stock LeKiwi's."""

    radius: float = 0.2
    """The least distance from the base's centre to an obstacle's cell."""
    jut: float = 0.0
    """How much more the raised hand needs, from anything as tall as it."""
    cell: float = CELL
    watches_the_way: bool = True
    """Whether it sees the floor ahead as it drives. If not, all unseen floor is an obstacle."""


class World:
    """Its frame is the localiser's."""

    def __init__(self, graph: Odometer, footprint: Footprint = Footprint()) -> None:  # noqa: B008
        self.graph, self.footprint, self.grid = graph, footprint, Grid(footprint.cell)
        self.objects, self._matcher = Objects(graph.pose), ScanMatcher(graph.pose)
        self.home = graph.pose(0)
        """Where the run began, and ends."""
        self.time = 0.0
        """Of the latest percept."""
        self.has_slipped = False
        """Whether the latest step was one in which the wheels turned in vain."""
        self.intruded_at = -np.inf
        """When something was last seen to have come onto clear floor, as a person does."""
        self.zones = Zones()
        self.expected_tags: dict[int, Pose] = {}
        """Where an earlier map has them."""
        self._expected = _NOTHING, _NOTHING
        self._bumps: list[tuple[int, Pose, float]] = []
        self._evidence: list[tuple[int, Evidence]] = []
        self._drawn_at: dict[int, Pose] = {}
        self._first_node = 0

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

    @property
    def is_lost(self) -> bool:
        return self._is_vaguer_than(_LOST)

    def expect(self, floor: Floats, obstacles: Floats, tags: Mapping[int, Pose]) -> None:
        """Take an earlier map as a first guess, which anything that is seen now overrules."""
        self._expected, self.expected_tags = (floor, obstacles), dict(tags)
        self._redraw()

    def update(self, percept: Percept) -> None:
        graph, self.time = self.graph, percept.time
        if percept.odometry != graph.odometry[-1]:
            self.has_slipped = bool(percept.motion and percept.motion.has_slipped)
        misplaced = graph.misplaced
        graph.update(percept)
        if graph.misplaced != misplaced:
            self._forget(graph.misplaced)
        self._matcher.note(graph.last, percept.occupied)
        can_match = self.footprint.watches_the_way and not self._is_vaguer_than(_MATCHABLE)
        if revisit := can_match and self._matcher.revisit(graph.last, self.grid):
            graph.close_loop(*revisit)
        if (percept.landmarks or revisit) and self._has_shifted():
            self._redraw()
        if self._has_intruder(percept) and not percept.has_loomed:
            self.intruded_at = percept.time
        under = disc_of_spots(Pose(0, 0), _UNDER_BASE * self.footprint.radius)
        # To stereo from two moments, a person's stride looks like the edge of a shelf.
        is_sure = percept.time - self.intruded_at > _STRIDE_SECONDS or percept.has_loomed
        overhangs = np.vstack([percept.overhangs if is_sure else _NOTHING, under * [1, 1, -3]])
        free, searched = np.vstack([percept.free, under]), np.vstack([percept.searched, under])
        self._note(Evidence(percept.time, free, percept.occupied, overhangs, searched))
        found = [each for each in percept.detections if not self._is_in_a_bin(each.place)]
        is_near = (percept.free[:, 2] > 0.9) & (np.hypot(*percept.free[:, :2].T) < _SURELY_BARE)
        self.objects.update(graph.last, found, percept.free[is_near])

    def mark(self, place: Pose, radius: float, what: Literal["free", "blocked", "tall"]) -> None:
        """Note what was learned by acting: that an object has gone, or a way cannot be seen."""
        centre = place.seen_from(self.graph.pose(self.graph.last))
        spots = disc_of_spots(centre, radius, 0.9 if what == "blocked" else 5.0)
        layers = (spots if what == each else _NOTHING for each in ("free", "blocked", "tall"))
        self._note(Evidence._make([self.time, *layers, spots]))

    def stray_overhangs(self) -> Bools:
        """Cells of overhang that are too few for a shelf. Standing still cannot disprove them."""
        grid = self.grid
        share = ndimage.uniform_filter(grid.is_tall.astype(float), _STRAY_CELLS)
        return np.asarray(grid.is_tall & grid.is_clear & (share < _STRAY_SHARE))

    def forget_stray_overhangs(self, place: Pose, radius: float) -> None:
        """A real one is found again, as the robot drives at it."""
        points = self.grid.points(
            np.argwhere(self.stray_overhangs() & self.grid.disc(place, radius))
        )
        origin = Pose(0, 0).seen_from(self.graph.pose(self.graph.last))
        for x, y in placed(origin, points).tolist():
            spots = disc_of_spots(Pose(x, y), self.grid.cell, -5.0)
            self._note(Evidence(self.time, _NOTHING, _NOTHING, spots, _NOTHING))

    def forget_floor(self) -> None:
        self._evidence, self._first_node = [], self.graph.last
        self._redraw()

    @contextmanager
    def setting_floor_aside(self) -> Iterator[None]:
        """A lost robot cannot tell where its map lies, so it goes by what it sees from now on."""
        kept, expected, first_node = self._evidence, self._expected, self._first_node
        self._expected = _NOTHING, _NOTHING
        self.forget_floor()
        try:
            yield
        finally:
            self._evidence[:0], self._expected, self._first_node = kept, expected, first_node
            self._redraw()

    def note_bump(self, place: Pose, *, is_high: bool = False) -> None:
        """The robot has met something that its cameras miss, so their word cannot clear it.

        What `is_high`, and was met by the arm, is likely to be the edge of a wide board.
        """
        node = self.graph.last
        self._bumps.append((node, at := place.seen_from(self.graph.pose(node)), self.time))
        if is_high and self.time - self.intruded_at > _STRIDE_SECONDS:
            board = placed(at, np.pad(_BOARD, ((0, 0), (0, 1)), constant_values=_BOARD_TRUST))
            self._note(Evidence(self.time, _NOTHING, _NOTHING, board, _NOTHING))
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
        cell = self.grid.cell
        around = points[:, None] + disc_of_spots(Pose(0, 0), cell)[:, :2]
        spots = np.round(placed(origin, around.reshape(-1, 2)) / (0.6 * cell))
        cells = np.unique(spots, axis=0) * 0.6 * cell
        self._note(Evidence(0.0, _NOTHING, _NOTHING, _NOTHING, np.pad(cells, ((0, 0), (0, 1)))))

    def forbidden(self) -> Bools:
        return self.zones.forbidden(self.grid)

    def in_part(self) -> Bools:
        return self.zones.to_tidy(self.grid)

    def doubted(self, robot: Pose | None) -> Bools:
        """The obstacles that may not be there. Given the robot, those that it may plan through.

        One that watches the way believes what is near it, and will see the rest in time.
        """
        grid = self.grid
        if not self.footprint.watches_the_way:
            return ~grid.is_free & ~grid.is_occupied & (robot is None)
        if robot is None:
            return grid.is_doubtful(np.inf)
        return grid.is_doubtful(self.time) & ~grid.disc(robot, _BELIEVED_RANGE)

    def obstacles(self, doubted: Bools | bool = False, *, on_trail: bool = False) -> Bools:
        """The cells that the robot must keep off, the bins and the objects included.

        It has got past any overhangs and old bumps beside its trail, so there those do not count.
        """
        grid = self.grid
        blocked = grid.has_foot if on_trail else grid.is_occupied
        if not self.footprint.watches_the_way:  # a sliver of one cell could hide nothing
            blocked |= ndimage.binary_opening(~grid.is_free, np.ones((2, 2)), border_value=1)
        blocked &= ~np.asarray(doubted)
        square = np.mgrid[-BIN_DEPTH:0:13j, -BIN_DEPTH / 2 : BIN_DEPTH / 2 : 13j].reshape(2, -1).T
        for tag in self.bins.values():
            blocked[grid.cells(placed(tag, square * 0.9 - [0.015, 0]))] = True
        # One bump may have been with someone who has walked on.
        if self._bumps:
            blocked |= (self.bumps() > 1) & (not on_trail)
            blocked |= self.bumps(self.time - _BUMP_SECONDS) > 0
        return np.asarray(blocked | self.objects_mask())

    def objects_mask(self) -> Bools:
        mask = np.zeros(self.grid.log_odds.shape, bool)
        for track in self.objects.tracks:
            mask[self.grid.cells(disc_of_spots(self.objects.place(track), track.radius * 0.7))] = (
                True
            )
        return mask

    def trail(self) -> Bools:
        """The cells that the base's centre has crossed since the floor was last forgotten."""
        mask, poses = np.zeros(self.grid.log_odds.shape, bool), self.path[self._first_node :]
        ends = np.array(poses)[:, :2]
        mask[self.grid.cells(np.linspace(ends[:-1], ends[1:], _TRAIL_STEPS))] = True
        return mask

    def is_fixed_near(self, place: Pose, radius: float, *, if_sure: bool = False) -> bool:
        """Whether any obstacle that is no known object lies so near."""
        is_fixed = self.obstacles(if_sure and self.doubted(None)) & self.grid.disc(place, radius)
        for track in self.objects.tracks:
            is_fixed &= ~self.grid.disc(
                self.objects.place(track), track.radius + 2 * self.grid.cell
            )
        return bool(is_fixed.any())

    def _is_vaguer_than(self, sds: tuple[float, float]) -> bool:
        variances = np.diag(self.graph.estimate(self.graph.odometry[-1]).covariance)
        return bool(variances[:2].max() > sds[0] ** 2 or variances[2] > sds[1] ** 2)

    def _forget(self, nodes: range) -> None:
        self._evidence = [each for each in self._evidence if each[0] not in nodes]
        self._bumps = [each for each in self._bumps if each[0] not in nodes]
        self.objects.tracks = [each for each in self.objects.tracks if each.node not in nodes]
        self._matcher.forget(nodes)
        self._first_node = self.graph.last
        self._redraw()

    def _has_intruder(self, percept: Percept) -> bool:
        """Loose objects do not count, nor floor by an obstacle, whose edge may seem to move."""
        grid, feet = self.grid, percept.occupied[percept.occupied[:, 2] > _NEAR_TRUST]
        for found in percept.detections:
            feet = feet[np.hypot(*(feet[:, :2] - found.place[:2]).T) > found.radius + 2 * grid.cell]
        spots = placed(self.graph.pose(self.graph.last), feet)
        around = spots[:, None, :2] + grid.cell * np.mgrid[-3:4, -3:4].reshape(2, -1).T
        was_clear = grid.is_clear[grid.cells(around)].all(axis=1)
        return int(was_clear.sum()) >= _INTRUDER_SPOTS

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
        self.grid, self._drawn_at = Grid(self.grid.cell), {}
        self.grid.expect(*self._expected)
        for node, evidence in self._evidence:
            self.grid.add(self._drawn_at.setdefault(node, self.graph.pose(node)), evidence)
