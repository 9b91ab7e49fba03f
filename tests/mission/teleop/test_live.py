"""Following a leader arm, on the serial port and through LeRobot's host, on a virtual clock."""

import math
from itertools import pairwise

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.errors import HardwareError
from robocsl.mission.teleop.live import PERIOD, LiveControl
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import sync_write, word
from robocsl.robot.drivers.leader import Lead, LeaderArm
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.collision import limiter_for
from robocsl.robot.limiter import LimitError
from robocsl.runtime.assembly import emulated_robot
from robocsl.sim.devices.wire import InProcessPort
from tests.network import hosted_lekiwi


@pytest.fixture(params=["serial", "host"])
def rig(request):
    network, emulator, spec = hosted_lekiwi()
    if request.param == "serial":
        network.cut = {"host"}
    hardware = emulator.connect() if request.param == "serial" else network.connect(spec)
    return LiveControl(spec, limiter_for(hardware, spec), network), emulator


def follow(control, device, lead, seconds):
    """Returns the torso's true angle at each step."""
    angles = []
    for _ in range(round(seconds / PERIOD)):
        control.follow(lead)
        control.clock.sleep(PERIOD)
        control.read_sensors()
        angles.append(device.joints.torso)
    return angles


def top_speed(angles):
    return max(abs(b - a) for a, b in pairwise(angles[::6])) / (6 * PERIOD)


def test_following_begins_gently_and_then_keeps_up_within_the_robots_speed(rig):
    control, emulator = rig
    device, limit = emulator.device, control.spec.arm.torso.speed
    there = device.joints._replace(torso=0.6)
    assert top_speed(follow(control, device, Lead(there, 1.0), 2.0)) < 0.3 * limit
    assert device.joints == pytest.approx(there, abs=0.01)
    beyond = there._replace(torso=-3.0)
    assert 0.8 * limit < top_speed(follow(control, device, Lead(beyond, 1.0), 2.0)) < 1.3 * limit
    assert device.joints.torso == pytest.approx(control.spec.arm.torso.min, abs=0.01)


def test_the_arm_does_not_follow_through_the_floor_or_press_on_an_obstacle(rig):
    control, emulator = rig
    device = emulator.device
    with pytest.raises(LimitError, match="floor"):
        follow(control, device, Lead(Joints(0, 1.5, 0, 0.5, 0), 1.0), 10)
    emulator.faults.add("stall")
    with pytest.raises(StallError, match="torso"):
        follow(control, device, Lead(device.joints._replace(torso=1.0), 1.0), 3)
    control.clock.sleep(0.5)
    assert device.joints
    assert device.arm[0].strain == 0


def test_a_squeezed_trigger_grips_without_an_overload(rig):
    control, emulator = rig
    device, emulator.world.held_width = emulator.device, lambda wrist, opening: 0.06
    follow(control, device, Lead(device.joints, 0.0), 0.5)
    assert not control.is_holding
    follow(control, device, Lead(device.joints, 0.0), 5)
    assert (control.is_holding, device.jaw.memory[reg.STATUS]) == (True, 0)
    follow(control, device, Lead(device.joints, 1.0), 1.5)
    assert not control.is_holding


def test_a_leader_is_read_by_the_calibration_in_its_servos_and_never_written_to():
    spec = load_robot("so101")
    emulator = emulated_robot(spec, load_scene(spec))
    port, device = InProcessPort(emulator.wire, emulator.clock), emulator.device
    with pytest.raises(HardwareError, match="lerobot-calibrate"):
        LeaderArm(port, emulator.clock)
    limits = dict.fromkeys((1, 2, 3, 4), word(1000) + word(3200)) | {6: word(2000) + word(3000)}
    device.receive(sync_write(reg.MIN_POSITION, limits))
    for servo, ticks in {device.arm[0]: 2100 + 512, device.jaw: 2250}.items():
        servo.angle = ticks
        servo.advance(0)
    before = [bytes(servo.memory) for servo in device.servos]
    leader = LeaderArm(port, emulator.clock)
    assert (leader.read().joints.torso, leader.read().jaw) == pytest.approx((math.pi / 4, 0.25))
    assert [bytes(servo.memory) for servo in device.servos] == before
    emulator.faults.add("unplug")
    with pytest.raises(HardwareError, match="the leader arm: lost"):
        leader.read()
