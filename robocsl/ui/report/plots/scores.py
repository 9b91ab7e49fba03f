"""Figures of how a run went: its learning curve, and where its time was spent."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robocsl.storage.records import Record
from robocsl.ui.report.blocks import printable
from robocsl.ui.report.plots.figures import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    RED,
    add_legend,
    new_figure,
)
from robocsl.ui.report.wording import verdict

_MAX_DOTS = 1000
"""A longer run's learning curve shows evenly spaced objects."""
_MIN_WINDOW, _WINDOWS_PER_RUN = 5, 20
"""The moving average covers a twentieth of the run, but at least five objects."""
_MAX_BARS = 8

VERDICT_COLOURS = {"right": BLUE, "wrong": RED, "asked": ORANGE, "unchecked": GREY, "teleop": GREEN}


def draw_learning_curve(axes: Axes, records: Mapping[int, Record]) -> None:
    """Plot each object's cost against its number, with a trailing moving average."""
    numbers, costs = list(records), [record.cost.total for record in records.values()]
    shown = range(0, len(numbers), math.ceil(len(numbers) / _MAX_DOTS))
    size = 4.5 if len(shown) < 200 else 3
    for name, fill in VERDICT_COLOURS.items():
        if own := [i for i in shown if verdict(records[numbers[i]]) == name]:
            x, y = [numbers[i] for i in own], [costs[i] for i in own]
            axes.plot(x, y, "o", color=fill, ms=size, mew=0, zorder=3, clip_on=False, label=name)
    window = max(_MIN_WINDOW, len(numbers) // _WINDOWS_PER_RUN)
    means = [fmean(costs[max(0, i + 1 - window) : i + 1]) for i in shown]
    label = f"mean of the last {window}"
    axes.plot([numbers[i] for i in shown], means, color=INK, lw=1.1, label=label)
    axes.set(title="Learning curve", xlabel="object", ylabel="cost: time, errors and asking")
    axes.set(xlim=(0, max(5, numbers[-1] + 1)), ylim=(0, 1.05 * max(costs) or 1))
    axes.locator_params("x", integer=True)
    add_legend(axes)


def seconds_by_activity(records: Sequence[Record]) -> dict[str, float]:
    """Return the mean seconds per object of each activity that took any."""
    totals: dict[str, float] = {}
    for purpose, is_deciding in (("to decide", True), ("to learn", False)):
        readings = [
            reading
            for record in records
            for step, reading in enumerate(record.readings)
            if (step < record.decided_after) == is_deciding
        ]
        totals[f"travel, {purpose}"] = sum(r.travel_seconds for r in readings)
        totals[f"sensing, {purpose}"] = sum(r.seconds - r.travel_seconds for r in readings)
    totals["trial grasps"] = sum(record.trial_seconds for record in records)
    totals["grasping, carrying"] = sum(record.grasp_seconds for record in records)
    totals["waiting in the queue"] = sum(record.wait_seconds for record in records)
    return {name: seconds / len(records) for name, seconds in totals.items() if seconds}


def seconds_by_measurement(records: Sequence[Record]) -> dict[str, float]:
    """Return the mean seconds per object, largest first, with the smallest ones summed."""
    means: dict[str, float] = defaultdict(float)
    for record in records:
        for reading in record.readings:
            means[reading.measurement] += reading.seconds / len(records)
    ranked = sorted(means.items(), key=lambda pair: -pair[1])
    if len(rest := ranked[_MAX_BARS - 1 :]) > 1:
        ranked[_MAX_BARS - 1 :] = [(f"{len(rest)} others", sum(seconds for _, seconds in rest))]
    return dict(ranked)


def bar_chart(title: str, values: Mapping[str, float]) -> Figure:
    """Draw a horizontal bar for each value, labelled with the value and its share of the total."""
    figure, axes = new_figure(2.2, 0.24 * max(1, len(values)))
    rows, total = range(len(values)), sum(values.values()) or 1
    bars = axes.barh(rows, list(values.values()), 0.65, color=BLUE)
    shares = [f"{value:.1f} ({value / total:.0%})" for value in values.values()]
    axes.bar_label(bars, shares, padding=4, color=GREY)
    axes.set_yticks(rows, list(map(printable, values)), color=INK)
    axes.set(xticks=[], ylim=(max(1, len(values)) - 0.5, -0.5), frame_on=False)
    axes.set_title(title, loc="center")
    axes.grid(False)
    return figure
