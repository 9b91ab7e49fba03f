"""Checks a robot without moving it. Each warning or failure says how to fix it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import pairwise
from statistics import median_low
from typing import Literal, NamedTuple

from robocsl.config.calibration import parts_for
from robocsl.config.cameras import CameraSpec
from robocsl.config.hand import CAMERA, SONAR
from robocsl.config.hosts import host_address
from robocsl.config.robot import RobotSpec
from robocsl.config.settings import Settings
from robocsl.config.units import DEGREE
from robocsl.errors import HardwareError, InputError, MeasurementError, RobocslError
from robocsl.perception.procedures.summaries import in_words
from robocsl.perception.sonar.scanner import hand_range
from robocsl.robot.cameras.choice import open_camera
from robocsl.robot.cameras.emulated import EmulatorLink
from robocsl.robot.cameras.frames import Camera, FrameSource
from robocsl.robot.clock import Clock, clock_for
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.servos import Servos
from robocsl.robot.drivers.host.driver import HostHardware
from robocsl.robot.drivers.host.link import CALIBRATE, STALE_SECONDS
from robocsl.robot.drivers.links import Connection, ConnectionFactory
from robocsl.robot.drivers.registry import find_backend
from robocsl.robot.drivers.sensors.camera import is_device
from robocsl.robot.interfaces import Joints
from robocsl.skills.calibration.lerobot import MAX_JAW_TRAVEL
from robocsl.skills.calibration.procedure import deg_text, mm_text

_LIMIT_TOLERANCE = 5 * DEGREE
"""How far past its limit a joint may read before the check fails."""
_PINGS = 3
_EXPOSURE_SECONDS = 1.0  # A webcam's first frames come late, and may be dark.
_LISTENING_SECONDS = 1.0
_NOT_ON_THE_HOST = {
    "health": "the host sends no voltage, temperature or alarms, so a flat battery or a hot servo "
    "gives no warning; the robot's serial port does",
    "load": "the host sends no load and limits no torque, so a grip is judged by where the jaw "
    "stops, and the jaw closes slowly",
    "odometry": "the host sends no wheel positions or time stamps, so distances come from the "
    "wheels' speeds, and frames are timed by their arrival",
    "access": "the host has no password, so anyone on its network can drive the robot and watch "
    "its cameras",
}


class Finding(NamedTuple):
    """The result of one check."""

    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str


def run_checks(settings: Settings, connections: ConnectionFactory) -> Iterator[Finding]:
    connected: list[Servos] = []

    @contextmanager
    def connect(spec: RobotSpec, needs_sonar: bool) -> Iterator[Connection]:
        with _without_servo_warnings(), connections.connect(spec, needs_sonar) as connection:
            if connection.servos:
                connected.append(connection.servos)
            yield connection

    yield from _run_checks(settings, ConnectionFactory(connect), connected)


@contextmanager
def _without_servo_warnings() -> Iterator[None]:
    """They become findings, and need not be printed twice."""
    logger = logging.getLogger(Servos.__module__)
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _run_checks(
    settings: Settings, connections: ConnectionFactory, connected: list[Servos]
) -> Iterator[Finding]:
    """`connected` gains each connection's servos. A setting is corrected by the first to see it."""
    uncalibrated = settings.spec(parts=())
    try:
        with connections.connect(uncalibrated, False):
            pass
    except HardwareError as error:
        cannot_open = str(error).startswith("cannot open") or host_address(settings.port)
        if not cannot_open:
            yield Finding("port", "ok", f"{settings.port} can be read and written")
        yield Finding("port" if cannot_open else "link", "failed", str(error))
        return
    yield Finding("port", "ok", f"{settings.port or 'the simulator'} can be read and written")
    yield Finding("link", "ok", f"it answers as a {uncalibrated.name}")
    spec, calibration = _check_calibration(settings, connections, uncalibrated)
    try:
        with connections.connect(spec, False) as connection:
            if isinstance(connection.hardware, HostHardware):
                findings = list(_check_host(connection, connection.hardware))
            else:
                notices = dict.fromkeys(each for servos in connected for each in servos.notices)
                findings = [*_check_joints(connection), *_check_servos(connection, [*notices])]
        yield from findings
    except HardwareError as error:
        yield Finding("joints", "failed", str(error))
    yield _check_sonar(settings, connections, spec)
    if host_address(settings.port) is None:
        yield from _check_sensors(connections, spec)
        yield from (_check_device(settings.port, name, each) for name, each in spec.cameras.items())
    yield calibration


