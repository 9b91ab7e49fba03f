"""robocsl stop"""

from typing import Annotated

import typer

from robocsl.cli.commands.run import RobotOption
from robocsl.cli.shared import JsonOption, print_json

PortOption = Annotated[str, typer.Option(metavar="URL", help="The robot's serial port.")]
UnusedSonarOption = Annotated[str | None, typer.Option(hidden=True)]
"""Accepted so that one set of options serves every command."""


def command(
    port: PortOption,
    robot: RobotOption = "hero2000",
    sonar_port: UnusedSonarOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop the wheels and hold the arm, ending any run on this port. Not an emergency stop."""
    from robocsl.files.robot import load_robot
    from robocsl.hal.connection import stop_robot

    had_controller = stop_robot(load_robot(robot), port)
    if as_json:
        print_json({"stopped": True, "ended_a_run": had_controller})
    else:
        print("Stopped" + ", and the run on this port has ended" * had_controller + ".")
