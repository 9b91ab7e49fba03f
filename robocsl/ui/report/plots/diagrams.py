"""Paragraphs, tables and trees as a picture. Positions are in points from the top left."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import wrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from robocsl.io.pictures import read_picture
from robocsl.ui.report.blocks import Block, Grid, Photo, TreeNode, printable
from robocsl.ui.report.plots.figures import GREY, PALE, colour, new_figure

_LINE_HEIGHT = 13
_PAD, _PHOTO_SIDE = 5, 90
_PARAGRAPH_COLUMNS = 110


def draw_blocks(blocks: Sequence[Block]) -> Figure:
    """Draw the blocks one below another."""
    figure, axes = new_figure(1 / 72, 1 / 72)  # one point wide, so data units are points
    axes.set(xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()
    top = 0.0
    for block in blocks:
        if isinstance(block, TreeNode):
            _, bottom = _draw_tree(axes, block, 0, top, {})
        elif isinstance(block, Grid):
            bottom = _draw_table(axes, block, top)
        elif isinstance(block, Photo):
            bottom = top + _PHOTO_SIDE
            extent = 0, _PHOTO_SIDE, bottom, top
            axes.imshow(read_picture(Path(block)), extent=extent, aspect="auto", clip_on=False)
        else:
            lines = wrap(printable(block), _PARAGRAPH_COLUMNS, break_on_hyphens=False)
            _draw_lines(axes, lines, 0, top)
            bottom = top + _LINE_HEIGHT * len(lines)
        top = bottom + _LINE_HEIGHT
    return figure


def _draw_lines(axes: Axes, lines: Sequence[str], left: float, top: float) -> list[Text]:
    baseline = top + 0.75 * _LINE_HEIGHT
    return [
        axes.text(left, baseline + _LINE_HEIGHT * row, line)
        for row, line in enumerate(lines)
        if line
    ]


def _max_width(texts: Iterable[Text]) -> float:
    return max((text.get_window_extent().width for text in texts), default=0)


def _draw_table(axes: Axes, grid: Grid, top: float) -> float:
    """Draw a table under its title, and return the position of its bottom edge."""
    axes.text(0, top + 0.75 * _LINE_HEIGHT, printable(grid.title), weight="bold")
    rows, left, top = grid.texts(), 0.0, top + _LINE_HEIGHT + _PAD
    for number, column in enumerate(zip(*rows, strict=True)):
        cells = _draw_lines(axes, column, left + _PAD, top)
        left += _max_width(cells) + 2 * _PAD
        if grid.is_numeric(number):
            for cell in cells:
                cell.set(x=left - _PAD, horizontalalignment="right")
    axes.fill_between([0, left], top, top + _LINE_HEIGHT, color=PALE, clip_on=False)
    return top + _LINE_HEIGHT * len(rows)


def _draw_tree(
    axes: Axes, node: TreeNode, left: float, top: float, colours: dict[str, str]
) -> tuple[float, float]:
    """Draw a tree from left to right, which leaves room for the branches' conditions.

    Return the vertical positions of its root and its bottom edge. `colours` gains one for each
    new label.
    """
    frame = {"facecolor": (GREY, 0.06), "edgecolor": GREY, "linewidth": 0.8, "pad": _PAD}
    if node.label is not None:
        own = colours.setdefault(node.label, colour(len(colours)))
        frame |= {"facecolor": (own, 0.3), "edgecolor": own}
    text = "\n".join(map(printable, node.lines))
    box = axes.text(left + _PAD, 0, text, va="center", ma="center", bbox=frame)
    width, height = box.get_window_extent().padded(_PAD).size
    middle, bottom = top + height / 2, top
    if node.branches:
        fork = left + width + 2 * _PAD
        conditions = [
            axes.text(fork + _PAD, 0, printable(branch.condition), color=GREY)
            for branch in node.branches
        ]
        right, rows = fork + _max_width(conditions) + 3 * _PAD, []
        for branch, condition in zip(node.branches, conditions, strict=True):
            row, bottom = _draw_tree(axes, branch, right, bottom + _PAD, colours)
            condition.set_y(row - 3)
            rows.append(row)
        middle = max(middle, (rows[0] + rows[-1]) / 2)
        stem = [(left + width, middle), (fork, middle)]
        for row in rows:
            x, y = zip(*stem, (fork, row), (right, row), strict=True)
            axes.plot(x, y, color=GREY, linewidth=0.8, clip_on=False)
    box.set_y(middle)
    return middle, max(bottom, middle + height / 2)
