import math
from contextlib import suppress
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robocsl.config.dialect import load_dialect
from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.units import INCH
from robocsl.errors import HardwareError, InputError
from robocsl.robot.clock import VirtualClock
from robocsl.robot.drivers.console.codec import MAX_REPLY_CHARS, ConsoleCodec
from robocsl.robot.drivers.console.driver import ConsoleDriver
from robocsl.robot.interfaces import Joints
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.wire import InProcessPort, Wire
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.emulator import SceneEmulator

SPEC = load_robot()
SCENE = load_scene(SPEC)
PLAIN, TERSE = load_dialect("plain"), load_dialect("terse")


def emulated_console(dialect="plain"):
    spec = SPEC.model_copy(update={"dialect": dialect})
    emulator = SceneEmulator(spec, Bench(spec, SCENE, noise=0, seed=0), VirtualClock())
    return emulator, emulator.connect().arm


def transcript(emulator):
    lines, receive = [], emulator.device.receive
    emulator.device.receive = lambda data: lines.append((data, receive(data))) or lines[-1][1]
    return lines


@pytest.mark.parametrize(
    ("dialect", "sent", "printed"),
    [
        (
            "plain",
            b"DRIVE 9\rTURN -90\rPRINT SONAR\r",
            b"DRIVE 9\r\n> TURN -90\r\n> PRINT SONAR\r\n0.0\r\n> ",
        ),
        ("terse", b"fwd(228.6);rot(-1.5708);s?;", b"ok\n*ok\n*-1.0\nok\n*"),
    ],
)
def test_the_bytes_on_the_wire(dialect, sent, printed):
    emulator, console = emulated_console(dialect)
    lines = transcript(emulator)
    console.drive(9 * INCH)
    console.turn(-math.pi / 2)
    assert console.ping() is None
    assert [b"".join(side) for side in zip(*lines, strict=True)] == [sent, printed]


def test_a_whole_run_is_the_same_in_another_dialect(robocsl, tmp_path):
    (tmp_path / "robot.yaml").write_text("extends: hero2000\nname: terse\ndialect: terse")
    run = ("run", "--learner", "cs-id3", "--objects", 5, "--noise", 0, "--json")
    plain, terse = robocsl(*run).json, robocsl(*run, "--robot", tmp_path / "robot.yaml").json
    for one, other in zip(plain["objects"], terse["objects"], strict=True):
        assert all(one[key] == other[key] for key in ("decision", "measurements", "grasp"))
        assert one["sensing_seconds"] == pytest.approx(other["sensing_seconds"], abs=0.01)


@pytest.mark.parametrize(
    ("dialect", "reply"), [(PLAIN, b"PRINT SONAR\r\n 24.5\r\n> "), (TERSE, b"24.5\nok\n*")]
)
def test_a_reply_may_be_split_anywhere(dialect, reply):
    for cut in range(len(reply)):
        codec = ConsoleCodec(dialect)
        codec.request("ping")
        assert codec.feed(reply[:cut]) is None
        assert codec.feed(reply[cut:]) == [24.5]


@given(st.sampled_from([PLAIN, TERSE]), st.lists(st.binary(max_size=400)), st.booleans())
def test_any_bytes_give_finite_numbers_or_a_hardware_error(dialect, chunks, is_framed):
    codec = ConsoleCodec(dialect)
    codec.request("ping")
    if is_framed:
        end = (dialect.reply_ending + dialect.prompt).encode()
        chunks = [b"PRINT SONAR\r\n" * dialect.echo, *chunks, end]
    for chunk in chunks:
        with suppress(HardwareError):
            assert all(map(math.isfinite, codec.feed(chunk) or []))
        assert len(codec.received) <= MAX_REPLY_CHARS + 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "no prompt"),
        (b"x" * 2000, "without a prompt"),
        (b"PRINT ARM\r\n?SYNTAX ERROR\r\n> ", "refused"),
        (b"PRINT SONAR\r\n1 2 3 4 5\r\n> ", "echo"),
        (b"PRINT ARM\r\n1 2 3 4 5\xa0\r\n> ", "not numbers"),
        (b"PRINT ARM\r\n1 2\r\n> ", "2 numbers, not 5"),
    ],
)
def test_a_wrong_reply_is_named(reply, message):
    clock = VirtualClock()
    wire = Wire(Mock(due=None, receive=lambda _: reply), clock, Faults(), None)
    with pytest.raises(HardwareError, match=message):
        ConsoleDriver(InProcessPort(wire, clock), PLAIN, SPEC, clock)


