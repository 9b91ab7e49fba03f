"""`robocsl report` writes an HTML page on a run."""

from pathlib import Path
from typing import Annotated

import typer

from robocsl.ui.cli.data.run_options import FolderArgument, FolderOption, RunRobotOption, chosen_run
from robocsl.ui.cli.output import progress


def command(
    folder: FolderArgument = None,
    out: Annotated[Path, typer.Option(metavar="HTML", help="The page.")] = Path("report.html"),
    state: FolderOption = None,
    robot: RunRobotOption = None,
    scene: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The run's scene, for drawing its paths.")
    ] = None,
) -> None:
    """Write one HTML page on a run: its learning, time, errors, paths and echoes."""
    from robocsl.config.scene import load_scene
    from robocsl.io.text import require_writable, write_text
    from robocsl.storage.room_map import FILE as ROOM_FILE
    from robocsl.ui.report.blocks import count
    from robocsl.ui.report.page import run_page
    from robocsl.ui.report.runs import read_run, robot_of

    folder, robot = chosen_run(folder, state, robot)
    with progress("Reporting") as step:
        history = read_run(folder, may_be_empty=(folder / ROOM_FILE).is_file())
        require_writable(out, history.path, scene, robot)
        spec = robot_of(history, robot)
        setup = None if spec is None else (spec, load_scene(spec, scene))
        write_text(out, run_page(history, setup, step))
    print(f"Wrote {out}, on {count(len(history.handled), 'object')}.")
