import math
from unittest.mock import Mock

import pytest

from robocsl.config.robot import load_robot
from robocsl.errors import HardwareError
from robocsl.robot.interfaces import Hardware, Joints
from robocsl.robot.kinematics.arm import rest_joints
from robocsl.robot.kinematics.collision import limiter_for
from robocsl.robot.limiter import LimitError

SPEC = load_robot()
REST = rest_joints(SPEC)


@pytest.fixture
def device():
    return Mock(joints=lambda: REST)


@pytest.fixture
def limiter(device):
    return limiter_for(Hardware(device, device, device, device), SPEC)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 1000.0, -1000.0])
def test_a_bad_target_never_reaches_the_wire(limiter, device, bad):
    for method in (limiter.turn, limiter.drive, limiter.set_jaw):
        with pytest.raises(LimitError):
            method(bad)
    for joint in Joints._fields:
        with pytest.raises(LimitError, match=joint):
            limiter.move(REST._replace(**{joint: bad}))
    assert not device.method_calls


def test_a_pose_through_the_floor_is_refused(limiter, device):
    with pytest.raises(LimitError, match="floor"):
        limiter.move(Joints(0, 0, math.radians(50), 0, 0))
    assert not device.method_calls


def test_a_stop_latches_even_on_a_dead_link_and_a_reset_moves_nothing(limiter, device):
    device.halt.side_effect = HardwareError("gone")
    limiter.stop("testing")
    for method, target in [
        (limiter.turn, 1),
        (limiter.drive, 1),
        (limiter.set_jaw, 0),
        (limiter.move, REST),
    ]:
        with pytest.raises(HardwareError, match="testing"):
            method(target)
    limiter.reset()
    assert [call[0] for call in device.method_calls] == ["halt"]
    limiter.move(REST)
    device.move.assert_called_once_with(REST)


def test_a_new_connection_is_halted_in_case_the_stop_was_lost(limiter):
    limiter.stop("testing")
    new = Mock(joints=lambda: REST)
    limiter.reset(Hardware(new, new, new, new))
    limiter.move(REST)
    assert [call[0] for call in new.method_calls] == ["halt", "move"]
