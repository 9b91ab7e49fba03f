import numpy as np
import pytest

from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.furnishing import OVERHANG_HEIGHTS, block
from robocsl.sim.home.scenery import add_pieces
from robocsl.sim.home.things import add_fixture, add_floor_plane
from robocsl.sim.physics.robot import build_robot
from robocsl.sim.physics.stage import Stage
from robocsl.sim.rendering.cameras import Cameras

RAISED = [0.0, -1.23, 0.54, 0.7, 1.63, 1.04]


def brick(x, y, kind="brick"):
    return {"prop": "brick", "kind": kind, "x": x, "y": y}


def test_a_wall_stops_the_base_while_the_wheels_go_on(rig):
    robot = rig(size=(3, 3), start={"x": 0.4, "y": 1.5, "heading": 0})
    home = robot.drive(3, ahead=-0.2)
    assert 0.1 < home.base.x < 0.16
    assert robot.wheels.take_odometry()[0] < -0.5
    assert [hit.what for hit in home.hits] == ["wall"]
    assert robot.drive(1.5, ahead=0.2).base.x > 0.3  # the skid is not stored up
    assert robot.drive(2, ahead=-0.2).score()["collisions"] == 2


def test_each_obstacle_is_a_collision_of_its_own(rig, mapped):
    cells = np.zeros((60, 60))
    cells[[27, 32], 20] = 100
    home = rig(map=mapped(cells), start={"x": 1.3, "y": 1.5}).drive(1.5, ahead=-0.2)
    assert len({hit.what for hit in home.hits if hit.what.startswith("leg-")}) == 2
    assert home.score()["collisions"] == 2


def test_an_object_that_is_hit_moves_and_no_other(rig):
    robot = rig(objects=[brick(0.35, 0) | {"prop": "can"}, brick(0, 1)])
    robot.drive(1, turn=0.01)  # long enough for MuJoCo to put them to sleep
    home = robot.drive(2.5, ahead=0.2)
    hit, other = (place for _, place in home.on_floor())
    assert hit.distance_to(Pose(0.35, 0)) > 0.1
    assert other.distance_to(Pose(0, 1)) < 0.01
    assert {each.what for each in home.hits} == {"object-0"}
    assert (home.score()["to_leave"], home.score()["disturbed"]) == (2, 1)


@pytest.mark.parametrize("height", OVERHANG_HEIGHTS)
def test_only_the_raised_arm_hits_an_overhang(rig, height):
    robot = rig()
    spec = build_robot(robot.true_spec, None)
    Cameras(spec, robot.true_spec, robot.world.noise)  # the one on the wrist is highest
    add_floor_plane(spec)
    shelf = block("overhang", np.array([0.4, -1, 0.8, 1]), height, height + 0.03)
    add_pieces(spec, add_fixture(spec, Pose(0, 0)), [shelf], np.ones(3), np.random.default_rng(0))
    hits = []
    for angles in (robot.world.stage.shafts()[0], RAISED):
        stage = Stage(spec, [], angles, [0, 0, 0])
        for x in np.arange(0, 0.6, 0.004):
            stage.step(0.02, [*angles, x, 0, 0], [1] * 6)
        hits.append([hit.what for hit in stage.hits])
    assert hits == [[], ["overhang-0"]]


def test_the_score_comes_from_where_things_are(rig):
    objects = [brick(1.08, 0, "toy"), brick(0.92, 0, "shoe"), brick(0, 1, "toy")]
    bins = {"toys": {"x": 1, "y": 0}, "other": {"x": -1, "y": 0}}
    home = rig(bins=bins, goes_in={"toy": "toys", "shoe": "leave"}, objects=objects).world
    for index, bin in ((0, "toys"), (0, "toys"), (1, "other"), (2, "toys"), (None, "toys")):
        home.stage.last_held = index
        home.note_claim(bin)
    assert home.score() == {
        "to_bin": 2,
        "binned": 1,
        "misbinned": 1,
        "to_leave": 1,
        "disturbed": 0,
        "collisions": 0,
        "false_claims": 4,
    }
