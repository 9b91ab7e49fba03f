import math

import numpy as np
import pytest

from robocsl.perception.camera.hull import VOXEL, Hull
from robocsl.robot.kinematics.chain import base_from_hand
from robocsl.robot.kinematics.collision import limiter_for
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply
from robocsl.robot.limiter import LimitError
from robocsl.skills.camera.grasps import ranked_grasps
from robocsl.world.grid import placed
from tests.views import SPEC

NOTHING = np.zeros((0, 3))


def columns(length, width, height=0.03, at=(0.3, 0, 0)):
    points = np.mgrid[0.1:0.9:VOXEL, -0.2:0.2:VOXEL].reshape(2, -1).T + VOXEL / 2
    is_inside = np.abs(placed(Pose(0, 0).seen_from(Pose(*at)), points)) < (length / 2, width / 2)
    return np.pad(points[is_inside.all(axis=1)], ((0, 0), (0, 1)), constant_values=height)


def best(solid, failed=(), neighbours=NOTHING, walls=NOTHING, check=lambda joints: None):
    return next(ranked_grasps(SPEC, Hull(solid, neighbours, walls), failed, check), None)


def fingertips(grasp, step=-1):
    """The fixed one, and the moving one."""
    tip, fixed = SPEC.gripper.tip, SPEC.gripper.hinge.fixed_finger
    tips = np.array([(tip, fixed, 0), (tip, fixed + grasp.opening, 0)])
    return apply(base_from_hand(SPEC.arm, grasp.path[step]), tips)


@pytest.mark.parametrize("heading", [0, 0.8, math.pi / 2, 2.4])
def test_the_open_fingers_come_down_astride_a_bars_narrow_side(heading):
    at = Pose(0.3, 0.01, heading)
    grasp = best(columns(0.11, 0.03, at=at), check=limiter_for(None, SPEC).check_move)
    along, across, height = placed(Pose(0, 0).seen_from(at), fingertips(grasp)).T
    assert across.min() < -0.017
    assert across.max() > 0.017
    assert np.abs(along).max() < 0.025
    assert -0.002 < height.min() < 0.02
    assert fingertips(grasp, 0)[:, 2].min() > 0.03
    assert fingertips(grasp, 0)[0, :2] == pytest.approx(fingertips(grasp)[0, :2], abs=0.002)
    for joints in grasp.path:
        assert all(j.allows(a, 0) for j, a in zip(SPEC.arm.joints, joints, strict=True))


def test_each_grasp_after_a_failure_is_a_different_one():
    bar, failed = columns(0.11, 0.03), []
    for _ in range(3):
        grasp = best(bar, failed)
        for old in failed:
            is_moved = np.linalg.norm(fingertips(grasp) - fingertips(old), axis=1).max() > 0.01
            assert is_moved or abs(grasp.tilt - old.tilt) > 0.3
        failed.append(grasp)


def test_there_is_none_for_a_box_wider_than_the_jaw():
    side = SPEC.gripper.opening + 0.015
    assert best(columns(side, side, 0.05)) is None


def test_there_is_none_out_of_reach_or_where_the_arm_may_not_go():
    def refuse(joints):
        raise LimitError("no")

    assert best(columns(0.03, 0.03, at=(0.7, 0, 0))) is None
    assert best(columns(0.03, 0.03), check=refuse) is None


@pytest.mark.parametrize("kind", ["walls", "neighbours"])
@pytest.mark.parametrize("side", [(0.055, 0, math.pi / 2), (0, 0.055, 0), (0, -0.055, 0)])
def test_the_fingers_keep_clear_of_what_stands_beside_it(kind, side):
    other = columns(0.2, 0.008, at=np.add((0.3, 0, 0), side))
    grasp = best(columns(0.032, 0.032), **{kind: other})
    gaps = np.linalg.norm(fingertips(grasp)[:, None, :2] - other[:, :2], axis=-1)
    assert gaps.min() > (0.033 if kind == "walls" else 0.012)


def test_there_is_none_in_a_slot_between_two_walls():
    walls = np.vstack([columns(0.3, 0.008, at=(0.3, y, 0)) for y in (-0.035, 0.035)])
    assert best(columns(0.032, 0.032), walls=walls) is None
