"""Draw what the stock LeKiwi did alone, by default to docs/figures/sorting.png.

Usage: python -m tools.sorting_picture [PICTURE]
"""

import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

from robocsl.io.pictures import read_picture
from robocsl.storage.history import History
from robocsl.storage.pictures import pictures_of
from robocsl.ui.cli.main import build_app
from robocsl.ui.report.plots.figures import figure_style, save
from tools.common import FIGURES

RUNS = ("--objects 30", "--objects 10 --supervise none")


@figure_style()
def draw(state: Path, out: Path) -> None:
    figure = Figure((7, 3.6))
    for axes, record in zip(figure.subplots(2, 5).flat, History(state).records[-10:], strict=True):
        paths = pictures_of(state, record)
        axes.imshow(read_picture(paths.get("near") or paths["far"]))
        fate = f"into {record.bin}" if record.bin else "a question" if record.question else "left"
        axes.set_title(f"{record.decision or 'unknown'}\n{fate}", loc="center", fontsize=8)
        axes.set_axis_off()
    save(figure, out, "Ten objects, and what became of each")


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for options in RUNS:
            arguments = ["run", "--robot", "lekiwi-stock", *options.split(), "--state", folder]
            build_app()(arguments, standalone_mode=False)
        draw(Path(folder), out)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FIGURES / "sorting.png")
