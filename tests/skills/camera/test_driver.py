from unittest.mock import Mock

import numpy as np
import pytest

from robocsl.errors import HardwareError
from robocsl.robot.clock import VirtualClock
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.driver import CameraDriver
from tests.homes import surveyed
from tests.views import SPEC


def test_a_robot_that_keeps_bumping_into_things_stops(monkeypatch):
    senses = Mock(world=surveyed(Pose(1, 1)), pose=Pose(0, 0), latest=Mock(has_loomed=False))
    senses.robot.spec, senses.robot.clock = SPEC, VirtualClock()
    monkeypatch.setattr("robocsl.skills.camera.following.Following.run", lambda *_: "stuck")
    driver = CameraDriver(senses)
    driver.steering = Mock()

    def bump_every(seconds):
        for _ in range(5):
            senses.robot.clock.sleep(seconds)
            assert driver.follow(np.zeros((2, 2)), lambda: False) == "blocked"

    bump_every(60)
    with pytest.raises(HardwareError, match="keeps meeting things"):
        bump_every(10)
