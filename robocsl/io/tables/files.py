"""Opens a table: delimited text, a workbook or typed columns, from a file, a folder or a pipe."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robocsl.errors import InputError
from robocsl.io.tables.arrow import read_arrow
from robocsl.io.tables.delimited import read_delimited
from robocsl.io.tables.grids import Grids, GridSheet
from robocsl.io.tables.headers import Header
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet, TypedSheet, series_column
from robocsl.io.tables.workbooks import read_workbook
from robocsl.io.text import read_bytes, read_within, require_within, unpack, unpacked_limit

MAX_BYTES = 512 << 20
STANDARD_INPUT = Path("-")

_UNREAD = re.compile(rb'\xd0\xcf\x11\xe0|\[\s*{\s*"|ORC\n|SQLite format')
_BYTES_A_LINE = 128  # a line takes time and memory, however short it is


def open_file(path: Path, encoding: str | None = None) -> Sheet | Grids:
    """The table, or the grids in which it may be. Its content tells its format."""
    origin = "standard input" if path == STANDARD_INPUT else str(path)
    if path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("`-` reads the table from standard input; pipe one in, or name a file")
        data = read_within(sys.stdin.buffer, MAX_BYTES, origin)
    elif path.is_dir():  # a cluster job's output
        packed = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        require_within(packed, MAX_BYTES, origin)
        parts = [p for p in sorted(path.glob("part*")) if p.is_file() and "parq" not in p.name]
        if not parts:
            return read_arrow(path, origin, unpacked_limit(packed, MAX_BYTES))
        data = b"".join(read_bytes(part, MAX_BYTES) for part in parts)
    else:
        data = read_bytes(path, MAX_BYTES)
    most_bytes = unpacked_limit(packed := len(data), MAX_BYTES)
    data = unpack(data, most_bytes, origin)
    if _UNREAD.match(data):
        kinds = "an old or locked spreadsheet, a JSON array, ORC or SQLite"
        raise InputError(f"{origin} is {kinds}; save it as xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, origin, most_bytes)
    if re.match(rb'{\s*"|ARROW1\0', data) or (data.startswith(b"PAR1") and b"\0" in data):
        return read_arrow(data, origin, most_bytes)
    if len(data) > packed and data.count(b"\n") * _BYTES_A_LINE > most_bytes:
        raise InputError(f"{origin} has too many rows for so small a file; unpack it first")
    return read_delimited(data, encoding, origin)


def open_sheet(table: Any, wanted: Sequence[str], layout: TableFormat) -> Sheet:
    """`table` is a path or a pandas DataFrame."""
    if isinstance(table, Path):
        found = open_file(table, layout.encoding)
        return found if isinstance(found, Sheet) else GridSheet(found, wanted, layout)
    if not hasattr(table, "iloc") or table.ndim != 2:
        raise InputError(f"data must be a path or a pandas DataFrame, not {type(table).__name__}")
    is_unnamed = list(table.columns) == list(range(len(layout.columns)))
    names = layout.columns if is_unnamed else [str(name) for name in table.columns]
    return TypedSheet(Header(names, "the DataFrame"), [series_column(s) for _, s in table.items()])
