"""The base's travel between viewpoints and bins."""

import math

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.perception.sightings import Sighting
from robocsl.robot.kinematics.frames import Circle, Pose, Viewpoint
from robocsl.runtime.assembly import simulated_robot
from robocsl.skills.scene.travel import Travel
from robocsl.world.routes import Segment

SPEC = load_robot()
SCENE = load_scene(SPEC)
BIN = SCENE.bin


@pytest.fixture
def travel():
    return Travel(simulated_robot(SPEC, SCENE, 0, 0)[0].robot, SCENE)


def test_it_goes_home_round_what_was_left(travel):
    travel.follow([Segment(1.0, 1.5), Segment(-1.0, 0.3)])
    assert travel.go_home([Circle(0.55, 0.6, 0.1)])
    assert np.allclose(travel.odometry, 0)


def test_a_viewpoint_where_the_bin_stands_is_blocked(travel):
    over_bin, opposite = Viewpoint(0.3, 0.0), Viewpoint(0.3, math.pi / 2)
    target = Pose(BIN.x, BIN.y, math.pi / 2).ahead(-over_bin.base_pose(SPEC).x)
    travel.set_target(Sighting(target), [over_bin, opposite])
    assert travel.seconds(over_bin) is None
    assert travel.seconds(opposite) is not None


def test_a_bin_whose_near_side_is_blocked_is_reached_from_another(travel):
    reach = 0.6
    travel.follow([Segment(0.0, 1.5)])
    post = Circle(BIN.x + reach, BIN.y, 0.05).seen_from(travel.odometry)
    travel.set_target(Sighting(Pose(2, 0), (post,)), [])
    assert travel.go_to_bin(BIN, reach + SPEC.arm.torso_ahead) is not None
    assert travel.odometry.ahead(reach + SPEC.arm.torso_ahead)[:2] == pytest.approx(
        (BIN.x, BIN.y), abs=1e-6
    )
