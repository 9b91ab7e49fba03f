"""Reads an xlsx workbook, with openpyxl. Only the cells that hold something take memory."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from robocsl.decide.values import as_text
from robocsl.errors import InputError, require_extra
from robocsl.io.tables.sheets import MAX_TITLE_LINES
from robocsl.io.text import require_within

UNSAVED = "=(no saved result)"
_BYTES_A_CELL = 256


class Worksheet:
    """A formula gives its saved result, and a merged cell's value fills its range."""

    unit, delimiter = "row", ","

    def __init__(self, sheet: Any, origin: str, most_bytes: int) -> None:
        self.origin = f"{origin}, sheet {sheet.title}"
        self._rows, merged = _parse(sheet)
        size = _BYTES_A_CELL * sum(area.size["rows"] * area.size["columns"] for area in merged)
        require_within(size, most_bytes, f"sheet {sheet.title}, with its merged cells filled,")
        self._spread = {(r, c - 1) for area in merged for r, c in area.cells if c > area.min_col}
        for area in merged:
            value = self._rows[area.min_row].get(area.min_col - 1)
            for row, column in area.cells:
                self._rows[row][column - 1] = value

    def top(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that could be the header. A name that spans columns is given to the first."""
        for number in sorted(self._rows)[: MAX_TITLE_LINES + 1]:
            row = {p: v for p, v in self._rows[number].items() if (number, p) not in self._spread}
            yield number, [as_text(row.get(place)) for place in range(max(row, default=0) + 1)]

    def rows(self, start: int, width: int) -> Iterator[tuple[int, list[str]]]:
        """The rows below row `start`. What stands beside the table is left out."""
        for number in sorted(number for number in self._rows if number > start):
            yield number, [as_text(self._rows[number].get(place)) for place in range(width)]

    def values(self, place: int, rows: Sequence[int]) -> Any:
        return np.fromiter((self._rows[row].get(place) for row in rows), object)

    def fault(self, cells: list[str]) -> tuple[str, str] | None:
        fix = "recalculate the workbook in a spreadsheet program, and save it"
        return (UNSAVED, f"its formula has no saved result; {fix}") if UNSAVED in cells else None


def read_workbook(data: bytes, origin: str, most_bytes: int) -> list[Worksheet]:
    """The visible worksheets."""
    require_extra(f"reading {origin}", "xlsx", "openpyxl")
    from openpyxl import load_workbook

    try:
        size = sum(part.file_size for part in ZipFile(BytesIO(data)).infolist())
        require_within(size, most_bytes, "unpacked, it")
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            sheets = load_workbook(BytesIO(data), read_only=True, keep_links=False).worksheets
            return [Worksheet(s, origin, most_bytes) for s in sheets if s.sheet_state == "visible"]
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"cannot read the spreadsheet {origin} ({error}); save it as CSV"
        ) from None


def _parse(sheet: Any) -> tuple[dict[int, dict[int, object]], list[Any]]:
    """The values and merged ranges. openpyxl's public readers lack the ranges, or fill all gaps."""
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):  # type: ignore[misc]
        def parse_cell(self, element: Any) -> None:
            cell = super().parse_cell(element)
            row, place, value = cell["row"], cell["column"] - 1, cell["value"]
            is_text = element.get("t") == "str"  # only a text may be saved as nothing
            if element.find(FORMULA_TAG) is not None:
                results[row, place] = element.findtext("{*}v") if is_text else value
            if value is not None:
                rows[row][place] = value

    book = sheet.parent
    rows: dict[int, dict[int, object]] = defaultdict(dict)
    results: dict[tuple[int, int], object] = {}
    styles = book._date_formats, book._timedelta_formats
    parser = Parser(sheet._get_source(), sheet._shared_strings, True, book.epoch, *styles)
    list(parser.parse())
    # XlsxWriter saves every result as 0, and asks for the workbook to be calculated on loading.
    parts = (book._archive.read(n) for n in book._archive.namelist() if n.endswith("workbook.xml"))
    are_stand_ins = set(results.values()) == {0} and b"fullCalcOnLoad" in b"".join(parts)
    for (row, place), result in results.items():
        if result is None or are_stand_ins:
            rows[row][place] = UNSAVED
    return rows, list(parser.merged_cells.mergeCell) if parser.merged_cells else []
