"""The style that all figures share, and their output as SVG or PNG."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

from matplotlib import rc_context, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from robocsl.errors import InputError
from robocsl.io.text import write_bytes, write_text
from robocsl.ui.report.blocks import printable

INK, GREY, PALE, RED = "#1f2933", "#66727f", "#e4e7eb", "#b2182b"
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
_COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#d55e00", "#56b4e9", "#7a5195", "#8c8c00")
"""Mostly Okabe and Ito's palette, which colour-blind readers can tell apart."""

_MARGIN = 0.15
"""The space around a figure, in inches."""
_PNG_DPI = 144
_MAX_PNG_SIDE, _MAX_PNG_PIXELS = 1 << 16, 1e8
_FALLBACK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Zen Hei", "Microsoft YaHei", "Arial Unicode MS")
"""Matplotlib's own font has no Chinese or Japanese, so those of these that are installed add it."""
_STYLE = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that text has the same width at every resolution
    "text.parse_math": False,
    "svg.fonttype": "none",
    "axes.axisbelow": True,
    "axes.edgecolor": PALE,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": GREY,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titley": 1,  # much quicker than automatic placement
    "grid.color": PALE,
    "legend.columnspacing": 1,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "xtick.bottom": False,
    "xtick.color": GREY,
    "ytick.left": False,
    "ytick.color": GREY,
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Build and save figures inside this. It restores matplotlib's settings on leaving."""
    families = ["sans-serif", *sorted(set(_FALLBACK_FONTS) & set(get_font_names()))]
    with style.context(["default", _STYLE, {"font.family": families}]), warnings.catch_warnings():
        # An SVG keeps its text as text, and the viewer finds a font that has the character.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        log = logging.getLogger("matplotlib.font_manager")
        level = log.level
        log.setLevel(logging.ERROR)  # it would complain that a fallback font has no bold
        try:
            yield
        finally:
            log.setLevel(level)


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    """Make axes of this size in inches. On output, the figure grows to hold what is around them."""
    figure = Figure((width, height), dpi=72)  # a pixel is then a point, as in an SVG
    return figure, figure.add_axes((0, 0, 1, 1))


def add_legend(axes: Axes, marker_scale: float = 1.0) -> None:
    """Put a legend below the label of the x axis."""
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=3.6,
        ncols=4,
        markerscale=marker_scale,
    )


def to_svg(figure: Figure, description: str) -> str:
    """Return an `<svg>` element. Figures with different descriptions share no element ids."""
    description, output = escape(printable(description)), io.StringIO()
    bounds = figure.get_tightbbox().padded(_MARGIN)
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with rc_context({"svg.hashsalt": description}):
        figure.savefig(output, format="svg", bbox_inches=bounds, metadata=no_metadata)
    svg = output.getvalue().partition("<svg")[2]
    # Groups are numbered alike in every figure, and nothing refers to them.
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    # Two decimals of a point are enough, and the indentation can go.
    svg = re.sub(r"<[^>]*>", lambda tag: re.sub(r"(?<=\.\d\d)\d+", "", tag[0]), svg)
    return f'<svg role="img" aria-label="{description}"' + re.sub(r"\s*\n\s*", "\n", svg)


def save(figure: Figure, path: Path, description: str) -> None:
    """Write a PNG if the path ends in .png, and otherwise an SVG."""
    if path.suffix.lower() != ".png":
        write_text(path, to_svg(figure, description))
        return
    bounds, output = figure.get_tightbbox().padded(_MARGIN), io.BytesIO()
    width, height = bounds.size * _PNG_DPI
    if max(width, height) >= _MAX_PNG_SIDE or width * height > _MAX_PNG_PIXELS:
        raise InputError("this picture is too large for a PNG; name an .svg file")
    figure.savefig(output, format="png", dpi=_PNG_DPI, bbox_inches=bounds)
    write_bytes(path, output.getvalue())
