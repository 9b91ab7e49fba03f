import math
from contextlib import closing

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.world import WorldSpec
from robocsl.perception.percepts import Percept
from robocsl.perception.sonar.ahead import echo_ahead, with_echo
from robocsl.robot.clock import VirtualClock
from robocsl.robot.robot import Robot
from robocsl.sim.home.emulator import HomeEmulator
from robocsl.skills.camera.viewpoints import lookout


@pytest.mark.parametrize(
    ("gap", "turn", "is_heard"), [(0.5, 0, True), (1.2, 0, False), (0.4, 50, False)]
)
def test_a_near_wall_is_mapped_unless_it_is_met_at_a_glancing_angle(gap, turn, is_heard):
    spec, start = load_robot("lekiwi-both"), {"x": 3 - gap, "y": 1.5, "heading": math.radians(turn)}
    world = WorldSpec(floor="plain", size=(3, 3), start=start, bins={})
    home = HomeEmulator(spec, world, VirtualClock(), noise=0.0)
    with closing(Robot(spec, home.connect(), {}, home.clock)) as robot:
        robot.command(lookout(spec))
        echo = echo_ahead(robot)
    assert (echo is not None) == is_heard
    if is_heard:
        (spot,) = with_echo(Percept(0.0, robot.odometry), echo).occupied
        assert spot[0] == pytest.approx(gap, abs=0.02)
