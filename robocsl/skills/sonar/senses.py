"""Keeps a room's world up to date by sonar: the pose from the walls, and the floor from sweeps."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from robocsl.arrays import Bools, Floats
from robocsl.config.scene import RoomSpec, Scene
from robocsl.config.units import DEGREE
from robocsl.perception.percepts import Detection, Echo, Percept
from robocsl.perception.sonar.floor import CORE, LOWEST_OBJECT, FloorPerceiver, widened
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.robot.robot import Observation, Range, Robot
from robocsl.skills.sonar.arm import RoomArm
from robocsl.world.grid import disc_of_spots, placed
from robocsl.world.objects import Track
from robocsl.world.walls import WallLocaliser
from robocsl.world.world import Footprint, World

_CELLS_A_RADIUS = 6.4  # Of the base.
_SIGHT = 5.3  # In the base's radii, from the sonar. Further off, the beam is too narrow to trust.
_STEEPEST = 45 * DEGREE  # Any steeper, and the sonar hears the floor, or the robot's own base.
_STEP = 0.55  # The yaw between pings, as a share of the beam's half angle.
_FAR_SHARE = 0.55  # Of its sight.
_LONGEST_TURN = 70 * DEGREE
_FACING_A_WALL = 45 * DEGREE
_RAISED_ROOM, _HAND_ROOM = 0.02, 0.09  # The hand swings out as it is lowered.


class SonarSenses:
    def __init__(self, robot: Robot, scanner: SonarScanner, scene: Scene, room: RoomSpec) -> None:
        self.robot, self.arm, self._scanner = robot, RoomArm(robot, scanner), scanner
        spec, sonar, searching = robot.spec, robot.spec.sonar, self.arm.searching
        assert spec.base is not None
        self._scene, self._room, self._cell = scene, room, spec.base.radius / _CELLS_A_RADIUS
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [room.length, room.width]
        self.walls = WallLocaliser(corners, 0.6 * sonar.tolerance, sonar.max_range)
        radius = spec.base.radius + self._cell
        hand = spec.arm.torso_ahead + self.arm.hand_reach(self.arm.raised)
        footprint = Footprint(radius, max(hand + self._cell - radius, 0), self._cell, False)
        self.world = World(self.walls, footprint)
        core, ahead = CORE * sonar.half_angle, spec.arm.torso_ahead + searching.reach
        flattest = math.atan2(searching.height, _SIGHT * spec.base.radius) + core
        self._rings = [
            searching._replace(pitch=-p) for p in np.arange(flattest, _STEEPEST, 2 * core)
        ]
        """The aims of the sweeps, which together cover the floor from `nearest` to `farthest`."""
        self.nearest = ahead + self._band(self._rings[-1])[0]
        self.farthest = ahead + _SIGHT * spec.base.radius
        self._floor = FloorPerceiver(sonar, scene.object_radius, self.farthest, self._cell)

    @property
    def pose(self) -> Pose:
        return self.world.pose(self.robot.odometry)

    def finish(self) -> None:
        """Every ping is in the world at once."""

    def begin(self) -> None:
        """Forget the floor, since anything may have been put on it. The scene gives the rest."""
        world, corners = self.world, self.walls.corners
        self.hear(())
        world.forget_floor()
        steps = np.linspace(0, 1, int(2 * corners.max() / self._cell))[:, None, None]
        walls = (corners + steps * (np.roll(corners, 1, axis=0) - corners)).reshape(-1, 2)
        here = Pose(0, 0).seen_from(self.pose)
        tall = placed(here, np.pad(walls, ((0, 0), (0, 1)), constant_values=5.0))
        world.update(Percept(world.time, self.robot.odometry, overhangs=tall, searched=tall))
        for bin in self._scene.all_bins.values():
            world.mark(Pose(bin.x, bin.y), bin.radius + self._cell / 3, "blocked")

    def clear_blind_spot(self) -> None:
        """The floor that is too near to hear is taken to be clear, where the floor past it is."""
        pose, grid = self.pose, self.world.grid
        spots = disc_of_spots(Pose(0, 0), self.nearest + self._cell)
        lengths = np.maximum(np.hypot(*spots[:, :2].T), 1e-6)[:, None]
        outside = spots[:, :2] / lengths * (self.nearest + 2 * self._cell)
        is_clear = grid.is_free[grid.cells(placed(pose, outside))]
        is_clear |= (lengths[:, 0] < self.world.footprint.radius) | self._is_fixed(outside)
        spots = spots[is_clear & ~self._is_fixed(spots[:, :2])]
        self.world.update(Percept(self.world.time, self.robot.odometry, spots, searched=spots))

    def turn(self, angle: float) -> None:
        """In parts, since the walls cannot settle a doubt of half a turn, after a stop."""
        parts = math.ceil(abs(angle) / _LONGEST_TURN)
        for _ in range(parts):
            self.robot.step(Pose(0, 0, angle / parts))

    def echo(self, yaw: float) -> Echo:
        """Ping over the objects' heads."""
        ping = self._scanner.range(self.arm.raised._replace(yaw=yaw))
        return Echo(Pose(ping.x, ping.y, ping.yaw), ping.range)

    def hear(self, echoes: Sequence[Echo]) -> None:
        robot = self.robot
        self.world.update(Percept(robot.clock.now(), robot.odometry, echoes=tuple(echoes)))

    def can_aim(self, aim: Aim) -> bool:
        """Whether the hand would keep clear of the walls and the furniture."""
        torso = self.pose.ahead(self.robot.spec.arm.torso_ahead)
        hand, grid = torso.turned(aim.yaw).ahead(self.arm.hand_reach(aim)), self.world.grid
        room = _RAISED_ROOM if aim[:2] == self.arm.raised[:2] else _HAND_ROOM
        is_clear = not grid.is_tall[grid.cells(disc_of_spots(hand, room))].any()
        return self.arm.can_face(aim.yaw) and is_clear

    def search(self, low: float, high: float) -> None:
        """Sweep whatever floor is not yet known to be clear, between these yaws."""
        robot, pings = self.robot, list[Range]()
        if self._scanner.is_blind:
            return
        for ring in self._rings:
            runs = self._runs(ring, low, high)
            if runs and abs(self.arm.yaw - runs[-1][-1]) < abs(self.arm.yaw - runs[0][0]):
                runs = [run[::-1] for run in reversed(runs)]
            for run in runs:
                self.turn_arm_to(ring._replace(yaw=run[0]))
                pings += widened(self.arm.sweep(ring, run), _FAR_SHARE * self.farthest)
        self.hear(())
        seen = Observation(robot.clock.now(), robot.limiter.joints(), robot.odometry, ranges=pings)
        percept = self._floor.perceive(seen, self._is_open, self._is_explained)
        self.world.update(replace(percept, detections=()))
        for found in percept.detections:
            if not (self.track_at(found.place, found.radius) or self.is_furniture(found)):
                self.world.objects.add(self.world.graph.last, found)
        grid, objects = self.world.grid, self.world.objects
        for track in objects.tracks.copy():
            under = grid.cells(disc_of_spots(objects.place(track), track.radius))
            if not track.number and track.distance and grid.is_free[under].all():
                objects.remove(track)

    def track_at(self, place: Pose, radius: float, but: Track | None = None) -> Track | None:
        """The nearest that something of this size would touch, at a place in the base's frame."""
        objects, spot = self.world.objects, self.pose.then(place)
        others = (track for track in objects.tracks if track is not but)
        gaps = {t: objects.place(t).distance_to(spot) - t.radius - radius for t in others}
        return min((t for t in gaps if gaps[t] < self._cell), key=gaps.__getitem__, default=None)

    def turn_arm_to(self, aim: Aim) -> None:
        """Turn with the hand drawn in, if it would otherwise pass too near to something."""
        yaws = np.linspace(self.arm.yaw, aim.yaw, 12).tolist()
        if not all(self.can_aim(aim._replace(yaw=yaw)) for yaw in yaws):
            self.arm.lift()
            self._scanner.point(self.arm.raised._replace(yaw=aim.yaw))

    def _band(self, ring: Aim) -> tuple[float, float]:
        """How near and how far from the sonar a sweep clears the floor."""
        core = CORE * self.robot.spec.sonar.half_angle
        near = (ring.height - LOWEST_OBJECT) / math.tan(core - ring.pitch)
        return near, ring.height / math.tan(-ring.pitch - core)

    def _runs(self, ring: Aim, low: float, high: float) -> list[list[float]]:
        """The stretches of yaw at which this ring would meet unknown floor."""
        spec, grid = self.robot.spec, self.world.grid
        yaws = np.arange(low, high, _STEP * spec.sonar.half_angle)
        reaches = ring.reach + np.arange(*self._band(ring), self._cell)
        points = np.stack([np.cos(yaws), np.sin(yaws)], axis=-1)[:, None] * reaches[:, None]
        is_unknown = self._is_open(points + np.array([spec.arm.torso_ahead, 0])).any(axis=1)
        is_useful = ndimage.binary_dilation(is_unknown, iterations=3)
        if (grid.is_tall & grid.disc(self.pose, self.nearest + ring.reach)).any():
            is_useful &= [self.can_aim(ring._replace(yaw=yaw)) for yaw in yaws.tolist()]
        is_useful &= [self.arm.can_face(yaw) for yaw in yaws.tolist()]
        return [yaws[run].tolist() for (run,) in ndimage.find_objects(ndimage.label(is_useful)[0])]

    def _is_open(self, points: Floats) -> Bools:
        grid = self.world.grid
        return ~grid.is_free[grid.cells(placed(self.pose, points))] & ~self._is_fixed(points)

    def _is_fixed(self, points: Floats) -> Bools:
        """In a wall, a bin or furniture, or outside the room."""
        grid, room, places = self.world.grid, self._room, placed(self.pose, points)
        is_outside = ((places < 0) | (places > [room.length, room.width])).any(axis=-1)
        return np.asarray(is_outside | grid.is_occupied[grid.cells(places)])

    def _is_explained(self, ping: Range, arc: Floats) -> bool:
        """Whether the echo may be that of a wall's face, a corner, a bin or known furniture."""
        echo = Echo(Pose(ping.x, ping.y, ping.yaw), ping.range)
        if self.walls.verdict(echo, _FACING_A_WALL)[1] == "heard":
            return True
        places, room, grid = placed(self.pose, arc), self._room, self.world.grid
        gaps = np.minimum(places, [room.length, room.width] - places)
        is_by_wall, is_corner = (f(gaps < 2 * self._cell, axis=1) for f in (np.any, np.all))
        return bool((is_corner | (grid.is_occupied[grid.cells(places)] & ~is_by_wall)).any())

    def is_furniture(self, found: Detection) -> bool:
        """Whatever the raised sonar hears too is too tall to pick up, and is put on the map."""
        pose, grid = self.pose, self.world.grid
        places = placed(pose, disc_of_spots(found.place, 0.8 * self._scene.object_radius))
        is_inside = ((places[:, :2] > 0.05) & (places[:, :2] < self.walls.corners[2] - 0.05)).all(1)
        if grid.is_occupied[grid.cells(places[is_inside])].any():
            return True
        torso = Pose(self.robot.spec.arm.torso_ahead, 0)
        aim = self.arm.raised._replace(yaw=wrap(torso.facing(found.place).heading))
        if not self.can_aim(aim):
            return False
        echoes = [self.echo(aim.yaw) for _ in range(2)]
        for echo in echoes:
            is_wall = self.walls.verdict(echo, _FACING_A_WALL)[1] == "heard"
            gap = abs((echo.range or math.inf) - echo.sonar.distance_to(found.place))
            if gap < 2 * self._scene.object_radius and not is_wall:
                at = echo.sonar.facing(found.place).ahead((echo.range or 0) + self._cell)
                self.world.mark(pose.then(at), 2 * self._cell, "tall")
                return True
        return False