def _check_calibration(
    settings: Settings, connections: ConnectionFactory, uncalibrated: RobotSpec
) -> tuple[RobotSpec, Finding]:
    """Also return the description to go on with: the calibrated one, if it is usable."""
    if settings.port is None:
        return uncalibrated, Finding("calibration", "skipped", "the simulator needs none")
    try:
        spec, done = settings.spec(), settings.calibration()
        if done:
            with connections.connect(spec, False):
                pass
    except (InputError, HardwareError) as error:
        return uncalibrated, Finding("calibration", "failed", str(error))
    if missing := [part for part in parts_for(spec) if part not in done]:
        detail = f"none for {', '.join(missing)}; run `robocsl calibrate {missing[0]}`"
        return spec, Finding("calibration", "warning", detail)
    return spec, Finding("calibration", "ok", str(settings.calibration_store.path))


def _check_host(connection: Connection, hardware: HostHardware) -> Iterator[Finding]:
    link, clock = hardware.link, connection.clock
    times = [link.fresh().time]
    while times[-1] - times[0] < _LISTENING_SECONDS:
        times.append(link.fresh(times[-1]).time)
    gap = max(later - earlier for earlier, later in pairwise(times))
    detail = f"the longest gap between observations was {gap * 1000:.0f} ms"
    if gap > STALE_SECONDS:
        yield Finding("network", "warning", f"{detail}, so the robot will keep pausing; use 5 GHz")
    else:
        yield Finding("network", "ok", detail)
    if link.scale is None:
        yield Finding("units", "warning", f"unknown, so nothing will move; {CALIBRATE}")
    else:
        yield Finding("units", "ok", f"the arm's values are in {link.scale.units}")
        yield from _check_joints(connection)
    yield from (Finding(check, "warning", text) for check, text in _NOT_ON_THE_HOST.items())
    for name, source in hardware.cameras.items():
        yield _check_camera(name, connection.spec.cameras[name], lambda: source, clock)  # noqa: B023


def _check_device(port: str | None, name: str, spec: CameraSpec) -> Finding:
    if port is None:
        return Finding(f"{name} camera", "skipped", "it is simulated only in a world")
    clock = clock_for(port)
    return _check_camera(
        name, spec, partial(open_camera, name, spec, EmulatorLink.beside(port), clock), clock
    )


def _check_camera(
    name: str, spec: CameraSpec, open_source: Callable[[], FrameSource], clock: Clock
) -> Finding:
    check = f"{name} camera"
    try:
        with closing(open_source()) as source:
            camera = Camera(name, spec, source)
            clock.sleep(_EXPOSURE_SECONDS)
            for _ in range(2):  # the second shows whether it is frozen
                camera.read(clock.now())
    except (InputError, HardwareError, MeasurementError) as error:
        return Finding(check, "failed", str(error))
    return Finding(check, "ok", "fresh frames of {} x {} pixels".format(*spec.size))


def _check_joints(connection: Connection) -> Iterator[Finding]:
    angles = connection.limiter.joints()
    for name, joint, angle in zip(Joints._fields, connection.spec.arm.joints, angles, strict=True):
        if joint.allows(angle, _LIMIT_TOLERANCE):
            yield Finding(name, "ok", deg_text(angle))
        else:
            limits = f"{deg_text(joint.min)} to {deg_text(joint.max)}"
            detail = f"{deg_text(angle)} is outside {limits}; run `robocsl calibrate joints`"
            yield Finding(name, "failed", detail)


