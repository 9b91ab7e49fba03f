"""Finds the driver that a robot file names: a built-in one, or a package's entry point."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from robocsl.config.dialect import load_dialect
from robocsl.config.hand import ROBOT
from robocsl.config.robot import RobotSpec
from robocsl.config.site import is_pseudo_terminal
from robocsl.robot.clock import Clock
from robocsl.robot.corrections import corrected
from robocsl.robot.drivers import us100
from robocsl.robot.drivers.console.driver import ConsoleDriver
from robocsl.robot.drivers.feetech.arm import ServoArm
from robocsl.robot.drivers.feetech.base import ServoBase, SteeringClock, stop_packet
from robocsl.robot.drivers.feetech.bus import Bus
from robocsl.robot.drivers.feetech.sensors import JawSensor, LoadSensor
from robocsl.robot.drivers.feetech.servos import Servos
from robocsl.robot.drivers.plugins import load_plugin
from robocsl.robot.drivers.sensors.registry import with_listed_sonar
from robocsl.robot.interfaces import Hardware, Sensor
from robocsl.robot.ports.port import Port, SerialPort

_ENTRY_POINT_GROUP = "robocsl.backends"


@dataclass(frozen=True)
class Backend:
    """How to connect to one type of robot, and how to stop it."""

    connect: Callable[[Port, Port, Clock], Hardware]
    """Takes the robot's port, the sonar's (which may be the same) and the clock. Moves nothing."""
    baud: int
    stop: bytes
    """Bytes that stop the wheels with no handshake. The watchdog and `robocsl stop` send them."""
    sonar_baud: int | None = None
    """The baud rate of the sonar's own port, or None if it shares the robot's."""


@dataclass(frozen=True)
class ServoHardware(Hardware):
    """Hardware that also exposes its servos, for `robocsl doctor` and for calibration."""

    servos: Servos


def find_backend(spec: RobotSpec) -> Backend:
    """Return the robot's back end, corrected for the robot's calibrated deviations."""
    backend = _load_backend(spec)

    def connect(port: Port, sonar_port: Port, clock: Clock) -> Hardware:
        return completed(backend.connect(port, sonar_port, clock), spec, clock)

    sonar_baud = backend.sonar_baud if spec.sonar.driver == ROBOT else None
    return replace(backend, connect=connect, sonar_baud=sonar_baud)


def completed(hardware: Hardware, spec: RobotSpec, clock: Clock) -> Hardware:
    """With the robot file's choice of sonar, and corrected for the calibrated deviations."""
    return corrected(with_listed_sonar(hardware, spec, clock), spec.deviations)


def _load_backend(spec: RobotSpec) -> Backend:
    if spec.driver in _BUILT_IN:
        return _BUILT_IN[spec.driver](spec)
    backend: Backend = load_plugin(_ENTRY_POINT_GROUP, spec.driver, spec, _BUILT_IN)
    return backend


def _console_backend(spec: RobotSpec) -> Backend:
    dialect = load_dialect(spec.dialect)

    def connect(port: Port, sonar_port: Port, clock: Clock) -> Hardware:
        console = ConsoleDriver(port, dialect, spec, clock)
        return Hardware(console if spec.base else None, console, console, console)

    return Backend(connect, dialect.baud, dialect.interrupt.encode("ascii"))


def _sts_backend(spec: RobotSpec) -> Backend:
    servo_spec = spec.servos
    assert servo_spec is not None, "the schema requires it"
    wheels = servo_spec.wheels if spec.base else None
    wheel_ids = wheels.ids if wheels else ()

    def connect(port: Port, sonar_port: Port, clock: Clock) -> Hardware:
        is_real = isinstance(port, SerialPort) and not is_pseudo_terminal(port.url)
        servos = Servos(Bus(port, clock), spec, clock, may_be_emulated=not is_real)
        base = ServoBase(servos, wheels, spec.base, clock) if wheels and spec.base else None
        clock = SteeringClock(clock, base) if base else clock
        arm = ServoArm(servos, servo_spec, spec, clock)
        sonar = us100.Us100(sonar_port, spec.sonar, clock)
        sensors: dict[str, Sensor] = {
            "jaw": JawSensor(servos, spec.gripper),
            "load": LoadSensor(servos, clock),
        }
        return ServoHardware(base, arm, arm, sonar, servos, sensors=sensors)

    return Backend(connect, servo_spec.baud, stop_packet(wheel_ids), us100.BAUD)


_BUILT_IN = {"console": _console_backend, "sts": _sts_backend}
