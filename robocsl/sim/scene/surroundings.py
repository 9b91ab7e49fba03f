"""A scene's world. The built-in engine answers its pings and grasps by geometry alone."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import IGNORE, ObjectSpec, Scene
from robocsl.errors import InputError, describe_unknown
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Circle, Pose
from robocsl.sim.scene import contact, sonar
from robocsl.sim.scene.shapes import build_shape
from robocsl.sim.scene.sonar import Beam, Vector
from robocsl.sim.scene.things import Thing, post_thing
from robocsl.sim.world import IN_PLACE, Fate, World

_SAFE_DROP = 0.03  # An object that falls further than this falls over.


class _Load(NamedTuple):
    thing: Thing
    from_wrist: Pose
    wrist_height: float
    """When it was gripped."""
    echo: float
    """It moves with the sonar, so its range stays the same."""


class Surroundings(World):
    base = Pose(0, 0)
    collisions = 0

    def __init__(self, spec: RobotSpec, scene: Scene, noise: float) -> None:
        super().__init__(noise)
        if not scene.objects:
            raise InputError("the simulator needs the scene's `objects`; list at least one")
        for kind, object_spec in scene.objects.items():
            require_fit(kind, object_spec, scene)
        self._spec, self._scene = spec, scene
        self.objects: list[Thing] = []
        self.bins: list[Thing] = []
        self.posts: list[Circle] = []
        self.refresh: Callable[[], None] = lambda: None
        """A physics engine sets this, to bring the objects and the collisions up to date."""
        self.scripted_ranges: Iterator[float | None] = iter(())
        """The results of the next pings, which override the true echoes."""
        self.target_echo: Callable[[Aim], float] | None = None
        """While a calibration target replaces the scene, this gives its range from an aim."""
        self._fixtures: list[Thing] = []
        self._load: _Load | None = None

    @abstractmethod
    def move_base(
        self, turn: float, drive: float, left: float = 0.0, then_turn: float = 0.0
    ) -> None:
        """Make a base move, or the next part of one."""

    def end_base_move(self) -> None:
        """The wheels have stopped."""

    def note_motion(self, joints: Joints, opening: float | None) -> None:
        """The robot has moved. `opening` is None while the jaw is closing or holding."""

    @property
    def on_floor(self) -> list[Thing]:
        held = self._load and self._load.thing
        return [thing for thing in self.objects if thing is not held and thing.bin is None]

    def fates(self) -> list[tuple[str | None, Fate]]:
        self.refresh()
        return [(self._bin_for(thing.spec.label), self._fate(thing)) for thing in self.objects]

    def furnish(self, bins: list[Thing], posts: list[Circle]) -> None:
        self.bins, self.posts, self._fixtures = bins, posts, [*bins, *map(post_thing, posts)]

    def bodies(self) -> list[Thing]:
        """The objects that a camera can see."""
        self.refresh()
        return [thing for thing in self.objects if thing.bin is None]

    def remove_object(self) -> None:
        """Take away the object that the robot is working on."""
        ahead = self.base.ahead(self._spec.sonar.rest_reach)
        nearest = min(self.on_floor, key=lambda thing: thing.pose.distance_to(ahead), default=None)
        if thing := self._load.thing if self._load else nearest:
            self.objects.remove(thing)
        self._load = None

    def held_width(self, wrist: Aim, opening: float) -> float | None:
        """Return the width that the jaw holds if it closes here from `opening`, or None."""
        hand, reach = self._under(wrist), self._spec.gripper.tip + self._scene.object_radius
        for thing in (t for t in self.on_floor if t.pose.distance_to(hand) < reach):
            if (width := self._grip(thing, wrist, opening)) is not None:
                from_wrist = thing.pose.seen_from(hand)
                self._load = _Load(thing, from_wrist, wrist.height, self._own_echo(thing, wrist))
                return width
        return None

    def release(self, wrist: Aim) -> None:
        """The jaw has let go of what it held."""
        if (load := self._load) is None:
            return
        thing, self._load = load.thing, None
        thing.pose = self._under(wrist).then(load.from_wrist)
        inside = (b for b in self.bins if b.pose.distance_to(thing.pose) < (b.spec.top or 0) / 2)
        thing.bin = next((bin.kind for bin in inside), None)
        if thing.bin is None and wrist.height - load.wrist_height > _SAFE_DROP:
            thing.knock_over()

    def ping(self, aim: Aim) -> float | None:
        """Return the range that the sonar reports from this aim, if it is mounted as designed."""
        spec, tilt = self._spec.sonar, self._spec.deviations.sonar_tilt
        if tilt:
            aim = aim._replace(pitch=aim.pitch + tilt)
        if self.target_echo is not None:
            return self.reported(self.target_echo(aim))
        beam = self.beam(*self._ray(self.base, aim, spec.pose.left, spec.pose.yaw))
        things = (thing.echo(spec, beam) for thing in self.on_floor)
        load = self._load.echo if self._load else math.inf
        return self.reported(min(self.fixed_echo(beam), load, *things))

    def beam(self, origin: Vector, axis: Vector) -> Beam:
        return sonar.draw_beam(self._spec.sonar, origin, axis, self.noise)

    def fixed_echo(self, beam: Beam) -> float:
        """Return the range of the nearest thing that does not move."""
        spec = self._spec.sonar
        return min([sonar.floor_echo(spec, beam), *(t.echo(spec, beam) for t in self._fixtures)])

    def reported(self, true_range: float) -> float | None:
        """Return what the sonar makes of an echo, with its bias and its noise."""
        for scripted in self.scripted_ranges:  # takes just the next one, if there is any
            return scripted
        deviations = self._spec.deviations
        biased = true_range * deviations.sonar_scale + deviations.sonar_offset
        return sonar.reported(self._spec.sonar, biased, self.noise)

    def _bin_for(self, label: str) -> str | None:
        return None if label == IGNORE else self._scene.bin_for(label)

    def _fate(self, thing: Thing) -> Fate:
        has_stayed = thing in self.on_floor and thing.pose.distance_to(thing.stood_at) <= IN_PLACE
        return Fate(thing.bin, not has_stayed, thing.is_knocked_over)

    def _under(self, wrist: Aim) -> Pose:
        return self.base.ahead(self._spec.arm.torso_ahead).turned(wrist.yaw).ahead(wrist.reach)

    def _own_echo(self, thing: Thing, wrist: Aim) -> float:
        pose, cos, sin = self._spec.sonar.pose, math.cos(wrist.pitch), math.sin(wrist.pitch)
        reach = wrist.reach + pose.ahead * cos - pose.up * sin
        height = wrist.height + pose.ahead * sin + pose.up * cos
        aim = Aim(reach, height, wrist.pitch + pose.pitch, wrist.yaw)
        ray = self._ray(self.base, aim, pose.left, pose.yaw)
        return thing.echo(self._spec.sonar, self.beam(*ray))

    def _grip(self, thing: Thing, wrist: Aim, opening: float) -> float | None:
        base, shape = self.base.seen_from(thing.pose), build_shape(thing.spec)
        origin, axis = self._ray(base, wrist)
        yaw = base.heading + wrist.yaw
        left = np.array([-math.sin(yaw), math.cos(yaw), 0])
        closing = math.cos(wrist.roll) * left + math.sin(wrist.roll) * np.cross(axis, left)
        frame = np.stack([np.array(axis), closing, np.cross(axis, closing)], axis=1)
        points = (thing.size * shape.points - origin) @ frame
        normals = (shape.normals.reshape(-1, 3) @ frame).reshape(-1, 2, 3)
        return contact.held_width(self._spec.gripper, opening, points, normals)

    def _ray(
        self, base: Pose, aim: Aim, left: float = 0.0, turn: float = 0.0
    ) -> tuple[Vector, Vector]:
        """Return the aim's position and unit direction, in the frame that `base` is in."""
        x, y, yaw = base.ahead(self._spec.arm.torso_ahead).turned(aim.yaw).ahead(aim.reach)
        origin = (x - left * math.sin(yaw), y + left * math.cos(yaw), aim.height)
        level, yaw = math.cos(aim.pitch), yaw + turn
        return origin, (level * math.cos(yaw), level * math.sin(yaw), math.sin(aim.pitch))


def require_fit(kind: str, spec: ObjectSpec, scene: Scene) -> None:
    if spec.label not in scene.labels:
        problem = describe_unknown("label", spec.label, scene.labels)
        raise InputError(f"objects.{kind}.label: {problem}")
    radius = float(np.hypot(*build_shape(spec).points[:, :2].T).max())
    if radius > scene.object_radius:
        raise InputError(
            f"objects.{kind} reaches {math.ceil(radius * 1000)} mm from its centre; "
            "raise the scene's `object_radius` to at least that"
        )
