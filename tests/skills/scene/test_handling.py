"""Centring, grasping, carrying and searching, on each robot."""

import itertools
import math
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.units import INCH
from robocsl.errors import HardwareError, InputError
from robocsl.perception.sightings import Sighting
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.arm import forward
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.assembly import simulated_robot
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.skills.scene.search import SonarSearch
from robocsl.testing import ScriptedLearner
from robocsl.world.routes import Segment
from tests.monitored import observe_calls

ALL = pytest.mark.parametrize("name", ["hero2000", "lekiwi", "so101"])


def robot_and_world(name, noise=0, **changes):
    spec = load_robot(name)
    scene = load_scene(spec)
    objects = {kind: obj for kind, obj in scene.objects.items() if obj.label != "ignore"}
    scene = scene.changed(**{"objects": objects, "order": "rounds"} | changes)
    return simulated_robot(spec, scene, noise, seed=0)


def test_the_so101s_tool_is_where_its_urdf_puts_it():
    """In the URDF's frame, but for the tool's 7.9 mm from the roll axis, which is left out."""
    spec = load_robot("so101")
    for joints, place in [
        ((0,) * 5, (391.4, 0, 226.5)),
        ((0.5, -0.4, 0.7, 0.3, 1), (274, -136.2, 102.7)),
    ]:
        aim = forward(spec.arm, Joints(*joints), 0.0611 + 0.0981)
        tool = 0.0388 + aim.reach * math.cos(aim.yaw), aim.reach * math.sin(aim.yaw), aim.height
        assert math.dist(np.array(tool) * 1000, place) == pytest.approx(7.9, abs=0.5)


@pytest.mark.parametrize(("name", "tries"), [("hero2000", 30), ("lekiwi", 6), ("so101", 6)])
def test_with_noise_the_right_grasp_holds(name, tries):
    robot, world = robot_and_world(name, noise=1)
    outcomes = []
    for _ in range(tries):
        robot.face(world.locate())
        outcomes.append(robot.try_grasp(world.thing.spec.label))
    assert outcomes.count("held") >= 0.9 * tries


def test_centring_makes_up_for_a_poor_sighting_once_at_each_viewpoint():
    robot, world = robot_and_world("hero2000")
    sighting = world.locate()
    robot.face(Sighting(sighting.target._replace(y=0.05)))
    sweep = next(m for m in robot.measurements if m.name == "h-sweep@13in,270deg")
    first, second = robot.measure(sweep), robot.measure(sweep)
    yaws = [yaw for *_, yaw, heard in robot.pings[0] if heard]
    assert abs(np.mean(yaws)) < math.radians(1.3)  # it stands 3.7 deg aside
    assert first.travel_seconds > second.travel_seconds == 0


@pytest.mark.parametrize("name", ["lekiwi", "so101"])
def test_the_small_robots_measure_true_heights_in_about_the_time_costed(name):
    robot, world = robot_and_world(name)
    travel = robot.face(world.locate())
    true = robot.scene.objects[world.thing.kind].height
    scan = next(m for m in robot.measurements if m.name.startswith("h-scan"))
    reading = robot.measure(scan)
    assert reading.values[f"{scan.name}.height-in"] * INCH == pytest.approx(true, abs=0.008)
    expected = travel["start", scan.place] + scan.duration.expected
    assert reading.seconds == pytest.approx(expected, rel=0.15)


@ALL
def test_an_object_is_let_go_over_the_bin(name):
    robot, world = robot_and_world(name)
    robot.face(world.locate())
    start, releases, spec, bin = world.base, [], robot.spec, robot.scene.bin

    def note(_):
        hand = forward(spec.arm, robot.limiter.joints(), spec.gripper.tip)
        over = world.base.ahead(spec.arm.torso_ahead).turned(hand.yaw).ahead(hand.reach)
        releases.append((over.seen_from(start), hand.height, robot.limiter.is_holding()))

    observe_calls(robot.limiter, "set_jaw", note)
    assert robot.grasp(world.thing.spec.label) == "held"
    over, height, is_holding = releases[-1]
    assert math.dist(over[:2], (bin.x, bin.y)) < bin.radius / 2
    assert height > bin.height
    assert not is_holding


def test_a_grasp_is_made_from_the_side_that_the_robot_is_on():
    robot, world = robot_and_world("hero2000")
    robot.face(world.locate())
    start = world.base
    robot.try_grasp("front-wrap")
    assert world.base.heading == pytest.approx(start.heading)


def test_the_base_edges_forward_when_the_object_is_beyond_the_arms_reach():
    robot, world = robot_and_world("lekiwi")
    target = world.locate().target
    robot.face(Sighting(target._replace(x=target.x - 0.07)))
    assert robot.try_grasp(world.thing.spec.label) == "held"


