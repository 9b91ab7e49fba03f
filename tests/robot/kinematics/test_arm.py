import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robocsl.config.robot import load_robot
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim, forward, inverse
from robocsl.robot.kinematics.collision import CollisionModel
from robocsl.robot.limiter import LimitError

SPEC = load_robot()
ARM = SPEC.arm


def test_a_pose_worked_by_hand():
    """The upper arm is level, the forearm hangs straight down, and the hand is level again."""
    aim = forward(ARM, Joints(*map(math.radians, (30, 40, 90, 90, 0))), along=0.1)
    assert aim == pytest.approx((0.15 + 0.34 + 0.1, 0.45 - 0.34, 0, math.radians(30), 0))


@given(st.tuples(*(st.floats(joint.min + 0.01, joint.max - 0.01) for joint in ARM.joints)))
def test_inverse_undoes_forward(angles):
    aim = forward(ARM, Joints(*angles), 0.07)
    assert forward(ARM, inverse(ARM, aim, 0.07), 0.07) == pytest.approx(aim, abs=1e-9)


def test_the_hand_reaches_the_floor():
    joints = inverse(ARM, Aim(0.6, 0, -math.pi / 2), SPEC.gripper.tip)
    assert CollisionModel(SPEC).clearance([joints]).floor == pytest.approx(0, abs=1e-9)
    assert all(j.min <= angle <= j.max for j, angle in zip(ARM.joints, joints, strict=True))


@pytest.mark.parametrize("aim", [Aim(2, 0.1), Aim(math.nan, 0.1), Aim(0.4, 0.1, math.inf)])
def test_what_cannot_be_reached_is_refused(aim):
    with pytest.raises(LimitError):
        inverse(ARM, aim, 0.07)
