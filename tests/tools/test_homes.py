import numpy as np
import pytest

from robocsl.config.ros_map import FREE, read_map
from robocsl.config.world import WorldSpec
from robocsl.sim.home.floor_plan import FloorPlan
from tools.segmenter.homes import random_home


@pytest.mark.parametrize("seed", range(3))
def test_a_random_home_has_a_rug_an_overhang_and_floor_to_drive_on(tmp_path, seed):
    rng = np.random.default_rng(seed)
    plan = FloorPlan(
        WorldSpec(map=(path := random_home(rng, tmp_path))), np.random.default_rng(seed)
    )
    assert plan.rug is not None
    assert any(piece.kind == "overhang" for piece in plan.pieces)
    assert plan.area > 0.75 * (read_map(path).cells == FREE).sum() * 0.05**2
    assert min(plan.clearance(*plan.random_point(rng)) for _ in range(100)) > 0.16
