import math

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.units import INCH
from robocsl.robot.kinematics.frames import Circle, Pose, Viewpoint, wrap
from robocsl.world.routes import Routes, travel_seconds

SPEC = load_robot()
OBJECT = Circle(0, 0, 0.14)


def base_pose(inches, degrees):
    return Viewpoint(inches * INCH, math.radians(degrees)).base_pose(SPEC)


def route(start, goal, *obstacles):
    return Routes(SPEC, start, [goal], obstacles, OBJECT.radius).segments(start, goal)


@pytest.mark.parametrize(("start", "goal"), [(26, 14), (14, 26)])
def test_twelve_inches_take_half_a_minute_either_way(start, goal):
    seconds = travel_seconds(SPEC, route(base_pose(start, 270), base_pose(goal, 270)))
    assert seconds == pytest.approx(30, abs=1)


def test_the_way_round_the_object_is_near_the_tangents_and_arc():
    start = base_pose(26, 0)
    radius = OBJECT.radius + SPEC.base.radius
    shortest = 2 * math.sqrt(start.x**2 - radius**2) + 2 * radius * math.asin(radius / start.x)
    length = sum(abs(segment.drive) for segment in route(start, base_pose(26, 180)))
    assert shortest <= length <= 1.02 * shortest


def test_a_detour_costs_more():
    ends = base_pose(35, 270), base_pose(26, 0)
    detour = route(*ends, Circle(0.6, -0.7, 0.1))
    assert travel_seconds(SPEC, detour) > travel_seconds(SPEC, route(*ends)) + 10


@pytest.mark.parametrize("post", [Circle(1.3, 0, 0.05), Circle(0.5, 0.1, 0.05)])
def test_a_post_on_a_viewpoint_or_in_its_sight_blocks_it(post):
    assert route(base_pose(35, 270), base_pose(26, 0), post) is None


def test_a_robot_that_starts_too_near_a_post_can_leave():
    start = base_pose(35, 270)
    post = Circle(start.x + SPEC.base.radius, start.y, 0.05)
    assert route(start, base_pose(26, 180), post) is not None


def test_a_fenced_in_robot_has_no_route():
    start = base_pose(80, 270)
    fence = [Circle(*start.turned(i * math.tau / 8).ahead(0.6)[:2], 0.1) for i in range(8)]
    assert route(start, base_pose(26, 0), *fence) is None


def test_routes_arrive_and_touch_nothing():
    rng, found = np.random.default_rng(0), 0
    for _ in range(60):
        pose, goal = base_pose(70, rng.uniform(0, 360)), base_pose(13, rng.uniform(0, 360))
        posts = [Circle(*rng.uniform(-1.2, 1.2, 2), 0.1) for _ in range(4)]
        segments = route(pose, goal, *posts)
        if segments is None:
            continue
        found += 1
        for turn, drive in segments:
            for share in np.linspace(0, 1, 50):
                here = pose.turned(turn).ahead(share * drive)
                gaps = [math.dist(here[:2], c[:2]) - c.radius for c in (OBJECT, *posts)]
                assert min(gaps) >= SPEC.base.radius - 1e-6
            pose = here
        assert Pose(*pose[:2], wrap(pose.heading - goal.heading)) == pytest.approx(
            (*goal[:2], 0), abs=1e-6
        )
    assert found > 20
