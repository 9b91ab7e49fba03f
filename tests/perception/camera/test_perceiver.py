import numpy as np
import pytest

from robocsl.perception.camera.perceiver import CameraPerceiver
from robocsl.perception.camera.segmentation import FINE
from robocsl.robot.robot import Observation
from robocsl.skills.camera.viewpoints import lookout
from tests.views import SPEC, blank_frame, box, segmented


@pytest.mark.parametrize(
    ("ahead", "is_carrying", "is_found"),
    [(0.5, False, True), (0.5, True, False), (0.9, True, True)],
)
def test_what_lies_just_beyond_a_load_is_taken_for_part_of_it(ahead, is_carrying, is_found):
    frame, perceiver = blank_frame(lookout(SPEC)), CameraPerceiver(SPEC)
    seen = segmented(frame, loose=[box((ahead, ahead + 0.04), (-0.03, 0.03), (0, 0.03))])
    perceiver._segmented, perceiver.is_carrying = lambda *_: seen, is_carrying
    observation = Observation(0.0, frame.joints, frame.odometry, frames={"wrist": frame})
    percept = perceiver.perceive(observation, FINE)
    assert bool(percept.detections) == is_found
    assert np.any(percept.occupied) == is_found
