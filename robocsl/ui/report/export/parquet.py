"""Writes a table as Parquet. It needs the `parquet` extra."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from robocsl.errors import InputError
from robocsl.ui.report.export.tables import Table

_INTEGERS = ("object", "reading", "decided_after", "tries")
_REAL_ENDINGS = ("seconds", "_m", "_rad", "cost")


def to_parquet(table: Table) -> bytes:
    """A column's type follows from its name, so that the files of any two runs can be joined."""
    columns: dict[str, Any] = {}
    for index, name in enumerate(table.header):
        columns |= _typed(name, [row[index] for row in table.rows])
    output = pa.BufferOutputStream()
    parquet.write_table(pa.table(columns), output)
    return bytes(output.getvalue())


def _typed(name: str, cells: Sequence[Any]) -> dict[str, Any]:
    if name == "value":  # a column has one type, and a feature is a number or a category
        return {
            name: _array([None if isinstance(c, str) else c for c in cells], float, pa.float64()),
            "category": _array([c if isinstance(c, str) else None for c in cells], _text, "string"),
        }
    if name == "time":
        return {name: _array(cells, _time, pa.timestamp("ms", "UTC"))}
    if name == "late":
        return {name: _array(cells, bool, pa.bool_())}
    if name in _INTEGERS:
        return {name: _array(cells, int, pa.int64())}
    if name.endswith(_REAL_ENDINGS):
        return {name: _array(cells, float, pa.float64())}
    return {name: _array(cells, _text, "string")}


def _array(cells: Sequence[Any], convert: Callable[[Any], object], kind: object) -> Any:
    return pa.array([None if cell is None else convert(cell) for cell in cells], kind)


def _text(cell: str) -> str:
    return cell.encode("utf-8", "backslashreplace").decode()


def _time(cell: str) -> datetime:
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        raise InputError(f"the journal has the time {cell!r:.40}; write it in ISO 8601") from None
