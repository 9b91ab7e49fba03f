"""The loose objects and the bins of a simulated home."""

import math
from dataclasses import dataclass

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from robocsl.arrays import Floats
from robocsl.robot.cameras.tags import SHEET_SIDE, tag_picture
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.grid import corners_of, rotation
from robocsl.sim.physics.engine import compiled
from robocsl.sim.physics.solids import add_solid
from robocsl.sim.rendering.shapes import HIDDEN, Shape, Surface, add_surface

BIN_WIDTH, BIN_HEIGHT, _BIN_WALL = 0.3, 0.15, 0.006
WALL_TAG_HEIGHT = 0.2
"""Of its centre."""
FLOOR_FRICTION = 0.5
_ROLLING_FRICTION = 0.0008  # Metres. Without it, a ball never stops.
_DROP_HEIGHT, _FALL_STEPS, _MAX_FALLS, _STILL = 0.01, 100, 25, 0.01


@dataclass(eq=False)
class Thing:
    kind: str
    shape: Shape
    mass: float
    position: Floats
    quaternion: Floats
    """Where it was set down."""
    can_topple = True

    @property
    def footprint(self) -> Floats:
        """The x and y of every vertex, as it was set down."""
        turn = Rotation.from_quat(self.quaternion, scalar_first=True)
        return np.asarray((turn.apply(self.shape.vertices) + self.position)[:, :2])

    @property
    def outline(self) -> Floats:
        """Points at most a centimetre apart, around the convex hull of the footprint."""
        hull = cv2.convexHull(self.footprint.astype(np.float32))
        return _around(cv2.approxPolyDP(hull, 0.0005, closed=True)[:, 0].astype(float), 0.01)

    def covers(self, point: Floats) -> bool:
        footprint = self.footprint
        return bool(((footprint.min(axis=0) < point) & (point < footprint.max(axis=0))).all())

    def add_to(self, spec: mujoco.MjSpec, name: str, is_drawn: bool = True) -> None:
        body = spec.worldbody.add_body(name=name, pos=self.position, quat=self.quaternion)
        body.add_freejoint()
        sizes = [float(np.prod(np.ptp(part, axis=0))) for part in self.shape.parts]
        for part, size in zip(self.shape.parts, sizes, strict=True):
            geom = add_solid(spec, body, part, (1, 1, 1), group=HIDDEN, condim=6)
            geom.mass = self.mass * size / sum(sizes)
            geom.friction = [FLOOR_FRICTION, 0.005, _ROLLING_FRICTION]
        for surface in self.shape.surfaces if is_drawn else ():
            add_surface(spec, body, surface)


def fallen(kind: str, shape: Shape, mass: float, rng: np.random.Generator) -> Thing:
    """Drop an object at a random angle, and return it as it rests, centred on the origin."""
    turn = Rotation.random(None, rng)
    height = _DROP_HEIGHT - turn.apply(shape.vertices)[:, 2].min()
    thing = Thing(kind, shape, mass, np.array([0, 0, height]), turn.as_quat(scalar_first=True))
    spec = mujoco.MjSpec()
    add_floor_plane(spec)
    thing.add_to(spec, "thing", is_drawn=False)
    data = mujoco.MjData(model := compiled(spec))
    for _ in range(_MAX_FALLS):
        mujoco.mj_step(model, data, _FALL_STEPS)
        if np.abs(data.qvel).max() < _STILL:
            break
    thing.position, thing.quaternion = data.qpos[:3].copy(), data.qpos[3:].copy()
    outline = thing.footprint
    thing.position[:2] -= (outline.min(axis=0) + outline.max(axis=0)) / 2
    return thing


def add_floor_plane(spec: mujoco.MjSpec, **keys: object) -> mujoco.MjsGeom:
    return spec.worldbody.add_geom(
        name="floor",
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[40, 40, 1],
        friction=[FLOOR_FRICTION, 0.005, 0.0001],
        **keys,
    )


@dataclass(frozen=True)
class Bin:
    name: str
    tag: int
    pose: Pose
    """Of its centre. The heading is the way that its tag faces."""
    colour: tuple[float, float, float]

    def holds(self, point: Floats) -> bool:
        x, y, _ = Pose(point[0], point[1]).seen_from(self.pose)
        return max(abs(x), abs(y)) < BIN_WIDTH / 2

    def add_to(self, spec: mujoco.MjSpec) -> None:
        body = add_fixture(spec, self.pose)
        body.name = f"bin-{self.name}"
        half, thin, high = BIN_WIDTH / 2, _BIN_WALL / 2, BIN_HEIGHT / 2
        boards = [([0, 0, thin], [half, half, thin])]
        for side in (half - thin, thin - half):
            boards += [([side, 0, high], [thin, half, high]), ([0, side, high], [half, thin, high])]
        for centre, size in boards:
            body.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre, size=size, rgba=[*self.colour, 1]
            )
        add_tag(spec, body, self.tag, [half, 0, high])


@dataclass(frozen=True)
class WallTag:
    tag: int
    pose: Pose
    """Of its centre. The heading is the way that it faces."""

    def add_to(self, spec: mujoco.MjSpec) -> None:
        add_tag(spec, add_fixture(spec, self.pose), self.tag, [0, 0, WALL_TAG_HEIGHT])


def bin_outline(pose: Pose) -> Floats:
    corners = corners_of(np.array([-1, -1, 1, 1]) * BIN_WIDTH / 2)
    return _around(corners @ rotation(pose.heading).T + pose[:2], 0.03)


def _around(corners: Floats, spacing: float) -> Floats:
    edges = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    return np.vstack(
        [np.linspace(a, b, int(math.dist(a, b) / spacing) + 1, False) for a, b in edges]
    )


def add_fixture(spec: mujoco.MjSpec, pose: Pose) -> mujoco.MjsBody:
    """Add a body that is fixed to the floor."""
    turn = [math.cos(pose.heading / 2), 0, 0, math.sin(pose.heading / 2)]
    return spec.worldbody.add_body(pos=[pose.x, pose.y, 0], quat=turn)


def add_tag(spec: mujoco.MjSpec, body: mujoco.MjsBody, tag: int, centre: list[float]) -> None:
    """Stick a tag on a surface that faces along the body's x axis."""
    uv = np.array([[0, 0], [0, 1], [1, 1], [1, 0]], float)
    corners = np.column_stack([np.full(4, 0.001), (uv - 0.5) * [SHEET_SIDE, -SHEET_SIDE]])
    vertices = np.vstack([corners, [-0.002, 0, 0]])  # a mesh must not be flat
    faces = np.array([[0, 1, 2], [0, 2, 3], [4, 1, 0], [4, 2, 1], [4, 3, 2], [4, 0, 3]])
    paper = np.repeat(tag_picture(tag)[..., None] // 8 * 7 + 20, 3, axis=2)
    add_surface(spec, body, Surface(vertices + centre, faces, np.vstack([uv, [0, 0]]), paper))
