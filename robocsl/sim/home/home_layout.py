"""Sets a home out as its owner would: bins and tags on the walls, and objects all over."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import chain

import numpy as np
from scipy.spatial import KDTree

from robocsl.arrays import Floats
from robocsl.config.world import Placed, WorldSpec
from robocsl.errors import InputError
from robocsl.robot.cameras.tags import SHEET_SIDE, WALL_TAGS
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.grid import ROBOT_RADIUS
from robocsl.sim.home.layout import BIN_RADIUS, OBJECT_GAP, TRIES, Layout, given_pose, no_room
from robocsl.sim.home.things import BIN_WIDTH, Thing, WallTag, bin_outline

DOCK = 0.65
"""The robot docks from this far in front of a bin's centre."""
REACH = 0.15
"""Beyond the robot's radius."""
_BEHIND_A_BIN, _BINS_APART, _DOCK_ROOM = 0.01, 0.75, 0.25
_START_RANGES, _START_ROOMS, _WIDEST_VIEW = (0.7, 2.0), (0.45, 0.3), math.radians(50)
_AREA_A_TAG, _TAG_VIEW, _TAGS_APART = 10.0, (0.4, 0.7, 1.0), 1.0
_BESIDE, _BESIDE_SHARE = 0.15, 0.25  # Of the objects, beside a wall; as many beside another.


