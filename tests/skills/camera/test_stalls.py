"""The arm meets something, which pushes a joint past its limit."""

from unittest.mock import Mock

import pytest

from robocsl.config.units import DEGREE
from robocsl.errors import MeasurementError
from robocsl.robot.clock import VirtualClock
from robocsl.robot.interfaces import Hardware, StallError
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Robot
from robocsl.skills.camera.driver import CameraDriver
from robocsl.skills.camera.look import Look
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.skills.camera.viewpoints import lookout
from tests.homes import surveyed
from tests.views import SPEC

AT_LIMIT = lookout(SPEC)._replace(arm=SPEC.arm.joints[1].min)


@pytest.fixture
def device():
    """Its first move stalls."""
    pushed = AT_LIMIT._replace(arm=AT_LIMIT.arm - DEGREE)
    move = Mock(side_effect=[StallError("stalled"), None])
    return Mock(joints=lambda: pushed, take_odometry=lambda: (0, 0, 0), move=move)


@pytest.fixture
def senses(device):
    robot = Robot(SPEC, Hardware(device, device, device, device), {}, VirtualClock())
    yield Mock(robot=robot, world=surveyed(Pose(1, 1)), pose=Pose(0, 0))
    robot.close()


def test_a_look_that_is_blocked_goes_back_to_the_limit(senses, device):
    with pytest.raises(MeasurementError, match="in the arm's way"):
        Look(senses, Mock()).aim("near", "near")
    device.move.assert_called_with(AT_LIMIT)


def test_an_arm_that_meets_something_on_the_way_gives_way_at_the_limit(senses, device):
    driver = CameraDriver(senses)
    driver.steering = Mock()
    driver.move_arm(lookout(SPEC))
    device.start_move.assert_called_once_with(AT_LIMIT)


@pytest.fixture
def wedged(senses, device, monkeypatch):
    """Skills whose arm stalls whichever way it goes."""
    device.move.side_effect = StallError("stalled")
    monkeypatch.setattr("robocsl.skills.camera.skill_set.Senses", lambda _: senses)
    skills = SkillSet(senses.robot)
    skills.driver.steering = Mock()
    return skills


def test_a_base_that_parked_itself_frees_the_arm_and_looks_no_more_from_there(wedged, device):
    wedged.approach.is_parked = True
    for view in ("near", "front", "left"):
        with pytest.raises(MeasurementError, match="in the arm's way"):
            wedged.look.run(view)
    assert device.move.call_count == 2
    (step,) = wedged.driver.steering.shift.call_args.args
    assert step.x < 0
    assert not wedged.approach.is_parked


def test_a_base_that_its_owner_placed_stays_where_it_is(wedged):
    with pytest.raises(StallError):
        wedged.look.run("near")
    wedged.driver.steering.shift.assert_not_called()
