import math
from itertools import combinations

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.errors import InputError
from robocsl.robot.kinematics.arm import Aim, rest_joints
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.scene.emulator import make_world

SPEC = load_robot("lekiwi")
SCENE = load_scene(SPEC, "room")
REST = rest_joints(SPEC)


def room(noise=0.0, seed=0, **keys):
    return make_world(SPEC, SCENE.changed(room=dict(SCENE.room) | keys), noise, seed)


def test_twelve_objects_keep_their_distances_and_have_any_heading():
    things = room(1.0).objects
    assert len(things) == 12
    assert min(abs(a.place - b.place) for a, b in combinations(things, 2)) >= 0.45
    assert all(SCENE.room.holds(*thing.pose[:2], 0.45) for thing in things)
    assert np.ptp([thing.pose.heading for thing in things]) > math.pi
    with pytest.raises(InputError, match="do not fit"):
        room(objects=60, spacing=1.3)


def test_the_errors_of_moves_add_up_as_specified():
    driven, turned = [], []
    for world in [room(1.0, seed, objects=0) for seed in range(15)] * 20:
        world.base = Pose(0, 0)
        for _ in range(4):
            world.move_base(0.0, 0.25)
        world.end_base_move()
        driven.append(world.base)
        world.base = Pose(0, 0)
        world.move_base(2.0, 0.0)
        world.end_base_move()
        turned.append(world.base.heading / 2)
    x, y, heading = np.std(driven, axis=0)
    assert (x, y, math.degrees(heading)) == pytest.approx((0.0224, 0.0133, 1), rel=0.2)
    assert np.std(turned) == pytest.approx(0.0224, rel=0.2)


def test_walls_and_bins_echo():
    world = room(objects=0)
    world.base = Pose(1.0, 2.0, 0.0)
    assert world.ping(Aim(0.033, 0.3, 0.17)) == pytest.approx(1.9, abs=0.002)
    world.base = Pose(2.0, 1.25 + 0.045, 0.0)
    assert world.ping(Aim(0.033, 0.1)) == pytest.approx(math.hypot(0.6, 0.05), abs=0.003)


def test_a_wall_gives_its_perpendicular_distance_out_to_an_angle_that_differs_by_room():
    limits = []
    for seed in range(12):
        world = room(seed=seed, objects=0, length=9.0, width=9.0)
        world.base, ranges = Pose(8.0, 4.5), []
        for degrees in range(45):
            ranges.append(world.ping(Aim(0.0, 0.3, yaw=math.radians(degrees))))
        heard = [r + 0.045 * math.sin(math.radians(d)) for d, r in enumerate(ranges) if r]
        assert heard == pytest.approx([1 - 0.067] * len(heard), abs=0.002)
        limits.append(len(heard) - 1)
    assert 20 <= min(limits) < 24 < 31 < max(limits) <= 35


def test_a_tables_legs_echo_and_can_be_run_into():
    world = room(objects=0, tables=[{"x": 1.5, "y": 1.5, "length": 1.0, "width": 0.6}])
    world.base = Pose(0.5, 1.2 + 0.045)
    assert world.ping(Aim(0.033, 0.3)) == pytest.approx(0.38, abs=0.003)
    world.base = Pose(0.83, 1.2, math.pi)
    world.note_motion(REST, 0.095)
    assert world.collisions == 1


@pytest.mark.parametrize(("depth", "is_knocked_over"), [(0.002, False), (0.004, True)])
def test_an_object_that_the_base_enters_by_3_mm_is_knocked_over(depth, is_knocked_over):
    world = room(objects=[{"kind": "tube", "x": 1.0, "y": 1.0}])
    for y in (2.0, 1.0 + 0.16 + 0.014 - depth, 2.0):
        world.base = Pose(1.0, y, math.pi / 2)
        world.note_motion(REST, 0.095)
    assert world.outcome()["knocked_over"] == is_knocked_over


def test_the_arm_knocks_over_what_it_swings_through_and_collides_with_a_wall():
    world = room(objects=[{"kind": "carton", "x": 1.35, "y": 1.0}])
    world.base = Pose(1.0, 1.0)
    for torso in (-1.0, 1.0):
        world.note_motion(REST._replace(torso=torso), 0.095)
    assert (world.outcome()["knocked_over"], world.collisions) == (1, 0)
    world.base = Pose(2.6, 2.0)
    world.note_motion(REST, 0.095)
    assert world.collisions == 1
