"""Draw the flat as a stock LeKiwi saw it while it tidied, to docs/figures/home.svg."""

import argparse
import tempfile
from pathlib import Path

from robocsl.mission.overview import kept
from robocsl.storage.history import FILE, History
from robocsl.ui.cli.main import build_app
from robocsl.ui.report.home_map import home_svg
from tools.common import FIGURES


def run(state: Path, options: str) -> None:
    arguments = ["run", "--robot", "lekiwi-stock", *options.split(), "--state", str(state)]
    build_app()(arguments, standalone_mode=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--state", type=Path, help="use these lessons, if there are any")
    parser.add_argument("--out", type=Path, default=FIGURES / "home.svg")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        state = options.state or Path(folder)
        if not (state / FILE).exists():
            run(state, "--objects 30")
        run(state, "--world flat --supervise none --minutes 25 --no-record")
        history = History(state)
        drawn = home_svg(kept(state, history), history, thumbnails=True)
        options.out.write_text(drawn.replace("<svg ", '<svg height="420" ', 1), "utf-8")


if __name__ == "__main__":
    main()
