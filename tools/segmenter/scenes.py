"""Photographs random scenes as the robot would, and labels each pixel from the simulator."""

import tempfile
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from robocsl.config.robot import load_robot
from robocsl.config.world import WorldSpec
from robocsl.io.pictures import read_picture
from robocsl.robot.kinematics.chain import base_from_hand
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply, from_pose
from robocsl.sim.home.household import Household
from robocsl.sim.home.things import fallen
from robocsl.sim.physics import so101
from robocsl.sim.physics.robot import BASE_JOINTS
from robocsl.sim.physics.stage import Stage
from robocsl.skills.camera.viewpoints import (
    SIDES,
    STANDOFF,
    carrying,
    looking_down,
    lookout,
    viewpoint,
)
from tools.segmenter.clutter import random_colour, random_floor, random_shape
from tools.segmenter.homes import random_home

SPEC = load_robot("lekiwi-stock")
FLOOR, LOOSE, FIXED, ROBOT = range(4)
_OPEN_JAW = 1.05
_THINGS, _CLUSTERED_SHARE, _WALKER_SHARE = 16, 0.3, 0.15


@cache
def _poses():
    return [viewpoint(SPEC, side) for side in SIDES.values()]


class Studio(Household):
    """A home with random clutter, in which the robot can be put anywhere."""

    def __init__(self, seed, draw_shape=random_shape):
        self.rng = rng = np.random.default_rng([77, seed])
        texture, colour = random_floor(rng)
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(texture).save(floor := Path(folder, "floor.png"))
            drawn = {"floor": str(floor), "map": random_home(rng, Path(folder)), "walkers": 1}
            world = WorldSpec.model_validate({"bins": ["a", "b"], **drawn})
            super().__init__(world, SPEC, rng.choice([1.0, 1.0, 2.0]), 10_000 + seed)
        plastic = [*random_colour(rng), 1]
        for geom in self._model.geoms:
            if np.allclose(geom.rgba[:3], so101.PLASTIC) and seed % 3:
                geom.rgba = plastic
        things = self._clutter(draw_shape, colour)
        self.set = Stage(
            self._model, things, np.array([*lookout(SPEC), 0]), self.layout.start, self.walkers
        )

    def shots(self, close=5, far=None):
        """Yield each picture, its labels, whether it is a close look, and whether with a load."""
        rng, things = self.rng, self.set.things
        for index in rng.permutation(len(things))[:close]:
            if base := self._facing(things[index].position, rng.normal(STANDOFF, 0.02), 0.02):
                yield *self._shot("wrist", _poses()[rng.integers(len(SIDES))], base), True, False
                if index % 4 == 0:
                    yield *self._shot("front", lookout(SPEC), base), True, False
        for number, target in enumerate(islice(self._targets(), far)):
            base = self._facing(target, rng.uniform(0.4, 1.5), 0.2) or self._clear_place(0.2)
            camera = "front" if rng.random() < 0.1 else "wrist"
            has_load = camera == "wrist" and rng.random() < 0.25
            pose = carrying if has_load else lookout if rng.random() < 0.85 else looking_down
            joints = pose(SPEC, np.clip(rng.normal(0, 0.2 + (number % 5 == 0)), -1.7, 1.7))
            yield *self._shot(camera, joints, base, has_load), False, has_load

    def _clutter(self, draw_shape, floor_colour):
        rng, things = self.rng, []
        for _ in range(_THINGS):
            thing, place = fallen("", draw_shape(rng, floor_colour), 0.06, rng), None
            if things and rng.random() < _CLUSTERED_SHARE:
                beside = Pose(*things[-1].position[:2], rng.uniform(0, 2 * np.pi))
                place = beside.ahead(rng.uniform(0.15, 0.25))
            if place is None or not self._is_clear(place, 0.08):
                place = self._clear_place(0.08)
            thing.position[:2] += place[:2]
            things.append(thing)
        return things

    def _targets(self):
        """Places to look at: objects, legs and furniture, the rug, a bin, and anywhere."""
        rng, model, data = self.rng, self.set.model, self.set.data
        yield from (thing.position for thing in rng.choice(self.set.things, 5))
        for kinds, count in ((("leg", "furniture"), 5), ("rug", 3)):
            named = [i for i in range(model.ngeom) if model.geom(i).name.startswith(kinds)]
            for geom in rng.choice(named, count) if named else ():
                yield data.geom_xpos[geom] + rng.normal(0, 0.5 * (kinds == "rug"), 3)
        yield self.layout.bins[0].pose
        yield from (self.plan.random_point(rng) for _ in range(3))

    def _facing(self, target, distance, aside):
        for _ in range(20):
            place = Pose(*target[:2], self.rng.uniform(-np.pi, np.pi))
            base = place.then(Pose(-distance, self.rng.normal(0, aside)))
            gaps = (base.distance_to(Pose(*thing.position[:2])) for thing in self.set.things)
            if self._is_clear(base, 0.2) and min(gaps) > 0.22:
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

    def _shot(self, camera, joints, base, has_load=False):
        stage, rng = self.set, self.rng
        jaw = rng.uniform(0, 0.8) if has_load or rng.random() < 0.1 else _OPEN_JAW
        before, goals = stage.data.qpos.copy(), [*joints, jaw, *base]
        for name, value in zip([*so101.JOINTS, *BASE_JOINTS], goals, strict=True):
            stage.data.joint(name).qpos = value
        load = self._put_in_hand(joints, base) if has_load else None
        if rng.random() < _WALKER_SHARE:
            stand = base.then(Pose(rng.uniform(0.55, 1.3), rng.normal(0, 0.2)))
            stage.data.mocap_pos[:, :2] += stand[:2] - stage.data.mocap_pos[:, :2].mean(axis=0)
        stage.now += 1
        stage._record()
        self.cameras.relight()
        shot = labelled(self.cameras, stage, camera, rng, load)
        stage.data.qpos[:] = before
        return shot

    def _put_in_hand(self, joints, base):
        """As it would be after a grasp from above, across its narrow side. Returns its body."""
        stage, rng = self.set, self.rng
        thing, body = stage.things[i := rng.integers(len(stage.things))], stage.objects[i]
        outline = thing.footprint - thing.footprint.mean(axis=0)
        along, across = np.linalg.svd(outline, full_matrices=False)[2]
        axes = np.array([[0, 0, -1], [*across, 0], np.cross([0, 0, -1], [*across, 0])])
        hand = from_pose(base) @ base_from_hand(SPEC.arm, joints)
        slide = rng.normal(0, 0.15) * np.ptp(outline @ along)
        grip = np.array([SPEC.gripper.tip, np.ptp(outline @ across) / 2 - 0.008, slide])
        tilt = Rotation.from_euler("y", rng.uniform(-0.5, 0.2))
        turn = Rotation.from_matrix(hand[:3, :3]) * tilt * Rotation.from_matrix(axes)
        under = np.append(thing.footprint.mean(axis=0), 0)
        rest = Rotation.from_quat(thing.quaternion, scalar_first=True)
        stage.data.joint(stage.model.body_jntadr[body.id]).qpos = [
            *apply(hand, grip) + turn.apply(thing.position - under),
            *(turn * rest).as_quat(scalar_first=True),
        ]
        return body.id


def labelled(cameras, stage, camera, rng, load=None):
    """An upright picture, and each pixel's class. The body `load` counts as the robot's."""
    view, model = cameras.view(stage, camera), stage.model
    gains = rng.normal(1, 0.1, 3) * np.clip(rng.normal(1, 0.28), 0.35, 2)
    swept = rng.normal(0, 0.008, 2) * (rng.random() < 0.3)
    picture = read_picture(cameras.optics[camera].expose(cameras.render(stage, view), gains, swept))
    geoms, bodies = cameras.geoms_seen(stage, view), model.geom_bodyid
    classes = np.full(model.ngeom + 1, FIXED, np.uint8)
    classes[:-1][np.isin(bodies, [body.id for body in stage.objects])] = LOOSE
    classes[:-1][(model.body_rootid[bodies] == model.body("base").id) | (bodies == load)] = ROBOT
    classes[[i for i in range(model.ngeom) if model.geom(i).name in ("floor", "rug")]] = FLOOR
    labels = cameras.optics[camera].distort(classes[geoms], is_smooth=False)
    return np.ascontiguousarray(np.rot90(picture, -SPEC.cameras[camera].quarter_turns)), labels
