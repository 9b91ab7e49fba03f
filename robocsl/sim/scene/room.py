"""The ground truth of a room: its objects and what became of them, and the base's true pose."""

import cmath
import math
from collections import Counter

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import IGNORE, RoomSpec, Scene
from robocsl.config.units import DEGREE
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.sim.noise import Noise
from robocsl.sim.scene.bumps import ArmSpheres, depth_in
from robocsl.sim.scene.sonar import Beam
from robocsl.sim.scene.surroundings import Surroundings
from robocsl.sim.scene.things import Thing, WallEchoes, bin_thing, set_out, table_legs

# Standard deviations at noise 1.
_START = 0.02, 2 * DEGREE  # Of where the robot is put.
_SCALE = 0.01  # Of one robot's fixed errors in driving and in turning.
_MOVE = 0.02, 0.01, 1 * DEGREE, 0.02  # Of a move: along, across, for each metre, and of a turn.

_KNOCK_DEPTH = 0.003  # An object that the robot enters by more than this is knocked over.
_IN_PLACE = 0.03  # An object that has moved no further than this stands where it stood.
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
        self._drive_scale = spec.deviations.drive_scale * layout.factor(_SCALE)
        self._turn_scale = spec.deviations.turn_scale * layout.factor(_SCALE)
        self.noise = Noise(noise, np.random.default_rng([_NOISE_STREAM, seed]))
        self.furnish([bin_thing(n, bin) for n, bin in scene.all_bins.items()], table_legs(room))
        self.collisions = 0
        """How often the robot has run into a wall, a bin or a table."""
        self._walls = WallEchoes(spec.sonar, room, layout.rng)
        self._arm = ArmSpheres(spec)
        self._errors: list[float] | None = None
        self._checked: np.ndarray | None = None
        self._is_colliding = False

    def outcome(self) -> dict[str, int]:
        self.refresh()
        return {
            "objects": len(self.objects),
            "in_place": sum(map(self._is_in_place, self.objects)),
            "knocked_over": sum(thing.is_knocked_over for thing in self.objects),
            "collisions": self.collisions,
        }

    def score(self, claims: list[str]) -> dict[str, int]:
        """The same in a home's terms. `claims` has a bin's name for each delivery reported."""
        self.refresh()
        to_bin = [t for t in self.objects if t.spec.label != IGNORE]
        to_leave = [t for t in self.objects if t.spec.label == IGNORE]
        binned = sum(
            t.bin is not None and t.bin == self._scene.bin_for(t.spec.label) for t in to_bin
        )
        found = Counter(thing.bin for thing in self.objects if thing.bin)
        return {
            "to_bin": len(to_bin),
            "binned": binned,
            "misbinned": found.total() - binned,
            "to_leave": len(to_leave),
            "disturbed": sum(t.bin is None and not self._is_in_place(t) for t in to_leave),
            "collisions": self.collisions,
            "false_claims": (Counter(claims) - found).total(),
        }

    def object_at(self, target: Pose) -> Thing | None:
        """Return the object that is near this place, which is given from the base."""
        self.refresh()
        place = self._to_room(complex(target.x, target.y))
        near = (t for t in self.on_floor if abs(t.place - place) < 2 * self._scene.object_radius)
        return min(near, key=lambda thing: abs(thing.place - place), default=None)

    def move_base(
        self, turn: float, drive: float, left: float = 0.0, then_turn: float = 0.0
    ) -> None:
        """All the parts of one move have the same errors, in proportion to their lengths."""
        self._errors = self._errors or [self.noise.error(sd) for sd in _MOVE]
        along, across, drift, turning = self._errors
        step = complex(drive, left) * self._drive_scale * complex(1 + along, across)
        turn, then_turn = (angle * self._turn_scale * (1 + turning) for angle in (turn, then_turn))
        self.base = self.base.turned(turn + drift * abs(step) / 2)
        place = self._to_room(step)
        heading = wrap(self.base.heading + drift * abs(step) / 2 + then_turn)
        self.base = Pose(place.real, place.imag, heading)

    def end_base_move(self) -> None:
        self._errors = None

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

    def _is_in_place(self, thing: Thing) -> bool:
        bin = None if thing.spec.label == IGNORE else self._scene.bin_for(thing.spec.label)
        if thing.is_knocked_over or thing.bin != bin:
            return False
        has_stayed = (
            thing in self.on_floor and math.dist(thing.pose[:2], thing.stood_at[:2]) <= _IN_PLACE
        )
        return bin is not None or has_stayed

    def _to_room(self, offset: complex) -> complex:
        return complex(self.base.x, self.base.y) + offset * cmath.rect(1, self.base.heading)