class HomeLayout(Layout):
    def _set_out(self, world: WorldSpec) -> None:
        plan, start = self._plan, given_pose(world.start)
        self._blocked, self._start = plan.blocked, start
        self._reachable = plan.grid.reachable(self._blocked, start)
        self._walls = self._rng.permutation(plan.wall_cells())
        for name, placed in sorted(world.bins.items(), key=lambda item: item[1].x is None):
            pose = self._given_bin(placed) or self._draw_bin(name, world)
            self._add_bin(name, pose)
            self._blocked = self._blocked | plan.grid.inside(bin_outline(pose))
            self._reachable = plan.grid.reachable(self._blocked, start)
        self.start = start or self._draw_start(world.start.heading)
        self._standing = KDTree(plan.grid.centres(self._reachable))
        is_near = plan.grid.distances(self._reachable) < ROBOT_RADIUS + REACH
        self._floor = plan.grid.centres(is_near & ~self._blocked)
        self._outline_of = cache(lambda thing: thing.outline)  # of those already set down
        if world.wall_tags:
            self._put_up_tags()

    def _given_bin(self, placed: Placed) -> Pose | None:
        """With no heading, its tag faces the way that has most room."""
        pose = given_pose(placed)
        if pose is None or placed.heading is not None:
            return pose
        ways = (pose.turned(self._plan.grid.origin.heading + k * math.pi / 2) for k in range(4))
        return max(ways, key=lambda way: self._room_ahead(way, (0.4, DOCK)))

    def _draw_bin(self, name: str, world: WorldSpec) -> Pose:
        grid, start = self._plan.grid, self._start
        taken = [given for each in (world.start, *world.objects) if (given := given_pose(each))]
        poses = self._backed(self._walls)
        if start is not None and not self.bins:  # the first is in the robot's sight, if it can be
            is_near = np.hypot(*(self._walls[:, :2] - start[:2]).T) < _START_RANGES[1] + BIN_WIDTH
            seen = (
                each for each in self._backed(self._walls[is_near]) if self._sees_tag(start, each)
            )
            poses = chain(seen, poses)
        for pose in poses:
            dock = pose.ahead(DOCK)
            if (
                self._reachable[grid.index(dock[:2])]
                and self._room_ahead(pose, (0.3, 0.45, DOCK)) > _DOCK_ROOM
                and self._plan.clearances(bin_outline(pose)).min() > 0
                and all(pose.distance_to(each) > BIN_WIDTH + ROBOT_RADIUS for each in taken)
                and all(_are_apart(pose, bin.pose) for bin in self.bins)
                and not grid.cuts_off(grid.inside(bin_outline(pose)), self._reachable)
            ):
                return pose
        raise no_room(f"the bin {name}")

    def _backed(self, cells: Floats) -> Iterator[Pose]:
        for back in self._plan.against_walls(cells, BIN_WIDTH):
            yield back.ahead(BIN_WIDTH / 2 + _BEHIND_A_BIN)

    def _draw_start(self, heading: float | None) -> Pose:
        grid, rng = self._plan.grid, self._rng
        rooms = grid.distances(self._blocked)
        for room in _START_ROOMS:
            for x, y in rng.permutation(grid.centres(self._reachable & (rooms > room))).tolist():
                if not self.bins or any(self._sees_tag(Pose(x, y), b.pose) for b in self.bins):
                    return Pose(x, y, rng.uniform(-np.pi, np.pi) if heading is None else heading)
        raise InputError("the robot has no room to start in sight of a bin's tag; give `start`")

    def _sees_tag(self, place: Pose, bin: Pose) -> bool:
        tag = bin.ahead(BIN_WIDTH / 2)
        x, y, _ = place.seen_from(tag)
        edges = (tag.then(Pose(0.1, side * SHEET_SIDE / 2)) for side in (-1, 1))
        return (
            _START_RANGES[0] < math.hypot(x, y) < _START_RANGES[1]
            and abs(math.atan2(y, x)) < _WIDEST_VIEW
            and all(self._plan.grid.is_clear(self._blocked, place[:2], e[:2]) for e in edges)
        )

    def _put_up_tags(self) -> None:
        """Each goes as far as it can from the others: farthest-point sampling."""
        grid, cells = self._plan.grid, self._walls
        out = np.column_stack([np.cos(cells[:, 2]), np.sin(cells[:, 2])])
        viewers = (grid.index(cells[:, :2] + length * out) for length in _TAG_VIEW)
        cells = cells[np.all([self._reachable[index] for index in viewers], axis=0)]
        for tag in WALL_TAGS[: int(self._plan.area // _AREA_A_TAG)]:
            others = [bin.pose for bin in self.bins] + [each.pose for each in self.wall_tags]
            apart = KDTree([each[:2] for each in others or [self.start]]).query(cells[:, :2])[0]
            farthest = np.argsort(-apart)[: (apart > _TAGS_APART).sum()]
            places = self._plan.against_walls(cells[farthest], 2 * SHEET_SIDE)
            if (pose := next(filter(self._is_unhidden, places), None)) is None:
                return
            self.wall_tags.append(WallTag(tag, pose))

    def _is_unhidden(self, tag: Pose) -> bool:
        return self._room_ahead(tag, (0.2,)) > 0.13 and all(
            tag.distance_to(bin.pose) > 2 * BIN_WIDTH for bin in self.bins
        )

    def _place_for(self, thing: Thing, others: list[Thing]) -> Pose:
        grid, rng, outline = self._plan.grid, self._rng, thing.outline
        radius, chance = np.hypot(*outline.T).max(), rng.random()
        neighbours = KDTree(np.vstack([np.zeros((0, 2)), *map(self._outline_of, others)]))
        rooms = grid.distances(self._blocked)[grid.index(self._floor)]
        floor, rooms = self._floor[rooms > OBJECT_GAP], rooms[rooms > OBJECT_GAP]
        # Each choice is the cells to try, and the widest gap to a wall and to another object.
        choices = [(floor, np.inf, np.inf)]
        if chance < _BESIDE_SHARE:
            choices.insert(0, (floor[rooms < _BESIDE + radius], _BESIDE, np.inf))
        elif chance < 2 * _BESIDE_SHARE and others:
            choices.insert(
                0, (floor[neighbours.query(floor)[0] < _BESIDE + radius], np.inf, _BESIDE)
            )
        for points, from_wall, from_other in choices:
            for point in self._jittered(points):
                place = Pose(*point.tolist())
                if (
                    OBJECT_GAP <= neighbours.query(outline + point)[0].min() <= from_other
                    and not any(other.covers(point) for other in others)
                    and self._is_out_of_the_way(place, radius)
                    and self._can_reach(point)
                    and OBJECT_GAP <= self._plan.clearances(outline + point).min() <= from_wall
                ):
                    return place
        raise no_room(f"the {thing.kind}")

    def _jittered(self, centres: Floats) -> Iterator[Floats]:
        chosen = self._rng.permutation(centres)[:TRIES]
        yield from chosen + self._rng.uniform(-0.5, 0.5, chosen.shape) * self._plan.grid.resolution

    def _is_out_of_the_way(self, place: Pose, radius: float) -> bool:
        """Of the robot, of the bins, and of the floor on which it docks."""
        spots = [self.start, *(b.pose.ahead(d) for b in self.bins for d in (0.0, 0.35, DOCK))]
        return all(place.distance_to(s) > BIN_RADIUS + OBJECT_GAP + radius for s in spots)

    def _can_reach(self, point: Floats) -> bool:
        distance, nearest = self._standing.query(point)
        return bool(distance < ROBOT_RADIUS + REACH) and self._plan.grid.is_clear(
            self._blocked, point, self._standing.data[nearest]
        )

    def _room_ahead(self, pose: Pose, lengths: tuple[float, ...]) -> float:
        return float(self._plan.clearances(np.array([pose.ahead(n)[:2] for n in lengths])).min())


def _are_apart(bin: Pose, other: Pose) -> bool:
    """Whether neither bin is beside the other, or on the floor where the robot docks at it."""
    docks = (a.ahead(DOCK).distance_to(b) for a, b in ((bin, other), (other, bin)))
    return bin.distance_to(other) > _BINS_APART and min(docks) > BIN_WIDTH + _DOCK_ROOM
