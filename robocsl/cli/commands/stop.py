"""robocsl stop"""

from typing import Annotated

import typer

from robocsl.cli.commands.run import SiteRobotOption
from robocsl.cli.shared import JsonOption, print_json
from robocsl.core.errors import InputError

PortOption = Annotated[
    str | None, typer.Option(metavar="URL", help="The robot's serial port. By default, the site's.")
]
UnusedSonarOption = Annotated[str | None, typer.Option(hidden=True)]
"""Accepted so that one set of options serves every command."""


def command(
    port: PortOption = None,
    robot: SiteRobotOption = None,
    sonar_port: UnusedSonarOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop the wheels and hold the arm, ending any run on this port. Not an emergency stop."""
    from robocsl.files.robot import load_robot
    from robocsl.files.settings import DEFAULT_ROBOT, Settings
    from robocsl.hal.connection import stop_robot

    try:
        settings = Settings(robot, port)
        spec, url = settings.spec(parts=()), settings.required_port()
    except InputError:
        if port is None:
            raise
        spec, url = load_robot(robot or DEFAULT_ROBOT), port  # a broken site must not block a stop
    had_controller = stop_robot(spec, url)
    if as_json:
        print_json({"stopped": True, "ended_a_run": had_controller})
    else:
        print("Stopped" + ", and the run on this port has ended" * had_controller + ".")
