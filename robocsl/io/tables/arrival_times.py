"""Recorded arrivals: a table whose `time` column holds seconds or timestamps."""

import logging
from pathlib import Path

import numpy as np

from robocsl.io.tables.columns import ColumnReader
from robocsl.io.tables.files import open_sheet
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.reader import filled_rows

_COLUMN = "time"
_SERIAL_DAYS = (36_526, 55_153)
"""The years 2000 to 2050, as a spreadsheet counts its days."""
_log = logging.getLogger(__name__)


def read_arrival_times(path: Path) -> list[float]:
    """In order, in seconds from the first. A file of one column needs no header."""
    sheet = open_sheet(path, [_COLUMN], [_COLUMN])
    reader = ColumnReader(sheet, TableFormat(label=_COLUMN))
    if (given := reader.numbers(_COLUMN)) is None:
        fix = f"name the column `{_COLUMN}`, and give only seconds or timestamps"
        raise reader.not_a_number(_COLUMN, fix)
    seconds = np.sort(given[filled_rows(given, sheet, _COLUMN, "times")])
    if _SERIAL_DAYS[0] <= seconds[0] and seconds[-1] <= _SERIAL_DAYS[1]:
        _log.warning(
            f"{sheet.origin}: the times are read as seconds, but could be a spreadsheet's count of "
            "days; if so, format them as 2026-01-31 14:05:09 and export again"
        )
    return list((seconds - seconds[0]).tolist())
