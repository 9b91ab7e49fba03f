"""What the emulated devices need from a simulated world, whether of one object or a room."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import ObjectSpec, Scene
from robocsl.errors import InputError
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim import contact, sonar
from robocsl.sim import noise as levels
from robocsl.sim.noise import Noise
from robocsl.sim.shapes import SampledShape, build_shape
from robocsl.sim.sonar import Vector


class Body(NamedTuple):
    """An object that stands on the floor."""

    spec: ObjectSpec
    size: float
    """As a multiple of its nominal size."""
    pose: Pose


class Surroundings(ABC):
    base: Pose
    """The base's true pose."""
    noise: Noise

    def __init__(self, spec: RobotSpec, scene: Scene, noise: float) -> None:
        if not 0 <= noise <= levels.MAX_SCALE:
            raise InputError(f"the noise must be from 0 to {levels.MAX_SCALE:g}, not {noise}")
        for kind, object_spec in scene.objects.items():
            require_fit(kind, object_spec, scene)
        self._spec, self._scene = spec, scene
        self.scripted_ranges: Iterator[float | None] = iter(())
        """The results of the next pings, which override the true echoes."""
        self.target_echo: Callable[[Aim], float] | None = None
        """While a calibration target replaces the scene, this gives its range from an aim."""

    @abstractmethod
    def move_base(
        self, turn: float, drive: float, left: float = 0.0, then_turn: float = 0.0
    ) -> None:
        """Make a base move, or the next part of one."""

    @abstractmethod
    def held_width(self, wrist: Aim, opening: float) -> float | None:
        """Return the width that the jaw holds if it closes here from `opening`, or None."""

    @abstractmethod
    def bodies(self) -> list[Body]:
        """Return the objects, in the frame that `base` is in."""

    @abstractmethod
    def remove_object(self) -> None:
        """Take away the object that the robot is working on."""

    @abstractmethod
    def _echo(self, origin: Vector, axis: Vector) -> float: ...

    def end_base_move(self) -> None:  # noqa: B027
        """The wheels have stopped."""

    def release(self, wrist: Aim) -> None:  # noqa: B027
        """The jaw has let go of what it held."""

    def note_motion(self, joints: Joints, opening: float | None) -> None:  # noqa: B027
        """The robot has moved. `opening` is None while the jaw is closing or holding."""

    def ping(self, aim: Aim) -> float | None:
        """Return the range that the sonar reports from this aim, if it is mounted as designed."""
        pose, tilt = self._spec.sonar.pose, self._spec.deviations.sonar_tilt
        if tilt:
            aim = aim._replace(pitch=aim.pitch + tilt)
        if self.target_echo is not None:
            return self.reported(self.target_echo(aim))
        return self.reported(self._echo(*self._ray(self.base, aim, pose.left, pose.yaw)))

    def reported(self, true_range: float) -> float | None:
        """Return what the sonar makes of an echo, with its bias and its noise."""
        for scripted in self.scripted_ranges:  # takes just the next one, if there is any
            return scripted
        deviations = self._spec.deviations
        biased = true_range * deviations.sonar_scale + deviations.sonar_offset
        return sonar.reported(self._spec.sonar, biased, self.noise)

    def _grip(
        self, base: Pose, wrist: Aim, opening: float, shape: SampledShape, size: float
    ) -> float | None:
        """Return the width held of an object, in whose frame `base` is given."""
        origin, axis = self._ray(base, wrist)
        yaw = base.heading + wrist.yaw
        left = np.array([-math.sin(yaw), math.cos(yaw), 0])
        closing = math.cos(wrist.roll) * left + math.sin(wrist.roll) * np.cross(axis, left)
        frame = np.stack([np.array(axis), closing, np.cross(axis, closing)], axis=1)
        points = (size * shape.points - origin) @ frame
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
    radius = float(np.hypot(*build_shape(spec).points[:, :2].T).max())
    if radius > scene.object_radius:
        raise InputError(
            f"objects.{kind} reaches {math.ceil(radius * 1000)} mm from its centre; "
            "raise the scene's `object_radius` to at least that"
        )
