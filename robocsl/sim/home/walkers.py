"""People who cross the floor: two legs each, moved as MuJoCo's mocap bodies."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import mujoco
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from robocsl.arrays import Bools, Floats
from robocsl.errors import InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.floor_plan import FloorPlan
from robocsl.sim.home.layout import Layout
from robocsl.sim.home.things import Thing, bin_outline
from robocsl.sim.physics.stage import TICK

SPEED = 1.0
RADIUS = 0.22
"""Of the disc that the legs stay within."""
_LEG_RADIUS, _LEG_HEIGHT, _HIP, _SWING, _STRIDE = 0.055, 0.9, 0.08, 0.13, 1.0
_SHOE_RADIUS, _SHOE_HEIGHT = 0.06, 0.07
_PAUSES, _WAITS, _FARTHEST, _SLACK = (1.0, 6.0), (0.5, 2.0), 5.0, 0.04
_CLEAR_OF_THE_START, _SMOOTHING = 1.0, 0.15


class Walker:
    def __init__(self, name: str, position: Floats, rng: np.random.Generator) -> None:
        self.name, self.position = name, position
        self.path: deque[Floats] = deque()
        """Where it will be at each coming tick."""
        self.pause = rng.uniform(*_WAITS)
        self._forward, self._walked = np.array([1.0, 0.0]), 0.0
        self._trousers, self._shoes = rng.uniform(0.05, 0.6) + rng.uniform(0, 0.25, (2, 3))

    @property
    def legs(self) -> Floats:
        """The x and y of the left leg, and of the right."""
        swing = _SWING * math.sin(math.tau * self._walked / _STRIDE) * self._forward
        offset = swing + _HIP * self._forward[::-1] * [-1, 1]
        return np.array([self.position + offset, self.position - offset])

    def step(self) -> None:
        move = self.path.popleft() - self.position
        self.position, self._walked = self.position + move, self._walked + math.hypot(*move)
        turned = math.atan2(move[1], move[0]) - (heading := math.atan2(*self._forward[::-1]))
        heading += 0.2 * math.remainder(turned, math.tau)  # a turn takes a few ticks
        self._forward = np.array([math.cos(heading), math.sin(heading)])

    def add_to(self, spec: mujoco.MjSpec) -> None:
        parts = (
            (_LEG_RADIUS, _LEG_HEIGHT, self._trousers),
            (_SHOE_RADIUS, _SHOE_HEIGHT, self._shoes / 2),
        )
        for side, leg in zip(("left", "right"), self.legs, strict=True):
            body = spec.worldbody.add_body(pos=[*leg, 0], mocap=True)
            for index, (radius, height, colour) in enumerate(parts):
                body.add_geom(
                    name=f"{self.name}/{side}-{index}",
                    type=mujoco.mjtGeom.mjGEOM_CYLINDER,
                    pos=[0, 0, height / 2],
                    size=[radius, height / 2, 0],
                    rgba=[*colour, 1],
                )


class Walkers:
    """Each walks to a random place, round whatever is in the way, and pauses there.

    One whose way is blocked meanwhile stops, waits, and chooses another place.
    """

    def __init__(
        self,
        count: int,
        plan: FloorPlan,
        layout: Layout,
        things: Sequence[Thing],
        rng: np.random.Generator,
    ) -> None:
        self._grid, self._rng, grid = plan.grid, rng, plan.grid
        blocked = plan.blocked | plan.tables
        for bin in layout.bins:
            blocked |= grid.inside(bin_outline(bin.pose))
        self._room = grid.distances(blocked) - RADIUS - _SLACK
        self.people: list[Walker] = []
        taken: list[tuple[float, ...]] = [(*layout.start[:2], _CLEAR_OF_THE_START)]
        taken += [(*point, _SLACK) for thing in things for point in thing.outline[::3]]
        for index in range(count):
            free = (self._room > 0) & plan.reachable & ~self._near(np.array(taken))
            if not free.any():
                raise InputError("the world has no room for its `walkers`; enlarge it")
            regions = ndimage.label(free)[0]
            position = rng.choice(grid.centres(regions == np.bincount(regions[free]).argmax()))
            self.people.append(Walker(f"walker-{index}", position, rng))
            taken.append((*position, RADIUS))

    @property
    def legs(self) -> Floats:
        return np.reshape([walker.legs for walker in self.people], (-1, 2))

    def distance_to(self, place: Pose) -> float:
        return min((math.dist(each.position, place[:2]) for each in self.people), default=math.inf)

    def add_to(self, spec: mujoco.MjSpec) -> None:
        for walker in self.people:
            walker.add_to(spec)

    def tick(self, discs: Floats) -> None:
        """Let `TICK` pass. `discs` are the x, y and radius of all that they must keep out of."""
        for walker in self.people:
            walker.pause -= TICK
            if walker.pause > 0:
                continue
            others = [(*each.position, RADIUS) for each in self.people if each is not walker]
            avoided = np.vstack([discs, *others])
            walker.path = walker.path or deque(self._route(walker.position, avoided))
            if walker.path and _may_step(walker.position, walker.path[0], avoided):
                walker.step()
                walker.pause = 0.0 if walker.path else self._rng.uniform(*_PAUSES)
            else:
                walker.path, walker.pause = deque(), self._rng.uniform(*_WAITS)

    def _route(self, start: Floats, discs: Floats) -> Floats:
        """A tick-by-tick path to a random place nearby, by Dijkstra's algorithm on the cells."""
        grid, here = self._grid, np.array(self._grid.index(start))
        corner = np.maximum(here - grid.cells(_FARTHEST), 0)
        window = tuple(map(slice, corner, here + grid.cells(_FARTHEST)))
        room = self._room[window]
        # Whoever has been crowded may leave through the margin, as far as `_may_step` allows.
        discs = discs.copy()
        discs[:, 2] = np.minimum(discs[:, 2], _gaps(start, discs) + discs[:, 2] - 2 * _SLACK)
        is_free = (room > 0) & ~self._near(discs)[window]
        is_free[tuple(here - corner)] = True
        cells = np.argwhere(is_free)
        first = int(np.flatnonzero((cells == here - corner).all(axis=1))[0])
        costs = 1 + np.clip(1 - room[is_free] / RADIUS, 0, 1)  # people keep off the walls
        lengths, parents = dijkstra(_graph(is_free, costs), False, first, return_predecessors=True)
        weights = np.where(np.isfinite(lengths), lengths, 0) ** 2
        if not weights.any():
            return np.zeros((0, 2))
        nodes = [int(self._rng.choice(len(cells), p=weights / weights.sum()))]
        while nodes[-1] != first:
            nodes.append(parents[nodes[-1]])
        points = grid.in_world((cells[nodes[::-1]] + corner + 0.5)[:, ::-1] * grid.resolution)
        points = ndimage.uniform_filter1d(points, grid.cells(_SMOOTHING) | 1, 0, mode="nearest")
        points[0] = start
        along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
        ticks = np.arange(SPEED * TICK, along[-1], SPEED * TICK)
        return np.column_stack([np.interp(ticks, along, axis) for axis in points.T])

    def _near(self, discs: Floats) -> Bools:
        """The cells at which a walker would be too near to one of these discs."""
        grid, mask = self._grid, np.zeros(self._grid.shape, np.uint8)
        centres = np.column_stack(grid.index(discs[:, :2])[::-1]).tolist()
        for centre, radius in zip(centres, discs[:, 2] + RADIUS + _SLACK, strict=True):
            cv2.circle(mask, centre, grid.cells(radius), [1], cv2.FILLED)
        return mask > 0


def _gaps(position: Floats, discs: Floats) -> Floats:
    return np.asarray(np.hypot(*(discs[:, :2] - position).T) - discs[:, 2] - RADIUS)


def _may_step(start: Floats, end: Floats, discs: Floats) -> bool:
    """A step must end clear of every disc, or at least lead away from it."""
    after = _gaps(end, discs)
    return bool(after.min() > 0 or ((after > 0) | (after > _gaps(start, discs))).all())


def _graph(is_free: Bools, costs: Floats) -> sparse.csr_array:
    """Joins each free cell to its eight neighbours."""
    nodes = np.pad(np.where(is_free, is_free.cumsum().reshape(is_free.shape), 0), 1) - 1
    rows, columns = np.nonzero(nodes >= 0)
    steps = np.array([(0, 1), (1, -1), (1, 0), (1, 1)])
    ends = nodes[rows[:, None] + steps[:, 0], columns[:, None] + steps[:, 1]]
    starts, ways = np.nonzero(ends >= 0)
    lengths = costs[starts] * np.hypot(*steps.T)[ways]
    pairs = np.array([starts, ends[starts, ways]], np.int32)  # SciPy 1.14 searches no wider type
    return sparse.csr_array((lengths, tuple(pairs)), (len(costs),) * 2)