def test_a_stop_in_the_middle_of_a_drive_resets_the_odometry():
    simulated, _ = robot_and_world("hero2000")
    hardware = replace(simulated.limiter._hardware, base=Mock())
    robot = Manipulator(hardware, simulated.clock, simulated.spec, simulated.scene)
    hardware.base.drive.side_effect = [None, HardwareError("interrupted")]
    with pytest.raises(HardwareError):
        robot.travel.follow([Segment(0.0, 0.5)] * 2)
    robot.reset()
    assert robot.travel.odometry == Pose(0, 0)


def test_a_try_leaves_the_object_where_it_stood():
    robot, world = robot_and_world("hero2000")
    robot.face(world.locate())
    label = world.thing.spec.label
    assert robot.try_grasp(label) == "held"
    assert not robot.limiter.is_holding()
    assert robot.grasp(label) == "held"


def test_with_no_base_an_object_out_of_reach_has_no_viewpoint_or_grasp():
    robot, _ = robot_and_world("so101")
    assert robot.face(Sighting(Pose(0.9, 0))) == {}
    assert robot.measure(robot.measurements[0]).failure
    assert robot.grasp("low-wrap") == "blocked"
    with pytest.raises(InputError, match="over the bin"):
        robot_and_world("so101", bin={"x": 1, "y": 0, "radius": 0.1, "height": 0.05})


@ALL
def test_the_search_finds_an_object_and_then_finds_none(name):
    robot, world = robot_and_world(name, noise=1)
    world.locate()
    if robot.spec.base:
        robot.travel.follow([Segment(2.5, 0)])
    found = SonarSearch(robot).locate().target
    assert math.dist(found[:2], Pose(0, 0).seen_from(world.base)[:2]) < 0.06
    world.remove_object()
    assert SonarSearch(robot).locate() is None


def test_the_search_passes_over_an_object_that_was_left():
    simulated, world = robot_and_world("hero2000")
    robot = Manipulator(
        simulated.limiter._hardware, simulated.clock, simulated.spec, simulated.scene
    )
    world.locate()
    robot.face(SonarSearch(robot).locate())
    assert SonarSearch(robot).locate() is None


BLIND = ScriptedLearner(None)


def so101_with(folder, text):
    (path := folder / "robot.yaml").write_text(f"extends: so101\nname: mine\n{text}\n")
    return path


@pytest.mark.parametrize("pose", ["left: 80 mm", "yaw: -8 deg", "up: -70 mm, pitch: 10 deg"])
def test_a_grasp_allows_for_where_the_sonar_is_mounted(pose, tmp_path, mock_robot):
    robot = mock_robot(so101_with(tmp_path, f"sonar: {{pose: {{{pose}}}}}"), learner=BLIND, noise=0)
    robot.mock.place("spice-jar")
    assert next(robot.run(1))["grasp"] == "held"


def test_mount_still_means_a_sonar_on_the_hands_axis(tmp_path):
    sonar = load_robot(so101_with(tmp_path, "sonar: {mount: 55 mm}")).sonar
    assert (sonar.mount, sonar.pose.up, sonar.pose.pitch) == (0.055, 0, 0)


def test_a_roll_beyond_the_joints_range_is_made_with_the_fingers_swapped(tmp_path, mock_robot):
    (scene := tmp_path / "scene.yaml").write_text("grasps: {high-wrap: {roll: -180 deg}}")
    robot = mock_robot("so101", scene=scene, learner=BLIND, noise=0)
    robot.mock.place("tube")
    assert next(robot.run(1))["grasp"] == "held"


def test_an_object_that_is_lost_on_the_way_is_not_said_to_be_in_its_bin(mock_robot):
    robot = mock_robot("lekiwi", learner=BLIND, noise=0)

    class Motions(list):
        def append(self, motion):
            if motion.name == "turn" and ("jaw", 0.0) in self:
                robot.mock.fault("gone")
            super().append(motion)

    robot.mock.motions = Motions()
    robot.mock.place("tube")
    entry = next(robot.run(1))
    assert (entry["grasp"], entry["bin"]) == ("dropped", None)


def test_a_load_that_comes_down_on_a_full_bin_is_let_go_there(mock_robot, monkeypatch):
    robot = mock_robot("so101", learner=BLIND, noise=0)
    arm, stalls = robot._session.robot.limiter._hardware.arm, [StallError("it has stalled")]
    move, spec, times_over_the_bin = arm.move, robot._session.robot.spec, itertools.count()

    def stall_over_the_bin(joints):
        move(joints)
        is_low = forward(spec.arm, joints, spec.gripper.tip).reach > 0.35 and joints.torso < -1
        if is_low and next(times_over_the_bin) == 1:
            raise stalls.pop()

    monkeypatch.setattr(arm, "move", stall_over_the_bin)
    robot.mock.place("tube")
    assert (next(robot.run(1))["bin"], stalls) == ("bin", [])
