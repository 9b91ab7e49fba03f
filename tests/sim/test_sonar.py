import math

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import ObjectSpec
from robocsl.config.units import INCH
from robocsl.robot.kinematics.frames import Circle
from robocsl.sim.noise import Noise
from robocsl.sim.shapes import build_shape
from robocsl.sim.sonar import Reflector, floor_echo, post_echo, reported

SONAR = load_robot().sonar
DOWN = (0, 0, -1)


def reflector(**keys):
    return Reflector(SONAR, build_shape(ObjectSpec(label="ignore", **keys)))


def level(degrees):
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0


def test_a_wall_echoes_until_the_beam_only_glances_it():
    wall = reflector(shape="box", width=0.7, depth=0.1, height=0.7)
    origin = (-0.25, 0, 0.35)
    assert wall.echo(origin, level(0)) == pytest.approx(0.2, abs=1e-3)
    assert wall.echo(origin, level(32)) == pytest.approx(0.2 / math.cos(math.radians(20)), abs=4e-3)
    assert wall.echo(origin, level(36)) == math.inf


def test_a_box_at_an_angle_echoes_from_its_edge():
    box = reflector(shape="box", width=0.1, depth=0.1, height=0.4)
    assert box.echo((-0.4, -0.4, 0.2), level(45)) == pytest.approx(0.35 * math.sqrt(2), abs=1e-3)


def test_sound_reaches_the_bottom_of_a_cup_only_through_its_mouth():
    cup = reflector(shape="cup", top=0.1, bottom=0.08, height=0.15)
    can = reflector(shape="cylinder", diameter=0.1, height=0.15)
    assert cup.echo((0, 0, 0.3), DOWN) == pytest.approx(0.3, abs=1e-3)
    assert can.echo((0, 0, 0.3), DOWN) == pytest.approx(0.15, abs=1e-3)
    assert cup.echo((0, 0, 0.5), DOWN) == pytest.approx(math.hypot(0.35, 0.05), abs=1e-3)


def test_the_floor_echoes_only_from_above():
    assert floor_echo(SONAR, (0, 0, 0.3), DOWN) == 0.3
    assert floor_echo(SONAR, (0, 0, 0.3), (math.sqrt(0.5), 0, -math.sqrt(0.5))) == math.inf


def test_a_post_echoes_when_in_the_beam():
    posts = [Circle(1, 0, 0.1)]
    assert post_echo(SONAR, posts, (0, 0, 0.1), level(10)) == pytest.approx(0.9)
    assert post_echo(SONAR, posts, (0, 0, 0.1), level(20)) == math.inf


def test_without_noise_only_the_steps_and_limits_remain():
    quiet = Noise(0, np.random.default_rng(0))
    assert reported(SONAR, 20.3 * INCH, quiet) == pytest.approx(20.5 * INCH)
    assert reported(SONAR, INCH, quiet) == SONAR.min_range
    assert reported(SONAR, 128 * INCH, quiet) is None


def test_the_noise_is_as_documented():
    noise = Noise(1, np.random.default_rng(0))
    inches = np.array([reported(SONAR, 100 * INCH, noise) for _ in range(20_000)], float) / INCH
    errors = inches[~np.isnan(inches)] - 100
    assert np.isnan(inches).mean() == pytest.approx(0.02, rel=0.15)
    assert (abs(errors) > 3).mean() == pytest.approx(0.005, rel=0.3)
    assert errors[abs(errors) <= 3].std() == pytest.approx(math.hypot(0.45, 0.144), rel=0.03)
