"""Our closed forms, against the poses of MuJoCo's model, which is built without them."""

import mujoco
import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.world import WorldSpec
from robocsl.robot.clock import VirtualClock
from robocsl.robot.kinematics.chain import base_from_camera, base_from_hand, reach_for
from robocsl.robot.kinematics.transforms import apply, from_pose, inverse
from robocsl.robot.robot import Robot
from robocsl.sim.home.emulator import HomeEmulator

SPEC = load_robot("lekiwi-stock")
AIMS = [((0.3, 0.1, 0.08), -1.4, 0.7), ((0.35, -0.15, 0.2), -0.6, -1.0), ((0.4, 0, 0.25), 0, 0)]


def true_pose(home, name):
    stage = home.catch_up().stage
    mujoco.mj_kinematics(stage.model, stage.data)
    body, pose = stage.data.body(name), np.eye(4)
    pose[:3, :3], pose[:3, 3] = body.xmat.reshape(3, 3), body.xpos
    return inverse(from_pose(home.world.base)) @ pose


def test_the_hand_and_the_cameras_are_where_mujoco_has_them():
    home = HomeEmulator(SPEC, WorldSpec(floor="plain"), VirtualClock(), 0.0)
    robot = Robot(SPEC, home.connect(), {}, home.clock)
    for point, pitch, roll in AIMS:
        robot.command(reach_for(SPEC.arm, np.array(point), SPEC.gripper.tip, pitch, roll))
        home.clock.sleep(0.3)
        joints = robot.observe().joints
        hand, truth = base_from_hand(SPEC.arm, joints), true_pose(home, "gripper")
        assert hand[:3, 3] == pytest.approx(truth[:3, 3], abs=0.003)
        assert hand[:3, :3] == pytest.approx(truth[:3, :3], abs=0.015)
        for name, camera in SPEC.cameras.items():
            right, down, ahead, place = base_from_camera(SPEC.arm, joints, camera.mount)[:3].T
            truth = true_pose(home, f"{name}-camera")[:3].T
            assert place == pytest.approx(truth[3], abs=0.003)
            assert np.array([ahead, -right, -down]) == pytest.approx(truth[:3], abs=0.015)


@pytest.mark.parametrize(("point", "pitch", "roll"), AIMS)
def test_reaching_puts_the_fingertips_at_the_point(point, pitch, roll):
    hand = base_from_hand(SPEC.arm, reach_for(SPEC.arm, np.array(point), 0.16, pitch, roll))
    assert apply(hand, np.array([0.16, 0, 0])) == pytest.approx(point, abs=1e-6)
    assert np.arcsin(hand[2, 0]) == pytest.approx(pitch)


@pytest.mark.parametrize("point", [(0.9, 0, 0.05), (-0.25, 0.01, 0.05)])
def test_what_is_too_far_or_behind_is_not_reached(point):
    assert reach_for(SPEC.arm, np.array(point), 0.16, -1.4) is None
