"""A scene in MuJoCo: the floor, the objects, the posts, the bins and the walls."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from robocsl.arrays import Floats
from robocsl.config.scene import Bin, ObjectSpec
from robocsl.sim.physics.solids import add_solid, box, frustum, wall
from robocsl.sim.physics.stage import Stage

_FRICTION = (0.5, 0.005, 0.0001)
"""MuJoCo uses the higher friction of two surfaces, so the object has the table's."""
_CUP_WALL, _BIN_WALL = 0.002, 0.004
_POST_HEIGHT = 0.5
_WALL_THICKNESS, _WALL_HEIGHT, _SKIRTING = 0.1, 1.0, 0.03
_HIDDEN = 3  # The group of geoms that pictures leave out.
_FLOOR, _RED, _GREEN, _GREY = (0.9, 0.89, 0.86), (0.8, 0.25, 0.2), (0.3, 0.55, 0.4), (0.5, 0.5, 0.5)


@dataclass(frozen=True)
class PlacedObject:
    shape: ObjectSpec
    size: float
    """As a multiple of its nominal size."""
    pose: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @property
    def can_topple(self) -> bool:
        return not self.shape.lying

    def add_to(self, spec: mujoco.MjSpec, name: str) -> None:
        x, y, heading = self.pose
        turn = [np.cos(heading / 2), 0, 0, np.sin(heading / 2)]
        body, solids = spec.worldbody.add_body(name=name, pos=[x, y, 0], quat=turn), self._solids()
        body.add_freejoint()
        mass = self.shape.mass / len(solids)
        for solid in solids:
            add_solid(spec, body, self.size * solid, _RED, friction=_FRICTION, mass=mass)

    def _solids(self) -> list[Floats]:
        """Its width faces along x or, if it is lying, its top points along x."""
        shape, lean = self.shape, 0.0
        if shape.width and shape.depth:
            x, y = shape.depth / 2, shape.width / 2
            solids = [box((-x, x), (-y, y), (0, shape.height))]
        else:
            top, bottom = ((end or shape.diameter or 0) / 2 for end in (shape.top, shape.bottom))
            solids, lean = (
                [frustum(bottom, top, shape.height)],
                np.arctan2(top - bottom, shape.height),
            )
            if shape.shape == "cup":
                thickness = min(_CUP_WALL, bottom / 2, top / 2)
                floor = frustum(bottom, bottom, thickness)
                solids = [floor, *wall(bottom, top, shape.height, thickness)]
        rotation = Rotation.from_euler("y", np.pi / 2 - lean if shape.lying else 0.0)
        solids = [rotation.apply(solid) for solid in solids]
        low, high = np.vstack(solids).min(axis=0), np.vstack(solids).max(axis=0)
        return [solid - [(low[0] + high[0]) / 2, 0, low[2]] for solid in solids]


@dataclass(frozen=True)
class _RoundBin:
    name: str
    spec: Bin

    def holds(self, point: Floats) -> bool:
        return bool(np.hypot(point[0] - self.spec.x, point[1] - self.spec.y) < self.spec.radius)


@dataclass(frozen=True)
class Scenery:
    objects: Sequence[PlacedObject]
    posts: Sequence[tuple[float, float, float]]
    """Each has an x, a y and a radius."""
    bins: dict[str, Bin]
    room: tuple[float, float] | None = None
    """The length and the width between the walls."""

    def staged(
        self, robot: mujoco.MjSpec, angles: Floats, base: Sequence[float]
    ) -> Stage[PlacedObject]:
        self._add_fixtures(spec := robot.copy())
        bins = [_RoundBin(*each) for each in self.bins.items()]
        return Stage(spec, self.objects, angles, base, bins)

    def _add_fixtures(self, spec: mujoco.MjSpec) -> None:
        world, plane = spec.worldbody, mujoco.mjtGeom.mjGEOM_PLANE
        world.add_geom(
            name="floor", type=plane, size=[0, 0, 1], rgba=[*_FLOOR, 1], friction=_FRICTION
        )
        for x, y, radius in self.posts:
            post = frustum(radius, radius, _POST_HEIGHT) + np.array([x, y, 0])
            add_solid(spec, world, post, _GREY, friction=_FRICTION)
        for bin in self.bins.values():
            for segment in wall(bin.radius, bin.radius, bin.height, _BIN_WALL):
                placed = segment + np.array([bin.x, bin.y, 0])
                add_solid(spec, world, placed, _GREEN, friction=_FRICTION)
        for outline in self._walls():
            add_solid(spec, world, box(*outline, (0, _SKIRTING)), _GREY)
            add_solid(spec, world, box(*outline, (_SKIRTING, _WALL_HEIGHT)), _GREY, group=_HIDDEN)

    def _walls(self) -> list[tuple[tuple[float, float], tuple[float, float]]]:
        if self.room is None:
            return []
        xs, ys = ([(-_WALL_THICKNESS, 0.0), (side, side + _WALL_THICKNESS)] for side in self.room)
        return [*((x, (0.0, self.room[1])) for x in xs), *(((0.0, self.room[0]), y) for y in ys)]
