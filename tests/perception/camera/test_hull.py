import numpy as np
import pytest

from robocsl.perception.camera.hull import carve
from robocsl.skills.camera.viewpoints import SIDES, viewpoint
from tests.views import SPEC, blank_frame, box, segmented

NEAR = np.array([0.3, 0.0, 0.0])
BRICK = box((0.29, 0.32), (-0.03, 0.05), (0, 0.03))


@pytest.fixture(scope="module")
def frames():
    poses = [viewpoint(SPEC, side) for side in SIDES.values()]
    return [*map(blank_frame, poses), blank_frame(poses[0], "front")]


def test_a_bricks_hull_has_its_outline_and_about_its_height(frames):
    hull = carve([segmented(frame, [BRICK]) for frame in frames], NEAR)
    assert hull.columns[:, :2].min(axis=0) == pytest.approx((0.29, -0.03), abs=0.007)
    assert hull.columns[:, :2].max(axis=0) == pytest.approx((0.32, 0.05), abs=0.007)
    assert hull.centre == pytest.approx((0.305, 0.01), abs=0.004)
    assert 0.028 < hull.height < 0.055
    assert (len(hull.neighbours), len(hull.walls)) == (0, 0)


def test_a_neighbour_is_kept_apart(frames):
    other = box((0.29, 0.32), (-0.1, -0.07), (0, 0.02))
    hull = carve([segmented(frame, [BRICK, other]) for frame in frames], NEAR)
    assert hull.columns[:, 1].min() > -0.04
    assert hull.neighbours[:, :2].mean(axis=0) == pytest.approx((0.305, -0.085), abs=0.008)


def test_bare_floor_and_a_blot_in_one_view_have_no_hull(frames):
    views = [segmented(frame) for frame in frames]
    assert carve(views, NEAR) is None
    assert carve([segmented(frames[0], [BRICK]), *views[1:]], NEAR) is None


def test_the_foot_of_a_wall_is_found_and_is_no_part_of_the_object(frames):
    wall = box((0.38, 0.39), (-0.1, 0.1), (0, 0.06))
    hull = carve([segmented(frame, [BRICK], [wall]) for frame in frames], NEAR)
    assert hull.columns[:, 0].max() < 0.335
    assert np.median(hull.walls[:, 0]) == pytest.approx(0.38, abs=0.012)
