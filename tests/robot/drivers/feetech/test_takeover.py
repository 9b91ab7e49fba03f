"""Servos that other programs have used, and their health, on a virtual clock."""

import random
import re

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.errors import HardwareError
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import sync_write, word
from robocsl.runtime.assembly import emulated_robot
from tests.monitored import observe_calls

SPEC = load_robot("lekiwi")
SCENE = load_scene(SPEC)
ELBOW, JAW, WHEEL = 3, 6, 8

CORRECTED = {
    "limits elsewhere": (reg.MIN_POSITION, word(650) + word(1000)),
    "no limits": (reg.MIN_POSITION, bytes(4)),
    "crossed limits": (reg.MIN_POSITION, word(3000) + word(1000)),
    "temperature limit": (reg.MAX_TEMPERATURE, b"\x14"),
    "minimum voltage": (reg.MIN_VOLTAGE, b"\x82"),
    "maximum torque": (reg.MAX_TORQUE, word(100)),
    "multi-turn": (reg.PHASE, b"\x1c"),
    "no protection": (reg.PROTECTIONS, b"\x00"),
    "no gain": (reg.P_GAIN, b"\x00"),
    "dead band": (reg.DEAD_BAND_UP, b"\x10\x10"),
    "current": (reg.MAX_CURRENT, word(20)),
    "resolution": (reg.RESOLUTION, b"\x03"),
    "speed mode": (reg.MODE, b"\x01"),
    "PWM mode": (reg.MODE, b"\x02"),
    "step mode": (reg.MODE, b"\x03"),
    "overload": (reg.OVERLOAD_TIME, b"\x05\x05"),
    "acceleration": (reg.ACCELERATION, b"\x01"),
    "crawl": (reg.GOAL_SPEED, word(3)),
    "torque limit": (reg.TORQUE_LIMIT, word(0)),
}
OTHERS = [
    (reg.PHASE, b"\x00"),
    (reg.MODE, b"\x00"),
    (reg.SPEED_P_GAIN, b"\x00"),
    (reg.TORQUE, b"\x00"),
    (reg.TORQUE, b"\x01"),
    (reg.TORQUE, b"\x02"),
    (reg.GOAL, word(2600)),
    (reg.GOAL_PWM, word(200)),
    (reg.GOAL_SPEED, word(-400)),
    (reg.LOCK, b"\x00"),
]


class Rig:
    def __init__(self, truth=SPEC):
        self.emulator = emulated_robot(truth, SCENE, noise=0)
        self.device, self.clock = self.emulator.device, self.emulator.clock
        self.servo = {servo.id: servo for servo in self.device.servos}

    def leave(self, id, address, data):
        self.device.receive(sync_write(address, {id: data}))

    def hold(self, id):
        self.leave(id, reg.GOAL, word(round(self.servo[id].angle)))

    def angles(self):
        self.device.receive(b"")
        return [servo.angle for servo in self.device.servos]

    def take_over_without_moving(self):
        before = self.angles()
        hardware = self.emulator.connect()
        self.clock.sleep(2)
        hardware.servos.enable()
        self.clock.sleep(2)
        assert self.angles() == pytest.approx(before, abs=3)
        return hardware

    def check_that_it_works(self, hardware):
        goal = hardware.arm.joints()._replace(elbow=0.3)
        hardware.arm.move(goal)
        assert self.device.joints == pytest.approx(goal, abs=0.01)
        start = self.emulator.world.base
        hardware.base.turn(0.2)
        assert self.emulator.world.base.heading - start.heading == pytest.approx(0.2, abs=0.01)
        self.emulator.world.held_width = lambda wrist, opening: 0.04
        hardware.gripper.set_jaw(0.0)
        self.clock.sleep(10)
        assert hardware.gripper.is_holding()


def with_servos(**changes):
    return SPEC.model_copy(update={"servos": SPEC.servos.model_copy(update=changes)})


