import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.units import DEGREE
from robocsl.mission.teleop.jogging import Jogger
from robocsl.robot.interfaces import Joints
from robocsl.robot.limiter import LimitError
from robocsl.runtime.assembly import simulated_robot


@pytest.fixture
def robot():
    spec = load_robot("so101")
    robot, _ = simulated_robot(spec, load_scene(spec), noise=0, seed=0)
    robot.rest_arm()
    return robot


def test_a_sagging_joint_does_not_sink_while_another_is_jogged(robot, monkeypatch):
    read = robot.limiter.joints
    start, jogger = read(), Jogger(robot)
    monkeypatch.setattr(robot.limiter, "joints", lambda: read()._replace(arm=read().arm - DEGREE))
    for _ in range(5):
        jogger.joint(0, 1)
    assert read().arm == pytest.approx(start.arm, abs=1.5 * DEGREE)


def test_a_joint_reaches_its_limit_and_the_next_step_is_refused(robot):
    limit, jogger = robot.spec.arm.torso.max, Jogger(robot)
    robot.limiter.move(robot.limiter.joints()._replace(torso=limit - DEGREE))
    jogger.joint(0, 1)
    assert robot.limiter.joints().torso == pytest.approx(limit, abs=0.2 * DEGREE)
    with pytest.raises(LimitError):
        jogger.joint(0, 1)


def test_a_step_of_the_hand_that_would_swing_a_joint_is_refused(robot):
    robot.limiter.move(Joints(0, 90 * DEGREE, -90 * DEGREE, -20 * DEGREE, 0))
    with pytest.raises(LimitError, match="too far"):
        Jogger(robot).hand(-1, 0, 0)
