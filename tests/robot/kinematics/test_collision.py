from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.robot.interfaces import Hardware, Joints
from robocsl.robot.kinematics.arm import Aim, inverse, rest_joints
from robocsl.robot.kinematics.collision import CollisionModel, limiter_for
from robocsl.robot.limiter import LimitError

SPEC = load_robot("so101")
MODEL = CollisionModel(SPEC)
RELEASE_1_STOWED = Joints(*np.radians([0, -95, 92, 60, 0]))


def arm_at(start, spec=SPEC):
    device = Mock(joints=lambda: start)
    return limiter_for(Hardware(device, device, device, device), spec), device


def sent(device):
    return [call.args[0] for call in device.move.call_args_list]


def test_the_hands_bulk_counts_and_so_does_its_roll():
    low = Aim(0.33, 0.03, pitch=-0.4)
    limiter, _ = arm_at(rest_joints(SPEC))
    limiter.check_move(inverse(SPEC.arm, low, SPEC.gripper.tip))
    with pytest.raises(LimitError, match="floor"):  # the open finger would hang down
        limiter.check_move(inverse(SPEC.arm, low._replace(roll=-1), SPEC.gripper.tip))


def test_the_arm_is_kept_off_its_own_shoulder_and_off_the_deck():
    with pytest.raises(LimitError, match="floor"):
        arm_at(None)[0].check_move(RELEASE_1_STOWED)
    lekiwi = load_robot("lekiwi")
    over_the_deck = inverse(lekiwi.arm, Aim(0.15, 0.06, -1.4, 1.8), lekiwi.gripper.tip)
    arm_at(None, lekiwi)[0].check_move(over_the_deck._replace(torso=0))
    with pytest.raises(LimitError, match="itself"):
        arm_at(None, lekiwi)[0].check_move(over_the_deck)


def test_every_path_between_clear_poses_is_clear():
    rng, detours = np.random.default_rng(0), 0
    drawn = (Joints(*(rng.uniform(j.min, j.max) for j in SPEC.arm.joints)) for _ in range(600))
    for start, goal in pairwise(pose for pose in drawn if 0 < min(MODEL.clearance([pose])) < 0.015):
        limiter, device = arm_at(start)
        limiter.move(goal)
        route = [start, *sent(device)]
        assert route[-1] == goal
        poses = [Joints(*pose) for ends in pairwise(route) for pose in np.linspace(*ends, 100)]
        assert min(MODEL.clearance(poses)) > -0.001
        if len(route) > 2:
            detours += 1
            with pytest.raises(LimitError, match="on its way"):
                arm_at(start)[0].move(goal, may_detour=False)
    assert detours


def test_an_arm_that_starts_in_contact_may_leave_but_go_no_deeper():
    limiter, device = arm_at(RELEASE_1_STOWED)
    with pytest.raises(LimitError, match="floor"):
        limiter.move(RELEASE_1_STOWED._replace(arm=RELEASE_1_STOWED.arm + 0.1))
    assert not sent(device)
    limiter.move(rest_joints(SPEC))
    assert sent(device)[-1] == rest_joints(SPEC)


def test_a_released_arm_is_read_again_before_it_moves():
    limiter, device = arm_at(rest_joints(SPEC))
    limiter.move(rest_joints(SPEC))
    limiter.relax()
    device.joints = Mock(return_value=RELEASE_1_STOWED)
    limiter.move(rest_joints(SPEC))
    device.joints.assert_called_once()
