"""Reads an xlsx workbook, with openpyxl. A worksheet's header and rows are found as in a CSV."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Self
from zipfile import ZipFile

from robocsl.core.errors import InputError, require_extra
from robocsl.core.values import as_text
from robocsl.io.tables.delimited import MAX_TITLE_LINES, DelimitedSheet, Text
from robocsl.io.tables.headers import fold_name
from robocsl.io.tables.sheets import TypedColumn, object_array
from robocsl.io.text import require_within

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Grid:
    """A worksheet's cells, from its first row."""

    origin: str
    rows: list[tuple[object, ...]]

    @cached_property
    def text(self) -> Text:
        """A line for each row, so that a line's number is the row's."""
        width = max(map(len, self.rows))
        lines = [",".join(map(_quoted, row)) + "," * (width - len(row)) for row in self.rows]
        return Text(self.origin, lines, delimiters=",")

    def matches(self, wanted: Sequence[str]) -> int:
        top = (fold_name(as_text(c)) for row in self.rows[: MAX_TITLE_LINES + 1] for c in row)
        return len(set(map(fold_name, wanted)).intersection(top))


class Worksheet(DelimitedSheet):
    unit = "row"

    def __init__(self, grid: Grid, wanted: Sequence[str], columns: Sequence[str]) -> None:
        super().__init__(grid.text, wanted, columns)
        self._grid = grid

    @classmethod
    def best(cls, grids: Sequence[Grid], wanted: Sequence[str], columns: Sequence[str]) -> Self:
        """The first worksheet of those with the most `wanted` names."""
        matches = [grid.matches(wanted) for grid in grids]
        grid = grids[matches.index(max(matches))]
        if matches.count(max(matches)) > 1:
            _log.warning(f"read only {grid.origin}; to read another sheet, move it to the front")
        return cls(grid, wanted, columns)

    def typed(self, name: str) -> TypedColumn:
        place, rows = self.header.place(name), (self._grid.rows[line - 1] for line in self.lines)
        return TypedColumn(object_array([row[place] if place < len(row) else None for row in rows]))


def read_workbook(data: bytes, origin: str, most_bytes: int) -> list[Grid]:
    """The visible worksheets that hold anything. A formula gives its saved result."""
    require_extra(f"reading {origin}", "xlsx", "openpyxl")
    from openpyxl import load_workbook

    grids = []
    try:
        size = sum(part.file_size for part in ZipFile(BytesIO(data)).infolist())
        require_within(size, most_bytes, f"{origin}, unpacked,")
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            for sheet in load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                rows = list(sheet.iter_rows(values_only=True))
                if sheet.sheet_state == "visible" and any(as_text(c) for row in rows for c in row):
                    grids.append(Grid(f"{origin}, sheet {sheet.title}", rows))
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{origin} is an archive or a spreadsheet that cannot be read; save it as xlsx or CSV"
        ) from None
    if not grids:
        raise InputError(f"{origin} is empty; it needs a header and rows")
    return grids


def _quoted(cell: object) -> str:
    return '"' + " ".join(as_text(cell).splitlines()).replace('"', '""') + '"'
