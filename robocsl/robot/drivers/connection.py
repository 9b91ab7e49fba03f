"""Opens a real robot's ports with every safeguard, and stops a robot from another process."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace

from robocsl.config.hosts import emulator_port, host_address
from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError, InputError
from robocsl.robot import signals
from robocsl.robot.clock import Clock, InterruptibleClock, clock_for
from robocsl.robot.drivers.host.connection import hosted, stop_hosted
from robocsl.robot.drivers.registry import ServoHardware, completed, find_backend
from robocsl.robot.drivers.sensors.registry import close_sensors, served_camera, with_listed_sensors
from robocsl.robot.drivers.us100 import Us100
from robocsl.robot.interfaces import Hardware
from robocsl.robot.limiter import SafetyLimiter
from robocsl.robot.ports.port import SerialPort, open_unshared
from robocsl.robot.ports.port_users import other_user
from robocsl.robot.watchdog import watchdog

_HANDOVER_SECONDS = 3.0  # How long `stop_robot` waits for a controller to release the port.
_LOG = logging.getLogger(__name__)


@contextmanager
def connected(
    spec: RobotSpec,
    url: str,
    sonar_url: str | None = None,
    needs_sonar: bool = True,
    interrupt: threading.Event | None = None,
) -> Iterator[tuple[Hardware, Clock]]:
    """Open the ports, connect the driver and start the watchdog. Nothing moves.

    Setting `interrupt`, from any thread, ends the motion in progress with a HardwareError.
    """
    backend, clock, address = find_backend(spec), clock_for(url), host_address(url)
    driver_clock = clock if interrupt is None else InterruptibleClock(clock, interrupt)
    if sonar_url is not None and backend.sonar_baud is None:
        raise InputError(f"{spec.name} has no sonar with a port of its own; leave out --sonar-port")
    with ExitStack() as stack:
        sonar_port = None
        if needs_sonar and backend.sonar_baud is not None:
            if sonar_url is None or os.path.realpath(sonar_url) == os.path.realpath(url):
                raise InputError(f"{spec.name}'s sonar has a port of its own; give --sonar-port")
            sonar_port = stack.enter_context(closing(open_unshared(sonar_url, backend.sonar_baud)))
        if address is not None:
            hardware: Hardware = stack.enter_context(hosted(spec, address, clock, driver_clock))
            sonar = Us100(sonar_port, spec.sonar, driver_clock) if sonar_port else None
            hardware = completed(replace(hardware, sonar=sonar), spec, driver_clock)
        else:
            port = stack.enter_context(closing(open_unshared(url, backend.baud)))
            try:
                hardware = backend.connect(port, sonar_port or port, driver_clock)
            except HardwareError as error:
                raise HardwareError(f"no working {spec.name} on {url}: {error}") from None
            _guard(port, backend.stop, hardware, stack)
        hardware = with_listed_sensors(
            hardware, spec, driver_clock, served_camera(emulator_port(url))
        )
        stack.callback(close_sensors, hardware)
        yield hardware, clock


def _guard(port: SerialPort, stop: bytes, hardware: Hardware, stack: ExitStack) -> None:
    descriptor = port.descriptor()
    if stop and not (
        descriptor is not None and stack.enter_context(watchdog(descriptor, port.url, stop))
    ):
        if isinstance(hardware, ServoHardware) and hardware.servos.wheels:
            raise HardwareError(
                f"{port.url} can have no watchdog, so the wheels would turn on if robocsl were "
                "killed; use a serial device, or socket://"
            )
        _LOG.warning("Warning: %s has no watchdog, so a killed run finishes its move", port.url)
    if descriptor is not None:
        from robocsl.robot.ports.port_owner import claim

        claim(descriptor)
    if isinstance(hardware, ServoHardware):
        stack.callback(_hand_back, hardware)


def _hand_back(hardware: ServoHardware) -> None:
    """Leave the servos still and with no speed limit, even if a write was lost earlier."""
    with suppress(HardwareError):  # the fault that broke the link has been reported
        hardware.servos.take_over()


@contextmanager
def stopping_on_error(limiter: SafetyLimiter) -> Iterator[None]:
    """Stop the robot if a signal or an exception ends the `with` block."""
    with signals.stopping_on_signals(limiter.stop), limiter.stopping_on_error():
        yield


def stop_robot(spec: RobotSpec, url: str) -> bool:
    """Stop the wheels and hold the arm. Return whether a controller was using the port."""
    if address := host_address(url):
        return stop_hosted(spec, address)
    backend = find_backend(spec)
    with closing(SerialPort(url, backend.baud, exclusive=False)) as port:
        from robocsl.robot.ports.port_owner import controller_of

        descriptor = port.descriptor()
        controller = None if descriptor is None else controller_of(descriptor)
        if controller is not None:
            with suppress(OSError):
                os.kill(controller, signal.Signals[signals.STOP_SIGNAL])
        port.write(backend.stop)  # after the signal, so a run does not take it for a fault
    with closing(_open_when_free(url, backend.baud)) as port:
        port.write(backend.stop)
        time.sleep(0.1)  # for what a console prints at a break
        try:
            hardware = backend.connect(port, port, clock_for(url))
        except HardwareError as error:
            raise HardwareError(f"the stop was sent, but is not confirmed: {error}") from None
        SafetyLimiter(hardware, spec).stop("stopped on request")
    if other := other_user(url):
        _LOG.warning("Warning: %s still has %s open, and may move the robot again", other, url)
    return controller is not None


def _open_when_free(url: str, baud: int) -> SerialPort:
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while True:
        try:
            return SerialPort(url, baud)
        except HardwareError:
            if time.monotonic() > deadline:
                raise HardwareError(
                    f"the stop was sent, but another program still has {url} and may move the "
                    "robot again; end it, or cut the power"
                ) from None
            time.sleep(0.05)
