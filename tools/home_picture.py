"""Draw the flat as a stock LeKiwi saw it while it tidied, or a room that a sonar robot cleared."""

import argparse
import tempfile
from pathlib import Path

from robocsl.mission.overview import kept
from robocsl.storage.history import FILE, History
from robocsl.ui.cli.main import build_app
from robocsl.ui.report.home_map import home_svg
from tools.common import FIGURES

RUNS = {
    "home": ("lekiwi-stock", "--objects 30", "--world flat --minutes 25"),
    "room": ("lekiwi", "--objects 40", "--scene room"),
}
"""The robot, its lessons and its job."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", choices=RUNS, default="home")
    parser.add_argument("--state", type=Path, help="use these lessons, if there are any")
    options = parser.parse_args()
    robot, lessons, job = RUNS[options.picture]
    with tempfile.TemporaryDirectory() as folder:
        state = options.state or Path(folder)
        runs = [lessons] * (not (state / FILE).exists()) + [f"{job} --supervise none --no-record"]
        for words in runs:
            arguments = ["run", "--robot", robot, *words.split(), "--state", str(state)]
            build_app()(arguments, standalone_mode=False)
        history = History(state)
        drawn = home_svg(kept(state, history), history, thumbnails=True)
    path = FIGURES / f"{options.picture}.svg"
    path.write_text(drawn.replace("<svg ", '<svg height="420" ', 1), "utf-8")


if __name__ == "__main__":
    main()
