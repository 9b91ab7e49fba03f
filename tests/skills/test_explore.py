from unittest.mock import Mock

from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.driver import CameraDriver
from robocsl.skills.explore import Explore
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
