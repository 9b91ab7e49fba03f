"""A room from above: its bins, the robot's path, and where each object went."""

import math
from collections import defaultdict

from matplotlib import patches
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robocsl.storage.room_map import StoredObject, StoredRoom
from robocsl.ui.report.blocks import printable
from robocsl.ui.report.plots.figures import GREY, INK, RED, add_legend, colour, new_figure

_LONGER_SIDE = 6.0  # In inches.
_OBJECT_AREA = 230  # In square points, which is enough to hold a number.
_NOT_IN_A_BIN = {
    "done": ("o", GREY),
    "left": ("s", GREY),
    "in question": ("D", RED),
    "to do": ("h", INK),
}
"""The shape and colour of an object in each state."""


def room_figure(room: StoredRoom) -> Figure:
    margin = 0.02 * max(room.length, room.width)
    length, width = room.length + 2 * margin, room.width + 2 * margin
    scale = _LONGER_SIDE / max(length, width)
    figure, axes = new_figure(scale * length, scale * width)
    axes.add_patch(patches.Rectangle((0, 0), room.length, room.width, fill=False, color=INK, lw=2))
    if room.path:
        axes.plot(*zip(*room.path, strict=True), color=GREY, lw=0.7, alpha=0.6, label="path")
        axes.plot(*room.path[0], "o", color=INK, markerfacecolor="white", label="start", ms=9)
    _draw_robot(axes, room)
    colours = {name: colour(number) for number, name in enumerate(room.bins)}
    for name, bin in room.bins.items():
        circle = patches.Circle((bin.x, bin.y), bin.radius, color=colours[name], alpha=0.35)
        axes.add_patch(circle)
        axes.text(bin.x, bin.y, printable(name), ha="center", va="center", weight="bold")
    _draw_objects(axes, room, colours)
    axes.set(xlim=(-margin, length - margin), ylim=(-margin, width - margin), frame_on=False)
    axes.set(xlabel="x, m", ylabel="y, m")
    axes.grid(False)
    add_legend(axes, marker_scale=0.55)
    return figure


def _draw_robot(axes: Axes, room: StoredRoom) -> None:
    x, y, heading = room.pose
    ahead = 0.05 * max(room.length, room.width)
    axes.plot(x, y, "o", color=INK, label="robot", ms=9, zorder=5)
    tip = x + ahead * math.cos(heading), y + ahead * math.sin(heading)
    arrow = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", tip, (x, y), arrowprops=arrow, zorder=5)


def _draw_objects(axes: Axes, room: StoredRoom, colours: dict[str, str]) -> None:
    """Each is drawn where it was found. One that went into a bin has that bin's colour."""
    groups: dict[tuple[str, str, str], list[StoredObject]] = defaultdict(list)
    for each in room.objects:
        if each.bin in colours:
            groups[f"into {printable(each.bin)}", "o", colours[each.bin]].append(each)
        else:
            groups[each.state, *_NOT_IN_A_BIN[each.state]].append(each)
    for (label, shape, shade), objects in sorted(groups.items()):
        xs, ys = [each.x for each in objects], [each.y for each in objects]
        style = {"facecolors": "white", "edgecolors": shade, "linewidths": 2, "zorder": 3}
        area = _OBJECT_AREA * (1 if shape in "oh" else 0.8)
        axes.scatter(xs, ys, area, marker=shape, label=label, **style)  # type: ignore[arg-type]
    for each in room.objects:
        if each.record is not None:
            axes.text(each.x, each.y, str(each.record), ha="center", va="center_baseline", size=8)
