"""`robocsl export` writes a run as CSV, Parquet or MCAP."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from robocsl.errors import InputError, require_extra
from robocsl.ui.cli.data.run_options import FolderArgument, FolderOption, RunRobotOption, chosen_run
from robocsl.ui.cli.output import progress

_MODULES = {"parquet": ("pyarrow",), "mcap": ("mcap", "mcap_ros2")}
"""What each format needs. Its suffix is also the name of the extra that installs them."""
_TEXT_SUFFIXES = ("csv", "txt", "dat", "data", "out", "tmp", "")
"""These get CSV, since they name no other format."""


def command(
    folder: FolderArgument = None,
    rows: Annotated[
        Literal["objects", "readings", "pings"] | None,
        typer.Option(help="What each row of a table is about. By default, objects."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write a .csv, .parquet or .mcap file, instead of printing CSV."
        ),
    ] = None,
    ros: Annotated[
        Literal["humble", "jazzy"],
        typer.Option(
            help="For .mcap: whose sensor_msgs/Range to write. Iron and later have Jazzy's."
        ),
    ] = "humble",
    state: FolderOption = None,
    robot: RunRobotOption = None,
) -> None:
    """Give a run as a table (CSV or Parquet), or as ROS 2 messages (MCAP)."""
    from robocsl.io.tables.writer import to_csv
    from robocsl.io.text import require_writable, write_bytes, write_text
    from robocsl.ui.report.export.tables import TABLES
    from robocsl.ui.report.runs import read_run

    folder, robot = chosen_run(folder, state, robot)
    kind = out.suffix.lower().removeprefix(".") if out else "csv"
    if kind not in (*_MODULES, *_TEXT_SUFFIXES):
        raise InputError(f"--out {out}: cannot write .{kind}; end it with .csv, .parquet or .mcap")
    require_extra(f"a .{kind} file", kind, *_MODULES.get(kind, ()))
    if out is not None and kind == "mcap":
        if rows is not None:
            raise InputError("--rows is for a table; leave it out, or name a .csv or .parquet file")
        _export_messages(folder, robot, out, ros)
        return
    history = read_run(folder)
    table = TABLES[rows or "objects"](history)
    if out is None:
        print(to_csv(*table), end="")
        return
    require_writable(out, history.path)
    if kind == "parquet":
        from robocsl.ui.report.export.parquet import to_parquet

        write_bytes(out, to_parquet(table))
        return
    write_text(out, to_csv(*table))


def _export_messages(
    folder: Path, robot: str | None, out: Path, ros: Literal["humble", "jazzy"]
) -> None:
    from robocsl.io.text import require_writable, write_bytes
    from robocsl.ui.report.export.mcap import to_mcap
    from robocsl.ui.report.export.playback import Playback
    from robocsl.ui.report.runs import read_run, robot_of

    with progress("Exporting"):
        history = read_run(folder, may_be_empty=True)
        require_writable(out, history.path, robot)
        playback = Playback(history, robot_of(history, robot))
        if playback.is_empty:
            raise InputError(f"{folder} holds no objects or motions yet; run the robot first")
        write_bytes(out, to_mcap(playback, ros))
    if not playback.knows_robot:
        print(
            "Warning: the robot's size and sonar limits are unknown; give its file as --robot",
            file=sys.stderr,
        )
