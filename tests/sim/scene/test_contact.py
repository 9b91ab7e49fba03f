import math

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.sim.scene.contact import held_width

GRIPPER = load_robot().gripper


@pytest.mark.parametrize(("degrees", "width"), [(20, 0.04), (40, None)])
def test_a_wedge_is_held_only_within_the_friction_angle(degrees, width):
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    points = np.array([[GRIPPER.tip - 0.01, side * 0.02, 0] for side in (1, -1)])
    normals = np.array([[[sin, side * cos, 0]] * 2 for side in (1, -1)])
    assert held_width(GRIPPER, GRIPPER.opening, points, normals) == width
