from dataclasses import replace

import cv2
import numpy as np
import pytest

from robocsl.perception.camera.tags import Trust, find_tags, locate
from robocsl.robot.cameras.tags import SHEET_SIDE, tag_picture
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply, transform
from robocsl.skills.camera.viewpoints import lookout
from tests.views import SPEC, blank_frame

TRUST = Trust(bearing=0.005, range_share=0.01)


def photographed(pose, camera, lean=0.0, roll=0.0):
    """A frame of tag 42, whose centre is 8 cm above the floor."""
    frame, sheet = blank_frame(lookout(SPEC), camera), tag_picture(42, 8)
    corners = np.array([(0, -1, 1), (0, 1, 1), (0, 1, -1), (0, -1, -1)]) * SHEET_SIDE / 2
    pixels = frame.pixels_of(apply(transform((*pose[:2], 0.08), pose.heading, lean, roll), corners))
    edges = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * len(sheet) - 0.5
    warp = cv2.getPerspectiveTransform(edges, np.float32(pixels))
    grey = cv2.warpPerspective(sheet, warp, frame.size, borderValue=128)
    return replace(frame, picture=np.dstack([grey] * 3))


@pytest.mark.parametrize("camera", ["front", "wrist"])
@pytest.mark.parametrize("pose", [Pose(0.9, 0.15, 2.7), Pose(1.5, -0.3, -2.8)])
def test_a_tag_is_named_and_placed_within_its_stated_error(camera, pose):
    frame = photographed(pose, camera)
    (view,) = find_tags(frame)
    landmark, _ = locate(frame, view, TRUST)
    error = np.subtract(landmark.pose, pose)
    assert landmark.tag == 42
    assert (np.abs(error) < (0.03, 0.02, 0.1)).all()
    assert error @ np.linalg.solve(landmark.covariance, error) < 9
    assert np.sqrt(landmark.covariance[0, 0]) < 0.05


@pytest.mark.parametrize("turn", [{"lean": np.pi / 2}, {"roll": np.pi / 2}, {"roll": np.pi}])
def test_a_tag_that_has_fallen_or_is_not_upright_is_not_used(turn):
    frame = photographed(Pose(0.8, 0, np.pi), "wrist", **turn)
    (view,) = find_tags(frame)
    assert locate(frame, view, TRUST) is None
