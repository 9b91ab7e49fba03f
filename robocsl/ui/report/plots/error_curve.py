"""The figure of held-out error against spending."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from robocsl.ui.report.plots.figures import BLUE, ORANGE, add_legend, new_figure


def draw_error_curve(points: Sequence[Mapping[str, float]]) -> Figure:
    figure, axes = new_figure(5, 3)
    spending, errors = ([point[key] for point in points] for key in ("spending", "error_rate"))
    axes.plot(spending, errors, "o-", color=BLUE, label="if errors cost less, or more")
    for point in points:
        if point["error_cost_scale"] == 1:
            where = point["spending"], point["error_rate"]
            axes.plot(*where, "o", color=ORANGE, ms=9, label="at the problem's costs")
    axes.set(title="Error against spending, on held-out rows", xlim=(0, None), ylim=(0, None))
    axes.set(xlabel="price and time cost of a case", ylabel="error rate")
    add_legend(axes)
    return figure
