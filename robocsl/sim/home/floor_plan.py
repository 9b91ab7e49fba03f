"""A home's walls and furniture, and where there is room among them."""

import math
from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from robocsl.arrays import Floats
from robocsl.config.ros_map import FREE, OCCUPIED, UNKNOWN, RosMap, read_map
from robocsl.config.world import WorldSpec
from robocsl.errors import InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.furnishing import FURNITURE_DEPTH, WALL_HEIGHT, Furnisher, Piece, block
from robocsl.sim.home.grid import ROBOT_RADIUS, Grid, distances_to
from robocsl.sim.home.scenery import add_pieces, add_rug
from robocsl.sim.home.things import add_fixture

MAX_SIDE, MAX_BOXES = 60.0, 10_000
"""Of a map's free floor, in metres, and of the boxes that its solid cells merge into."""
_FINEST, _COARSEST = 0.02, 0.05  # A map with other cells is resampled.
_WALL_THICKNESS = 0.1
_OPEN_RADIUS = 1.4  # On an open floor, things lie within this of the origin.
_OPEN_SIDE = 8.0  # Of an open floor's grid, on which people walk.
_SQUARE_ON, _RAGGED, _SLIDE = math.radians(20), 0.07, np.arange(0, 0.12, 0.005)


class FloorPlan:
    """Places are in the world's frame, which is the map's."""

    def __init__(self, world: WorldSpec, rng: np.random.Generator) -> None:
        self._size, self._rng, self.is_mapped = world.size, rng, world.map is not None
        self.pieces: list[Piece] = []
        self.rug: Floats | None = None
        if world.map is not None:
            self.grid, cells = _read_floor(world.map)
            placed = [world.start, *world.bins.values(), *world.objects]
            given = np.array([(each.x, each.y) for each in placed if each.x is not None], float)
            furnisher = Furnisher(self.grid, cells, given.reshape(-1, 2), rng)
            self.pieces, self.rug = furnisher.pieces, furnisher.rug
        elif world.size is not None:
            self.grid, self.pieces = _room(world.size)
        else:
            side = round(_OPEN_SIDE / _COARSEST)
            self.grid = Grid(Pose(-_OPEN_SIDE / 2, -_OPEN_SIDE / 2), _COARSEST, (side, side))
        self._standing = self._boxes("wall", "furniture", "leg")
        self._blocking = np.vstack([self._standing, self._boxes("overhang")])
        self.blocked = self.grid.covered(self._blocking)
        """The cells that the robot cannot cross with its arm raised."""
        self.tables = self.grid.covered(self._boxes("table"))
        self.reachable = self.grid.reachable(self.blocked)
        """Where the robot's centre can go, in the largest region of the floor."""
        self._points = self.grid.centres(self.reachable)

    @property
    def is_open(self) -> bool:
        return not self.pieces

    @property
    def area(self) -> float:
        """Of the floor that the robot's body can cover."""
        near = self.grid.distances(self.reachable) < ROBOT_RADIUS
        return float((near & ~self.blocked).sum() * self.grid.resolution**2)

    @property
    def middle(self) -> Pose:
        """The point with most room around it."""
        if self.is_mapped:
            room = self.grid.distances(self.blocked)[self.reachable]
            return Pose(*self._points[room.argmax()].tolist())
        return Pose(0.0, 0.0) if self._size is None else Pose(self._size[0] / 2, self._size[1] / 2)

    def clearance(self, x: float, y: float) -> float:
        """The distance to the nearest wall, furniture or overhang. It is 0 off the floor."""
        return float(self.clearances(np.array([[x, y]]))[0])

    def clearances(self, points: Floats, counts_overhangs: bool = True) -> Floats:
        local = self.grid.local(points)
        extent = np.array(self.grid.shape[::-1]) * self.grid.resolution
        is_within = self.is_open | ((local > 0) & (local < extent)).all(axis=1)
        boxes = self._blocking if counts_overhangs else self._standing
        return np.where(is_within, distances_to(boxes, local), 0.0)

    def random_point(self, rng: np.random.Generator) -> tuple[float, float]:
        """On a map, a point where the robot can stand. Otherwise, any point of the floor."""
        if self.is_mapped:
            x, y = rng.choice(self._points).tolist()
        else:
            low, high = (0, self._size) if self._size else (-_OPEN_RADIUS, (_OPEN_RADIUS,) * 2)
            x, y = rng.uniform(low, high).tolist()
        return x, y

    def true_map(self) -> RosMap:
        """Walls, furniture and overhangs are occupied. Bins, objects and people are not in it."""
        cells = np.where(self.blocked, OCCUPIED, FREE).astype(np.int8)
        return RosMap(cells, self.grid.resolution, self.grid.origin)

    def wall_cells(self) -> Floats:
        """The x and y of each free cell beside a wall, and the heading away from that wall."""
        grid, walls = self.grid, self.grid.covered(self._boxes("wall"))
        beside = ndimage.binary_dilation(walls) & ~self.blocked
        along_y, along_x = np.gradient(ndimage.gaussian_filter(-1.0 * walls, grid.cells(0.1)))
        headings = np.arctan2(along_y, along_x)[beside]
        square = np.rint(headings / (np.pi / 2)) * np.pi / 2
        headings = np.where(np.abs(headings - square) < _SQUARE_ON, square, headings)
        return np.column_stack([grid.centres(beside), headings + grid.origin.heading])

    def against_walls(self, cells: Floats, width: float) -> Iterator[Pose]:
        """The middle of a board laid flat on the wall, at those of these cells where one fits."""
        for x, y, heading in cells.tolist():
            centre, out = np.array([x, y]), np.array([math.cos(heading), math.sin(heading)])
            board = centre + np.outer(np.linspace(-width / 2, width / 2, 9), [-out[1], out[0]])
            low, high = self.grid.local(centre) + np.array([[-width], [width]])
            is_near = (self._standing[:, :2] < high) & (self._standing[:, 2:] > low)
            boxes = self._standing[is_near.all(axis=1)]
            for slide in _SLIDE - self.grid.resolution / 2 + 0.001:
                gaps = distances_to(boxes, self.grid.local(board + slide * out))
                if gaps.min() > 0:
                    if gaps.max() < _RAGGED:
                        yield Pose(x, y, heading).ahead(float(slide))
                    break

    def add_to(self, spec: mujoco.MjSpec, floor_colour: Floats) -> None:
        if self.is_open:
            return
        body = add_fixture(spec, self.grid.origin)
        add_pieces(spec, body, self.pieces, floor_colour, self._rng)
        if self.rug is not None:
            add_rug(spec, body, self.rug, self._rng)

    def _boxes(self, *kinds: str) -> Floats:
        return np.vstack([np.zeros((0, 4)), *(p.boxes for p in self.pieces if p.kind in kinds)])


