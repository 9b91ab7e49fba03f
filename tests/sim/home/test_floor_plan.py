import math

import numpy as np
import pytest

from robocsl.config.ros_map import FREE, read_map
from robocsl.config.world import WorldSpec, load_world
from robocsl.errors import InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home import floor_plan
from robocsl.sim.home.floor_plan import FloorPlan
from robocsl.sim.home.grid import Grid
from robocsl.sim.home.scenery import finish_colours


def plan_of(seed=0, **keys):
    return FloorPlan(WorldSpec(**keys), np.random.default_rng(seed))


def test_boxes_cover_a_mask_exactly_once():
    grid, mask = Grid(Pose(0, 0), 0.5, (20, 30)), np.random.default_rng(0).random((20, 30)) < 0.7
    boxes = grid.boxes(mask)
    assert (grid.covered(boxes) == mask).all()
    assert (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() == mask.sum() / 4
    assert len(grid.boxes(np.ones((20, 30), bool))) == 1


@pytest.mark.parametrize("resolution", [0.01, 0.05, 0.1])
def test_places_are_in_the_maps_frame_and_unknown_cells_are_solid(mapped, resolution):
    metre, origin = round(1 / resolution), Pose(10, -5, math.pi / 2)
    cells = np.full((4 * metre, 5 * metre), -1)
    cells[metre:, 2 * metre :] = 0
    point = origin.then(Pose(2.4, 2.0))
    plan = plan_of(map=mapped(cells, resolution, origin), start={"x": point.x, "y": point.y})
    assert plan.clearance(point.x, point.y) == pytest.approx(0.4)
    assert plan.clearance(*origin.then(Pose(1.9, 2.0))[:2]) == plan.clearance(90, 90) == 0


def test_the_true_map_is_the_given_one_with_the_overhangs(flat):
    plan, given = flat.plan, read_map(load_world("flat").map)
    assert {piece.kind for piece in plan.pieces} >= {"wall", "furniture", "leg", "overhang"}
    points = Grid(Pose(*given.origin), 0.05, given.cells.shape).centres(given.cells == FREE)
    true = plan.true_map()
    grid = Grid(Pose(*true.origin), true.resolution, true.cells.shape)
    overhangs = grid.covered(np.vstack([p.boxes for p in plan.pieces if p.kind == "overhang"]))
    assert ((true.cells != FREE) == overhangs)[grid.index(points)].all()
    assert (true.cells == FREE).sum() == (~overhangs[grid.index(points)]).sum()


def test_a_quarter_of_the_finishes_are_near_the_floors_colour():
    floor = np.array([0.7, 0.4, 0.1])
    colours = np.array(finish_colours(floor, True, np.random.default_rng(0)))
    assert (np.abs(colours - floor).max(axis=1) < 0.08).mean() == 0.25


@pytest.mark.parametrize(
    ("cells", "resolution", "message"),
    [
        (np.full((9, 9), 100), 0.05, "no free cells"),
        (np.zeros((5, 50)), 0.05, "no room for the robot"),
        (np.zeros((5, 70)), 1.0, "70 m long"),
        (np.pad(np.eye(40) * 100, 20), 0.05, "despeckle"),
    ],
)
def test_a_map_that_cannot_be_simulated_is_explained(
    mapped, monkeypatch, cells, resolution, message
):
    monkeypatch.setattr(floor_plan, "MAX_BOXES", 20)
    with pytest.raises(InputError, match=message):
        plan_of(map=mapped(cells, resolution))
