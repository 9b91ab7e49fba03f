"""One robot and its objects in MuJoCo: steps them, and reads what a real robot could sense."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from robocsl.arrays import Floats
from robocsl.sim.physics import so101
from robocsl.sim.physics.engine import Engine
from robocsl.sim.physics.scenery import Scenery

_LIFTED = 0.008  # Metres by which a held object's centre must have risen.
_UPRIGHT = np.cos(np.radians(30))
_OWN_ECHO_RANGE = 0.3  # Metres within which the sonar's beam may meet the robot itself.
_RIM_RAYS = 16
_FRAME_SECONDS, _MAX_FRAMES = 0.1, 20_000


@dataclass(frozen=True)
class Fate:
    """What became of an object."""

    was_lifted: bool
    bin: str | None
    is_knocked_over: bool
    """Whether it has fallen over outside a bin."""


class Simulation(Engine):
    def __init__(
        self, robot: mujoco.MjSpec, scenery: Scenery, angles: Floats, base: Sequence[float]
    ) -> None:
        spec = robot.copy()
        scenery.add_to(spec)
        super().__init__(spec, angles, base)
        self.scenery = scenery
        self.frames: list[Floats] = []
        """Every position, at every tenth of a second in which something moved."""
        self.held_frames: dict[int, tuple[int, int]] = {}
        """For each object that was lifted, the first and the last frame in which it was."""
        self.collisions = 0
        """How often the robot has touched a wall, a bin or a post."""
        self.objects = [self.data.body(f"object-{index}") for index in range(len(scenery.objects))]
        self._resting_heights = [float(body.xipos[2]) for body in self.objects]
        self._is_colliding = False

    def beam(self) -> tuple[Floats, Floats]:
        """Return the sonar's position and direction."""
        sonar = self.data.body("sonar")
        return sonar.xpos, sonar.xmat[::3]

    def beam_from_object(self, index: int) -> tuple[Floats, Floats]:
        """Return the same in an object's own frame, wherever it has slid or fallen to."""
        (origin, axis), rotation = self.beam(), self.objects[index].xmat.reshape(3, 3)
        return (origin - self.objects[index].xpos) @ rotation, axis @ rotation

    def own_echo(self, half_angle: float) -> float:
        """Return the range of the nearest part of the hand in the beam, or infinity."""
        model, sonar = self.model, self.data.body("sonar")
        rim = np.exp(2j * np.pi * np.arange(_RIM_RAYS) / _RIM_RAYS) * np.tan(half_angle)
        across = np.concatenate([[0], rim / 2, rim])
        rays = np.column_stack([np.ones(len(across)), across.real, across.imag])
        rays = rays / np.linalg.norm(rays, axis=1, keepdims=True) @ sonar.xmat.reshape(3, 3).T
        geoms, ranges, _ = cast(model, self.data, sonar.xpos, rays, _OWN_ECHO_RANGE)
        hand = [model.body(name).id for name in ("wrist", *so101.FINGER_BODIES)]
        is_hand = (geoms >= 0) & np.isin(model.geom_bodyid[geoms], hand)
        return float(ranges[is_hand].min(initial=np.inf))

    def fate(self, index: int = 0) -> Fate:
        body = self.objects[index]
        x, y, _ = body.xipos
        bins = () if self.held() == index else self.scenery.bins.items()
        bin = next((name for name, b in bins if np.hypot(x - b.x, y - b.y) < b.radius), None)
        has_fallen = not self.scenery.objects[index].shape.lying and body.xmat[8] < _UPRIGHT
        return Fate(index in self.held_frames, bin, bool(has_fallen and bin is None))

    def _after_step(self) -> None:
        if len(self.frames) < min(self.data.time / _FRAME_SECONDS, _MAX_FRAMES):
            self.frames.append(self.data.qpos.copy())
            self._watch()

    def _watch(self) -> None:
        """Note a lift, and the start of a collision."""
        model, geoms, frame = self.model, self.data.contact.geom, len(self.frames)
        held = self.held()
        if held is not None and self.objects[held].xipos[2] > self._resting_heights[held] + _LIFTED:
            self.held_frames[held] = self.held_frames.get(held, (frame,))[0], frame
        roots = model.body_rootid[model.geom_bodyid[geoms]]
        is_furniture = (roots == 0) & (geoms != model.geom("floor").id)
        is_robot = roots == model.body("base").id
        is_colliding = bool((is_furniture.any(axis=1) & is_robot.any(axis=1)).any())
        self.collisions += is_colliding and not self._is_colliding
        self._is_colliding = is_colliding


def cast(
    model: mujoco.MjModel, data: mujoco.MjData, origin: Floats, rays: Floats, cutoff: float
) -> tuple[np.ndarray, Floats, Floats]:
    """Return the visible geom that each unit ray meets, or -1, with its range and its normal."""
    geoms, ranges, normals = np.zeros(len(rays), np.int32), np.zeros(len(rays)), np.zeros(rays.size)
    visible = np.array([1, 1, 1, 0, 0, 0], np.uint8)
    mujoco.mj_multiRay(
        model,
        data,
        origin,
        rays.ravel(),
        visible,
        True,
        -1,
        geoms,
        ranges,
        normals,
        len(rays),
        cutoff,
    )
    return geoms, ranges, normals.reshape(-1, 3)
