"""Recorded arrivals: a table whose `time` column holds seconds or ISO 8601 timestamps."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from robocsl.core.errors import InputError
from robocsl.files.sheets import Sheet
from robocsl.files.tables import Style, read_table

_COLUMN = "time"


def read_arrival_times(path: Path) -> list[float]:
    """In order, in seconds from the first. A file of one column needs no header."""
    sheet = Sheet(path, [_COLUMN], [_COLUMN])
    cells = [cell.strip() for cell in sheet.cells(_COLUMN)]
    if ":" in cells[0]:
        seconds = np.array([_timestamp(sheet, row, cell) for row, cell in enumerate(cells)])
    else:
        seconds = read_table(sheet, Style(label=_COLUMN), [_COLUMN])[0].columns[_COLUMN]
    if seconds.dtype == object:
        raise InputError(
            f"{path}: name the column `{_COLUMN}`, and give only seconds or timestamps"
        )
    return list((np.sort(seconds) - seconds.min()).tolist())


def _timestamp(sheet: Sheet, row: int, cell: str) -> float:
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        problem = f"{cell!r:.40} is not a timestamp like 2026-01-31 14:05:09"
        raise sheet.refusal(row, _COLUMN, problem) from None
    return (moment - datetime(1970, 1, 1, tzinfo=moment.tzinfo and UTC)).total_seconds()
