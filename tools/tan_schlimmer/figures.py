"""The plotting style that all the figures share."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib.figure import Figure

from tools.common import FIGURES
from tools.tan_schlimmer.trials import NAMES

_STYLES = {
    "id3": {"color": "#0072b2", "linestyle": "--", "marker": "s", "markerfacecolor": "none"},
    "cs-id3": {"color": "#0072b2", "marker": "s"},
    "ibl": {"color": "#d55e00", "linestyle": ":", "marker": "o", "markerfacecolor": "none"},
    "cs-ibl": {"color": "#d55e00", "marker": "o"},
    "cs-ibl-relevant-first": {"color": "#009e73", "marker": "^"},
}
_LABELS = NAMES | {"cs-ibl-relevant-first": "CS-IBL, relevant first"}


@contextmanager
def panels(name: str, rows: int, columns: int) -> Iterator[np.ndarray]:
    """Axes to draw on, saved under docs/figures with one legend for all."""
    figure = Figure(figsize=(4.6 * columns, 3.1 * rows + 0.4), layout="constrained")
    axes = np.ravel(figure.subplots(rows, columns))
    yield axes
    entries = {}
    for panel in axes:
        panel.set_ylim(bottom=0)
        panel.spines[["top", "right"]].set_visible(False)
        handles, labels = panel.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=6, frameon=False)
    FIGURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=80)


def draw(panel, learner: str, x, samples, every: int = 1) -> None:
    """`samples` has a row of runs for each x. Bars are standard deviations, as in the paper."""
    panel.errorbar(
        x,
        np.mean(samples, axis=1),
        np.std(samples, axis=1),
        label=_LABELS[learner],
        errorevery=every,
        markevery=every,
        capsize=2,
        elinewidth=0.6,
        markersize=4,
        **_STYLES[learner],
    )


def draw_optimum(panel, x, y) -> None:
    panel.plot(x, y, color="0.7", linewidth=4, zorder=0, label="Optimal")
