"""Faults of the link, the servos and the sonar, through the real drivers, on a virtual clock."""

import math
import time

import pytest

from robocsl.errors import HardwareError
from robocsl.perception.sightings import ObjectGoneError
from robocsl.robot.drivers.connection import stopping_on_error
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.interfaces import SonarError
from robocsl.runtime.assembly import emulated_manipulator
from robocsl.sim.devices.faults import LINK_FAULTS
from tests.monitored import VIOLATIONS, observe_calls, short_episode
from tests.soak import at_every_command, under_random_faults

EPISODES = {name: short_episode(name) for name in ("hero2000", "lekiwi")}
BOTH = pytest.mark.parametrize("name", EPISODES)


class Rig:
    """An emulated robot in front of an object, with no noise."""

    def __init__(self, name):
        self.robot, self.emulator = emulated_manipulator(*EPISODES[name], noise=0, seed=0)
        self.limiter = self.robot.limiter
        self.faults, self.device = self.emulator.faults, self.emulator.device
        self.robot.face(self.emulator.world.locate())
        self.rest = self.limiter.joints()

    def inject_after(self, fault, commands):
        self.emulator.wire.plan(fault, self.emulator.wire.commands + commands)

    def swing(self):
        self.limiter.move(self.rest._replace(torso=1.0))

    def read(self):
        return self.robot.measure(self.robot.measurements[0])

    def is_still(self):
        self.emulator.clock.sleep(0.2)
        before = (*self.device.joints, *self.emulator.world.base)
        self.emulator.clock.sleep(5)
        self.device.receive(b"")
        return (*self.device.joints, *self.emulator.world.base) == pytest.approx(before, abs=1e-3)


def test_connecting_to_servos_and_stopping_them_switches_no_torque_on():
    rig = Rig("lekiwi")
    rig.limiter.stop("testing")
    rig.limiter.reset()
    assert not any(servo.memory[reg.TORQUE] for servo in [*rig.device.arm, rig.device.jaw])
    assert rig.is_still()


def test_switching_torque_on_does_not_send_the_arm_to_a_goal_of_zero():
    rig = Rig("lekiwi")
    rig.limiter.drive(0.01)
    assert all(servo.memory[reg.TORQUE] for servo in rig.device.servos)
    assert rig.is_still()
    assert rig.limiter.joints() == rig.rest


@BOTH
@pytest.mark.parametrize("fault", ["drop", "late", "very-late", "corrupt", "split", "junk", "echo"])
def test_a_passing_fault_changes_no_reading(name, fault):
    clean, rig = Rig(name), Rig(name)
    for command in (8, 41, 74):
        rig.inject_after(fault, clean.emulator.wire.commands + command)
    clean.read(), rig.read()
    # A delay may leave the base at the other side of its 2 mm tolerance, which is 0.16 in away.
    assert rig.read().values == pytest.approx(clean.read().values, abs=0.16)


def test_a_stale_reply_is_not_taken_for_a_fresh_one():
    rig = Rig("lekiwi")
    rig.faults.add("very-late")
    # The shaft is turned by hand just after each answer, so an old answer shows.
    torso, answered = rig.device.arm[0], []

    def turn(_):
        answered.append(rig.device.joints.torso)
        torso.angle += 100
        torso.advance(0)

    observe_calls(rig.emulator.wire, "send", turn)
    assert rig.limiter.joints().torso == pytest.approx(answered[-1])
    assert len(answered) > 1


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        ("hero2000", "endless", "check the cable"),
        ("hero2000", "reboot", "no longer trusted"),
        ("hero2000", "stall", "torso joint has stalled"),
        ("lekiwi", "reboot", "has restarted"),
        ("lekiwi", "stall", r"servo 1 \(torso\) has stalled"),
        ("lekiwi", "silent-servo", r"no answer from servo 3 \(elbow\)"),
        ("lekiwi", "overload", r"servo 3 \(elbow\) reports an overload"),
        ("lekiwi", "flat-battery", "charge the battery"),
        ("lekiwi", "hot", "let it cool"),
    ],
)
def test_a_lasting_fault_is_named_and_the_arm_is_held(name, fault, message):
    rig = Rig(name)
    rig.limiter.move(rig.rest)
    rig.inject_after(fault, 1 if name == "hero2000" else 3)
    with pytest.raises(HardwareError, match=message), stopping_on_error(rig.limiter):
        rig.swing()
    rig.faults.clear()
    assert rig.is_still()
    assert rig.device.joints.torso < 0.9
    if name == "lekiwi" and fault != "reboot":
        assert all(servo.memory[reg.TORQUE] for servo in rig.device.servos)
    with pytest.raises(HardwareError, match="reset it first"):
        rig.swing()


@pytest.mark.parametrize("fault", ["stall", "endless", "flat-battery", "overload", "silent-servo"])
def test_the_wheels_stop_under_any_servo_fault(fault):
    rig = Rig("lekiwi")
    rig.limiter.drive(0.01)
    rig.inject_after(fault, 10)
    with pytest.raises(HardwareError), stopping_on_error(rig.limiter):
        rig.limiter.drive(-1.0), rig.swing()
    rig.faults.clear()
    assert rig.is_still()


