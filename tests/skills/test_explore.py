from unittest.mock import Mock

import pytest

from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.driver import CameraDriver
from robocsl.skills.explore import Explore
from robocsl.skills.narrow_passages import NarrowPassages
from robocsl.world.costmap import Costmap
from tests.homes import surveyed


def test_a_view_that_shows_nothing_new_is_not_taken_again():
    world = surveyed(Pose(1, 1))
    world.grid.is_searched &= ~world.grid.disc(Pose(0.7, 0.4), 0.4)
    world.count_as_searched = lambda points: None  # as when a correction puts them a cell out
    senses = Mock(world=world, pose=Pose(0, 0))
    senses.robot.computer.run = lambda work, seconds: work()
    driver = Mock(sight=CameraDriver.sight, berth=CameraDriver.berth, speed=0.2)
    explore, planned = Explore(senses, Mock(), driver), Costmap(world, Pose(0, 0))
    explore.run(first := explore.next_view(planned))
    assert explore.next_view(planned).distance_to(first) > 0.1


def test_a_door_that_looks_too_narrow_is_looked_at_once_and_then_reported():
    walls = (1.7, 0, 1.8, 0.85), (1.7, 1.15, 1.8, 2)
    world = surveyed(Pose(0.5, 1), (0, 0, 3.5, 2), walls)
    world.grid.is_searched &= ~world.grid.disc(Pose(2.4, 0), 1.1)
    go = Mock(costmap=lambda: Costmap(world, Pose(0, 0)))
    driver = Mock(sight=CameraDriver.sight, berth=CameraDriver.berth, speed=0.2)
    senses = Mock(world=world, pose=Pose(0, 0))
    passages = NarrowPassages(senses, go, driver, Explore(senses, go, driver))
    assert passages.try_next()
    assert driver.look_at.call_args.args[0].distance_to(Pose(1.25, 0)) < 0.15
    assert not passages.try_next()
    assert passages.area_cut_off() == pytest.approx(3, abs=0.5)
    world.grid.is_searched[:] = True
    assert passages.area_cut_off() == 0
