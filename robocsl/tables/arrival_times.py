"""Recorded arrivals: a table whose `time` column holds seconds or timestamps."""

from pathlib import Path

import numpy as np

from robocsl.io.tables.columns import ColumnReader
from robocsl.io.tables.files import open_sheet
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.reader import filled_rows

_COLUMN = "time"
_FORMAT = TableFormat(label=_COLUMN, columns=(_COLUMN,))
_SERIAL_DAYS = (36_526, 55_153)  # the years 2000 to 2050, as a spreadsheet counts its days


def read_arrival_times(path: Path) -> list[float]:
    """In order, in seconds from the first. A file of one column needs no header."""
    sheet = open_sheet(path, [_COLUMN], _FORMAT)
    reader = ColumnReader(sheet, _FORMAT)
    if (given := reader.numbers(_COLUMN)) is None:
        fix = f"name the column `{_COLUMN}`, and give only seconds or timestamps"
        raise reader.not_a_number(_COLUMN, fix)
    seconds = np.sort(given[filled_rows(given, sheet, _COLUMN, "times")])
    if _SERIAL_DAYS[0] <= seconds[0] and seconds[-1] <= _SERIAL_DAYS[1] and (seconds % 1).any():
        fix = "format them as 2026-01-31 14:05:09, or count seconds from the first"
        raise sheet.refusal(0, _COLUMN, f"these may be a spreadsheet's count of days; {fix}")
    return list((seconds - seconds[0]).tolist())