@pytest.mark.parametrize("fault", ["late", "very-late", "silent-servo", "endless"])
def test_a_stop_holds_the_arm_where_it_is_even_if_replies_are_slow_or_lost(fault):
    rig = Rig("lekiwi")
    rig.limiter.move(rig.rest)
    rig.inject_after("hot", 3)
    with pytest.raises(HardwareError, match="cool"):
        rig.swing()
    stopped_at = rig.device.joints.torso
    rig.faults.add(fault)
    rig.limiter.stop("testing")
    for _ in range(10):
        assert rig.device.joints.torso == pytest.approx(stopped_at, abs=0.01)
        rig.emulator.clock.sleep(0.1)


@pytest.mark.parametrize("fault", ["low-battery", "warm"])
def test_a_warning_comes_before_the_hold(fault, caplog):
    rig = Rig("lekiwi")
    rig.faults.add(fault)
    rig.swing()
    assert "will stop if that gets worse" in caplog.text


def test_the_jaw_holds_below_the_overload_threshold_and_through_a_stop():
    rig = Rig("lekiwi")
    rig.robot.travel.go_to_bin = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError), stopping_on_error(rig.limiter):
        rig.robot.grasp(rig.emulator.world.thing.spec.label)
    rig.emulator.clock.sleep(60)
    assert rig.limiter.is_holding()
    assert reg.ServoState.parse(rig.device.jaw.read(reg.TORQUE, reg.STATE_SIZE)).load < 0.8


def test_a_speed_beyond_the_servos_register_is_their_fastest():
    spec, scene = EPISODES["lekiwi"]
    spec = spec.model_copy(update={"gripper": spec.gripper.model_copy(update={"speed": 10})})
    robot, emulator = emulated_manipulator(spec, scene, noise=0, seed=0)
    robot.limiter.set_jaw(0.0)
    assert emulator.device.jaw.angle == spec.servos.jaw_closed


def test_odometry_survives_encoder_wraps_and_coarse_speeds():
    robot, emulator = emulated_manipulator(*EPISODES["lekiwi"], noise=0, seed=0)
    for servo in emulator.device.servos:
        servo.memory[reg.PHASE] = 0
    base, start = emulator.connect().base, emulator.world.base
    for _ in range(4):
        base.drive(-0.5)
        base.turn(math.pi / 2)
    assert emulator.world.base == pytest.approx(start, abs=0.008)
    assert not robot.limiter.is_holding()


@BOTH
def test_a_jump_of_the_wall_clock_changes_nothing(name, monkeypatch):
    reading = Rig(name).read()
    jumps = iter(range(0, -(10**12), -3600))
    monkeypatch.setattr(time, "time", lambda: next(jumps))
    assert Rig(name).read() == reading


@BOTH
@pytest.mark.parametrize("fault", ["sonar-silent", "sonar-stuck"])
def test_a_dead_sonar_gives_no_reading(name, fault):
    rig = Rig(name)
    rig.read()
    rig.faults.add(fault)
    with pytest.raises(HardwareError, match=r"(?i)sonar"):
        rig.read()


@pytest.mark.parametrize("fault", ["sonar-spike", "sonar-stale"])
def test_a_spike_or_old_bytes_are_not_learned(fault):
    rig = Rig("lekiwi")
    clean = rig.read()
    rig.inject_after(fault, 12)
    (width, depth), (clean_width, clean_depth) = rig.read().values.values(), clean.values.values()
    assert depth == pytest.approx(clean_depth, abs=0.05)
    assert width == clean_width or (fault == "sonar-spike" and width < clean_width)  # a lost ping
    assert not rig.faults


def test_an_interrupted_sweep_is_dropped_and_its_time_is_charged():
    rig = Rig("lekiwi")
    rig.read()
    clean, ping, count = rig.read(), rig.limiter.ping, iter(range(99))

    def failing_once():
        if next(count) == 5:
            raise SonarError("the sonar gives no valid range")
        return ping()

    rig.limiter.ping = failing_once
    reading = rig.read()
    assert reading.values == clean.values
    assert len(rig.robot.pings[-1]) == 9
    assert reading.seconds > 1.4 * clean.seconds


@BOTH
def test_no_echo_is_none_and_an_object_that_has_gone_is_reported(name):
    rig = Rig(name)
    rig.emulator.world.remove_object()
    assert rig.limiter.ping() is None
    with pytest.raises(ObjectGoneError, match="nothing echoes"):
        rig.read()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@BOTH
def test_a_short_soak(name):
    tallies = at_every_command(name, stride=211 if name == "lekiwi" else 67)
    assert all(tallies[fault]["went on"] + tallies[fault]["stopped"] for fault in LINK_FAULTS)
    for tally in [*tallies.values(), under_random_faults(name, 4)]:
        assert not any(tally[violation] for violation in ("astray", *VIOLATIONS))