@pytest.mark.parametrize("has_torque", [False, True])
@pytest.mark.parametrize("leftover", CORRECTED)
def test_a_leftover_is_reported_and_put_right_without_moving(leftover, has_torque, caplog):
    rig, (address, data), torques = Rig(), CORRECTED[leftover], []
    if has_torque:
        rig.hold(ELBOW)
    rig.leave(ELBOW, address, data)
    if has_torque and leftover in ("limits elsewhere", "crossed limits"):
        rig.clock.sleep(2)  # it goes to a limit, and stays there with its old goal
    elbow = rig.servo[ELBOW].memory
    observe_calls(rig.emulator.wire, "send", lambda _: torques.append(elbow[reg.TORQUE]))
    rig.check_that_it_works(rig.take_over_without_moving())
    assert "servo 3 (elbow) had" in caplog.text
    assert elbow[address : address + len(data)] != data
    assert all(torques) or not has_torque


@pytest.mark.parametrize("seed", range(40))
def test_any_mixture_of_leftovers_is_put_right_without_moving(seed):
    rig, rng = Rig(), random.Random(seed)
    for id in (ELBOW, JAW, WHEEL):
        for address, data in rng.sample([*CORRECTED.values(), *OTHERS, *OTHERS], 8):
            rig.leave(id, address, data)
    rig.clock.sleep(0.05)
    calibrated = with_servos(homing_offsets=(0,) * 6)
    rig.emulator.connect = lambda connect=rig.emulator.connect: connect(calibrated)
    hardware = rig.take_over_without_moving()
    hardware.gripper.set_jaw(SPEC.gripper.opening)
    rig.check_that_it_works(hardware)


@pytest.mark.parametrize("leftover", ["speed mode", "step mode", "torque limit"])
def test_a_slow_link_gives_a_servo_no_time_to_run_to_its_old_goal(leftover):
    rig = Rig()
    rig.leave(ELBOW, reg.GOAL, word(3000))
    rig.leave(ELBOW, *CORRECTED[leftover])
    observe_calls(rig.emulator.wire, "send", lambda _: rig.clock.sleep(0.005))
    rig.take_over_without_moving()


def test_a_joint_that_sags_keeps_the_goal_that_holds_it_up():
    rig = Rig()
    elbow = rig.servo[ELBOW]
    elbow.stop_at, goal = elbow.angle, round(elbow.angle) + 25
    rig.leave(ELBOW, reg.GOAL, word(goal))
    rig.leave(ELBOW, *CORRECTED["multi-turn"])
    rig.take_over_without_moving()
    assert elbow.memory.get(reg.GOAL) == goal


def test_sound_servos_are_only_read(caplog):
    rig, writes = Rig(), []
    rig.leave(ELBOW, reg.P_GAIN, b"\x10")  # as LeRobot leaves it
    rig.leave(ELBOW, reg.ACCELERATION, b"\xfe")
    rig.leave(ELBOW, reg.MIN_POSITION, word(900) + word(3200))
    for servo in rig.device.servos:
        observe_calls(servo, "write", writes.append)
    rig.emulator.connect()
    assert (writes, caplog.text) == ([], "")


def test_corrections_last_until_a_restart_and_are_then_made_again():
    rig = Rig()
    rig.leave(JAW, reg.LOCK, b"\x00")
    rig.leave(JAW, reg.P_GAIN, b"\x02")
    hardware = rig.take_over_without_moving()
    assert rig.servo[JAW].memory[reg.P_GAIN] == 32
    rig.servo[JAW].restart()
    assert rig.servo[JAW].memory[reg.P_GAIN] == 2
    with pytest.raises(HardwareError, match=r"servo 6 \(jaw\) has restarted"):
        hardware.gripper.is_holding()
    rig.check_that_it_works(hardware)


@pytest.mark.parametrize(("left", "kept"), [(25, 25), (40, 40), (80, 80), (3, 25), (200, 25)])
def test_the_jaw_keeps_its_overload_threshold_and_grips_below_it(left, kept):
    rig = Rig()
    for address, data in {16: word(500), 28: word(250), 36: bytes([left])}.items():
        rig.leave(JAW, address, data)
    rig.check_that_it_works(rig.take_over_without_moving())
    jaw = rig.servo[JAW]
    assert (jaw.memory[reg.OVERLOAD_THRESHOLD], jaw.memory[reg.STATUS]) == (kept, 0)
    assert 0 < jaw.strain < 10 * kept


