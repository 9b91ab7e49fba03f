"""A LeKiwi behind LeRobot's host and a poor network, on a virtual clock."""

import base64
import io
import json
import math

import numpy as np
import pytest
from PIL import Image

from robocsl.errors import HardwareError
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.host import codec
from robocsl.robot.interfaces import StallError, Twist
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Jaw, Robot
from robocsl.sim.devices.host import as_the_host_sends
from robocsl.skills.camera.steering import Steering
from tests.network import hosted_lekiwi


class Rig:
    def __init__(self, version="0.7.1", **conditions):
        self.network, self.emulator, self.spec = hosted_lekiwi(version, **conditions)
        self.device = self.emulator.device

    def connect(self, **servos):
        spec = self.spec.model_copy(update={"servos": self.spec.servos.model_copy(update=servos)})
        self.hardware = self.network.connect(spec)
        self.robot = Robot(spec, self.hardware, self.hardware.cameras, self.network)
        return self

    def is_driving(self):
        return self.device.is_moving and any(wheel.is_moving for wheel in self.device.wheels)

    def drive(self, seconds):
        for _ in range(round(seconds / 0.05)):
            self.robot.command(Twist(0.2))
            self.network.sleep(0.05)

    def put_in_the_jaw(self, width):
        self.emulator.world.held_width = lambda wrist, opening: width


@pytest.mark.parametrize(
    ("version", "units"), [("0.4.4", "percent"), ("0.6.0", "degrees"), ("0.7.1", "degrees")]
)
def test_the_units_are_settled_with_nothing_sent_and_the_arm_keeps_to_its_speed(version, units):
    rig = Rig(version).connect()
    start = rig.device.joints
    assert (rig.hardware.link.scale.units, rig.network.sent) == (units, [])
    assert rig.robot.observe().joints == pytest.approx(start)
    goal, began = start._replace(torso=1.5), rig.network.now()
    rig.robot.limiter.start_move(goal)
    rig.network.sleep(0.4)
    assert 0.4 < rig.device.joints.torso < 0.4 * rig.spec.arm.torso.speed
    rig.robot.command(goal)
    assert rig.device.joints == pytest.approx(goal, abs=0.002)
    assert rig.network.now() - began < 1.5
    assert all(len(json.loads(command)) == 9 for command in rig.network.sent)


def test_nothing_moves_without_this_robots_calibration():
    rig = Rig("0.4.4").connect(ranges=None)
    with pytest.raises(HardwareError, match="calibrate joints --lerobot"):
        rig.robot.command(Twist(0.1))
    with pytest.raises(HardwareError, match="another robot's or out of date"):
        rig.connect(ranges=[(low + 7, high) for low, high in rig.spec.servos.ranges])
    assert rig.network.sent == []


def test_values_that_suit_both_units_are_refused():
    rig = Rig()
    for servo in rig.device.arm:
        servo.angle = 2048
        servo.advance(0)
    rig.network._host._arm["arm_wrist_roll.pos"] |= {"range_max": 4094, "range_min": 2}
    with pytest.raises(HardwareError, match="degrees or in percent"):
        rig.connect(ranges=rig.network._host.ranges)


def test_a_change_of_units_is_a_fault():
    rig = Rig().connect()
    rig.drive(0.5)
    rig.network._host._has_degrees = False
    rig.network.sleep(0.2)
    rig.network.sent.clear()
    rig.network.sleep(0.3)
    assert (rig.network.sent, rig.is_driving()) == ([], False)
    with pytest.raises(HardwareError, match="units or calibration have changed"):
        rig.robot.observe()


@pytest.mark.parametrize("delay", [0.005, 0.05, 0.15])
def test_steering_neither_overshoots_nor_loses_its_place(delay):
    rig = Rig(delay=delay, jitter=delay / 4).connect()
    start, steering = rig.emulator.world.base, Steering(rig.robot)
    for step in (Pose(0.05, 0), Pose(0, 0, 1.5), Pose(0.4, 0.1), Pose(0, 0, -0.3)):
        before = rig.emulator.world.base
        steering.shift(step)
        rig.network.sleep(0.6)
    assert rig.emulator.world.base.seen_from(before) == pytest.approx(step, abs=0.04)
    truth = rig.emulator.world.base.seen_from(start)
    assert rig.robot.read_odometry() == pytest.approx(truth, abs=0.04)
    assert rig.hardware.link.odometer.lag == pytest.approx(2 * delay + 0.05, abs=0.04)


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ({"commands", "observations"}, "Wi-Fi has probably dropped"),
        ({"observations"}, "Wi-Fi has probably dropped"),
        ({"commands"}, "does not follow its commands"),
    ],
)
def test_a_cut_link_stops_the_wheels_and_says_why(cut, message):
    rig = Rig().connect()
    rig.drive(1.0)
    rig.network.cut, began, turning = cut, rig.network.now(), []
    rig.network.watch = lambda: turning.append((rig.network.now(), rig.is_driving()))
    with pytest.raises(HardwareError, match=message):
        rig.drive(5.0)
    assert max(at for at, is_turning in turning if is_turning) - began < 0.7
    rig.network.cut = set()
    rig.network.sleep(1.0)
    assert not rig.is_driving()
    with pytest.raises(HardwareError, match=message):
        rig.robot.command(Twist(0.1))


