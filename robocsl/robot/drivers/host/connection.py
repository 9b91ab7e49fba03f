"""Opens the link to LeRobot's host with every safeguard, and stops it from another process."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from robocsl.config.hosts import HostAddress
from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError, require_extra, require_unix
from robocsl.robot.clock import Clock, RealClock
from robocsl.robot.drivers.host.driver import HostHardware, connect, require_lekiwi
from robocsl.robot.signals import STOP_SIGNAL

_HANDOVER_SECONDS = 3.0  # How long `stop_hosted` waits for a controller to end.


@contextmanager
def hosted(
    spec: RobotSpec, address: HostAddress, clock: Clock, waits: Clock
) -> Iterator[HostHardware]:
    """Nothing moves. The host's own watchdog stops the wheels if this process dies."""
    require_unix(str(address))
    require_lekiwi(spec)
    require_extra(str(address), "host", "zmq")
    assert spec.servos is not None
    if ranges := address.emulator().get("ranges"):  # like its port, it needs no calibration
        spec = spec.model_copy(update={"servos": spec.servos.model_copy(update={"ranges": ranges})})
    with ExitStack() as stack:
        try:
            stack.enter_context(address.claim("controller"))
        except OSError:
            raise HardwareError(
                f"cannot open {address}: another robocsl has it; end that one, or run "
                "`robocsl stop`"
            ) from None
        yield _connect(spec, address, clock, waits, stack)


def stop_hosted(spec: RobotSpec, address: HostAddress) -> bool:
    """End any run of this computer's, and see the wheels still. Return whether there was a run."""
    require_extra(str(address), "host", "zmq")
    require_lekiwi(spec)
    assert spec.servos is not None
    if (controller := address.controller()) is not None:
        with suppress(OSError):
            os.kill(controller, signal.Signals[STOP_SIGNAL])
        deadline = time.monotonic() + _HANDOVER_SECONDS
        while address.controller() and time.monotonic() < deadline:
            time.sleep(0.05)
    # A wrong calibration must not block a stop.
    spec = spec.model_copy(update={"servos": spec.servos.model_copy(update={"ranges": None})})
    with ExitStack() as stack:
        _connect(spec, address, RealClock(), RealClock(), stack)
    return controller is not None


def _connect(
    spec: RobotSpec, address: HostAddress, clock: Clock, waits: Clock, stack: ExitStack
) -> HostHardware:
    from robocsl.robot.drivers.host.sockets import Sockets

    sockets = stack.enter_context(closing(Sockets(address)))
    try:
        hardware = connect(sockets, spec, clock, waits)
    except HardwareError as error:
        raise HardwareError(f"no working {spec.name} on {address}: {error}") from None
    stack.callback(hardware.link.halt)
    return hardware