def test_a_lekiwi_that_is_taken_for_an_so101_has_its_wheels_stopped(caplog):
    rig = Rig()
    for wheel in rig.device.wheels:
        rig.leave(wheel.id, reg.GOAL_SPEED, word(500))
    assert rig.device.is_moving
    rig.emulator.connect(load_robot("so101"))
    assert not rig.device.is_moving
    assert "already turning, and are stopped: servo 7 (not in the robot file)" in caplog.text


def test_a_grip_that_another_program_left_is_eased_and_kept():
    rig = Rig()
    rig.emulator.world.held_width = lambda wrist, opening: 0.04
    rig.leave(JAW, reg.GOAL, word(SPEC.servos.jaw_closed))
    rig.clock.sleep(1)
    assert rig.take_over_without_moving().gripper.is_holding()


@pytest.mark.parametrize(
    ("address", "data", "message"),
    [
        (reg.MAX_VOLTAGE, b"\x50", "at most 8.0 V.*lower supply"),
        (reg.PHASE, b"\x8d", "turn backwards.*set it to 12"),
        (reg.PHASE, b"\x0d", "would run away.*set it to 12"),
        (reg.OFFSET, word(-300, 11), "homing offset of -300.*calibrate joints"),
        (reg.BAUD, b"\x04", "its baud rate"),
    ],
)
def test_what_only_the_owner_can_put_right_is_refused_by_name(address, data, message):
    rig = Rig()
    rig.leave(ELBOW, address, data)
    with pytest.raises(HardwareError, match=rf"servo 3 \(elbow\).*{message}"):
        rig.emulator.connect().base.drive(0.1)
    assert not any(servo.memory[reg.TORQUE] for servo in rig.device.servos)


@pytest.mark.parametrize(
    "leftovers",
    [
        {reg.GOAL_SPEED: word(500)},
        {reg.ACCELERATION: b"\x01", reg.GOAL_SPEED: word(500)},
        {reg.MODE: b"\x02", reg.GOAL_PWM: word(300)},
        {reg.MODE: b"\x03", reg.GOAL: word(30000)},
    ],
)
def test_turning_wheels_are_stopped_with_a_warning(leftovers, caplog):
    rig = Rig()
    for address, data in leftovers.items():
        rig.leave(WHEEL, address, data)
    rig.clock.sleep(3)
    rig.take_over_without_moving()
    assert "already turning, and are stopped: servo 8 (wheel)" in caplog.text


def test_turning_wheels_are_stopped_even_if_the_connection_then_fails():
    rig = Rig()
    rig.leave(WHEEL, reg.GOAL_SPEED, word(500))
    rig.leave(WHEEL, *CORRECTED["acceleration"])
    rig.emulator.faults.add("silent-servo")
    with pytest.raises(HardwareError, match="no answer"):
        rig.emulator.connect()
    assert not rig.device.is_moving


def test_a_wheel_that_will_not_stop_is_a_fault():
    rig = Rig()
    rig.leave(WHEEL, reg.GOAL_SPEED, word(500))
    rig.servo[WHEEL].advance = lambda seconds: None
    with pytest.raises(HardwareError, match=r"servo 8 \(wheel\).*cut the power"):
        rig.emulator.connect()


@pytest.mark.parametrize(
    ("truth", "leftover"),
    [
        (with_servos(jaw_closed=2030, jaw_open=2830), None),
        (with_servos(jaw_closed=SPEC.servos.jaw_open, jaw_open=SPEC.servos.jaw_closed), None),
        (SPEC, (reg.OFFSET, word(-600, 11))),
        (SPEC, (reg.MIN_POSITION, word(2400) + word(3400))),
    ],
)
def test_a_jaw_that_is_not_the_robot_files_is_never_powered(truth, leftover):
    rig = Rig(truth)
    if leftover:
        rig.leave(JAW, *leftover)
    hardware = rig.emulator.connect(SPEC)
    hardware.base.turn(0.1)
    with pytest.raises(HardwareError, match=r"servo 6 \(jaw\).*calibrate joints"):
        hardware.gripper.set_jaw(SPEC.gripper.opening)
    assert not rig.servo[JAW].memory[reg.TORQUE]


