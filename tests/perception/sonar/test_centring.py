"""Centring and the echo filter, against sonars that are simple functions of the aim."""

import itertools

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.perception.procedures.view import View
from robocsl.perception.sonar.centring import THOROUGH_HALVINGS, find_bearing, find_range

SONAR = load_robot().sonar
DISTANCE = 0.4


def view_of(ping):
    return View(DISTANCE, 0.14, SONAR, ping)


def test_the_bearing_is_found_even_if_every_other_ping_is_lost():
    is_lost = itertools.cycle([True, False])
    view = view_of(lambda aim: None if next(is_lost) or abs(aim.yaw - 0.05) > 0.17 else DISTANCE)
    assert find_bearing(view, THOROUGH_HALVINGS) == pytest.approx(0.05, abs=0.005)


def test_an_object_below_the_level_beam_is_still_found():
    assert find_bearing(view_of(lambda aim: DISTANCE if aim.pitch < 0 else None), 3) == 0
    assert find_bearing(view_of(lambda aim: None), 3) is None


def test_a_range_is_finer_than_the_sonars_step():
    near_side = 30.4 * SONAR.step

    def ping(aim):
        return round((SONAR.rest_reach + near_side - aim.reach) / SONAR.step) * SONAR.step

    assert find_range(view_of(ping), 0.0) == pytest.approx(near_side, abs=SONAR.step / 8)


def test_a_scan_drops_the_echoes_of_a_wall_behind_the_object():
    view = view_of(lambda aim: DISTANCE if abs(aim.yaw) < 0.1 else 1.5)
    echoes = view.scan(view.rest._replace(yaw=yaw) for yaw in np.linspace(-0.3, 0.3, 21))
    assert {echo.range for echo in echoes} == {DISTANCE}