def _check_servos(connection: Connection, notices: list[tuple[str, str]]) -> Iterator[Finding]:
    if (servos := connection.servos) is None:
        for check in ("voltage", "temperature"):
            yield Finding(check, "skipped", "this robot does not report it")
        return
    states, problems = servos.examine(servos.ids)
    found = [Finding(check, "warning", text) for check, text in notices]
    found += [
        Finding("jaw" if id == servos.jaw else "settings", "warning", text)
        for id, text in servos.uncalibrated.items()
    ]
    found += [Finding("settings", "failed", text) for text in servos.refusals]
    has_supply_problem = False
    for id, (check, is_fault, text) in sorted(problems, key=lambda each: not each[1].is_fault):
        if check != "voltage" or not has_supply_problem:  # the servos share one supply
            name = servos.name(id) if check == "alarm" else check
            found.append(Finding(name, "failed" if is_fault else "warning", text))
        has_supply_problem |= check == "voltage"
    jaw = states[servos.jaw].position
    if servos.jaw not in servos.uncalibrated and (problem := _jaw_problem(connection.spec, jaw)):
        found.append(Finding("jaw", "failed", problem))
    volts = median_low(state.volts for state in states.values())
    for check, detail in {
        "jaw": f"{jaw} ticks",
        "wheels": "still" if servos.wheels else None,
        "settings": "every servo's settings suit robocsl",
        "voltage": f"{volts} V, rated {servos.nominal_volts:g} V",
        "temperature": f"{max(state.celsius for state in states.values())} C at most",
    }.items():
        if detail and all(finding.check != check for finding in found):
            yield Finding(check, "ok", detail)
    yield from found


def _jaw_problem(spec: RobotSpec, ticks: int) -> str | None:
    assert spec.servos is not None
    closed = spec.servos.jaw_closed
    angle = (ticks - closed) * (TICK if spec.servos.jaw_open > closed else -TICK)
    if -_LIMIT_TOLERANCE <= angle <= MAX_JAW_TRAVEL:
        return None
    return (
        f"it reads {deg_text(angle)} from shut, which it cannot be; run `robocsl calibrate joints`"
    )


def _check_sonar(settings: Settings, connections: ConnectionFactory, spec: RobotSpec) -> Finding:
    if not spec.has_sonar:
        return Finding("sonar", "skipped", "this robot has none")
    if settings.port and settings.sonar_port is None and find_backend(spec).sonar_baud:
        return Finding("sonar", "warning", "not checked; give --sonar-port")
    try:
        with connections.connect(spec, True) as connection:
            heard = [echo for _ in range(_PINGS) if (echo := connection.limiter.ping()) is not None]
    except (HardwareError, InputError) as error:
        return Finding("sonar", "failed", str(error))
    if not heard:
        nearest = mm_text(spec.sonar.min_range)
        detail = (
            f"it answers, but hears no echo. Something too near, within {nearest}, has that effect "
            "too; uncover it, and hold a book half a metre in front of it"
        )
        return Finding("sonar", "warning", detail)
    echo = median_low(heard)
    if echo <= hand_range(spec):
        detail = (
            f"an echo at {mm_text(echo)} is too near, and may be the robot's own fingers; if "
            "nothing else is that near, mount the sonar where its beam misses them"
        )
        return Finding("sonar", "warning", detail)
    return Finding("sonar", "ok", f"an echo at {mm_text(echo)}")


def _check_sensors(connections: ConnectionFactory, spec: RobotSpec) -> list[Finding]:
    with suppress(HardwareError), connections.connect(spec, False) as connection:
        return [_check_sensor(connection, n) for n in connection.limiter.sensors if n != SONAR]
    return []  # the link's fault has been reported


def _check_sensor(connection: Connection, name: str) -> Finding:
    listed, limiter = connection.spec.sensors.get(name), connection.limiter
    check = name if listed else f"{name} sensor"
    is_camera, source = (listed.driver == CAMERA, listed.source) if listed else (False, None)
    try:
        limiter.open_sensor(name)
        if is_camera and (source is None or is_device(source)):
            limiter.start_reading(name)()  # only a second frame can be found stale
        return Finding(check, "ok", in_words(limiter.start_reading(name)()))
    except RobocslError as error:
        is_unused = is_camera and source is None and isinstance(error, InputError)
        return Finding(check, "skipped" if is_unused else "failed", str(error))
