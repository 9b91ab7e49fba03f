import math

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.units import INCH
from robocsl.runtime.assembly import simulated_robot
from robocsl.sim.deviations import with_random_deviations


def test_a_robot_that_knows_its_deviations_drives_and_measures_as_a_nominal_one():
    spec = with_random_deviations(load_robot(), seed=0)
    scene = load_scene(spec)
    can = scene.objects["tennis-can"]
    robot, world = simulated_robot(spec, scene.changed(objects={"can": can}), noise=0, seed=0)
    robot.face(world.locate())
    scan = next(m for m in robot.measurements if m.name == "h-scan@26in,270deg")
    height, depth = robot.measure(scan).values.values()
    assert (height, depth) == pytest.approx((can.height / INCH, can.diameter / 2 / INCH), abs=0.4)
    start = world.base
    robot.limiter.drive(-1.0)
    assert math.dist(start[:2], world.base[:2]) == pytest.approx(1.0, abs=0.002)
