"""The `robocsl tags` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from robocsl.errors import InputError, require_extra
from robocsl.io.text import require_writable, write_bytes
from robocsl.ui.cli.options import JsonOption, RobotOption, StateOption, state_folder
from robocsl.ui.cli.output import print_json


def command(
    bins: Annotated[
        list[str] | None,
        Argument(
            metavar="[BIN]...", help="The bins' names. By default, those that the robot knows."
        ),
    ] = None,
    walls: Annotated[
        int, Option(min=0, max=87, metavar="N", help="Add so many tags for walls, one a room.")
    ] = 0,
    board: Annotated[bool, Option("--board", help="Add the calibration board.")] = False,
    out: Annotated[Path, Option(metavar="PDF", help="Where to save the sheets.")] = Path(
        "tags.pdf"
    ),
    state: StateOption = None,
    robot: RobotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make the tags to print for bins and walls, and the calibration board."""
    require_extra("`robocsl tags`", "camera", "cv2")
    from robocsl.decide.labels import match_label
    from robocsl.robot.cameras.tags import WALL_TAGS, tag_for
    from robocsl.storage.history import FILE, History
    from robocsl.ui.report.tag_sheets import tag_sheets

    if out.suffix.lower() != ".pdf":
        raise InputError(f"--out {out}: end the name with .pdf")
    require_writable(out)
    folder = state_folder(state, robot)
    known = History(folder if (folder / FILE).is_file() else None).bin_tags
    tags = {} if bins else dict(known)
    for name in bins or ():
        name = match_label(name, [*known, *tags]) or name
        tags[name] = (known | tags).get(name, tag_for(name, [*known.values(), *tags.values()]))
    sheets = [*tags.items(), *((None, tag) for tag in WALL_TAGS[:walls])]
    if not (sheets or board):
        raise InputError("name a bin, as in `robocsl tags toys`, or give --walls or --board")
    write_bytes(out, tag_sheets(sheets, board))
    if as_json:
        print_json({"out": str(out), "bins": tags, "walls": list(WALL_TAGS[:walls])})
    else:
        print(f"Saved {out}. Print it at its actual size: a tag's square should be 120 mm wide.")
