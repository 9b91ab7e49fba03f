import math
from types import SimpleNamespace

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import ObjectSpec
from robocsl.config.units import INCH
from robocsl.sim.noise import Noise
from robocsl.sim.scene.shapes import build_shape
from robocsl.sim.scene.sonar import Reflector, draw_beam, floor_echo, reported

SONAR = load_robot().sonar
DOWN = (0, 0, -1)


def beam(origin, axis, noise=0.0, rng=np.random.default_rng(0)):  # noqa: B008
    return draw_beam(SONAR, origin, axis, Noise(noise, rng))


def reflector(**keys):
    echo = Reflector(SONAR, build_shape(ObjectSpec(label="ignore", **keys))).echo
    return SimpleNamespace(echo=lambda *ray: echo(beam(*ray)))


def level(degrees):
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0


def test_a_face_echoes_until_the_beam_only_glances_it():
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
    assert floor_echo(SONAR, beam((0, 0, 0.3), DOWN)) == 0.3
    assert floor_echo(SONAR, beam((0, 0, 0.3), (math.sqrt(0.5), 0, -math.sqrt(0.5)))) == math.inf


@pytest.mark.parametrize(("distance", "degrees"), [(0.2, 15), (0.6, 12), (1.2, 9)])
def test_the_beam_narrows_with_range_and_varies_from_ping_to_ping(distance, degrees):
    rod = reflector(shape="cylinder", diameter=0.002, height=0.2)

    def share_heard(off_axis, noise=1.0):
        pings = [rod.echo((-distance, 0, 0.1), level(off_axis), noise) for _ in range(200)]
        return np.isfinite(pings).mean()

    shares = [share_heard(degrees + more) for more in (-1, 0, 1)]
    assert shares == pytest.approx([0.84, 0.5, 0.16], abs=0.15)
    assert (share_heard(11.5, 0.0), share_heard(12.5, 0.0)) == (1, 0)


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
