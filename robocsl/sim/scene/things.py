"""The objects, bins and walls of a simulated room, and how the objects are scattered."""

import cmath
import math
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

import numpy as np

from robocsl.config.hand import SonarSpec
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin, ObjectSpec, RoomSpec, Scene
from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.robot.kinematics.frames import Circle, Pose
from robocsl.sim import noise as levels
from robocsl.sim.noise import Noise
from robocsl.sim.scene.shapes import SampledShape, build_shape
from robocsl.sim.scene.sonar import Beam, Reflector

WALL_HEIGHT, _POST_HEIGHT, _LEG_RADIUS = 2.4, 0.7, 0.02
_WALL_LIMITS = 20 * DEGREE, 35 * DEGREE  # Measured panels echo out to between these angles.
_EDGE_SPACING = 0.01  # Metres between the points on a wall's edge.
_LAYOUTS, _DRAWS = 50, 3000  # How often scattering starts afresh, and draws a place in one try.


@dataclass(eq=False)
class Thing:
    """An object, a bin or a post."""

    kind: str
    spec: ObjectSpec
    pose: Pose
    size: float = 1.0
    bin: str | None = None
    is_knocked_over: bool = False
    stood_at: Pose = field(init=False)
    _known: tuple[ObjectSpec, Reflector] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.stood_at = self.pose

    @property
    def place(self) -> complex:
        return complex(self.pose.x, self.pose.y)

    def knock_over(self) -> None:
        self.is_knocked_over, self.spec = True, self.spec.model_copy(update={"lying": True})

    def echo(self, sonar: SonarSpec, beam: Beam) -> float:
        """Return its range along a beam that is given in the frame that it stands in."""
        (x, y, z), axis, _ = beam
        at = Pose(x, y).seen_from(self.pose)
        way = Pose(axis[0], axis[1]).seen_from(Pose(0, 0, self.pose.heading))
        return self.own_echo(sonar, Beam((at.x, at.y, z), (way.x, way.y, axis[2]), beam[2]))

    def own_echo(self, sonar: SonarSpec, beam: Beam) -> float:
        """The same, along a beam that is given in its own frame."""
        x, y, z = (each / self.size for each in beam.origin)
        return self.size * self._reflector(sonar).echo(beam._replace(origin=(x, y, z)))

    def _reflector(self, sonar: SonarSpec) -> Reflector:
        """Hashing the two descriptions would take longer than most pings."""
        if self._known is None or self._known[0] is not self.spec:
            self._known = self.spec, _reflector(sonar, self.spec)
        return self._known[1]


@lru_cache(maxsize=64)
def _reflector(sonar: SonarSpec, spec: ObjectSpec) -> Reflector:
    return Reflector(sonar, build_shape(spec))


def bin_thing(name: str, bin: Bin, origin: Pose = Pose(0, 0)) -> Thing:  # noqa: B008
    sizes = {"top": 2 * bin.radius, "bottom": 2 * bin.radius, "height": bin.height}
    spec = ObjectSpec.model_construct(shape="cup", label="", **sizes)  # type: ignore[arg-type]
    return Thing(name, spec, origin.then(Pose(bin.x, bin.y)))


def post_thing(post: Circle) -> Thing:
    sizes = {"diameter": round(2 * post.radius, 3), "height": _POST_HEIGHT}
    spec = ObjectSpec.model_construct(shape="cylinder", label="", **sizes)  # type: ignore[arg-type]
    return Thing("post", spec, Pose(post.x, post.y))


class WallEchoes:
    """A wall gives its perpendicular distance, out to an angle, and no echo beyond that.

    The corners echo as an object's edges do.
    """

    def __init__(self, sonar: SonarSpec, room: RoomSpec, rng: np.random.Generator) -> None:
        self._room, self._least_cosine = room, math.cos(rng.uniform(*_WALL_LIMITS))
        corners = np.array(list(product((0, room.length), (0, room.width))))
        heights = np.arange(0, WALL_HEIGHT, _EDGE_SPACING)
        points = np.array([(x, y, z) for x, y in corners for z in heights])
        normals = np.sign([room.length / 2, room.width / 2, 0] - points)[:, None] * np.eye(3)[:2]
        is_edge = np.ones(len(points), bool)
        self._corners = Reflector(sonar, SampledShape(points, normals, is_edge, ~is_edge, None))

    def echo(self, beam: Beam) -> float:
        (x, y, _), (east, north, _), _ = beam
        room = self._room
        faces = (room.length - x, east), (room.width - y, north), (x, -east), (y, -north)
        heard = [distance for distance, cosine in faces if cosine >= self._least_cosine]
        return min([*heard, self._corners.echo(beam)])


def table_legs(room: RoomSpec) -> list[Circle]:
    return [
        Circle(*Pose(table.x, table.y, table.heading).then(Pose(x, y))[:2], _LEG_RADIUS)
        for table in room.tables
        for x in (-table.length / 2, table.length / 2)
        for y in (-table.width / 2, table.width / 2)
    ]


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
    fixed += [(complex(x, y), spacing) for x, y, _ in table_legs(room)]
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
