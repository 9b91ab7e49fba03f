import numpy as np
import pytest

from robocsl.perception.percepts import Detection, Percept
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.costmap import Costmap
from robocsl.world.grid import CELL
from robocsl.world.pose_graph import PoseGraph
from robocsl.world.world import Footprint, World
from tests.homes import is_within, spots, surveyed

HERE, GOAL, ROOM = Pose(0, 0), Pose(2, 0), (-0.6, -0.6, 2.6, 1.8)


def room(*furniture, **keys):
    return surveyed(HERE, ROOM, furniture, **keys)


def test_open_floor_is_crossed_straight_at_a_cost_of_its_length():
    planned = Costmap(room(), HERE)
    path = planned.path_to(GOAL)
    assert planned.cost_to(GOAL) == pytest.approx(2, abs=0.1)
    assert path[[0, -1]].tolist() == [[0, 0], [2, 0]]
    assert np.abs(path[:, 1]).max() < CELL


def test_a_path_goes_round_a_wall_and_keeps_the_base_clear():
    wall = (0.9, -0.6, 1.1, 0.8)
    path = Costmap(room(wall), HERE).path_to(GOAL)
    gaps = np.linalg.norm(path[:, None] - spots(wall)[:, :2], axis=-1)
    assert gaps.min() > Footprint().radius
    assert np.hypot(*np.diff(path, axis=0).T).max() < 3 * CELL


@pytest.mark.parametrize(("gap", "is_passed"), [(0.25, False), (0.5, True)])
def test_a_gap_must_be_wider_than_the_base(gap, is_passed):
    world = room((0.9, -0.6, 1.1, 0.5), (0.9, 0.5 + gap, 1.1, 1.8))
    assert np.isfinite(Costmap(world, HERE).cost_to(GOAL)) == is_passed


def test_floor_that_was_never_seen_is_not_driven_over():
    world = World(PoseGraph(HERE))
    world.update(Percept(0.0, HERE, free=spots((-0.5, -0.5, 1, 0.5))))
    planned = Costmap(world, HERE)
    assert planned.nearest_reachable(Pose(1.8, 0), within=0.5) is None
    assert planned.nearest_reachable(Pose(1.8, 0), within=1)[:2] == pytest.approx((1, 0), abs=CELL)


def test_a_loose_object_and_a_bin_are_kept_off():
    world = room(tags={7: Pose(2, 1.2, np.pi)})
    world.update(Percept(1.0, HERE, detections=(Detection(Pose(1, 0), 0.04, 1.0),)))
    planned = Costmap(world, HERE)
    assert np.hypot(*(planned.path_to(GOAL) - (1, 0)).T).min() > Footprint().radius
    assert np.isfinite(planned.cost_to([(2.15, 1.2), (1.7, 1.2)])).tolist() == [False, True]


def test_a_robot_that_has_parked_by_a_wall_may_back_away():
    planned = Costmap(room((0.1, -0.6, 0.3, 0.6)), HERE)
    assert np.isfinite(planned.cost_to([(0.06, 0), (-0.3, 0)])).tolist() == [False, True]


def test_the_whole_base_keeps_out_of_a_no_go_zone():
    world = room()
    world.zones.no_go = [np.array([(0.8, -0.6), (1.2, -0.6), (1.2, 0.6), (0.8, 0.6)])]
    path = Costmap(world, HERE).path_to(GOAL)
    assert not is_within(path, (0.8, -0.6, 1.2, 0.6), margin=Footprint().radius).any()
    world.zones.no_go[0][2:, 1] = 1.8
    assert np.isinf(Costmap(world, HERE).cost_to(GOAL))


@pytest.mark.parametrize(("bumps", "opens_again"), [(1, True), (2, False)])
def test_a_door_is_shut_for_a_while_by_one_bump_and_for_good_by_two(bumps, opens_again):
    world = room((0.9, -0.6, 1.1, 0.5), (0.9, 1.1, 1.1, 1.8))
    for _ in range(bumps):
        world.note_bump(Pose(1, 0.8))
    assert not np.isfinite(Costmap(world, HERE).cost_to(GOAL))
    world.time += 100
    assert np.isfinite(Costmap(world, HERE).cost_to(GOAL)) == opens_again


def test_an_old_bump_is_gone_round_if_there_is_room():
    world = room()
    world.note_bump(Pose(1, 0))
    world.time += 100
    assert np.hypot(*(Costmap(world, HERE).path_to(GOAL) - (1, 0)).T).min() > 0.3


def test_an_overhang_beside_the_trail_cannot_shut_the_robot_in():
    world = room((0.9, 0.35, 1.1, 1.8), (0.9, -0.6, 1.1, -0.35))
    world.mark(Pose(1, 0.08), 0.15, "tall")
    assert np.isinf(Costmap(world, HERE).cost_to(GOAL))
    world.update(Percept(1.0, GOAL))
    planned = Costmap(world, GOAL)
    assert planned.gaps(planned.path_to(HERE)).min() > planned.radius
