"""An explanation is a list of blocks: paragraphs, tables and trees. Here they become plain text."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill

from rich.cells import cell_len

Cell = str | float | None

_MOST_BOXES = 60
_PROSE_WIDTH = 96


@dataclass(frozen=True)
class Grid:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def texts(self) -> list[list[str]]:
        """The header, then the rows."""
        return [[show(cell) for cell in row] for row in (self.columns, *self.rows)]

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)


@dataclass(frozen=True)
class Box:
    """A node of a tree. `when` labels the branch that leads to it."""

    lines: Sequence[str]
    branches: Sequence["Box"] = ()
    when: str = ""
    label: str | None = None
    """What a leaf decides, which sets its colour."""

    @property
    def size(self) -> int:
        return 1 + sum(branch.size for branch in self.branches)


Block = str | Grid | Box

CUT = "... (raise --depth)"


def fitted(tree: Callable[[int], Box], depth: int | None) -> Box:
    """The tree to the given depth, or else as deep as stays readable."""
    if depth is not None:
        return tree(depth)
    box, depth = tree(1), 1
    while (deeper := tree(depth + 1)) != box and deeper.size <= _MOST_BOXES:
        box, depth = deeper, depth + 1
    return box


def printable(text: str) -> str:
    r"""Control codes are spelt out, so that a label cannot steer a terminal or spoil XML.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    unsafe = ("Cc", "Cs", "Cn")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in text)


def show(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return printable(cell)
    return f"{cell:.0f}" if 1000 <= abs(cell) < 1e12 else f"{cell:.4g}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def to_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_text, blocks))


def _text(block: Block) -> str:
    if isinstance(block, str):
        return fill(printable(block), _PROSE_WIDTH, break_on_hyphens=False)
    if isinstance(block, Box):
        return "\n".join(_outline(block, "", ""))
    rows = block.texts()
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    numeric = [block.is_numeric(column) for column in range(len(widths))]
    lines = ("  ".join(map(_padded, row, widths, numeric)) for row in rows)
    return "\n".join([printable(block.title), *(f"  {line}".rstrip() for line in lines)])


def _padded(text: str, width: int, on_right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if on_right else text + padding


def _outline(box: Box, lead: str, indent: str) -> Iterator[str]:
    yield lead + printable(f"{box.when}: " * bool(box.when) + " | ".join(box.lines))
    for number, branch in enumerate(box.branches, 1):
        corner, below = ("`- ", "   ") if number == len(box.branches) else ("+- ", "|  ")
        yield from _outline(branch, indent + corner, indent + below)
