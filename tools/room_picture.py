"""Draw a room that LeKiwi has cleared alone, by default to docs/figures/room.png.

Usage: python -m tools.room_picture [PICTURE]
"""

import sys
import tempfile
from pathlib import Path

from robocsl.storage.room_map import load_room
from robocsl.ui.cli.main import build_app
from robocsl.ui.report.plots.figures import figure_style, save
from robocsl.ui.report.plots.room import room_figure
from tools.common import FIGURES

RUNS = ("--objects 40", "--scene room --supervise none")
"""It is taught one object at a time, and then put in the room."""


@figure_style()
def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for options in RUNS:
            arguments = ["run", "--robot", "lekiwi", *options.split(), "--state", folder]
            build_app()(arguments, standalone_mode=False)
        room = load_room(Path(folder))
    assert room is not None
    save(room_figure(room), out, "A room from above")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FIGURES / "room.png")
