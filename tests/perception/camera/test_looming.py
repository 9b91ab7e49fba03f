import pytest

from robocsl.perception.camera.looming import looming_edge
from robocsl.skills.camera.viewpoints import lookout
from tests.views import SPEC, blank_frame, box, segmented

STEP = 0.13


def seen(come, *solids):
    frame = blank_frame(lookout(SPEC), odometry=(come, 0))
    wall = box([2.5], (-1.1, 1.1), (0, 0.45))
    return segmented(frame, fixed=[solid - [come, 0, 0] for solid in (wall, *solids)])


@pytest.mark.parametrize("underside", [0.3, 0.35, 0.39])
def test_a_low_tables_edge_is_found_before_the_hand_reaches_it(underside):
    board = box((0.47, 1.0), (-0.17, 0.17), (underside, underside + 0.05))
    spots = looming_edge(seen(0, board), seen(STEP, board))
    assert abs(spots[:, 0] - (0.47 - STEP)).min() < 0.04


def test_a_wall_and_someone_who_steps_in_are_no_edges():
    wall, leg = box([0.9], (-0.3, 0.3), (0, 0.45)), box((0.7, 0.8), (-0.055, 0.055), (0, 0.45))
    assert looming_edge(seen(0, wall), seen(STEP, wall)) is None
    assert looming_edge(seen(0), seen(STEP, leg)) is None
