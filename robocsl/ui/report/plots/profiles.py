"""Sonar profiles: the raw ranges that a measurement returned for each kind of object."""

import math
from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from robocsl.decide.case import Ping
from robocsl.storage.history import History
from robocsl.ui.report.blocks import printable
from robocsl.ui.report.plots.figures import colour

Sweeps = dict[str, list[Sequence[Ping]]]
"""One measurement's sweeps, by kind of object. A sweep is the pings of one reading."""

_MAX_SWEEPS = 8
"""How many of a kind's latest sweeps are drawn."""
_MAX_KINDS = 24
_PANELS_PER_ROW = 4
_MAX_TITLE_LENGTH = 24
"""In characters. A longer name of a kind is wrapped."""
_MAX_JUMP = 0.15
"""Echoes that differ by more than this share of the range axis are not joined by a line."""
_NEAR_QUANTILE, _FAR_QUANTILE = 0.02, 0.96
"""The range axis fits these, so that an echo from across the room cannot flatten the outline."""

_AIM_NAMES = ("reach, cm", "height, cm", "pitch, deg", "yaw, deg")
_PING_SCALE = np.array([100, 100, math.degrees(1), math.degrees(1), 100])
"""Converts a ping's aim and range from metres and radians."""


def sweeps_by_measurement(history: History) -> dict[str, Sweeps]:
    """List the most used measurement first. An object of unknown kind goes under its label."""
    found: dict[str, Sweeps] = {}
    for record, context in zip(history.records, history.details, strict=True):
        kind = record.kind or record.label or "unknown"
        for reading, pings in zip(record.readings, context.trace.pings, strict=False):
            if pings and reading.failure is None:
                found.setdefault(reading.measurement, {}).setdefault(kind, []).append(pings)
    return dict(sorted(found.items(), key=lambda pair: -sum(map(len, pair[1].values()))))


def profiles_figure(sweeps: Sweeps, all_kinds: Sequence[str]) -> Figure:
    """Draw a panel for each kind, all on one scale. A kind's place in `all_kinds` is its colour."""
    shown = {  # each sweep is [ping, aim and range], with NaN for no echo
        kind: [np.array(sweep, float) * _PING_SCALE for sweep in sweeps[kind][-_MAX_SWEEPS:]]
        for kind in sorted(sweeps)[:_MAX_KINDS]
    }
    every_sweep = [sweep for own in shown.values() for sweep in own]
    pings = np.concatenate(every_sweep)
    aim = max(range(len(_AIM_NAMES)), key=lambda column: len(set(every_sweep[0][:, column])))
    low, high = _range_limits(pings[:, -1])
    titles = [fill(printable(kind), _MAX_TITLE_LENGTH) for kind in shown]
    rows, columns = math.ceil(len(shown) / _PANELS_PER_ROW), min(len(shown), _PANELS_PER_ROW)
    gap = 0.45 + 0.12 * max(title.count("\n") for title in titles)  # in panel heights
    figure = Figure((2.35 * columns, 1.3 * (rows + gap * (rows - 1))), dpi=72)
    grid = figure.add_gridspec(rows, columns, left=0, right=1, bottom=0, top=1, hspace=gap)
    for number, (kind, own) in enumerate(shown.items()):
        axes = figure.add_subplot(grid[number], title=titles[number], ylim=(low, high))
        axes.update_datalim([(pings[:, aim].min(), low), (pings[:, aim].max(), high)])
        axes.locator_params(nbins=4)
        if number % columns == 0:
            axes.set_ylabel("range, cm")
        if number + columns >= len(shown):
            axes.set_xlabel(_AIM_NAMES[aim])
        for sweep in own:
            _draw_sweep(axes, sweep[:, aim], sweep[:, -1], colour(all_kinds.index(kind)))
    return figure


def _range_limits(ranges: NDArray[np.float64]) -> tuple[float, float]:
    echoes = ranges[~np.isnan(ranges)].tolist() or [0.0]
    near, far = np.quantile(echoes, [_NEAR_QUANTILE, _FAR_QUANTILE], method="nearest")
    margin = 0.2 * (far - near) + 1
    return max(0, near - margin), far + margin


def _draw_sweep(
    axes: Axes, aims: NDArray[np.float64], ranges: NDArray[np.float64], line_colour: str
) -> None:
    """Join the echoes that are in view and follow on from each other. A lone echo is a dot."""
    low, high = axes.get_ylim()
    ranges = np.where((low <= ranges) & (ranges <= high), ranges, np.nan)
    jumps = np.flatnonzero(abs(np.diff(ranges)) > _MAX_JUMP * (high - low)) + 1
    aims, ranges = np.insert(aims, jumps, np.nan), np.insert(ranges, jumps, np.nan)
    is_gap = np.pad(np.isnan(ranges), 1, constant_values=True)
    is_lone = is_gap[:-2] & is_gap[2:]
    axes.plot(aims, ranges, ".-", color=line_colour, alpha=0.7, lw=1, ms=2, markevery=is_lone)
