import numpy as np
import pytest

from robocsl.perception.camera.floor import foot_pixels
from robocsl.skills.camera.viewpoints import lookout
from tests.views import SPEC, blank_frame, box, segmented


def feet_of(*solids):
    frame = blank_frame(lookout(SPEC))
    return frame.floor_points(foot_pixels(segmented(frame, fixed=solids)))[:, :2]


@pytest.mark.parametrize(("x", "y"), [(0.6, 0.15), (0.6, -0.15), (0.9, 0.0), (1.2, 0.35)])
def test_a_leg_has_its_foot_on_the_floor_and_none_up_its_slanting_sides(x, y):
    feet = feet_of(box((x - 0.025, x + 0.025), (y - 0.025, y + 0.025), (0, 0.42)))
    assert len(feet) >= 3
    assert np.hypot(*(feet - (x, y)).T).max() < 0.08


def test_a_wall_beside_the_way_has_feet_all_along_it():
    feet = feet_of(box((0.6, 2.0), (0.3, 0.4), (0, 0.3)))
    assert feet[:, 1] == pytest.approx(0.3, abs=0.03)
    assert np.diff(np.sort([0.85, *feet[:, 0], 1.9])).max() < 0.1


def test_a_leg_that_passes_out_of_view_stands_at_the_nearest_floor_in_view():
    frame = blank_frame(lookout(SPEC))
    seen = segmented(frame)
    seen.not_floor[:, 100:260] = 1
    feet = frame.floor_points(foot_pixels(seen))
    assert len(feet) > 20
    assert np.median(feet[:, 0]) < 0.45
    seen.not_floor[:] = 1  # as plain floor can seem, with nothing else in view
    assert not len(foot_pixels(seen))


def test_bare_floor_has_no_feet():
    assert not len(feet_of())


def test_a_short_scrap_is_a_marking_unless_it_is_a_loose_object():
    frame, scrap = blank_frame(lookout(SPEC)), box((0.6, 0.63), (0, 0.1), (0, 0.01))
    assert not len(foot_pixels(segmented(frame, fixed=[scrap])))
    assert len(foot_pixels(segmented(frame, loose=[scrap])))
