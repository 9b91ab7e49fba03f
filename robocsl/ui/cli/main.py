"""The entry point: registers the commands, and turns errors into messages and exit statuses."""

import os
import pkgutil
import sys

import typer

from robocsl.errors import HardwareError, RobocslError
from robocsl.ui.cli.interrupts import INTERRUPTED, on_signals
from robocsl.ui.cli.streams import checked_streams, print_error

BAD_INPUT = 2
HARDWARE_FAULT = 3

_ONE_COMMAND_MODULES = {
    "robot": "run serve questions correct kinds tags zones stop emulate survey",
    "setup": "ports init doctor config dialect calibrate",
    "data": "draft plan evaluate decide learn stream explain report replay export",
}
_COMMANDS = {
    name: f"{folder}.{name}:command"
    for folder, names in _ONE_COMMAND_MODULES.items()
    for name in names.split()
} | {
    "status": "robot.status:status",
    "pause": "robot.status:pause",
    "resume": "robot.status:resume",
    "home": "setup.arm:home",
    "stow": "setup.arm:stow",
    "teleop": "teleop.command:command",
}
"""Each command's `module:function`. To keep --help quick, the function does the slow imports."""


def build_app(only: str | None = None) -> typer.Typer:
    """Build the command line. If `only` names a command, save time by loading no other."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(help="Decide what to sense when sensing costs time.")(lambda: None)
    for name in [only] if only in _COMMANDS else sorted(_COMMANDS):
        command = pkgutil.resolve_name(f"robocsl.ui.cli.{_COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            summary = (command.__doc__ or "").partition("\n")[0]  # or --help would cut it short
            app.command(name, short_help=summary)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    # The matrices are small, so further threads only spin, and halve the speed on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with on_signals(), checked_streams():
            build_app(next(iter(arguments), None))(arguments, prog_name="robocsl")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except RobocslError as error:
        print_error(f"Error: {error}")
        sys.exit(HARDWARE_FAULT if isinstance(error, HardwareError) else BAD_INPUT)
