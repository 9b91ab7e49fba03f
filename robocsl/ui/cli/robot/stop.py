"""The `robocsl stop` command."""

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, PortOption, RobotOption
from robocsl.ui.cli.output import print_json


def command(
    port: PortOption = None, robot: RobotOption = None, as_json: JsonOption = False
) -> None:
    """Stop the wheels and hold the arm, ending any run on this port. Not an emergency stop."""
    from robocsl.config.hosts import HOSTED_ROBOT, host_address
    from robocsl.config.robot import load_robot
    from robocsl.config.settings import DEFAULT_ROBOT, Settings
    from robocsl.robot.drivers.connection import stop_robot

    try:
        settings = Settings(robot, port)
        spec, url = settings.spec(parts=()), settings.required_port()
    except InputError:
        if port is None:
            raise
        default = HOSTED_ROBOT if host_address(port) else DEFAULT_ROBOT
        spec, url = load_robot(robot or default), port  # a broken site must not block a stop
    ended_a_run = stop_robot(spec, url)
    if as_json:
        print_json({"stopped": True, "ended_a_run": ended_a_run})
    else:
        print("Stopped, and the run on this port has ended." if ended_a_run else "Stopped.")
