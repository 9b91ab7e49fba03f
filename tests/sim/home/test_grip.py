"""How a grip behaves in the physics."""

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.robot.kinematics.chain import reach_for
from robocsl.robot.robot import Jaw, Robot

SPEC = load_robot("lekiwi-stock")


@pytest.fixture
def gripping(rig):
    """The simulator and the robot, whose jaw has closed across a brick on the floor."""
    home = rig(objects=[{"prop": "brick", "kind": "brick", "mass": "100 g", "x": 0.3, "y": 0}])
    robot = Robot(SPEC, home.connect(), {}, home.clock)
    brick = home.catch_up().stage.objects[0]
    long_side = brick.xmat.reshape(3, 3)[:, 0]
    roll = -np.arctan(long_side[1] / long_side[0])
    across = np.array([np.sin(roll), np.cos(roll), 0])
    robot.command(Jaw(0.06))
    for height in (0.08, 0.008):
        point = brick.xipos * [1, 1, 0] - 0.012 * across + [0, 0, height]
        robot.command(reach_for(SPEC.arm, point, SPEC.gripper.tip, -np.pi / 2, roll))
    robot.command(Jaw(0.0))
    assert home.catch_up().stage.held() == 0
    return home, robot


def test_a_gripped_brick_hardly_creeps_while_the_arm_pans(gripping):
    home, robot = gripping
    lifted = robot.observe().joints
    lifted = lifted._replace(arm=lifted.arm - 0.6)

    def in_hand(pan):
        robot.command(lifted._replace(torso=pan))
        stage = home.catch_up().stage
        hand = stage.data.body("gripper")
        return (stage.objects[0].xipos - hand.xpos) @ hand.xmat.reshape(3, 3)

    places = [in_hand(pan) for pan in (0, *[0.7, -0.7] * 4, 0)]
    assert home.world.stage.objects[0].xipos[2] > 0.05
    assert np.linalg.norm(places[-1] - places[0]) < 0.005  # soft contacts give 18 mm


def test_a_goal_that_comes_back_from_shut_does_not_kick_the_jaw_open(gripping):
    stage = gripping[0].catch_up().stage
    *arm, jaw = stage.shafts()[0]
    widest = []
    for short_by in [0.4] * 10 + [0.1] * 10:
        stage.step(0.02, [*arm, jaw - short_by, *stage.base], [1] * 5 + [0.3])
        widest.append(stage.shafts()[0][5])
        assert stage.shafts()[2][5] < 0  # it goes on squeezing
    assert max(widest[10:]) - widest[9] < 0.003