def test_a_long_motion_that_falls_silent_is_reported_as_overdue(caplog):
    emulator, console = emulated_console()
    console.turn(3.0)
    assert not caplog.text
    emulator.faults.add("drop")
    console.turn(3.0)
    assert caplog.text.count("reply to `turn` is overdue") == 1


@pytest.mark.parametrize("dialect", ["plain", "terse"])
def test_a_drive_whose_prompt_is_lost_is_made_once(dialect):
    emulator, console = emulated_console(dialect)
    start = emulator.world.base
    emulator.faults.add("drop")
    if dialect == "plain":  # its echo shows that the statement arrived
        console.drive(0.1)
    else:
        with pytest.raises(HardwareError, match="may or may not have moved"):
            console.drive(0.1)
    assert math.dist(start[:2], emulator.world.base[:2]) == pytest.approx(0.1, abs=1e-4)


@pytest.mark.parametrize("fault", ["lose", "garble"])
def test_a_drive_that_arrives_damaged_is_halted_and_not_sent_again(fault):
    emulator, console = emulated_console()
    start = emulator.world.base
    emulator.faults.add(fault)
    with pytest.raises(HardwareError):
        console.drive(0.1)
    assert not emulator.device.is_moving
    assert math.dist(start[:2], emulator.world.base[:2]) < 1e-3


def test_the_prompt_that_follows_a_halt_is_not_taken_for_the_end_of_the_next_drive():
    spec = SPEC.model_copy(update={"dialect": "terse"})
    world = Bench(spec, SCENE, noise=0, seed=0)
    console = SceneEmulator(spec, world, VirtualClock(), has_wire_time=True).connect().base
    start = world.base
    console.halt()
    console.drive(0.1)
    assert math.dist(start[:2], world.base[:2]) == pytest.approx(0.1, abs=1e-4)


def test_a_range_that_the_sonar_cannot_give_is_measured_again():
    emulator, console = emulated_console()
    emulator.world.scripted_ranges = iter([9.0, 20 * INCH])
    assert console.ping() == pytest.approx(20 * INCH)


def test_a_timeout_follows_the_length_of_the_move():
    waits = []
    for length in (0.01, 1.0):
        emulator, console = emulated_console()
        emulator.faults.add("lose")
        with pytest.raises(HardwareError):
            console.drive(length)
        waits.append(emulator.clock.now())
    assert waits[0] < 6
    assert 1.0 / SPEC.base.speed < waits[1] < 2.1 / SPEC.base.speed


def test_a_break_leaves_the_motion_part_done_and_homing_follows():
    emulator, console = emulated_console()
    rest = console.joints()
    emulator.wire.send(ConsoleCodec(PLAIN).request("move", *rest._replace(torso=2.0)))
    emulator.clock.sleep(2)
    console.halt()
    emulator.clock.sleep(5)
    assert 0.5 < console.joints().torso < 1.5
    console.home()
    assert console.joints() == pytest.approx(Joints(*rest), abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ('statements: {turn: "T"}', "must hold exactly {angle}"),
        ('statements: {home: "A\\rB"}', "may not hold the `send_ending`"),
        ("angle_unit: rad\ndecimals: 1", "too few"),
    ],
)
def test_a_dialect_that_cannot_work_is_refused(tmp_path, change, message):
    (tmp_path / "mine.yaml").write_text(f"extends: plain\n{change}")
    with pytest.raises(InputError, match=message):
        load_dialect(tmp_path / "mine.yaml")
