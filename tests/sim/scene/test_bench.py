import math

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.units import DEGREE, INCH
from robocsl.errors import InputError
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.scene.bench import Bench

SPEC = load_robot()
SCENE = load_scene(SPEC)


def kinds(scene, count):
    world = Bench(SPEC, scene, noise=1, seed=0)
    return [world.locate() and world.thing.kind for _ in range(count)]


def test_rounds_show_every_kind_once_and_independent_draws_do_not():
    shown = kinds(SCENE.changed(order="rounds"), 21)
    rounds = [tuple(shown[i : i + 7]) for i in (0, 7, 14)]
    assert all(set(one) == set(SCENE.objects) for one in rounds)
    assert len(set(rounds)) == 3
    assert len(set(kinds(SCENE, 7))) < 7


def test_the_robot_starts_35_inches_from_the_objects_right_side():
    target = Bench(SPEC, SCENE, noise=0, seed=0).locate().target
    assert target == pytest.approx((35 * INCH + SPEC.sonar.rest_reach, 0, -math.pi / 2))


def test_the_locator_and_the_base_err_as_documented_and_the_base_does_not_drift():
    world = Bench(SPEC, SCENE, noise=1, seed=0)
    located = [world.locate().target for _ in range(400)]
    stops = [world.move_base(0, 0) or world.base for _ in range(400)]
    assert np.std(located, axis=0) == pytest.approx([INCH / 2, INCH / 2, 3 * DEGREE], rel=0.12)
    assert np.std(stops, axis=0) == pytest.approx([INCH / 2, INCH / 2, 2 * DEGREE], rel=0.12)


def test_obstacles_differ_from_object_to_object_and_never_stand_on_the_robot():
    anywhere = {"between": [0, 6.28]}
    post = {"distance": 1.3, "orientation": anywhere, "radius": 0.2, "chance": 0.5}
    world = Bench(SPEC, SCENE.changed(obstacles=[post]), noise=0, seed=0)
    posts = [post for _ in range(100) for post in world.locate().obstacles]
    assert 30 < len(set(posts)) == len(posts) < 60
    assert min(math.hypot(post.x, post.y) for post in posts) >= 0.2 + SPEC.base.radius


def test_an_objects_size_varies_as_documented():
    can = SCENE.objects["tennis-can"]
    world = Bench(SPEC, SCENE.changed(objects={"can": can}), noise=1, seed=0)
    wrist = Aim(-world.base.seen_from(Pose(0, 0, math.pi / 2)).x - SPEC.gripper.tip + 0.02, 0.1)
    widths = [world.locate() and world.held_width(wrist, 0.11) for _ in range(60)]
    assert np.std(widths) == pytest.approx(0.02 * can.diameter, rel=0.3)


def test_an_object_wider_than_the_scene_allows_is_refused():
    with pytest.raises(InputError, match="lying-box reaches 138 mm"):
        Bench(SPEC, SCENE.changed(object_radius="120 mm"), noise=0, seed=0)


def test_only_the_simulator_needs_objects_and_it_names_a_wrong_label():
    spec = load_robot()
    scene = load_scene(spec)
    with pytest.raises(InputError, match="needs the scene's `objects`"):
        Bench(spec, scene.changed(objects={}), 0, 0)
    cup = dict(scene.objects["foam-cup"]) | {"label": "top-grp"}
    with pytest.raises(InputError, match=r"cup\.label.*did you mean 'top-grip'"):
        Bench(spec, scene.changed(objects={"cup": cup}), 0, 0)
