"""The blocks that explanations are made of (paragraphs, tables and trees), and their plain text."""

import sys
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from textwrap import fill

from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

Cell = str | float | None

_MAX_NODES = 60
"""The size of the largest tree that is shown when no depth is given."""
_PARAGRAPH_COLUMNS = 96
_UNLIMITED_COLUMNS = 10**9
"""Tables and trees are laid out this wide, so that no value is wrapped or cut."""


@dataclass(frozen=True)
class Grid:
    """A table with a title."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def texts(self) -> list[list[str]]:
        """Return the header and then the rows, as printable text."""
        return [[show(cell) for cell in row] for row in (self.columns, *self.rows)]

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)


@dataclass(frozen=True)
class TreeNode:
    """A node of a decision tree or a plan, as it is shown."""

    lines: Sequence[str]
    branches: Sequence["TreeNode"] = ()
    condition: str = ""
    """The text on the branch that leads here."""
    label: str | None = None
    """What a leaf decides, which sets its colour."""

    @property
    def size(self) -> int:
        return 1 + sum(branch.size for branch in self.branches)


class Photo(str):
    """A kept picture's path, which is shown as that picture wherever one can be drawn."""


Block = str | Grid | TreeNode

TRUNCATED = "... (raise --depth)"


def limited_tree(tree_to_depth: Callable[[int], TreeNode], depth: int | None) -> TreeNode:
    """Build the tree to the given depth, or else as deep as stays readable."""
    if depth is not None:
        return tree_to_depth(depth)
    tree, depth = tree_to_depth(1), 1
    while (deeper := tree_to_depth(depth + 1)) != tree and deeper.size <= _MAX_NODES:
        tree, depth = deeper, depth + 1
    return tree


def printable(text: str) -> str:
    r"""Escape control codes and line breaks, so that a label cannot steer a terminal or break XML.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    unsafe = ("Cc", "Cs", "Cn", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in text)


def show(cell: Cell) -> str:
    """Format a value: None as a dash, and a number to four digits or as a whole number."""
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return printable(cell)
    return f"{cell:.0f}" if 1000 <= abs(cell) < 1e12 else f"{cell:.4g}"


def count(number: int, noun: str) -> str:
    """Return, for example, "1 object" or "2 objects"."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def to_text(blocks: Sequence[Block]) -> str:
    """Lay the blocks out for standard output. Trees are drawn in ASCII unless it is a terminal."""
    return "\n\n".join(map(_block_text, blocks))


def _block_text(block: Block) -> str:
    if isinstance(block, Photo):
        return f"  The picture: {printable(block)}"
    if isinstance(block, str):
        return fill(printable(block), _PARAGRAPH_COLUMNS, break_on_hyphens=False)
    if isinstance(block, TreeNode):
        return _render(_rich_tree(block))
    header, *rows = block.texts()
    table = Table(box=None, padding=(0, 0, 0, 2))
    for number, name in enumerate(header):
        table.add_column(Text(name), justify="right" if block.is_numeric(number) else "left")
    for row in rows:
        table.add_row(*map(Text, row))  # rich would read a plain string as markup
    return f"{printable(block.title)}\n{_render(table)}"


def _rich_tree(node: TreeNode) -> Tree:
    text = " | ".join(node.lines)
    tree = Tree(Text(printable(f"{node.condition}: {text}" if node.condition else text)))
    tree.children = [_rich_tree(branch) for branch in node.branches]
    return tree


def _render(layout: Table | Tree) -> str:
    console = Console()
    options = console.options.update_width(_UNLIMITED_COLUMNS)
    if not sys.stdout.isatty():
        options.encoding = "ascii"
    lines = console.render_lines(layout, options, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)
