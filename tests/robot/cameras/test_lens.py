import cv2
import numpy as np
import pytest

from robocsl.config.cameras import LensSpec
from robocsl.config.robot import load_robot
from robocsl.robot.cameras.lens import assumed_lens, project, rays

LENS = LensSpec(focal_length=510, centre=(324, 236), distortion=(-0.2, 0.05))
POINTS = np.random.default_rng(0).uniform((-0.5, -0.4, 0.9), (0.5, 0.4, 2), (50, 3))


def test_points_appear_where_opencv_puts_them():
    matrix = np.array([[510, 0, 324], [0, 510, 236], [0, 0, 1.0]])
    pixels, _ = cv2.projectPoints(
        POINTS, np.zeros(3), np.zeros(3), matrix, np.array([-0.2, 0.05, 0, 0])
    )
    assert project(LENS, POINTS) == pytest.approx(pixels[:, 0], abs=1e-6)


def test_a_pixels_ray_goes_through_its_point():
    assert rays(LENS, project(LENS, POINTS)) * POINTS[:, 2:] == pytest.approx(POINTS, abs=1e-4)


@pytest.mark.parametrize("point", [(0, 0, -1), (0, 0, 0), (3, 0, 1)])
def test_what_is_behind_or_beside_the_lens_does_not_fold_into_the_picture(point):
    barrel = LENS.model_copy(update={"distortion": (-0.11, 0)})
    assert (project(barrel, np.array(point, float)) < 0).all()


def test_the_field_of_view_spans_the_devices_width_however_it_is_turned():
    wrist = load_robot("lekiwi-stock").cameras["wrist"]
    edge = np.array([0, np.tan(wrist.field_of_view / 2), 1])
    assert project(assumed_lens(wrist), edge) == pytest.approx((239.5, 639.5))
    assert assumed_lens(wrist.model_copy(update={"lens": LENS})) == LENS