def test_a_host_that_has_exited_is_named_with_the_fix():
    rig = Rig().connect()
    rig.network.cut = {"host"}
    rig.network.sleep(0.5)
    with pytest.raises(HardwareError, match=r"has exited.*connection_time_s"):
        rig.robot.observe()


def test_observations_that_fall_far_behind_stop_the_robot():
    rig = Rig(delay=0.5, jitter=0).connect()
    with pytest.raises(HardwareError, match=r"stale|behind"):
        rig.drive(3.0)
    rig.network.sleep(0.7)
    assert not rig.is_driving()


def test_a_short_silence_pauses_the_arm_and_is_no_stall():
    rig = Rig().connect()
    goal = rig.device.joints._replace(torso=1.8)
    rig.robot.limiter.start_move(goal)
    rig.network.cut = {"observations"}
    rig.network.sleep(1.2)
    assert rig.device.joints.torso < 1.0
    rig.network.cut = set()
    rig.robot.command(goal)
    assert rig.device.joints == pytest.approx(goal, abs=0.002)


def test_a_stalled_arm_is_reported_and_stops_pressing():
    rig = Rig().connect()
    rig.emulator.faults.add("stall")
    with pytest.raises(StallError, match="torso"):
        rig.robot.command(rig.device.joints._replace(torso=0.5))
    rig.network.sleep(0.2)
    assert rig.device.arm[0].strain == 0


def test_a_grip_is_gentle_outlasts_a_stop_and_a_new_connection_and_its_loss_is_felt():
    rig = Rig().connect()
    rig.put_in_the_jaw(0.04)
    rig.robot.command(Jaw(0.0))
    assert rig.robot.grip() == (True, pytest.approx(0.04, abs=0.001))
    rig.robot.limiter.stop("testing")
    rig.network.sleep(5)
    assert 0 < rig.device.jaw.strain < 200
    assert not rig.device.jaw.memory[reg.STATUS]
    rig.connect().drive(0.3)
    rig.robot.command(Jaw(0.0))
    assert rig.robot.grip().is_pressing
    rig.put_in_the_jaw(None)
    rig.emulator.faults.add("gone")
    rig.drive(0.2)
    felt_at = rig.emulator.world.base
    assert not rig.robot.grip().is_pressing
    assert rig.emulator.world.base.distance_to(felt_at) < 0.04  # it does not drive over it


def test_wheels_that_another_program_drives_are_stopped_or_refused(caplog):
    rig = Rig()
    rig.connect().drive(0.3)
    rig.connect()
    assert not rig.is_driving()
    assert "already turning" in caplog.text
    rig.drive(0.3)
    rival = rig.network.sent[-1]
    rig.network.watch = lambda: rig.network.send(rival)
    with pytest.raises(HardwareError, match="another program is driving"):
        rig.connect()


@pytest.mark.parametrize("version", ["0.4.4", "0.7.1"])
def test_a_frame_is_upright_in_true_colour_and_taken_after_it_was_asked_for(version):
    pytest.importorskip("cv2")
    rig = Rig(version, loss=0)
    upright = np.full((640, 480, 3), 60, np.uint8)
    upright[:100, :100] = 200, 60, 60

    def photograph(brightness):
        upright[-100:] = brightness
        Image.fromarray(np.rot90(upright)).save(jpeg := io.BytesIO(), "JPEG")
        return {"wrist": as_the_host_sends(jpeg.getvalue(), 1), "front": b""}

    before, after = photograph(40), photograph(160)
    rig.network.jpegs = lambda _: before
    rig.connect().network.sleep(0.5)
    assert "stale" in rig.robot.observe("wrist").failures["wrist"]
    asked = rig.network.now()
    rig.network.jpegs = lambda arrival: after if arrival > asked + 0.4 else before
    seen = rig.robot.observe("wrist", "front")
    picture = seen.frames["wrist"].picture
    assert picture[50, 50] == pytest.approx([200, 60, 60], abs=4)
    assert picture[-50, 50] == pytest.approx([160] * 3, abs=4)
    assert "gave no frame" in seen.failures["front"]


def test_the_messages_are_lerobots_and_anything_else_is_ignored():
    keys = json.loads(codec.encode([1, 2, 3, 4, 5, 6], Twist(0.1, 0.2, math.pi)))
    assert keys == {
        **{"arm_shoulder_pan.pos": 1, "arm_shoulder_lift.pos": 2, "arm_elbow_flex.pos": 3},
        **{"arm_wrist_flex.pos": 4, "arm_wrist_roll.pos": 5, "arm_gripper.pos": 6},
        **{"x.vel": 0.1, "y.vel": 0.2, "theta.vel": 180},
    }

    def decoded(*parts, **changes):
        return codec.decode([json.dumps(keys | changes).encode(), *parts], ["front"])

    assert decoded(front=base64.b64encode(b"old").decode()).jpegs == {"front": b"old"}
    assert decoded(b"new", _cams=["front"]).jpegs == {"front": b"new"}
    for changes in ({"x.vel": math.nan}, {"x.vel": None}, {"front": 3}, {"_cams": ["front"]}):
        assert decoded(**changes) is None
    for junk in ([], [b"\xff"], [b"[]"], [b"[" * 10**5]):
        assert codec.decode(junk, []) is None
