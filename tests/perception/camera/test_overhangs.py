from dataclasses import replace

import cv2
import numpy as np
import pytest

from robocsl.perception.camera.overhangs import LevelView, edges_above, overhangs
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.viewpoints import lookout
from tests.views import SPEC, blank_frame, box, segmented

STEP = 0.27


def front_view(faces, come):
    """Each face has a distance, the heights of its two edges, and a shade."""
    frame = blank_frame(lookout(SPEC), camera="front", odometry=(come, 0))
    picture = np.full_like(frame.picture, 120)
    for ahead, heights, shade in faces:
        corners = box([ahead + STEP - come], (-0.3, 0.3), heights)
        outline = cv2.convexHull(np.round(16 * frame.pixels_of(corners)).astype(np.int32))
        cv2.fillPoly(picture, [outline], (shade,) * 3, cv2.LINE_AA, 4)
    return LevelView.of(replace(frame, picture=picture))


def found(*faces, wall):
    edges = edges_above(front_view(faces, 0), front_view(faces, STEP), Pose(STEP, 0))
    wrist = segmented(blank_frame(lookout(SPEC)), fixed=[box([wall], (-0.6, 0.6), (0, 0.4))])
    rows = overhangs(edges, wrist)
    return rows[rows[:, 2] > 0]


@pytest.mark.parametrize("bottom", [0.25, 0.37])
def test_a_shelf_is_placed_at_its_own_distance_though_a_wall_is_behind_it(bottom):
    spots = found((0.8, (bottom, bottom + 0.08), 60), wall=1.2)
    assert spots[:, 0].min() == pytest.approx(0.8, abs=0.07)
    assert np.ptp(spots[:, 1]) > 0.3


def test_a_picture_on_the_wall_and_a_tables_top_are_no_overhangs():
    assert len(found((0.8, (0.37, 0.45), 60), wall=0.8)) == 0
    assert len(found((1.0, (0.62, 0.7), 60), wall=1.5)) == 0


def test_too_short_a_step_shows_nothing():
    assert edges_above(front_view([], 0), front_view([], 0.05), Pose(0.05, 0)) is None
