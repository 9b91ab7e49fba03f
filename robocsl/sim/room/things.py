"""The objects, bins and walls of a simulated room, and how the objects are scattered."""

import cmath
import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from robocsl.config.hand import SonarSpec
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin, ObjectSpec, RoomSpec, Scene
from robocsl.errors import InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim import noise as levels
from robocsl.sim.noise import Noise
from robocsl.sim.shapes import SampledShape, build_shape
from robocsl.sim.sonar import Reflector, Vector

WALL_HEIGHT = 2.4
_EDGE_SPACING = 0.01  # Metres between the points on a wall's edge.
_LAYOUTS, _DRAWS = 50, 3000  # How often scattering starts afresh, and draws a place in one try.


@dataclass(eq=False)
class Thing:
    """An object or a bin."""

    kind: str
    spec: ObjectSpec
    pose: Pose
    size: float = 1.0
    bin: str | None = None
    is_knocked_over: bool = False
    stood_at: Pose = field(init=False)

    def __post_init__(self) -> None:
        self.stood_at = self.pose

    @property
    def place(self) -> complex:
        return complex(self.pose.x, self.pose.y)

    def echo(self, sonar: SonarSpec, origin: Vector, axis: Vector) -> float:
        """Return its range along a beam that is given in the room's frame."""
        turn = cmath.rect(1, -self.pose.heading)
        at, way = (complex(*origin[:2]) - self.place) * turn, complex(*axis[:2]) * turn
        return self.own_echo(sonar, (at.real, at.imag, origin[2]), (way.real, way.imag, axis[2]))

    def own_echo(self, sonar: SonarSpec, origin: Vector, axis: Vector) -> float:
        """The same, along a beam that is given in its own frame."""
        unscaled = (origin[0] / self.size, origin[1] / self.size, origin[2] / self.size)
        return self.size * _reflector(sonar, self.spec).echo(unscaled, axis)


@lru_cache(maxsize=64)
def _reflector(sonar: SonarSpec, spec: ObjectSpec) -> Reflector:
    return Reflector(sonar, build_shape(spec))


def bin_thing(name: str, bin: Bin) -> Thing:
    sizes = {"top": 2 * bin.radius, "bottom": 2 * bin.radius, "height": bin.height}
    spec = ObjectSpec.model_construct(shape="cup", label="", **sizes)  # type: ignore[arg-type]
    return Thing(name, spec, Pose(bin.x, bin.y))


class WallEchoes:
    """The walls' faces echo near the perpendicular, and their feet and corners from anywhere."""

    def __init__(self, sonar: SonarSpec, room: RoomSpec) -> None:
        self._sonar, self._room = sonar, room
        corners = np.array([0, room.length, complex(room.length, room.width), room.width * 1j])
        points, normals = [], []
        for start, end in zip(corners, np.roll(corners, -1), strict=True):
            foot = np.linspace(start, end, int(abs(end - start) / _EDGE_SPACING))
            heights = np.arange(0, WALL_HEIGHT, 2 * _EDGE_SPACING)
            places = np.concatenate([foot, np.full(len(heights), start)])
            points.append(np.column_stack([places.real, places.imag, [*[0] * len(foot), *heights]]))
            inward = 1j * (end - start) / abs(end - start)
            normals.append(np.tile([inward.real, inward.imag, 0], (len(places), 2, 1)))
        is_edge = np.ones(sum(map(len, points)), bool)
        edges = SampledShape(np.vstack(points), np.vstack(normals), is_edge, ~is_edge, None)
        self._edges = Reflector(sonar, edges)

    def echo(self, origin: Vector, axis: Vector) -> float:
        (x, y, _), room, nearest = origin, self._room, self._edges.echo(origin, axis)
        faces = (room.length - x, axis[0]), (room.width - y, axis[1]), (x, -axis[0]), (y, -axis[1])
        for distance, cosine in faces:
            incidence = max(math.acos(max(-1.0, min(cosine, 1.0))) - self._sonar.half_angle, 0)
            if incidence <= self._sonar.glancing_limit:
                nearest = min(nearest, distance / math.cos(incidence))
        return nearest


def set_out(spec: RobotSpec, scene: Scene, room: RoomSpec, noise: Noise) -> list[Thing]:
    """Return the objects that the scene lists, or else scatter so many at random."""
    rng, kinds = noise.rng, list(scene.objects)
    if isinstance(room.objects, tuple):
        placed = [(each.kind, Pose(each.x, each.y, each.heading)) for each in room.objects]
    else:
        placed = [
            (kinds[int(rng.integers(len(kinds)))], Pose(at.real, at.imag, rng.uniform(0, math.tau)))
            for at in _scatter(spec, scene, room, room.objects, rng)
        ]
    return [
        Thing(kind, scene.objects[kind], pose, noise.factor(levels.SIZE_SHARE))
        for kind, pose in placed
    ]


def _scatter(
    spec: RobotSpec, scene: Scene, room: RoomSpec, count: int, rng: np.random.Generator
) -> list[complex]:
    """The places keep their distance from the robot's base too, and clear of its resting hand."""
    start, spacing = complex(room.start.x, room.start.y), room.spacing
    hand = start + cmath.rect(spec.arm.torso_ahead + spec.sonar.rest_reach, room.start.heading)
    fixed = [(complex(b.x, b.y), b.radius + spacing) for b in scene.all_bins.values()]
    fixed += [(start, spacing), (hand, spec.gripper.tip + scene.object_radius)]
    for _ in range(_LAYOUTS):
        places: list[complex] = []
        for x, y in rng.random((_DRAWS, 2)) * [room.length, room.width]:
            if len(places) == count:
                return places
            others = [*fixed, *((place, spacing) for place in places)]
            if room.holds(x, y, spacing) and all(abs(complex(x, y) - p) >= r for p, r in others):
                places.append(complex(x, y))
    raise InputError(f"room.objects: {count} objects do not fit {spacing:g} m apart; ask for fewer")
