"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

ProblemArgument = Annotated[Path, Argument(metavar="PROBLEM", help="A problem file (YAML).")]
PolicyArgument = Annotated[
    Path, Argument(metavar="POLICY", help="A file from `robocsl plan --out`.")
]
TableArgument = Annotated[
    Path,
    Argument(metavar="CSV", help="A table of cases and their labels, or `-` for standard input."),
]
DataOption = Annotated[
    Path | None, Option(metavar="CSV", help="Use this table instead of the problem's.")
]
PolicyOutOption = Annotated[Path | None, Option(metavar="POLICY", help="Save the policy here.")]
LearnerOption = Annotated[str, Option(metavar="NAME", help="tcsc, cs-id3, cs-ibl, id3 or ibl.")]
SeedOption = Annotated[int, Option(min=0, metavar="N", help="The seed for all random numbers.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]

_ROBOT = "A preset's name or a robot file."
_PORT = "The robot's serial port, or lekiwi://HOST"
_FROM_SITE = "By default, the one saved by `robocsl init`"

PresetOption = Annotated[str, Option(metavar="NAME|FILE", help=_ROBOT)]
RobotOption = Annotated[
    str | None, Option(metavar="NAME|FILE", help=f"{_ROBOT} {_FROM_SITE}, or else hero2000.")
]
PortOption = Annotated[str | None, Option(metavar="URL", help=f"{_PORT}. {_FROM_SITE}.")]
PortOrSimulatorOption = Annotated[
    str | None,
    Option(metavar="URL", help=f"{_PORT}, or `sim` to simulate. {_FROM_SITE}, or else `sim`."),
]
SonarPortOption = Annotated[
    str | None, Option(metavar="URL", help="The sonar's serial port, if it has its own.")
]
SceneOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="A scene file: objects, obstacles, procedures and grasps."),
]
WorldOption = Annotated[
    str | None,
    Option(
        metavar="FILE|PRESET", help="For a simulated lekiwi-stock: its home. By default, playroom."
    ),
]
NoiseOption = Annotated[
    float, Option(metavar="SCALE", help="Multiply the simulator's noise by this; 0 is none.")
]
PhysicsOption = Annotated[
    Literal["builtin", "mujoco"],
    Option(help="What moves the simulated robot. mujoco is an extra, for so101 and lekiwi."),
]
PhysicsModelOption = Annotated[
    Path | None,
    Option(metavar="MJCF", help="With --physics mujoco, use the maker's model of the arm."),
]
StateOption = Annotated[
    Path | None, Option(metavar="DIR", help="The run's state folder. By default, the robot's own.")
]


def state_folder(state: Path | None, robot: str | None) -> Path:
    """Return the folder that --state and --robot select."""
    from robocsl.config.settings import Settings

    return state or Settings(robot, None).state_folder
