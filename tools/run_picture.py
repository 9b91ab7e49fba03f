"""Draw the learning curve and the final plan of `make run`, by default to docs/figures/run.png.

Usage: python -m tools.run_picture [PICTURE]
"""

import sys
import tempfile
from pathlib import Path

from robocsl.ui.cli.main import build_app
from robocsl.ui.report.blocks import TreeNode
from robocsl.ui.report.learners import explain_learner
from robocsl.ui.report.plots.diagrams import draw_blocks
from robocsl.ui.report.plots.figures import GREY, figure_style, save
from robocsl.ui.report.plots.scores import draw_learning_curve
from robocsl.ui.report.runs import latest_learner, read_run
from tools.common import FIGURES

TAUGHT, ALONE = 25, 20
"""How many objects the Makefile's `run` handles with a teacher, and then without."""


@figure_style()
def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = f"--teach {TAUGHT} --supervise none --objects {TAUGHT + ALONE}".split()
        build_app()(["run", *options, "--state", folder], standalone_mode=False)
        history = read_run(Path(folder))
    blocks = explain_learner(*latest_learner(history))
    figure = draw_blocks([block for block in blocks if isinstance(block, TreeNode)])
    figure.axes[0].set_title("Its plan at the end, for each cluster of objects that it has found")
    axes = figure.add_axes((-350, -190, 320, 190))  # in points from the plan's top left corner
    draw_learning_curve(axes, dict(zip(history.numbers, history.records, strict=True)))
    axes.axvline(TAUGHT + 0.5, color=GREY, linestyle="--", linewidth=0.8)
    height = 0.75 * axes.get_ylim()[1]
    axes.text(TAUGHT, height, "with a teacher ", color=GREY, horizontalalignment="right")
    axes.text(TAUGHT + 1, height, " alone", color=GREY)
    save(figure, out, "A simulated run")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FIGURES / "run.png")
