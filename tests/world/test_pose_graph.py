import numpy as np
import pytest

from robocsl.perception.percepts import Landmark, Measured, Percept
from robocsl.robot.cameras.tags import WALL_TAGS
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.wheels import wheel_covariance
from robocsl.world.pose_graph import PoseGraph
from robocsl.world.world import World
from tests.homes import TAG_COVARIANCE

START, TAG = Pose(0, 0), Pose(1, 0.5, np.pi)
SQUARE = ([Pose(0.25, 0)] * 6 + [Pose(0, 0, np.pi / 2)]) * 4


def sighting(tag, robot):
    return Landmark(tag.seen_from(robot), TAG_COVARIANCE, 7)


def drifting():
    """The odometry on the way round a square, with wheels that overstate every turn."""
    pose = START
    for step in SQUARE:
        yield (pose := pose.then(step._replace(heading=1.04 * step.heading)))


def test_seeing_a_tag_again_closes_the_loop():
    graph = PoseGraph(START)
    graph.sight(sighting(TAG, START))
    for odometry in drifting():
        graph.advance(odometry, None)
    before, far_corner = graph.estimate(odometry), graph.pose(14)
    graph.sight(sighting(TAG, START))
    after = graph.estimate(odometry)
    assert before.pose.distance_to(START) > 0.2
    assert after.pose.distance_to(START) < 0.05
    assert np.trace(after.covariance) < np.trace(before.covariance) / 4
    assert graph.pose(14).distance_to(Pose(1.5, 1.5)) < far_corner.distance_to(Pose(1.5, 1.5)) / 2


def test_closing_a_loop_redraws_the_grid():
    world, post = World(PoseGraph(START)), np.array([[1.02, 0.02, 1]])
    world.update(Percept(0, START, landmarks=(sighting(TAG, START),)))
    for time, odometry in enumerate(drifting(), 1):
        world.update(Percept(time, odometry))
    world.update(Percept(98, odometry, occupied=post))
    world.update(Percept(99, odometry, landmarks=(sighting(TAG, START),)))
    found = world.grid.points(np.argwhere(world.grid.is_occupied))
    assert found == pytest.approx(post[:, :2], abs=0.06)


def test_a_tag_that_has_moved_is_moved_on_its_second_sighting_and_the_robot_is_not():
    graph, here, moved = PoseGraph(START), Pose(0.3, 0), Pose(1, -0.5, np.pi)
    graph.sight(sighting(TAG, START))
    graph.advance(here, None)
    for believed in (TAG, moved):
        graph.sight(sighting(moved, here))
        assert graph.tags[7].distance_to(believed) < 1e-3
        assert graph.pose(graph.last) == pytest.approx(here, abs=1e-3)


def test_staring_at_a_tag_adds_no_confidence():
    graph = PoseGraph(START)
    for _ in range(20):
        graph.sight(sighting(TAG, START))
    assert np.diag(graph.tag_covariance(7)) == pytest.approx(np.diag(TAG_COVARIANCE), rel=0.05)


def test_the_floors_account_of_a_step_overrules_the_wheels():
    graph = PoseGraph(START)
    graph.advance(Pose(0.3, 0), Measured(Pose(0.01, 0), 1e-5 * np.eye(3)))
    assert graph.estimate(Pose(0.4, 0)).pose == pytest.approx((0.11, 0, 0), abs=1e-6)


@pytest.mark.parametrize("sees_tag", [False, True])
def test_the_stated_covariance_is_that_of_the_true_errors(sees_tag):
    rng, squares = np.random.default_rng(0), []

    def noisy(pose, covariance):
        return Pose(*rng.multivariate_normal(pose, covariance))

    for _ in range(60):
        graph, truth, odometry = PoseGraph(START), Pose(0, 0, rng.normal(0, 0.02)), START
        for number, step in enumerate(SQUARE[:20]):
            if sees_tag and number in (0, 10):
                seen = noisy(TAG.seen_from(truth), TAG_COVARIANCE)
                graph.sight(Landmark(seen, TAG_COVARIANCE, 7))
            truth, odometry = truth.then(step), odometry.then(noisy(step, wheel_covariance(step)))
            if number < 17:  # the last steps lie past the last node
                graph.advance(odometry, None)
        estimate = graph.estimate(odometry)
        error = np.array(truth.seen_from(estimate.pose))
        squares.append(error @ np.linalg.solve(estimate.covariance, error))
    assert 2.1 < np.mean(squares) < 4  # three degrees of freedom


def test_a_wall_tag_far_from_its_place_moves_the_robot_and_wipes_what_was_misplaced():
    world, post, tag = World(PoseGraph(START)), np.array([[0.5, 0.0, 1]]), Pose(2, 0, np.pi)
    truth, by_wheels = Pose(1, 0), Pose(1, 0, 1.0)  # the base was held while the wheels turned

    def seeing(robot):
        return (Landmark(tag.seen_from(robot), TAG_COVARIANCE, WALL_TAGS[0]),)

    world.update(Percept(0, START, landmarks=seeing(START), occupied=post))
    world.update(Percept(1, by_wheels, occupied=post))
    for time in (2, 3):
        world.update(Percept(time, by_wheels, landmarks=seeing(truth)))
    assert world.pose(by_wheels) == pytest.approx(truth, abs=0.02)
    assert world.graph.tags[WALL_TAGS[0]].distance_to(tag) < 0.02
    found = world.grid.points(np.argwhere(world.grid.is_occupied))
    assert found == pytest.approx(post[:, :2], abs=0.06)


def test_a_turn_in_which_the_arm_was_caught_loses_the_robot_until_it_sees_a_tag():
    world, by_wheels = World(PoseGraph(START)), Pose(0, 0, 1.6)
    world.update(Percept(0, START, landmarks=(sighting(TAG, START),)))
    world.note_bump(Pose(0.3, 0))
    world.update(Percept(1, by_wheels))
    assert world.is_lost
    world.update(Percept(2, by_wheels, landmarks=(sighting(TAG, Pose(0, 0, 0.4)),)))
    assert not world.is_lost
    assert world.pose(by_wheels).heading == pytest.approx(0.4, abs=0.03)
