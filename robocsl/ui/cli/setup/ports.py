"""The `robocsl ports` command."""

import time
from typing import Annotated

from typer import Argument, Option

from robocsl.errors import HardwareError, InputError
from robocsl.ui.cli.options import JsonOption
from robocsl.ui.cli.output import print_json, print_table

_REPLUG_TIMEOUT = 5.0
"""Seconds to wait for a port to appear after its cable is plugged in."""


def command(
    port: Annotated[
        str | None, Argument(metavar="[PORT]", help="Identify the device on this port.")
    ] = None,
    replug: Annotated[
        bool, Option("--replug", help="Find a port by unplugging and replugging it.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the serial ports, or identify one. Listing opens no port."""
    from robocsl.robot.drivers import discovery

    if port is not None and replug:
        raise InputError("give a port or --replug, not both")
    if port is None and not replug:
        found = discovery.list_ports()
        if as_json:
            print_json({"ports": [{"port": p, "description": text} for p, text in found.items()]})
            return
        print_table(found.items())
        advice = "Next: robocsl ports PORT, or robocsl ports --replug"
        print(advice if found else "No serial ports. Check the cable and the power.")
        return
    port = port or _find_by_replugging()
    device = discovery.identify(port)
    if device is None:
        raise HardwareError(
            f"no preset answers on {port}; check the power, or try your own robot file with "
            "`robocsl doctor --robot FILE --port PORT`"
        )
    if as_json:
        print_json({"port": port, "device": device})
    elif device == discovery.SONAR:
        print(f"{port} is a US-100 sonar. Give it as --sonar-port.")
    else:
        print(f"{port} is a {device}.\nNext: robocsl init --robot {device} --port {port}")


def _find_by_replugging() -> str:
    from robocsl.robot.drivers import discovery
    from robocsl.ui.cli.streams import ask

    if ask("Unplug the cable, then press Enter. ") is None:
        raise InputError("the input ended; run this in a terminal")
    without = set(discovery.list_ports())
    ask("Plug it back in, then press Enter. ")
    deadline = time.monotonic() + _REPLUG_TIMEOUT
    while not (new := set(discovery.list_ports()) - without) and time.monotonic() < deadline:
        time.sleep(0.2)
    if len(new) != 1:
        raise HardwareError(f"{len(new)} ports appeared, not 1; replug one data cable at a time")
    return new.pop()
