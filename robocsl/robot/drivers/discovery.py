"""Lists the serial ports, and identifies the device on one."""

from contextlib import closing, suppress
from pathlib import Path

from robocsl.config.hosts import HOSTED_ROBOT, host_address
from robocsl.config.robot import load_robot
from robocsl.errors import HardwareError, require_unix
from robocsl.robot.clock import clock_for
from robocsl.robot.drivers import us100
from robocsl.robot.drivers.registry import find_backend
from robocsl.robot.ports.port import open_unshared

SONAR = "us100"
_BY_ID = Path("/dev/serial/by-id")


def list_ports() -> dict[str, str]:
    """Map each port to its description, without opening it. Stable names are preferred."""
    require_unix("a serial port")
    from serial.tools.list_ports import comports

    stable_names = {str(link.resolve()): str(link) for link in _BY_ID.glob("*")}
    return {stable_names.get(p.device, p.device): p.description for p in sorted(comports())}


def identify(url: str) -> str | None:
    """Return the name of the preset that answers, `SONAR`, or None. Nothing moves."""
    if host_address(url):
        return HOSTED_ROBOT
    clock = clock_for(url)
    for name in ("lekiwi", "so101", "hero2000"):  # a LeKiwi would also pass for an SO-101
        backend = find_backend(load_robot(name))
        with closing(open_unshared(url, backend.baud)) as port, suppress(HardwareError):
            backend.connect(port, port, clock)
            return name
    with closing(open_unshared(url, us100.BAUD)) as port, suppress(HardwareError):
        us100.Us100(port, load_robot("lekiwi").sonar, clock).ping()
        return SONAR
    return None
