"""Keeps the home's map between runs, and finds the robot on it."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robocsl.config.ros_map import FREE, OCCUPIED, UNKNOWN, RosMap, read_map, write_map
from robocsl.errors import HardwareError
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.storage import home
from robocsl.world.alignment import Plan, align
from robocsl.world.grid import CELL, placed
from robocsl.world.world import World

_ALIGNING_SECONDS = 0.6  # Measured, in a flat.
_GROWTH = 1.5  # It tries again each time that it has searched this much more floor.
_MAX_TRIES = 6
_ALIGNMENT_SD = 0.08  # Of the robot's place on a map that an earlier run made.
_LOG = logging.getLogger(__name__)


class Atlas:
    """With no state folder it keeps nothing. An owner's `map` takes the place of the kept one."""

    def __init__(self, state: Path | None, map: Path | None) -> None:
        self._state = state
        self._plan = _kept_plan(state) if map is None else Plan(read_map(map))
        self._world: World | None = None
        self._origin: Pose | None = None
        """Of the plan, in the world's frame."""
        self._tried_at, self._tries = 0, 0
        self._found: dict[int, tuple[int, Pose]] = {}

    def origin_in(self, world: World) -> Pose | None:
        """The map's origin in that world's frame, once the robot has found itself on the map."""
        return self._origin if world is self._world else None

    def update(self, skills: SkillSet, part: Sequence[home.Point] | None = None) -> None:
        """Find the robot on the plan, if that is still to be done, and apply the no-go zones."""
        world = skills.senses.world
        if world is not self._world:
            if self._origin is not None:  # the map that has just been saved fixes the frame
                self._plan = _kept_plan(self._state) or self._plan
            self._world, self._origin, self._tried_at, self._tries, self._found = (
                world,
                None,
                0,
                0,
                {},
            )
        searched, plan = int(world.grid.is_searched.sum()), self._plan
        if plan is None:
            self._origin = world.home
        elif self._tries < _MAX_TRIES and searched > _GROWTH * self._tried_at:
            self._tried_at, self._tries, pose = searched, self._tries + 1, skills.senses.pose
            found = skills.robot.computer.run(
                lambda: align(plan, world.grid, world.graph.tags, pose), _ALIGNING_SECONDS
            )
            if found is not None:
                self._origin, self._tries = found, self._tries + _MAX_TRIES // 3
                world.expect(
                    *_cell_points(plan.map, found), {t: found.then(p) for t, p in plan.tags.items()}
                )
        zones = home.load_zones(self._state).no_go if self._state else ()
        if zones and self._origin is None:
            raise HardwareError(
                "the robot is lost: it cannot find itself on its map, so it cannot keep out of the "
                "no-go zones; set it down facing a bin, or remove them with `robocsl zones --clear`"
            )
        if part and self._origin is None:
            raise HardwareError(
                "the robot cannot find itself on its map, so it cannot tell which part to tidy; "
                "set it down facing a bin"
            )
        world.zones.part = placed(self._origin or world.home, np.array(part)) if part else None
        world.zones.no_go = [placed(self._origin or world.home, np.array(zone)) for zone in zones]

    def note_setting_off(self) -> None:
        """Call this before the robot moves, so that a stop leaves no stale position on record."""
        if self._state and (self._state / home.SURVEY).exists():
            survey = home.load_survey(self._state)
            home.save_survey(self._state, survey.model_copy(update={"position_sd": None}))

    def note(self, number: int, place: Pose) -> tuple[float, float] | None:
        """Remember where an object was found. Returns its place on the map, if that is known."""
        assert self._world is not None
        graph = self._world.graph
        self._found[number] = graph.last, place.seen_from(graph.pose(graph.last))
        return self.on_map(place)

    def on_map(self, place: Pose) -> tuple[float, float] | None:
        return None if self._origin is None else _point(place.seen_from(self._origin))

    def save(self, skills: SkillSet, is_final: bool = False) -> None:
        """A plan that the robot has not found itself on is replaced only at the end of a run."""
        world, state = self._world, self._state
        if world is None or state is None or (self._origin is None and not is_final):
            return
        if self._origin is None:
            _LOG.warning(
                "Warning: this is not the home on the map, so the map has been made afresh"
            )
            if (state / home.MAP).exists():
                write_map(state / f"previous-{home.MAP}", read_map(state / home.MAP))
            self._plan, self._origin = None, world.home
        origin, estimate = self._origin, world.estimate(skills.robot.odometry)
        write_map(state / home.MAP, _merged(world, origin, self._plan))
        tags = {tag: pose.seen_from(origin) for tag, pose in world.graph.tags.items()}
        places = {n: world.graph.pose(node).then(at) for n, (node, at) in self._found.items()}
        variance = np.linalg.eigvalsh(estimate.covariance[:2, :2]).max()
        variance += _ALIGNMENT_SD**2 * (self._plan is not None)
        survey = home.Survey(
            tags={**(self._plan.tags if self._plan else {}), **tags},
            path=tuple(_point(pose.seen_from(origin)) for pose in world.path),
            pose=estimate.pose.seen_from(origin),
            position_sd=round(float(np.sqrt(variance)), 3) if is_final else None,
            objects={n: _point(place.seen_from(origin)) for n, place in places.items()},
        )
        home.save_survey(state, survey)


def _kept_plan(state: Path | None) -> Plan | None:
    if state is None or (kept := home.load_map(state)) is None:
        return None
    return Plan(kept, {tag: Pose(*at) for tag, at in home.load_survey(state).tags.items()})


def _point(pose: Pose) -> tuple[float, float]:
    return round(pose.x, 3), round(pose.y, 3)


def _cell_points(grid: RosMap, origin: Pose) -> tuple[np.ndarray, np.ndarray]:
    """Points that cover a map's floor, and its obstacles, with the map placed at `origin`."""
    height, width = np.array(grid.cells.shape) * grid.resolution
    points = np.mgrid[0 : width : CELL * 0.7, 0 : height : CELL * 0.7].reshape(2, -1).T
    columns, rows = (
        np.minimum(points / grid.resolution, np.array(grid.cells.shape[::-1]) - 1).astype(int).T
    )
    moved, cells = placed(origin.then(Pose(*grid.origin)), points), grid.cells[rows, columns]
    return moved[cells == FREE], moved[cells == OCCUPIED]


def _merged(world: World, origin: Pose, plan: Plan | None) -> RosMap:
    """The map in the plan's frame: what this run saw well, and elsewhere what the plan had."""
    grid = world.grid
    old = _cell_points(plan.map, Pose(0, 0)) if plan else (np.zeros((0, 2)),) * 2
    seen = placed(Pose(0, 0).seen_from(origin), grid.points(np.argwhere(grid.log_odds != 0)))
    low, high = (f(np.vstack([*old, seen]) / CELL, axis=0) for f in (np.min, np.max))
    corner = np.floor(low) - 2
    cells = np.full(np.ceil(high - corner + 3).astype(int)[::-1], UNKNOWN, np.int8)
    for points, value in zip(old, (FREE, OCCUPIED), strict=True):
        columns, rows = (points / CELL - corner).astype(int).T
        cells[rows, columns] = value
    centres = (np.dstack([*np.indices(cells.shape)[::-1]]) + corner + 0.5) * CELL
    under = grid.cells(placed(origin, centres))
    is_news = grid.is_searched[under] | (cells == UNKNOWN)
    cells[is_news & grid.is_free[under]] = FREE
    cells[is_news & grid.is_occupied[under]] = OCCUPIED
    x, y = (corner * CELL).round(3).tolist()
    return RosMap(cells, CELL, (x, y, 0.0))
