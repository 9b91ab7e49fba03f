"""Photographs random scenes as the robot would, and labels each pixel from the simulator."""

import tempfile
from functools import cache
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from robocsl.config.robot import load_robot
from robocsl.config.world import WorldSpec
from robocsl.io.pictures import read_picture
from robocsl.perception.camera.segmentation import COARSE, FINE, patch_features
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.household import Household
from robocsl.sim.home.stage import Stage
from robocsl.sim.home.things import fallen
from robocsl.sim.physics import so101
from robocsl.sim.physics.robot import BASE_JOINTS
from robocsl.skills.camera.viewpoints import SIDES, STANDOFF, looking_down, lookout, viewpoint
from tools.homes import random_home
from tools.segmenter.clutter import random_colour, random_floor, random_shape

SPEC = load_robot("lekiwi-stock")
KINDS = "open", "home", "rug"
FLOOR, LOOSE, OTHER = range(3)
_OPEN_JAW = 1.05


@cache
def _poses():
    return [viewpoint(SPEC, side) for side in SIDES.values()]


class Studio(Household):
    """A home with random clutter, in which the robot can be put anywhere."""

    def __init__(self, seed, is_furnished):
        self.rng = rng = np.random.default_rng([77, seed])
        texture, colour = random_floor(rng)
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(texture).save(floor := Path(folder, "floor.png"))
            keys = {"floor": str(floor), "bins": ["a", "b"]}
            if is_furnished:
                keys |= {"map": random_home(rng, Path(folder)), "walkers": 2}
            super().__init__(WorldSpec.model_validate(keys), SPEC, 1.0, 10_000 + seed)
        plastic = [*random_colour(rng), 1]
        for geom in self._model.geoms:
            if np.allclose(geom.rgba[:3], so101.PLASTIC) and seed % 3:
                geom.rgba = plastic
        things = [fallen("", random_shape(rng, colour), 0.06, rng) for _ in range(12)]
        for thing in things:
            thing.position[:2] += self._clear_place(0.1)[:2]
        self.set = Stage(
            self._model, things, np.array([*lookout(SPEC), 0]), self.layout.start, self.walkers
        )

    def shots(self, close, far):
        """Yield so many pictures of objects from near, and of the room, each with its labels."""
        for index in self.rng.permutation(len(self.set.things))[:close]:
            if (base := self._facing(index, self.rng.normal(STANDOFF, 0.015), 0.02)) is not None:
                yield self._shot("wrist", _poses()[self.rng.integers(len(SIDES))], base)
                if index % 3 == 0:
                    yield self._shot("front", lookout(SPEC), base)
        for number in range(far):
            index, distance = self.rng.integers(len(self.set.things)), self.rng.uniform(0.45, 1.3)
            base = number % 2 and self._facing(index, distance, 0.15)
            joints = (lookout if self.rng.random() < 0.8 else looking_down)(
                SPEC, self.rng.normal(0, 0.3)
            )
            camera = "front" if number % 5 == 4 else "wrist"
            yield self._shot(camera, joints, base or self._clear_place(0.22))

    def rug_shots(self, count):
        """The same, from on and round the rug, where two floors meet."""
        model = self.set.model
        rugs = [model.geom_pos[i] for i in range(model.ngeom) if model.geom(i).name == "rug"]
        middle = Pose(*rugs[0][:2]) if rugs else self.layout.start
        for _ in range(count):
            places = (Pose(*self.rng.normal(middle[:2], 0.9)) for _ in range(200))
            base = next(
                (place for place in places if self._is_clear(place, 0.22)), self.layout.start
            )
            yield self._shot(
                "wrist", lookout(SPEC), base.facing(middle).turned(self.rng.normal(0, 1))
            )

    def _facing(self, index, distance, aside):
        for _ in range(20):
            place = Pose(*self.set.things[index].position[:2], self.rng.uniform(-np.pi, np.pi))
            base = place.then(Pose(-distance, self.rng.normal(0, aside)))
            if self._is_clear(base, 0.2):
                return base
        return None

    def _clear_place(self, radius):
        while True:
            place = Pose(*self.plan.random_point(self.rng), self.rng.uniform(-np.pi, np.pi))
            if self._is_clear(place, radius):
                return place

    def _is_clear(self, place, radius):
        gaps = [place.distance_to(bin.pose) - 0.21 for bin in self.layout.bins]
        return min(self.plan.clearance(place.x, place.y), *gaps) > radius

    def _shot(self, camera, joints, base):
        stage, goals = self.set, [*joints, _OPEN_JAW * (self.rng.random() < 0.8), *base]
        for name, value in zip([*so101.JOINTS, *BASE_JOINTS], goals, strict=True):
            stage.data.joint(name).qpos = value
        stage.step(0.002, goals, [0] * 6)
        stage.data.qvel[:] = 0
        stage.now += 1
        self.cameras.relight()
        return labelled(self.cameras, stage, camera, self.rng)


def labelled(cameras, stage, camera, rng):
    """An upright picture, and each pixel's class."""
    view, model = cameras.view(stage, camera), stage.model
    gains = rng.normal(1, 0.1, 3) * np.clip(rng.normal(1, 0.28), 0.35, 2)
    swept = rng.normal(0, 0.008, 2) * (rng.random() < 0.3)
    picture = read_picture(cameras.optics[camera].expose(cameras.render(stage, view), gains, swept))
    geoms = cameras.geoms_seen(stage, view)
    classes = np.full(model.ngeom + 1, OTHER, np.uint8)
    classes[:-1][np.isin(model.geom_bodyid, [body.id for body in stage.objects])] = LOOSE
    classes[[i for i in range(model.ngeom) if model.geom(i).name in ("floor", "rug")]] = FLOOR
    labels = cameras.optics[camera].distort(classes[geoms], is_smooth=False)
    return np.ascontiguousarray(np.rot90(picture, -SPEC.cameras[camera].quarter_turns)), labels


def cached_shots(folder, kind, seed):
    """A scene's pictures, labels and patch features. They are slow to make, so are kept."""
    path = folder / f"{kind}-{seed}.npz"
    if not path.exists():
        studio = Studio(seed + 1000 * KINDS.index(kind), kind != "open")
        shots = {
            "open": studio.shots(7, 3),
            "home": studio.shots(3, 10),
            "rug": studio.rug_shots(9),
        }
        details = cycle([COARSE, COARSE, FINE] if kind == "rug" else [FINE])
        arrays = [
            array
            for (picture, labels), detail in zip(shots[kind], details, strict=False)
            for array in (picture, labels, np.float16(patch_features(picture, detail)))
        ]
        np.savez(path, *arrays)
        studio.cameras.close()
    with np.load(path) as stored:
        arrays = list(stored.values())
    return list(zip(arrays[::3], arrays[1::3], map(np.float32, arrays[2::3]), strict=True))


def cell_shares(labels, shape):
    """For each cell of a map of this shape, the shares that are not floor and that are loose."""
    masks = (labels != FLOOR, labels == LOOSE)
    return [cv2.resize(np.float32(m), shape[::-1], interpolation=cv2.INTER_AREA) for m in masks]
