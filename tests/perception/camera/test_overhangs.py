import numpy as np
import pytest

from robocsl.perception.camera.overhangs import overhangs
from robocsl.skills.camera.viewpoints import lookout
from tests.views import SPEC, blank_frame, box, segmented


def found(ahead, bottom, step=0.2, kind="fixed"):
    """The spots that are marked after a step toward a face, which ends up so far ahead."""
    views = [
        segmented(
            blank_frame(lookout(SPEC), odometry=(step - left, 0)),
            **{kind: [box([ahead + left], (-0.3, 0.3), (bottom, 0.55))]},
        )
        for left in (step, 0)
    ]
    rows = overhangs(*views)
    return rows[rows[:, 2] > 0]


@pytest.mark.parametrize("bottom", [0.2, 0.28])
def test_a_benchs_edge_is_placed_where_it_hangs_and_not_where_it_seems_to_stand(bottom):
    spots = found(0.7, bottom)
    assert spots[:, 0].min() == pytest.approx(0.7, abs=0.06)
    assert spots[:, 0].max() < 0.9
    assert np.ptp(spots[:, 1]) > 0.3


def test_a_wall_that_stands_on_the_floor_is_no_overhang():
    assert len(found(0.7, 0.0)) == len(found(1.0, 0.0)) == 0


def test_too_short_a_step_and_a_loose_thing_show_nothing():
    assert len(found(0.7, 0.2, step=0.03)) == len(found(0.7, 0.2, kind="loose")) == 0
