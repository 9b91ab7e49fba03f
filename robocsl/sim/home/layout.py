"""Sets a world out: the robot's start, the bins, and a place for each object."""

import math
from collections.abc import Callable

import numpy as np

from robocsl.config.world import Placed, WorldSpec
from robocsl.core.errors import InputError
from robocsl.kinematics.frames import Pose
from robocsl.robot.tags import tag_for
from robocsl.sim.home.floor_plan import FloorPlan
from robocsl.sim.home.things import BIN_WIDTH, Bin, Thing

_BIN_RADIUS = BIN_WIDTH / math.sqrt(2)
_BIN_RANGES = 0.95, 1.4  # Metres from the start, for a bin that the seed places.
_CLEAR_AHEAD = math.radians(55)  # The owner keeps the floor ahead of the robot for objects.
_BIN_GAP, _OBJECT_GAP, _ROBOT_GAP, _DOCK_GAP = 0.75, 0.1, 0.35, 0.3
_TRIES = 3000


class Layout:
    def __init__(self, world: WorldSpec, plan: FloorPlan, rng: np.random.Generator) -> None:
        self._plan, self._rng = plan, rng
        self.start = _given(world.start) or plan.middle._replace(heading=world.start.heading or 0.0)
        self.bins: list[Bin] = []
        for name, placed in sorted(world.bins.items(), key=lambda item: item[1].x is None):
            pose = _given(placed) or self._draw(f"the bin {name}", self._suits_a_bin)
            heading = pose.facing(self.start).heading if placed.heading is None else placed.heading
            red, green, blue = rng.uniform(0.15, 0.85, 3).tolist()
            tag = tag_for(name, [bin.tag for bin in self.bins])
            self.bins.append(Bin(name, tag, pose._replace(heading=heading), (red, green, blue)))

    def scatter(self, thing: Thing, placed: Placed, others: list[Thing]) -> None:
        """Move a thing from the origin to its given place, or to one that the seed draws."""

        def fits(place: Pose) -> bool:
            is_at_a_dock = any(place.distance_to(b.pose.ahead(0.4)) < _DOCK_GAP for b in self.bins)
            return not is_at_a_dock and self.has_room(thing, place, self.start, others)

        thing.position[:2] += (_given(placed) or self._draw(f"the {thing.kind}", fits))[:2]

    def has_room(self, thing: Thing, place: Pose, robot: Pose, others: list[Thing]) -> bool:
        """Whether a thing that lies at the origin would be clear of all else at `place`."""
        radius = _radius(thing)
        gaps = [self._plan.clearance(place.x, place.y), place.distance_to(robot) - _ROBOT_GAP / 2]
        gaps += [place.distance_to(bin.pose) - _BIN_RADIUS for bin in self.bins]
        gaps += [np.hypot(*(other.footprint - place[:2]).T).min() for other in others]
        return bool(min(gaps) > radius + _OBJECT_GAP)

    def _suits_a_bin(self, place: Pose) -> bool:
        bearing = Pose(0, 0).facing(place.seen_from(self.start)).heading
        return (
            _BIN_RANGES[0] < place.distance_to(self.start) < _BIN_RANGES[1]
            and abs(bearing) > _CLEAR_AHEAD
            and self._plan.clearance(place.x, place.y) > _BIN_RADIUS
            and all(place.distance_to(bin.pose) > _BIN_GAP for bin in self.bins)
        )

    def _draw(self, what: str, suits: Callable[[Pose], bool]) -> Pose:
        for _ in range(_TRIES):
            if suits(place := Pose(*self._plan.random_point(self._rng))):
                return place
        raise InputError(f"the world has no room for {what}; enlarge it, or give `x` and `y`")


def _given(placed: Placed) -> Pose | None:
    if placed.x is None or placed.y is None:
        return None
    return Pose(placed.x, placed.y, placed.heading or 0.0)


def _radius(thing: Thing) -> float:
    return float(np.hypot(*thing.footprint.T).max())
