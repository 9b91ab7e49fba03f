"""Opens a table: delimited text, a workbook or Parquet, from a file or standard input."""

import gzip
import sys
import zlib
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

from robocsl.core.errors import InputError
from robocsl.io.tables.delimited import DelimitedSheet, Text, top_rows
from robocsl.io.tables.parquet import read_parquet
from robocsl.io.tables.sheets import Sheet, TypedSheet, frame_columns
from robocsl.io.tables.workbooks import Grid, Worksheet, read_workbook
from robocsl.io.text import read_bytes, read_within

MAX_BYTES = 512 << 20
STANDARD_INPUT = Path("-")

_GZIP, _ZIP, _PARQUET, _OLD_WORKBOOK = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"


class TableFile:
    """A table's file. Its content tells its format, since a pipe has no suffix."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self._path, self._encoding = path, encoding
        self.origin = "standard input" if path == STANDARD_INPUT else str(path)

    def sheet(self, wanted: Sequence[str], columns: Sequence[str] = ()) -> Sheet:
        """The header is the row with most of the `wanted` names. `columns` stand in for none."""
        content = self._content
        if isinstance(content, Sheet):
            return content
        if isinstance(content, Text):
            return DelimitedSheet(content, wanted, columns)
        return Worksheet.best(content, wanted, columns)

    @property
    def has_names(self) -> bool:
        """Whether the format itself says what the columns are named."""
        return isinstance(self._content, Sheet)

    def top_rows(self) -> list[list[str]]:
        """The first rows, from the one that would be the header, without knowing its names."""
        content = self._content
        if isinstance(content, Sheet):
            return [content.header.names]
        return top_rows(content if isinstance(content, Text) else content[0].text)

    @cached_property
    def _content(self) -> Text | Sheet | list[Grid]:
        data, origin = self._bytes(), self.origin
        if data.startswith(_OLD_WORKBOOK):
            raise InputError(f"{origin} is an old or locked spreadsheet; save it as xlsx or CSV")
        if data.startswith(_ZIP):
            return read_workbook(data, origin, MAX_BYTES)
        if data.startswith(_PARQUET) and b"\0" in data:
            return read_parquet(data, origin)
        return Text.decoded(data, self._encoding, origin)

    def _bytes(self) -> bytes:
        if self._path != STANDARD_INPUT:
            data = read_bytes(self._path, MAX_BYTES)
        elif sys.stdin is None or sys.stdin.isatty():
            raise InputError("`-` reads the table from standard input; pipe one in, or name a file")
        else:
            data = read_within(sys.stdin.buffer, MAX_BYTES, self.origin)
        if not data.startswith(_GZIP):
            return data
        try:
            return read_within(gzip.GzipFile(fileobj=BytesIO(data)), MAX_BYTES, self.origin)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.origin} is a damaged gzip file: {error}") from None


def open_sheet(
    table: Any, wanted: Sequence[str], columns: Sequence[str] = (), encoding: str | None = None
) -> Sheet:
    """`table` is a path or a pandas DataFrame."""
    if isinstance(table, Path):
        return TableFile(table, encoding).sheet(wanted, columns)
    if not hasattr(table, "iloc") or table.ndim != 2:
        raise InputError(f"data must be a path or a pandas DataFrame, not {type(table).__name__}")
    is_unnamed = list(table.columns) == list(range(len(columns)))
    names = columns if is_unnamed else [str(name) for name in table.columns]
    return TypedSheet("the DataFrame", names, frame_columns(table))
