"""Sheets to print: tags, and the calibration board. They fit both A4 and Letter."""

import io
from collections.abc import Sequence

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from robocsl.config.units import INCH
from robocsl.robot.cameras import board
from robocsl.robot.cameras.tags import SHEET_SIDE, tag_picture
from robocsl.ui.report.blocks import printable

_PAGE, _CORNER = (0.21, 0.279), (0.03, 0.06)  # Metres.
_ON_A_BIN = "Stick it on the middle of the side that faces the room."
_ON_A_WALL = "Stick it low on a wall that faces open floor."


def tag_sheets(tags: Sequence[tuple[str | None, int]], with_board: bool = False) -> bytes:
    """A page for each bin's name and tag. A tag with no name is for a wall."""
    (width, height), (left, bottom), out = _PAGE, _CORNER, io.BytesIO()
    with PdfPages(out) as pages:
        if with_board:
            pages.savefig(_board_page())
        for name, tag in tags:
            page = Figure((width / INCH, height / INCH))
            axes = page.add_axes(
                (left / width, bottom / height, SHEET_SIDE / width, SHEET_SIDE / height)
            )
            axes.imshow(tag_picture(tag), cmap="gray", interpolation="none")
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set(color="0.8", linestyle="--")
            advice = f"Tag {tag}. Cut along the dashes, and keep this way up.\n"
            advice += _ON_A_WALL if name is None else _ON_A_BIN
            page.text(
                0.5, 0.82, printable(name or "wall")[:30], size=30, ha="center", parse_math=False
            )
            page.text(0.5, 0.15, advice, size=11, ha="center")
            pages.savefig(page)
    return out.getvalue()


def _board_page() -> Figure:
    height, width = _PAGE
    page, across, up = (
        Figure((width / INCH, height / INCH)),
        board.WIDTH / width,
        board.HEIGHT / height,
    )
    axes = page.add_axes(((1 - across) / 2, (1 - up) / 2, across, up))
    axes.imshow(board.board_picture(), cmap="gray", interpolation="none")
    axes.set_axis_off()
    page.text(0.5, 0.93, "Calibration board", size=16, ha="center")
    page.text(
        0.5, 0.05, "Tape it flat on a wall or a box, with this edge on the floor.", ha="center"
    )
    return page
