"""A home's walls and furniture, and where there is room among them."""

import math

import mujoco
import numpy as np

from robocsl.config.world import WorldSpec
from robocsl.core.errors import InputError
from robocsl.kinematics.frames import Pose
from robocsl.sim.home.shapes import add_material
from robocsl.sim.home.textures import generate

_WALL_HEIGHT, _WALL_THICKNESS = 1.2, 0.1
_OPEN_RADIUS = 1.4  # On an open floor, things lie within this of the origin.


class FloorPlan:
    def __init__(self, world: WorldSpec, rng: np.random.Generator) -> None:
        if world.map is not None or world.walkers:
            raise InputError("`map` and `walkers` are not simulated; give `size`, or neither")
        self._size = world.size
        self._paint = generate("plain", rng, rng.uniform(0.6, 0.9) + rng.normal(0, 0.04, 3))

    @property
    def is_open(self) -> bool:
        return self._size is None

    @property
    def middle(self) -> Pose:
        """Where the robot starts, unless the world says otherwise."""
        return Pose(0.0, 0.0) if self._size is None else Pose(self._size[0] / 2, self._size[1] / 2)

    def clearance(self, x: float, y: float) -> float:
        """The distance to the nearest wall or furniture."""
        if self._size is None:
            return math.inf
        return min(x, y, self._size[0] - x, self._size[1] - y)

    def random_point(self, rng: np.random.Generator) -> tuple[float, float]:
        low, high = (0, self._size) if self._size else (-_OPEN_RADIUS, (_OPEN_RADIUS,) * 2)
        x, y = rng.uniform(low, high).tolist()
        return x, y

    def add_to(self, spec: mujoco.MjSpec) -> None:
        if self._size is None:
            return
        middle, material = np.array(self._size) / 2, add_material(spec, self._paint)
        for axis, side in np.ndindex(2, 2):
            centre, half = middle.copy(), middle + _WALL_THICKNESS
            half[axis] = _WALL_THICKNESS / 2
            centre[axis] += (2 * side - 1) * (middle[axis] + half[axis])
            spec.worldbody.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                pos=[*centre, _WALL_HEIGHT / 2],
                size=[*half, _WALL_HEIGHT / 2],
                material=material,
            )