def _room(size: tuple[float, float]) -> tuple[Grid, list[Piece]]:
    outer = np.array(size) + 2 * _WALL_THICKNESS
    columns, rows = np.rint(outer / _COARSEST).astype(int).tolist()
    walls = []
    for axis, side in np.ndindex(2, 2):
        box = np.array([0, 0, *outer])
        box[axis::2] = np.array([0, _WALL_THICKNESS]) + side * (size[axis] + _WALL_THICKNESS)
        walls.append(block("wall", box, 0.0, WALL_HEIGHT))
    return Grid(Pose(-_WALL_THICKNESS, -_WALL_THICKNESS), _COARSEST, (rows, columns)), walls


def _read_floor(path: Path) -> tuple[Grid, NDArray[np.int8]]:
    """A map's cells, cropped to its floor and given a border of unknown ones."""
    plan = read_map(path)
    free, resolution = plan.cells == FREE, plan.resolution
    if not free.any():
        raise InputError(f"{path} has no free cells; check `negate` and the thresholds")
    rows, columns = ndimage.find_objects(free.astype(np.int8))[0]
    cells = plan.cells[rows, columns]
    if (side := max(cells.shape) * resolution) > MAX_SIDE:
        raise InputError(f"{path}: its floor is {side:.0f} m long, over the limit of {MAX_SIDE:g}")
    corner = Pose(*plan.origin).then(Pose(columns.start * resolution, rows.start * resolution))
    if (split := math.ceil(resolution / _COARSEST - 0.01)) > 1:
        cells, resolution = cells.repeat(split, 0).repeat(split, 1), resolution / split
    elif (merge := math.ceil(_FINEST / resolution - 0.01)) > 1:
        is_solid = ndimage.maximum_filter(cells != FREE, merge, origin=-(merge // 2))
        cells = np.where(is_solid & (cells == FREE), np.int8(UNKNOWN), cells)[::merge, ::merge]
        resolution *= merge
    border = math.ceil((FURNITURE_DEPTH + _WALL_THICKNESS) / resolution)
    cells = np.pad(cells, border, constant_values=UNKNOWN)
    solid = cells != FREE
    origin = corner.then(Pose(-border * resolution, -border * resolution))
    grid = Grid(origin, resolution, solid.shape)
    if not grid.reachable(solid).any():
        raise InputError(f"{path} has no room for the robot; check `resolution` and `negate`")
    if len(grid.boxes(solid)) > MAX_BOXES:
        raise InputError(f"{path} makes more than the limit of {MAX_BOXES:,} boxes; despeckle it")
    return grid, cells
