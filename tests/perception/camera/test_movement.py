from dataclasses import replace

import cv2
import numpy as np
import pytest

from robocsl.perception.camera.movement import has_moved
from robocsl.skills.camera.viewpoints import lookout
from tests.views import SPEC, blank_frame

ROOM = np.random.default_rng(0).integers(90, 220, (6, 12, 3), np.uint8)


def frame(turn=0.0, zoom=1.0, gain=1.0, leg=0):
    blank = blank_frame(lookout(SPEC), "front", (0, 0, turn))
    room = cv2.resize(ROOM, (round(1000 * zoom), round(480 * zoom)), interpolation=0)
    centre = room.shape[1] / 2 - turn * blank.lens.focal_length, room.shape[0] / 2
    picture = np.uint8(cv2.getRectSubPix(room, (640, 480), centre) * gain)
    picture[:400, 100 : 100 + leg] = 30
    return replace(blank, picture=picture)


@pytest.mark.parametrize("change", [{"turn": 0.15}, {"turn": -0.15}, {"zoom": 1.08}, {"gain": 0.7}])
def test_driving_turning_and_a_new_exposure_are_no_movement(change):
    assert not has_moved(frame(), frame(**change))


@pytest.mark.parametrize("turn", [0.0, 0.1])
def test_a_leg_is_noticed_when_it_is_near(turn):
    assert has_moved(frame(), frame(turn, leg=120))
    assert not has_moved(frame(), frame(turn, leg=20))
