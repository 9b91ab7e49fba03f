"""Recorded arrivals: a table whose `time` column holds seconds or ISO 8601 timestamps."""

import logging
import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from robocsl.core.arrays import Floats
from robocsl.core.errors import InputError
from robocsl.io.tables.columns import ColumnReader
from robocsl.io.tables.files import open_sheet
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet

_COLUMN = "time"
_SERIAL_DAYS = (36_526, 55_153)
"""The years 2000 to 2050, as a spreadsheet counts its days."""
_log = logging.getLogger(__name__)


def read_arrival_times(path: Path) -> list[float]:
    """In order, in seconds from the first. A file of one column needs no header."""
    sheet = open_sheet(path, [_COLUMN], [_COLUMN])
    cells = [cell.strip() for cell in sheet.cells(_COLUMN)]
    if any(":" in cell for cell in cells):
        seconds = np.array([_timestamp(sheet, row, cell) for row, cell in enumerate(cells)])
    else:
        seconds = _seconds(sheet)
    return list((np.sort(seconds) - seconds.min()).tolist())


def _seconds(sheet: Sheet) -> Floats:
    fix = f"name the column `{_COLUMN}`, and give only seconds or timestamps"
    reader = ColumnReader(sheet, TableFormat(label=_COLUMN))
    given = reader.numeric([_COLUMN]).get(_COLUMN)
    if given is None:
        raise reader.not_a_number(_COLUMN, fix)
    gaps = np.isnan(given)
    if gaps.all():
        raise InputError(f"{sheet.origin} holds no times; {fix}")
    if gaps.any():
        first = sheet.where(int(gaps.argmax()))
        _log.warning(
            f"{sheet.origin}: left out {gaps.sum()} row(s) with no time, the first on {first}"
        )
    seconds: Floats = given[~gaps]
    if _SERIAL_DAYS[0] <= seconds.min() and seconds.max() <= _SERIAL_DAYS[1]:
        _log.warning(
            f"{sheet.origin}: the times are read as seconds, but could be a spreadsheet's count of "
            "days; if so, format them as 2026-01-31 14:05:09 and export again"
        )
    return seconds


def _timestamp(sheet: Sheet, row: int, cell: str) -> float:
    try:
        moment = datetime.fromisoformat(re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", cell))
    except ValueError:
        problem = f"{cell!r:.40} is not a timestamp like 2026-01-31 14:05:09"
        raise sheet.refusal(row, _COLUMN, problem) from None
    return (moment - datetime(1970, 1, 1, tzinfo=moment.tzinfo and UTC)).total_seconds()
