import math
import os
import pty
import select
import threading
import tty
from contextlib import closing, contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robocsl.core.errors import HardwareError
from robocsl.files.dialect import load_dialect
from robocsl.files.robot import load_robot
from robocsl.files.scene import load_scene
from robocsl.files.units import INCH
from robocsl.hal.clock import RealClock, VirtualClock
from robocsl.hal.console import connect
from robocsl.hal.console_codec import ConsoleCodec
from robocsl.hal.interfaces import Joints
from robocsl.hal.port import SerialPort
from robocsl.sim.body import Body
from robocsl.sim.console import ConsoleEmulator, InProcessPort
from robocsl.sim.world import World

SPEC = load_robot()
PLAIN = load_dialect("plain")
OTHER = """
baud: 1200
prompt: "Ok\\n*"
echo: false
send_ending: ";"
reply_ending: "\\r"
error_prefix: ERR
interrupt: "!"
timeout: 1 s
length_unit: mm
angle_unit: rad
decimals: 5
no_echo: -1
statements:
  turn: "rot({angle})"
  drive: "fwd({length})"
  move: "j {roll} {pitch} {elbow} {arm} {torso}"
  jaw: "g={length}"
  joints: "j?"
  touch: "t?"
  ping: "s?"
"""


def emulator(dialect=PLAIN, clock=None):
    world = World(SPEC, load_scene(SPEC), noise=0, seed=0)
    return ConsoleEmulator(dialect, Body(SPEC, world, clock or VirtualClock()))


def wired(device, dialect=PLAIN):
    clock = VirtualClock()
    return connect(InProcessPort(device, clock), dialect, SPEC, clock)


@contextmanager
def served(device):
    """A pseudo-terminal with `device` behind it."""
    master, slave = pty.openpty()
    tty.setraw(slave)
    done = threading.Event()

    def serve():
        while not done.is_set():
            if select.select([master], [], [], 0.01)[0]:
                os.write(master, device(os.read(master, 1024)))

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(slave)
    finally:
        done.set()
        thread.join()
        os.close(master)
        os.close(slave)


def test_the_bytes_on_the_wire():
    device, wire = emulator(), []
    hardware = wired(lambda data: wire.append((data, device.receive(data))) or wire[-1][1])
    hardware.base.drive(9 * INCH)
    hardware.base.turn(-math.pi / 2)
    assert hardware.sonar.ping() is None
    assert wire[0][0] == b"PRINT ARM\r"
    assert wire[1:] == [
        (b"DRIVE 9\r", b"DRIVE 9\r\n> "),
        (b"TURN -90\r", b"TURN -90\r\n> "),
        (b"PRINT SONAR\r", b"PRINT SONAR\r\n0.0\r\n> "),
    ]


def test_another_dialect_does_the_same(tmp_path):
    (tmp_path / "other.yaml").write_text(OTHER)
    heard = []
    for dialect in (PLAIN, load_dialect(tmp_path / "other.yaml")):
        hardware = wired(emulator(dialect).receive, dialect)
        hardware.base.drive(0.3)
        heard.append(hardware.sonar.ping())
        hardware.arm.move(Joints(1.5, 0.2, 0.3, 0.4, 0.5))
        assert hardware.arm.joints() == pytest.approx((1.5, 0.2, 0.3, 0.4, 0.5))
        assert hardware.sonar.ping() is None
    assert heard[0] == pytest.approx(heard[1])
    assert 0.45 < heard[0] < 0.59


def test_a_reply_may_be_split_anywhere():
    reply = b"PRINT SONAR\r\n 24.5\r\n> "
    for cut in range(len(reply)):
        codec = ConsoleCodec(PLAIN)
        codec.request("ping")
        assert codec.feed(reply[:cut]) is None
        assert codec.feed(reply[cut:]) == [24.5]


@given(st.binary(max_size=60))
def test_any_reply_gives_finite_numbers_or_a_hardware_error(noise):
    codec = ConsoleCodec(PLAIN)
    codec.request("ping")
    with suppress(HardwareError):
        assert all(map(math.isfinite, codec.feed(b"PRINT SONAR\r\n" + noise + b"\r\n> ")))


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "no prompt"),
        (b"x" * 2000, "without a prompt"),
        (b"PRINT ARM\r\n?SYNTAX ERROR\r\n> ", "refused"),
        (b"PRINT SONAR\r\n1 2 3 4 5\r\n> ", "echo"),
        (b"PRINT ARM\r\n1 2 3 4 5\xff\r\n> ", "not numbers"),
        (b"PRINT ARM\r\n1 2\r\n> ", "2 numbers, not 5"),
    ],
)
def test_a_wrong_reply_is_named(reply, message):
    with pytest.raises(HardwareError, match=message):
        wired(lambda _: reply)


def test_a_move_whose_prompt_is_lost_is_not_sent_again():
    device, drives = emulator(), []

    def lossy(data):
        return (drives.append(data) or b"") if b"DRIVE" in data else device.receive(data)

    with pytest.raises(HardwareError):
        wired(lossy).base.drive(0.1)
    assert len(drives) == 1


def test_the_driver_works_through_pyserial():
    with served(emulator().receive) as url, closing(SerialPort(url, 9600)) as port:
        hardware = connect(port, PLAIN, SPEC, RealClock())
        far = hardware.sonar.ping()
        hardware.base.drive(10 * INCH)
        assert far - hardware.sonar.ping() == pytest.approx(10 * INCH, abs=0.51 * INCH)
        with pytest.raises(HardwareError, match="cannot open"):
            SerialPort(url, 9600)


def test_an_unplugged_port_is_a_hardware_error():
    with served(emulator().receive) as url:
        port = SerialPort(url, 9600)
    with closing(port), pytest.raises(HardwareError, match="check the cable"):
        connect(port, PLAIN, SPEC, RealClock())


def test_run_on_a_port_connects_moves_nothing_and_says_what_is_missing(robocsl):
    clock = VirtualClock()
    with served(emulator(clock=clock).receive) as url:
        result = robocsl("run", "--learner", "cs-id3", "--port", url)
    assert result.status == 2
    assert "answers" in result.err
    assert clock.now() == 0
