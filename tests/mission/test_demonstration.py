from types import SimpleNamespace

import numpy as np
import pytest

from robocsl.robot.cameras.tags import tag_picture
from robocsl.robot.robot import Robot
from tests.network import hosted_lekiwi

pytest.importorskip("gtsam")
from robocsl.mission.demonstration import Demonstration


def test_the_nearest_bin_that_was_seen_in_the_carry_is_offered():
    network, _, spec = hosted_lekiwi()
    picture = np.full((480, 640, 3), 128, np.uint8)
    for tag, cell, left in ((7, 8, 10), (9, 14, 120), (30, 20, 300)):  # the last is nobody's
        picture[100 : 100 + 10 * cell, left : left + 10 * cell] = tag_picture(tag, cell)[..., None]
    robot = Robot(spec, network.connect(spec), {}, network)
    robot.cameras["front"] = SimpleNamespace(read=lambda not_before: (picture, 0.0))
    journal = SimpleNamespace(bin_tags={"toys": 7, "laundry": 9})
    lesson = Demonstration(SimpleNamespace(robot=robot), journal, None, None, "tcsc")
    lesson.watch_for_the_bin()
    assert lesson.bin is None  # nothing has been looked at
    lesson._seen = None, None
    lesson.watch_for_the_bin()
    assert lesson.bin == "laundry"
