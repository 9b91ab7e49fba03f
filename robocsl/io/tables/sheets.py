"""A table's cells by column, whatever file or program they came from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.decide.values import as_text
from robocsl.errors import InputError
from robocsl.io.tables.headers import Header

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 4_000_000, 10_000, 50_000_000
MAX_TITLE_LINES = 100


@dataclass(frozen=True, eq=False)
class TypedColumn:
    values: list[str] | NDArray[Any]
    """The cells of a text file, or an array of cells that have types of their own."""
    categories: Sequence[object] | None = None
    """If the column is declared to hold categories: those that the declaration lists."""
    is_ordered: bool = False


class Sheet(ABC):
    origin: str
    """Names the table in messages."""
    header: Header
    lines: Sequence[int]
    """Where each row is, counted in `unit`."""
    unit = "row"
    delimiter: str | None = None
    """None unless the table is a text file or a workbook."""
    empty_lines: Sequence[int] = ()
    """Rows without any value that were skipped between others."""

    @abstractmethod
    def column(self, name: str) -> TypedColumn: ...

    def cells(self, name: str) -> list[str]:
        """The column as text."""
        values = self.column(name).values
        return values if isinstance(values, list) else list(map(as_text, values))

    def where(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def refusal(self, row: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.origin}, {self.where(row)}, column {column}: {problem}")


class TypedSheet(Sheet):
    """A DataFrame, an array or a Parquet file."""

    def __init__(self, header: Header, columns: Sequence[TypedColumn]) -> None:
        self.origin, self.header, self._columns = header.origin, header, columns
        self.lines = range(1, 1 + (len(columns[0].values) if columns else 0))
        if not self.lines:
            raise InputError(f"{self.origin} has no rows")

    def column(self, name: str) -> TypedColumn:
        return self._columns[self.header.place(name)]


def series_column(series: Any) -> TypedColumn:
    """A column of a pandas DataFrame."""
    is_plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
    values = series.to_numpy() if is_plain else series.astype(object).to_numpy()
    categories = list(series.cat.categories) if series.dtype.name == "category" else None
    return TypedColumn(values, categories, bool(categories and series.cat.ordered))


def require_shape(origin: str, rows: int, columns: int) -> None:
    sizes = {"rows": rows, "columns": columns, "cells": rows * columns}
    for unit, most in zip(sizes, (MAX_ROWS, MAX_COLUMNS, MAX_CELLS), strict=True):
        if sizes[unit] > most:
            raise InputError(f"{origin} has more than the limit of {most:,} {unit}; use fewer")
