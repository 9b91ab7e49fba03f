"""The options that the robot's commands have in common."""

from pathlib import Path
from typing import Annotated

import typer

PresetOption = Annotated[str, typer.Option(metavar="NAME|FILE", help="A preset or a robot file.")]
RobotOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE", help="A preset or a robot file. By default, the site's, or hero2000."
    ),
]
PortOption = Annotated[
    str | None, typer.Option(metavar="URL", help="The robot's serial port. By default, the site's.")
]
PortOrSimulatorOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="A serial port, or `sim`. By default, the site's, or else simulated."
    ),
]
SonarPortOption = Annotated[
    str | None, typer.Option(metavar="URL", help="The sonar's port, if it has its own.")
]
SceneOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Objects, obstacles, procedures and grasps.")
]
NoiseOption = Annotated[
    float, typer.Option(metavar="SCALE", help="Scales the simulator's noise; 0 is none.")
]
