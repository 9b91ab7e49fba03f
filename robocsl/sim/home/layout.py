"""Sets a world out: the robot's start, the bins around it, and a place for each object."""

import math
from collections.abc import Callable

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.world import Placed, WorldSpec
from robocsl.errors import InputError
from robocsl.robot.cameras.tags import tag_for
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.floor_plan import FloorPlan
from robocsl.sim.home.things import BIN_WIDTH, Bin, Thing, WallTag

BIN_RADIUS = BIN_WIDTH / math.sqrt(2)
_BASE_RADIUS = 0.14  # With the wheels.
_BIN_RANGES = 0.95, 1.4  # Metres from the start, for a bin that the seed places.
_CLEAR_AHEAD = math.radians(55)  # The owner keeps the floor ahead of the robot for objects.
_BIN_GAP, _ROBOT_GAP, _DOCK_GAP = 0.75, 0.35, 0.3
OBJECT_GAP, TRIES = 0.1, 3000


class Layout:
    start: Pose

    def __init__(self, world: WorldSpec, plan: FloorPlan, rng: np.random.Generator) -> None:
        self._plan, self._rng = plan, rng
        self.bins: list[Bin] = []
        self.wall_tags: list[WallTag] = []
        if start := given_pose(world.start):
            self._require_floor("start", start, np.array([start[:2]]), _BASE_RADIUS)
        for name, placed in world.bins.items():
            if pose := given_pose(placed):
                self._require_floor(
                    f"bins.{name}", pose, np.array([pose[:2]]), BIN_WIDTH / 2 - 0.001
                )
        self._set_out(world)

    def scatter(self, thing: Thing, placed: Placed, others: list[Thing]) -> None:
        """Move a thing from the origin to its given place, or to one that the seed draws."""
        if place := given_pose(placed):
            self._require_floor(f"the {thing.kind}", place, np.array([place[:2]]), 0.0)
            self._require_floor(f"the {thing.kind}", place, thing.outline + place[:2], 0.0)
        thing.position[:2] += (place or self._place_for(thing, others))[:2]

    def has_room(self, thing: Thing, place: Pose, robot: Pose, others: list[Thing]) -> bool:
        """Whether a thing that lies at the origin would be clear of all else at `place`."""
        radius = _radius(thing)
        gaps = [self._plan.clearance(place.x, place.y), place.distance_to(robot) - _ROBOT_GAP / 2]
        gaps += [place.distance_to(bin.pose) - BIN_RADIUS for bin in self.bins]
        gaps += [np.hypot(*(other.footprint - place[:2]).T).min() for other in others]
        return bool(min(gaps) > radius + OBJECT_GAP)

    def _set_out(self, world: WorldSpec) -> None:
        middle = self._plan.middle._replace(heading=world.start.heading or 0.0)
        self.start = given_pose(world.start) or middle
        for name, placed in sorted(world.bins.items(), key=lambda item: item[1].x is None):
            pose = given_pose(placed) or self._draw(f"the bin {name}", self._suits_a_bin)
            heading = pose.facing(self.start).heading if placed.heading is None else placed.heading
            self._add_bin(name, pose._replace(heading=heading))

    def _add_bin(self, name: str, pose: Pose) -> None:
        red, green, blue = self._rng.uniform(0.15, 0.85, 3).tolist()
        tag = tag_for(name, [bin.tag for bin in self.bins])
        self.bins.append(Bin(name, tag, pose, (red, green, blue)))

    def _place_for(self, thing: Thing, others: list[Thing]) -> Pose:
        def fits(place: Pose) -> bool:
            is_at_a_dock = any(place.distance_to(b.pose.ahead(0.4)) < _DOCK_GAP for b in self.bins)
            return not is_at_a_dock and self.has_room(thing, place, self.start, others)

        return self._draw(f"the {thing.kind}", fits)

    def _require_floor(self, what: str, place: Pose, points: Floats, room: float) -> None:
        if self._plan.clearances(points, counts_overhangs=False).min() <= room:
            raise InputError(
                f"{what}: at x {place.x:g} m, y {place.y:g} m it would be in a wall or furniture; "
                "move it, or leave out `x` and `y`"
            )

    def _suits_a_bin(self, place: Pose) -> bool:
        bearing = Pose(0, 0).facing(place.seen_from(self.start)).heading
        return (
            _BIN_RANGES[0] < place.distance_to(self.start) < _BIN_RANGES[1]
            and abs(bearing) > _CLEAR_AHEAD
            and self._plan.clearance(place.x, place.y) > BIN_RADIUS
            and all(place.distance_to(bin.pose) > _BIN_GAP for bin in self.bins)
        )

    def _draw(self, what: str, suits: Callable[[Pose], bool]) -> Pose:
        for _ in range(TRIES):
            if suits(place := Pose(*self._plan.random_point(self._rng))):
                return place
        raise no_room(what)


def no_room(what: str) -> InputError:
    return InputError(f"the world has no room for {what}; enlarge it, or give `x` and `y`")


def given_pose(placed: Placed) -> Pose | None:
    if placed.x is None or placed.y is None:
        return None
    return Pose(placed.x, placed.y, placed.heading or 0.0)


def _radius(thing: Thing) -> float:
    return float(np.hypot(*thing.footprint.T).max())
