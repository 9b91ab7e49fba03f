"""The `robocsl dialect` command."""

from contextlib import closing
from typing import Annotated

from typer import Option

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, RobotOption
from robocsl.ui.cli.output import print_json, print_table


def command(
    robot: RobotOption = None,
    port: Annotated[
        str | None,
        Option(metavar="URL", help="Also send the dialect's three queries to this port."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the commands that a console robot would be sent. Nothing moves."""
    from robocsl.config.dialect import load_dialect
    from robocsl.config.settings import Settings
    from robocsl.robot.clock import clock_for
    from robocsl.robot.drivers.console.dialect_check import ask_queries, sample_statements
    from robocsl.robot.kinematics.arm import rest_joints
    from robocsl.robot.ports.port import open_unshared

    settings = Settings(robot, port)
    spec = settings.spec(parts=())
    if spec.driver != "console":
        raise InputError(f"{spec.name} is not a console robot, so it has no dialect")
    dialect = load_dialect(spec.dialect)
    samples = sample_statements(dialect, spec, rest_joints(spec))
    if not as_json:
        print("What would be sent:")
        print_table(((meaning, repr(text)) for meaning, text in samples.items()), indent="  ")
    answers = {}
    if port is not None:
        url = settings.required_port()
        with closing(open_unshared(url, dialect.baud)) as link:
            answers = ask_queries(link, dialect, spec, clock_for(url))
    if as_json:
        print_json({"statements": samples, "answers": answers})
    elif answers:
        print("What the robot answers:")
        print_table(answers.items(), indent="  ")
