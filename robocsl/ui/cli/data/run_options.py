"""The arguments shared by the commands that read a run's state folder."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from robocsl.errors import InputError

FolderArgument = Annotated[
    Path | None,
    Argument(metavar="[DIR]", help="The run's state folder. By default, the robot's own."),
]
FolderOption = Annotated[
    Path | None, Option(metavar="DIR", help="Another way to give the state folder.")
]
RunRobotOption = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="The run's robot. Without a folder, it is by default the one saved by `robocsl init`.",
    ),
]


def chosen_run(path: Path | None, state: Path | None, robot: str | None) -> tuple[Path, str | None]:
    """Return the path to read and the robot, if known. The defaults are those of `status`."""
    from robocsl.config.settings import Settings

    if path is not None and state is not None:
        raise InputError(f"give either {path} or --state {state}, not both")
    if given := path or state:
        return given, robot
    settings = Settings(robot, None)
    return settings.state_folder, settings.robot
