import numpy as np
import pytest

from robocsl.robot.kinematics.frames import Pose
from robocsl.world.grid import CELL, Evidence, Grid

SPOT, NOTHING = (1.02, 0.02), np.zeros((0, 3))


def see(grid, what, trust=1.0, times=1, pose=(0, 0), time=0.0):
    rows = dict.fromkeys(Evidence._fields[1:], NOTHING) | {what: np.array([[*SPOT, trust]])}
    for _ in range(times):
        grid.add(Pose(*pose), Evidence(time, **rows))
    return grid


def state(grid, spot=SPOT):
    cell = grid.cells(spot)
    return "occupied" if grid.is_occupied[cell] else "free" if grid.is_free[cell] else "unknown"


def test_a_newcomer_shows_at_once_and_is_soon_forgotten():
    grid = Grid()
    assert state(grid) == "unknown"
    assert state(see(grid, "free", times=50)) == "free"
    assert state(see(grid, "occupied")) == "occupied"
    see(grid, "occupied", times=50)
    assert state(see(grid, "free")) != "occupied"
    assert state(see(grid, "free")) == "free"


def test_a_wall_outlasts_a_look_that_misses_it():
    assert state(see(see(Grid(), "occupied", times=3), "free")) == "occupied"


def test_a_walker_leaves_no_overhang_where_the_robot_has_passed():
    grid = Grid()
    grid.add(Pose(*SPOT), Evidence(0.0, *[NOTHING] * 4))
    assert state(see(see(grid, "free"), "overhangs", times=3)) == "free"


def test_a_faint_hit_does_not_block_floor_that_was_seen_well():
    assert state(see(see(Grid(), "free", times=3), "occupied", trust=0.2)) == "free"


def test_evidence_is_placed_by_the_pose_and_survives_growth():
    grid = see(Grid(), "occupied", pose=(0.5, 0, np.pi / 2))
    see(grid, "occupied", pose=(-9, -7))
    see(grid, "occupied", pose=(8, 6))
    found = grid.points(np.argwhere(grid.is_occupied))
    assert found == pytest.approx(
        np.array([(-7.98, -6.98), (0.48, 1.02), (9.02, 6.02)]), abs=CELL / 2
    )


def test_floor_under_an_overhang_is_blocked_once_that_is_seen_twice():
    grid = see(Grid(), "free")
    assert state(see(grid, "overhangs")) == "free"
    assert state(see(see(grid, "overhangs"), "free", times=9)) == "occupied"
    assert state(see(grid, "overhangs", trust=-0.25, times=4)) == "free"


def test_what_has_stepped_onto_clear_floor_is_doubted_later_but_a_wall_is_not():
    walker, wall = see(see(Grid(), "free"), "occupied", times=3), see(Grid(), "occupied", times=3)
    assert not walker.is_doubtful(5).any()
    assert walker.is_doubtful(100).sum() == 1
    assert not wall.is_doubtful(100).any()


def test_one_look_outweighs_an_earlier_map():
    grid = Grid()
    grid.expect(np.array([[0.0, 1.0]]), np.array([SPOT]))
    assert (state(grid, (0, 1)), state(grid)) == ("free", "occupied")
    assert state(see(grid, "free")) == "free"


def test_a_wall_that_was_once_taken_for_floor_is_believed_when_it_has_stayed():
    grid = see(see(see(Grid(), "free"), "occupied", time=1), "occupied", time=30)
    assert not grid.is_doubtful(100).any()
    see(see(grid, "free", time=40), "occupied", time=50)
    assert grid.is_doubtful(100).sum() == 1
