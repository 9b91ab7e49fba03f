import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.ros_map import RosMap, write_map
from robocsl.config.world import WorldSpec, load_world
from robocsl.robot.clock import VirtualClock
from robocsl.robot.interfaces import Twist
from robocsl.sim.home.emulator import HomeEmulator


class Rig(HomeEmulator):
    """A home, and the robot's own driver to move in it."""

    def __init__(self, world=None, seed=0, noise=0.0, **keys):
        world = load_world(world) if world else WorldSpec(**{"floor": "plain"} | keys)
        super().__init__(load_robot("lekiwi-stock"), world, VirtualClock(), noise, seed)
        self.wheels = self.connect().base

    def drive(self, seconds, ahead=0.0, turn=0.0):
        for _ in range(round(seconds / 0.25)):
            self.wheels.set_twist(Twist(ahead, 0.0, turn))
            self.wait(0.25)
        return self.world

    def wait(self, seconds):
        self.clock.sleep(seconds)
        return self.catch_up()


@pytest.fixture(scope="session")
def rig():
    return Rig


@pytest.fixture(scope="session")
def flat():
    """The preset, for tests that only look at it."""
    return Rig("flat").world


@pytest.fixture
def mapped(tmp_path):
    def save(cells, resolution=0.05, origin=(0, 0, 0)):
        write_map(path := tmp_path / "map.yaml", RosMap(np.int8(cells), resolution, origin))
        return path

    return save
