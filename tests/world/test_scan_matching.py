import numpy as np
import pytest

from robocsl.perception.percepts import Percept
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.grid import placed
from robocsl.world.pose_graph import PoseGraph
from robocsl.world.scan_matching import match
from robocsl.world.world import World

WALL, END = np.linspace((-1, 0.8), (1.2, 0.8), 60), np.linspace((1.2, 0.8), (1.2, -0.9), 45)
CORNER = np.vstack([WALL, END])


def test_a_corner_fixes_the_pose_and_a_bare_wall_only_the_way_across_it():
    true = Pose(0.12, -0.08, 0.05)
    found = match(placed(Pose(0, 0).seen_from(true), CORNER), CORNER)
    assert found.pose == pytest.approx(true, abs=0.03)
    along, across, _ = np.sqrt(np.diag(match(WALL[20:41] - [0, 0.1], WALL).covariance))
    assert along > 0.5
    assert across < 0.08


def test_things_that_are_not_alike_are_not_matched():
    assert match(np.random.default_rng(0).uniform(-1, 0.5, (60, 2)), CORNER) is None


def test_a_robot_whose_wheels_drift_finds_its_place_again_by_the_walls():
    world, odometry, true = World(PoseGraph(Pose(0, 0))), Pose(0, 0), Pose(0, 0)
    for lap in range(60):
        step = Pose(0.5 * (-1) ** lap, 0)
        true, odometry = true.then(step), odometry.then(step._replace(y=0.006))
        feet = np.pad(placed(Pose(0, 0).seen_from(true), CORNER), ((0, 0), (0, 1)), "constant")
        feet[:, 2] = lap < 6 or lap > 32
        world.update(Percept(lap, odometry, occupied=feet))
    assert odometry.distance_to(true) > 0.35
    assert world.pose(odometry).distance_to(true) < 0.12
