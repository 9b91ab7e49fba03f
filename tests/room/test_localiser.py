import math
from unittest.mock import Mock

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.robot.limiter import SafetyLimiter
from robocsl.runtime.assembly import emulated_manipulator


def in_room(seed, objects=12):
    spec = load_robot("lekiwi")
    scene = load_scene(spec, "room")
    scene = scene.changed(room=dict(scene.room) | {"objects": objects})
    robot, emulator = emulated_manipulator(spec, scene, 1.0, seed)
    return robot.travel.navigator, emulator.world


def errors(navigator, world):
    pose = navigator.pose.pose
    return math.dist(pose[:2], world.base[:2]), abs(math.degrees(wrap(pose[2] - world.base[2])))


@pytest.mark.parametrize("seed", range(4))
def test_a_fix_over_the_objects_corrects_position_and_heading(seed):
    navigator, world = in_room(seed)
    world.base = Pose(1.54, 0.27, math.radians(93.5))
    navigator.fix()
    metres, degrees = errors(navigator, world)
    assert metres < min(0.02, 4 * navigator.pose.position_sd())
    assert degrees < 1.5


def test_a_pose_that_is_far_out_is_found_again():
    navigator, world = in_room(0, objects=0)
    world.base = Pose(1.15, 0.6, math.radians(120))
    navigator.fix()
    assert errors(navigator, world) < (0.025, 2)


def drive_along(y, monkeypatch, can_overlap):
    """Cross the room at this distance from a wall. Return the errors, and the stops for a fix."""
    navigator, world = in_room(0, objects=0)
    world.base, navigator.pose.place = Pose(0.6, y, math.pi / 2), complex(0.6, y)
    navigator.floor.mark_free(complex(1.5, y), 9)
    navigator.floor._is_free[:, navigator.floor.places[0].imag > y + 0.19] = y > 1
    monkeypatch.setattr(SafetyLimiter, "can_overlap", can_overlap)
    navigator.localiser.fix = fix = Mock(wraps=navigator.localiser.fix)
    assert navigator.go(complex(2.4, y), math.pi / 2)
    assert world.collisions == 0
    return errors(navigator, world), fix.call_count


def test_it_stops_for_a_fix_in_a_tight_gap_more_often_than_in_the_open(monkeypatch):
    (_, in_the_open), (_, in_a_gap) = (drive_along(y, monkeypatch, False) for y in (1.25, 0.21))
    assert 0 < in_the_open < in_a_gap


def test_pings_on_the_way_keep_the_pose_without_a_stop(monkeypatch):
    (metres, degrees), stops = drive_along(1.25, monkeypatch, True)
    assert stops == 0
    assert metres < 0.04
    assert degrees < 2