@pytest.mark.parametrize("phase", [12, 0])
@pytest.mark.parametrize("ending", ["move", "grip", "halt"])
def test_no_speed_limit_is_left_in_the_arm(ending, phase):
    rig = Rig()
    for id in range(1, 7):
        rig.leave(id, reg.PHASE, bytes([phase]))
    hardware = rig.emulator.connect()
    goal = hardware.arm.joints()._replace(torso=1.0)
    if ending == "halt":
        rig.emulator.wire.plan("hot", rig.emulator.wire.commands + 12)
        with pytest.raises(HardwareError, match="cool"):
            hardware.arm.move(goal)
        hardware.arm.halt()
    elif ending == "grip":
        rig.check_that_it_works(hardware)
    else:
        hardware.arm.move(goal)
    speeds = {rig.servo[id].memory.get(reg.GOAL_SPEED) for id in range(1, 7)}
    assert speeds == {0 if phase else 68}


@pytest.mark.parametrize(
    ("address", "wild"),
    [(reg.TEMPERATURE, 150), (reg.TEMPERATURE, 62), (reg.VOLTAGE, 0), (reg.STATUS, 0x20)],
)
def test_one_wild_health_reading_is_ignored(address, wild, caplog):
    rig = Rig()
    hardware, elbow = rig.take_over_without_moving(), rig.servo[ELBOW]

    def read_wildly_once(start, size):
        del elbow.read
        data = bytearray(elbow.read(start, size))
        data[address - start] = wild
        return bytes(data)

    elbow.read = read_wildly_once
    hardware.servos.poll([ELBOW])
    assert caplog.text == ""


@pytest.mark.parametrize("fault", ["hot", "flat-battery", "over-voltage", "overload"])
def test_a_true_fault_ends_a_move_within_half_a_second(fault):
    rig, began = Rig(), []
    hardware = rig.take_over_without_moving()

    def strike_after_a_poll(_):
        if not began and rig.device.joints.torso > 0.1:
            began.append(rig.clock.now())
            rig.emulator.faults.add(fault)

    observe_calls(rig.emulator.wire, "send", strike_after_a_poll)
    with pytest.raises(HardwareError):
        hardware.arm.move(hardware.arm.joints()._replace(torso=1.5))
    assert rig.clock.now() - began[0] < 0.5


@pytest.mark.parametrize(
    ("nominal", "volts", "is_fault", "advice"),
    [
        (12, 12.6, False, None),
        (12, 13.5, False, "too high.*switch off"),
        (12, 13.9, True, "too high.*switch off"),
        (12, 9.6, True, "charge the battery"),
        (12, 5.1, True, "if this is a 5 V build, set `servos.volts` to 5"),
        (5, 4.4, False, "stronger supply"),
        (5, 7.4, False, "if this is a 7.4 V build"),
        (5, 12, True, "too high.*if this is a 12 V build.*if not, switch off"),
    ],
)
def test_a_supply_that_is_out_on_either_side_gets_its_advice(nominal, volts, is_fault, advice):
    rig = Rig()
    servos = rig.emulator.connect(with_servos(volts=nominal)).servos
    rig.servo[ELBOW].memory[reg.VOLTAGE] = round(10 * volts)
    found = [problem for _, problem in servos.examine([ELBOW])[1]]
    assert [problem.is_fault for problem in found] == ([is_fault] if advice else [])
    assert not advice or re.search(advice, found[0].text)


def test_a_5_volt_build_is_recognised_by_its_servos(caplog):
    rig = Rig(with_servos(volts=5))
    rig.check_that_it_works(rig.emulator.connect(SPEC))
    assert caplog.messages == [
        "Warning: this is a 5 V build, and the robot file says 12 V; set `servos.volts` to 5"
    ]


def test_a_temperature_of_zero_is_a_warning(caplog):
    rig = Rig()
    servos = rig.emulator.connect().servos
    rig.servo[ELBOW].memory[reg.TEMPERATURE] = 0
    servos.poll([ELBOW])
    assert "servo 3 (elbow) reads 0 C" in caplog.text
