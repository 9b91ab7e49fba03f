"""Opens a table: delimited text, a workbook or Parquet, from a file, a folder or standard input."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robocsl.core.errors import InputError
from robocsl.io.tables.delimited import read_delimited
from robocsl.io.tables.grids import Grids, GridSheet
from robocsl.io.tables.headers import Header
from robocsl.io.tables.parquet import read_parquet
from robocsl.io.tables.sheets import Sheet, TypedSheet, series_column
from robocsl.io.tables.workbooks import read_workbook
from robocsl.io.text import read_bytes, read_within, require_within, unpack, unpacked_limit

MAX_BYTES = 512 << 20
STANDARD_INPUT = Path("-")

_ZIP, _PARQUET, _OLD_WORKBOOK = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_UNREAD = (b'{"', b'[{"', b"ARROW1\0", b"ORC\n", b"SQLite format")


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
            return read_parquet(path, origin, unpacked_limit(packed, MAX_BYTES))
        data = b"".join(read_bytes(part, MAX_BYTES) for part in parts)
    else:
        data = read_bytes(path, MAX_BYTES)
    most_bytes = unpacked_limit(len(data), MAX_BYTES)
    data = unpack(data, most_bytes, origin)
    if data.startswith(_OLD_WORKBOOK):
        raise InputError(f"{origin} is an old or locked spreadsheet; save it as xlsx or CSV")
    if data.startswith(_UNREAD):
        raise InputError(f"{origin} is JSON, Feather, ORC or SQLite; export it as CSV or Parquet")
    if data.startswith(_PARQUET) and b"\0" in data:
        return read_parquet(data, origin, most_bytes)
    if data.startswith(_ZIP):
        return read_workbook(data, origin, most_bytes)
    return read_delimited(data, encoding, origin)


def open_sheet(
    table: Any, wanted: Sequence[str], columns: Sequence[str] = (), encoding: str | None = None
) -> Sheet:
    """`table` is a path or a pandas DataFrame. `columns` name those of a table with no header."""
    if isinstance(table, Path):
        found = open_file(table, encoding)
        return found if isinstance(found, Sheet) else GridSheet(found, wanted, columns)
    if not hasattr(table, "iloc") or table.ndim != 2:
        raise InputError(f"data must be a path or a pandas DataFrame, not {type(table).__name__}")
    is_unnamed = list(table.columns) == list(range(len(columns)))
    names = columns if is_unnamed else [str(name) for name in table.columns]
    return TypedSheet(Header(names, "the DataFrame"), [series_column(s) for _, s in table.items()])
