"""The ground truth of a room: its objects and what became of them, and the base's true pose."""

import math

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import RoomSpec, Scene
from robocsl.config.units import DEGREE
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.sim.noise import Noise
from robocsl.sim.scene.bumps import ArmSpheres, depth_in
from robocsl.sim.scene.sonar import Beam
from robocsl.sim.scene.surroundings import Surroundings
from robocsl.sim.scene.things import Thing, WallEchoes, bin_thing, set_out, table_legs
from robocsl.sim.world import WheelSlip

_START = 0.02, 2 * DEGREE  # Standard deviations of where the robot is put, at noise 1.
_KNOCK_DEPTH = 0.003  # An object that the robot enters by more than this is knocked over.
_CHECK_METRES, _CHECK_RADIANS = 0.01, 2 * DEGREE  # A motion is checked for bumps at these steps.
_LAYOUT_STREAM, _NOISE_STREAM = 6, 7


class Room(Surroundings):
    def __init__(
        self, spec: RobotSpec, scene: Scene, room: RoomSpec, noise: float, seed: int
    ) -> None:
        super().__init__(spec, scene, noise)
        self.room = room
        layout = Noise(noise, np.random.default_rng([_LAYOUT_STREAM, seed]))
        self.objects = set_out(spec, scene, room, layout)
        self.base = layout.displace(Pose(room.start.x, room.start.y, room.start.heading), _START)
        self.slip = WheelSlip(spec.deviations, layout)
        self.noise = Noise(noise, np.random.default_rng([_NOISE_STREAM, seed]))
        self.furnish([bin_thing(n, bin) for n, bin in scene.all_bins.items()], table_legs(room))
        self._walls = WallEchoes(spec.sonar, room, layout.rng)
        self._arm = ArmSpheres(spec)
        self._checked: np.ndarray | None = None
        self._is_colliding = False

    def outcome(self) -> dict[str, int]:
        """The `room` of a run's JSON."""
        fates = self.fates()
        upright = [(bin, fate) for bin, fate in fates if not fate.is_knocked_over]
        return {
            "objects": len(fates),
            "in_place": sum(f.bin == bin and bool(bin or not f.has_moved) for bin, f in upright),
            "knocked_over": len(fates) - len(upright),
            "collisions": self.collisions,
        }

    def object_at(self, target: Pose) -> Thing | None:
        """Return the object that is near this place, which is given from the base."""
        self.refresh()
        place, reach = self.base.then(target), 2 * self._scene.object_radius
        near = (thing for thing in self.on_floor if thing.pose.distance_to(place) < reach)
        return min(near, key=lambda thing: thing.pose.distance_to(place), default=None)

    def move_base(
        self, turn: float, drive: float, left: float = 0.0, then_turn: float = 0.0
    ) -> None:
        for step in (Pose(0, 0, turn), Pose(drive, left, then_turn)):
            self.base = self.base.then(self.slip.true_step(step, self.noise))

    def end_base_move(self) -> None:
        self.slip.end_move()

    def note_motion(self, joints: Joints, opening: float | None) -> None:
        now = np.array([*self.base, *self._spec.deviations.true_angles(joints)])
        change = np.zeros_like(now) if self._checked is None else now - self._checked
        change[2] = wrap(change[2])
        steps = max(math.hypot(*change[:2]) / _CHECK_METRES, abs(change[2:]).max() / _CHECK_RADIANS)
        if steps >= 1 or self._checked is None or opening is None:
            for left in np.linspace(1, 0, math.ceil(steps) + 1)[1:] if steps else [0.0]:
                state = (now - left * change).tolist()
                self._check_for_bumps(Pose(*state[:3]), Joints(*state[3:]), opening)
            self._checked = now

    def fixed_echo(self, beam: Beam) -> float:
        return min(self._walls.echo(beam), super().fixed_echo(beam))

    def _check_for_bumps(self, base: Pose, joints: Joints, opening: float | None) -> None:
        assert self._spec.base is not None
        arm = self._arm.at(base, joints, opening)
        spheres = np.vstack([arm, [base.x, base.y, 0, self._spec.base.radius]])
        x, y, _, radii = spheres.T
        here = complex(base.x, base.y)
        reaches, lowest = np.abs(x + 1j * y - here) + radii, spheres[:, 2] - radii
        reach, top = float(reaches.max()), float(lowest[:-1].min())

        def reach_below(thing: Thing) -> float:
            return reach if top < 1.2 * thing.spec.height else float(reaches[-1])

        for thing in self.on_floor:
            is_near = abs(thing.place - here) < reach_below(thing) + self._scene.object_radius
            if is_near and not thing.is_knocked_over and depth_in(thing, spheres) > _KNOCK_DEPTH:
                thing.knock_over()
        gaps = np.array([x, y, self.room.length - x, self.room.width - y]) - radii
        near = [t for t in self._fixtures if abs(t.place - here) < reach + (t.spec.top or 0.1)]
        is_colliding = gaps.min() < 0 or any(depth_in(each, spheres) > 0 for each in near)
        self.collisions += bool(is_colliding and not self._is_colliding)
        self._is_colliding = is_colliding
