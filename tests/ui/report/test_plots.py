"""What the figures plot."""

import numpy as np

from robocsl.decide.costs import CostBreakdown
from robocsl.storage.records import Record
from robocsl.ui.report.plots.figures import new_figure
from robocsl.ui.report.plots.profiles import profiles_figure
from robocsl.ui.report.plots.scores import draw_learning_curve


def profile(ranges):
    sweep = [(0.4, 0.1, 0.01 * step, 0.0, metres) for step, metres in enumerate(ranges)]
    return profiles_figure({"cup": [sweep]}, ["cup"]).axes[0]


def test_a_profile_is_broken_at_a_silence_and_at_a_jump():
    axes = profile([0.5, 0.5, None, 0.5, 0.7, 0.7])
    (line,) = axes.lines
    np.testing.assert_allclose(line.get_ydata(), [50, 50, np.nan, 50, np.nan, 70, 70])
    assert np.flatnonzero(line.get_markevery()).tolist() == [3]
    assert axes.get_xlabel() == "pitch, deg"


def test_a_stray_echo_does_not_flatten_a_profile():
    low, high = profile([0.5, 0.52] * 25 + [4.0]).get_ylim()
    assert 45 < low < 50 < 52 < high < 55


def test_the_learning_curve_has_a_trailing_mean():
    fields = {"readings": (), "decided_after": 0, "decision": "a", "label": "a", "taught": "a"}
    costs = enumerate([60, 0, 0, 0, 0, 0], 1)
    _, axes = new_figure(4, 3)
    draw_learning_curve(axes, {n: Record(cost=CostBreakdown(0, 0, c), **fields) for n, c in costs})
    assert {line.get_label(): list(line.get_ydata()) for line in axes.lines} == {
        "right": [60, 0, 0, 0, 0, 0],
        "mean of the last 5": [60, 30, 20, 15, 12, 0],
    }
