"""The ground truth of a one-object scene: the object, the obstacles and the base's true pose.

Everything is in the frame of the present object, in metres and radians.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import ObjectSpec, Scene
from robocsl.perception.sightings import Sighting
from robocsl.robot.kinematics.frames import Circle, Pose, Viewpoint
from robocsl.sim import noise as levels
from robocsl.sim.noise import Noise
from robocsl.sim.scene.surroundings import Surroundings, require_fit
from robocsl.sim.scene.things import Thing, bin_thing


class _Stream(IntEnum):
    """Each object has its own random streams, so a learner's actions cannot change later ones."""

    SCENE = 1
    ROUND = 2
    NOISE = 3


@dataclass(frozen=True)
class Placement:
    """An object that is chosen, not drawn at random. With no `target`, its pose is still drawn."""

    kind: str
    spec: ObjectSpec
    target: Pose | None = None


class Bench(Surroundings):
    """Holds one object at a time, answers pings and grasps, and acts as the locator."""

    thing: Thing
    """The present object, even once it has been taken away."""
    _commanded: Pose

    def __init__(
        self, spec: RobotSpec, scene: Scene, noise: float, seed: int, objects_met: int = 0
    ) -> None:
        super().__init__(spec, scene, noise)
        self._noise_scale, self._seed = noise, seed
        self._objects_met = objects_met
        self._placements: deque[Placement] = deque()
        self.on_new_object: list[Callable[[], None]] = []
        self.restarts = True
        """Whether the base is put back at its start for each object. The bins stand from there."""
        self._from_start = Pose(0, 0)
        self._place_object()

    def place(self, placement: Placement) -> None:
        """Queue an object, to appear before any that is drawn at random."""
        require_fit(placement.kind, placement.spec, self._scene)
        self._placements.append(placement)

    def locate(self, external: Sighting | None = None) -> Sighting:
        """Place the next object, and report it as a ceiling camera would.

        If another locator has made an `external` sighting, the world is arranged to agree with it.
        """
        placement = self._placements.popleft() if self._placements else None
        if self.restarts:
            self._from_start = Pose(0, 0)
        camera = self._place_object(placement, external)
        self._objects_met += 1
        for listener in self.on_new_object:
            listener()
        target = camera.displace(Pose(0, 0), levels.LOCATOR)
        posts = [
            Circle(*camera.displace(Pose(x, y), levels.LOCATOR)[:2], radius)
            for x, y, radius in self.posts
        ]
        obstacles = tuple(post.seen_from(self.base) for post in posts)
        thing = self.thing
        return Sighting(target.seen_from(self.base), obstacles, thing.spec.label, thing.kind)

    def move_base(
        self, turn: float, drive: float, left: float = 0.0, then_turn: float = 0.0
    ) -> None:
        """Move the base, with a fresh error each time. Errors do not accumulate."""
        deviations = self._spec.deviations
        drive, left = drive * deviations.drive_scale, left * deviations.drive_scale
        turn, then_turn = turn * deviations.turn_scale, then_turn * deviations.turn_scale
        step = Pose(0, 0, turn).then(Pose(drive, left, then_turn))
        self._commanded, self._from_start = self._commanded.then(step), self._from_start.then(step)
        # Rounding removes floating-point error, so a viewpoint is the same by any route.
        x, y, heading = self.noise.displace(self._commanded, levels.STOP)
        degrees = round(math.degrees(heading), 3) % 360
        self.base = Pose(round(x, 5), round(y, 5), math.radians(degrees))

    def _place_object(
        self, placed: Placement | None = None, external: Sighting | None = None
    ) -> Noise:
        """Set up the next object. Return noise that the robot's actions do not affect."""
        scene = self._scene
        rng = self._rng(_Stream.SCENE, self._objects_met)
        kind = placed.kind if placed else self._draw_kind(rng, external)
        self._load = self.target_echo = None
        start = Viewpoint(scene.start.distance.draw(rng), scene.start.orientation.draw(rng))
        target = (placed and placed.target) or (external and external.target)
        base = Pose(0, 0).seen_from(target) if target else start.base_pose(self._spec)
        self.base = self._commanded = base
        posts = self._draw_posts(rng)
        if external is not None:
            origin = Pose(0, 0).seen_from(base)
            posts = [post.seen_from(origin) for post in external.obstacles]
        start_pose = base.then(Pose(0, 0).seen_from(self._from_start))
        self.furnish([bin_thing(n, bin, start_pose) for n, bin in scene.all_bins.items()], posts)
        self.noise = Noise(self._noise_scale, self._rng(_Stream.NOISE, self._objects_met))
        object_noise = Noise(self._noise_scale, rng)
        spec = placed.spec if placed else scene.objects[kind]
        self.thing = Thing(kind, spec, Pose(0, 0), object_noise.factor(levels.SIZE_SHARE))
        self.objects = [self.thing]
        return object_noise

    def _draw_kind(self, rng: np.random.Generator, external: Sighting | None) -> str:
        objects = self._scene.objects
        if external and external.kind and external.kind in objects:
            return external.kind
        kinds = [kind for kind in objects if external and objects[kind].label == external.label]
        kinds = kinds or list(objects)
        if self._scene.order == "independent":
            return kinds[int(rng.integers(len(kinds)))]
        round_number, turn = divmod(self._objects_met, len(kinds))
        return kinds[int(self._rng(_Stream.ROUND, round_number).permutation(len(kinds))[turn])]

    def _draw_posts(self, rng: np.random.Generator) -> list[Circle]:
        """Draw the obstacles, leaving out any that would overlap the robot or the object."""
        posts, base = [], self._spec.base
        for post in self._scene.obstacles:
            distance, radius = post.distance.draw(rng), post.radius.draw(rng)
            x, y, _ = Pose(0, 0, post.orientation.draw(rng)).ahead(distance)
            on_robot = math.dist((x, y), self.base[:2]) < radius + (base.radius if base else 0)
            on_object = distance < radius + self._scene.object_radius
            if rng.random() < post.chance and not on_robot and not on_object:
                posts.append(Circle(x, y, radius))
        return posts

    def _rng(self, stream: _Stream, index: int) -> np.random.Generator:
        return np.random.default_rng([stream, index, self._seed])
