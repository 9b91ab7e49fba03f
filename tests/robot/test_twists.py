"""Velocity commands, through the limiter and the real driver to the simulated wheels."""

import math

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.world import WorldSpec
from robocsl.errors import HardwareError
from robocsl.robot.clock import VirtualClock
from robocsl.robot.interfaces import Twist
from robocsl.robot.limiter import LimitError
from robocsl.robot.robot import Robot
from robocsl.sim.home.emulator import HomeEmulator


@pytest.fixture
def home():
    return HomeEmulator(load_robot("lekiwi-stock"), WorldSpec(floor="plain"), VirtualClock(), 0.0)


@pytest.fixture
def robot(home):
    return Robot(load_robot("lekiwi-stock"), home.connect(), {}, home.clock)


def wait(robot, seconds, renewing=None):
    for _ in range(round(seconds / 0.05)):
        if renewing:
            robot.command(renewing)
        robot.clock.sleep(0.05)
        robot.read_odometry()


def test_a_twist_that_is_too_fast_or_no_number_is_refused(home, robot):
    start = home.catch_up().base
    too_fast = [Twist(0.21), Twist(-0.15, 0.15), Twist(turn=-1.5), Twist(math.inf)]
    for twist in [*too_fast, Twist(math.nan), Twist(left=math.nan), Twist(turn=math.nan)]:
        with pytest.raises(LimitError, match="speed cannot go"):
            robot.command(twist)
    wait(robot, 0.3)
    assert home.catch_up().base == pytest.approx(start, abs=1e-3)


def test_a_twist_that_is_not_renewed_ends_after_half_a_second(home, robot):
    start = home.catch_up().base
    robot.command(Twist(0.2))
    wait(robot, 1.5)
    assert 0.08 < home.catch_up().base.distance_to(start) < 0.13


def test_a_stop_halts_a_twist_and_refuses_the_next(home, robot):
    wait(robot, 0.3, Twist(0.2))
    robot.limiter.stop("a test")
    stopped = home.catch_up().base
    with pytest.raises(HardwareError, match="stopped"):
        robot.command(Twist(0.2))
    wait(robot, 0.5)
    assert home.catch_up().base.distance_to(stopped) < 0.03


def test_odometry_follows_the_true_arc(home, robot):
    start = home.catch_up().base
    wait(robot, 2, Twist(0.15, 0.05, 0.5))
    wait(robot, 0.4, Twist())
    arc = (0.15 + 0.05j) / 0.5j * (complex(math.cos(1), math.sin(1)) - 1)
    truth = home.catch_up().base.seen_from(start)
    assert truth == pytest.approx((arc.real, arc.imag, 1), abs=0.04)
    assert robot.odometry == pytest.approx(truth, abs=0.01)
