"""Finds a table's header and rows in a grid of cells: a worksheet, or delimited text."""

import logging
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, dropwhile, islice, pairwise

from robocsl.errors import InputError
from robocsl.io.tables.cells import any_number, gap_texts, is_gap
from robocsl.io.tables.delimited import Text
from robocsl.io.tables.footers import summary_rows
from robocsl.io.tables.headers import Header, fold_name
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet, TypedColumn, require_shape
from robocsl.io.tables.workbooks import Worksheet

Grid = Text | Worksheet
Grids = Sequence[Grid]

_CELLS_A_BATCH = 20_000
_MAX_FOOTER_ROWS, _MAX_SUBTOTALS = 30, 1000
RULE = re.compile(r"[+|: ]*---[-+|: ]*")
"""A line that a database's shell draws around the header."""
_log = logging.getLogger(__name__)


class GridSheet(Sheet):
    """Its header is the early row that has most of the `wanted` names, in any of the grids."""

    def __init__(self, grids: Grids, wanted: Sequence[str], layout: TableFormat) -> None:
        self._grid, start, names = _find_header(grids, wanted, layout.columns)
        self.origin, self.unit = self._grid.origin, self._grid.unit
        self.delimiter, self.header = self._grid.delimiter, Header(names, self.origin)
        require_shape(self.origin, 1, len(names))
        self.lines: list[int] = []
        self.empty_lines: list[int] = []
        # A string a cell would take ten times the file's size, so cells are kept joined.
        self._batches: list[list[str]] = []
        suspects: dict[int, list[str]] = {}
        rows = self._rows(start, suspects)
        while batch := list(islice(rows, 1 + _CELLS_A_BATCH // len(names))):
            require_shape(self.origin, len(self.lines), len(names))
            self._batches.append(["\0".join(cells) for cells in zip(*batch, strict=False)])
        self._kept = [True] * len(self.lines)
        place = self.header.place(layout.label) if layout.label in self.header else None
        for row in summary_rows(suspects, cache(self._column), self.lines, place):
            self._kept[row] = False
            _log.warning(f"{self.origin}: skipped {self.where(row)} as a total or a note")
        for row, cells in suspects.items():
            if self._kept[row] and len(cells) < len(names):
                raise self._wrong_width(self.lines[row], cells)
        self.lines = list(compress(self.lines, self._kept))
        if not self.lines:
            raise InputError(f"{self.origin} has no rows below its header")
        self.empty_lines = [line for line in self.empty_lines if line < self.lines[-1]]

    def column(self, name: str) -> TypedColumn:
        grid, place = self._grid, self.header.place(name)
        if fault := grid.fault(cells := self._column(place)):
            raise self.refusal(cells.index(fault[0]), name, fault[1])
        return TypedColumn(cells if isinstance(grid, Text) else grid.values(place, self.lines))

    def _column(self, place: int) -> list[str]:
        return list(compress("\0".join(b[place] for b in self._batches).split("\0"), self._kept))

    def _rows(self, start: int, suspects: dict[int, list[str]]) -> Iterator[list[str]]:
        """Any row that could be a total or a note is also put into `suspects`, by its index."""
        width, comments, has_marked_row = len(self.header.names), [], False
        last: deque[tuple[int, list[str]]] = deque(maxlen=_MAX_FOOTER_ROWS if width > 1 else 0)
        for line, row in self._grid.rows(start, width):
            fits = len(row) >= width and not "".join(row[width:]).strip()
            if not (text := "".join(row).strip()):
                if self.lines and max(len(row), 1) == width:
                    self.empty_lines.append(line)
            elif (RULE.fullmatch(text) and not (fits and self.lines)) or self._is_header(line, row):
                continue
            elif not fits and re.match(r"#(?!\d)" if len(row) > 1 else "#", row[0]):
                comments.append((line, row))
            elif fits or (len(row) == 1 and len(suspects) < 2 * _MAX_SUBTOTALS):
                has_marked_row |= row[0].startswith("#")
                last.append((len(self.lines), row))
                is_odd = (width > 1 and len({*row, ""}) == 2) or "total" in text.lower()
                if not fits or (is_odd and len(suspects) < _MAX_SUBTOTALS):
                    suspects[len(self.lines)] = row
                self.lines.append(line)
                yield row if fits else row + [""] * width
            else:
                raise self._wrong_width(line, row)
        suspects.update(last)
        for line, row in comments:
            if has_marked_row:  # then this is more likely a damaged row than a comment
                raise self._wrong_width(line, row)
            if len(row) > 1 and not re.match(r"#+( |$)", row[0]):
                _log.warning(f"{self.origin}: skipped {self.unit} {line} as a comment")

    def _is_header(self, line: int, row: list[str]) -> bool:
        """Whether the row repeats the header, as where two files were joined."""
        if row[0] not in self.header:
            return False
        found, names = (list(map(fold_name, each)) for each in (trimmed(row), self.header.names))
        if found != names and sorted(found) == sorted(names):
            raise InputError(
                f"{self.origin}, {self.unit} {line}: a second header has the columns in another "
                "order; give all rows the same order"
            )
        return found == names

    def _wrong_width(self, line: int, row: list[str]) -> InputError:
        return InputError(
            f"{self.origin}, {self.unit} {line}: {len(row)} cells where there are "
            f"{len(self.header.names)} columns; mend the row, and quote any cell that holds "
            f"{self.delimiter!r}"
        )


def _find_header(
    grids: Grids, wanted: Sequence[str], columns: Sequence[str]
) -> tuple[Grid, int, list[str]]:
    """The grid, the number of lines above its first row, and the column names."""
    names = {fold_name(name) for name in wanted}
    tops = [(grid, end, row) for grid in grids for end, row in grid.top()]
    if not tops:
        raise InputError(f"{grids[0].origin} is empty; it needs a header and rows")
    patterns = sum(bool(set(name) & set("*?[")) for name in names)
    counts = [len(names.intersection(map(fold_name, set(row)))) for _, _, row in tops]
    if columns and max(counts) <= (len(names) - patterns) / 2:
        return *_headerless([g for g in grids if any(g.top())], len(columns)), list(columns)
    if not (most := max(counts)):
        raise InputError(
            f"{grids[0].origin}: found no header that names {wanted[0]!r} or any other wanted "
            "column; add one, or name the table's columns under `columns` in the problem file"
        )
    best = [top for top, count in zip(tops, counts, strict=True) if count == most]
    # Patterns are not counted, so a worksheet's note on the label could tie with its header.
    grid, end, row = max(best, key=lambda t: len(t[2]) if patterns and t[0].unit == "row" else 0)
    if any(other.origin != grid.origin for other, _, _ in best):
        _log.warning(f"read only {grid.origin}; to read another sheet, move it to the front")
    return grid, end, trimmed(row)


def _headerless(grids: Grids, width: int) -> tuple[Grid, int]:
    """The grid, and the lines of its title, which is at most half full and has its own words."""
    grid = max(grids, key=lambda g: sum(len(trimmed(r)) <= width <= len(r) for _, r in g.top()))
    start, counts = 0, Counter(cell for _, row in grid.top() for cell in row)
    for (line, row), (_, below) in pairwise(grid.top()):
        words = [c for c in row if not is_gap(c, gap_texts()) and any_number(c) is None]
        if 2 * sum(map(bool, row)) <= width and {counts[word] for word in words} == {1}:
            _log.warning(f"{grid.origin}: skipped {grid.unit} {line} as a title")
            start = line
        elif words == row and any(any_number(cell) is not None for cell in below):
            raise InputError(
                f"{grid.origin}, {grid.unit} {line} looks like a header, but not the one under "
                "`columns` in the problem file; delete it, or use its names"
            )
        else:
            break
    return grid, start


def trimmed(row: list[str]) -> list[str]:
    return list(dropwhile(lambda name: not name, map(str.strip, reversed(row))))[::-1]
