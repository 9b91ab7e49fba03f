"""A table's cells by column, whatever file or program they came from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.core.errors import InputError
from robocsl.core.values import as_text, is_missing
from robocsl.io.tables.headers import Header


@dataclass(frozen=True, eq=False)
class TypedColumn:
    """Cells that have types of their own, as in a DataFrame or a workbook."""

    values: NDArray[Any]
    categories: Sequence[object] | None = None
    """If the column is declared to hold categories: those that the declaration lists."""
    is_ordered: bool = False


class Sheet(ABC):
    origin: str
    """Names the table in messages."""
    header: Header
    lines: Sequence[int]
    """Where each row is, counted in `unit`."""
    unit = "line"
    delimiter: str | None = None
    """None unless the table is a text file or a workbook."""
    empty_lines: Sequence[int] = ()
    """Rows without any value that were skipped between others."""
    rows_without_header: Sequence[Sequence[str]] = ()
    """The first two rows, if no header was found above them."""

    @abstractmethod
    def cells(self, name: str) -> list[str]:
        """The column as text."""

    def typed(self, name: str) -> TypedColumn | None:
        """None if the cells are only text, as in a CSV file."""
        return None

    def where(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def refusal(self, row: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.origin}, {self.where(row)}, column {column}: {problem}")


class TypedSheet(Sheet):
    """A DataFrame, an array or a Parquet file. A column of nothing but text holds categories."""

    unit = "row"

    def __init__(self, origin: str, names: Sequence[str], columns: Sequence[TypedColumn]) -> None:
        self.origin, self.header, self._columns = origin, Header(names, origin), columns
        self.lines = range(1, 1 + (len(columns[0].values) if columns else 0))
        if not self.lines:
            raise InputError(f"{origin} has no rows")

    def cells(self, name: str) -> list[str]:
        return list(map(as_text, self._columns[self.header.place(name)].values))

    def typed(self, name: str) -> TypedColumn:
        column = self._columns[self.header.place(name)]
        if column.categories is None and _is_text(column.values):
            return TypedColumn(column.values, categories=())
        return column


def frame_columns(frame: Any) -> list[TypedColumn]:
    """The columns of a pandas DataFrame."""
    columns = []
    for _, series in frame.items():
        is_plain = isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf"
        values = series.to_numpy() if is_plain else series.astype(object).to_numpy()
        categories = getattr(series.dtype, "categories", None)
        if categories is None:
            columns.append(TypedColumn(values))
        else:
            columns.append(TypedColumn(values, list(categories), bool(series.dtype.ordered)))
    return columns


def object_array(values: Sequence[object]) -> NDArray[Any]:
    """One dimension, even if the values are themselves sequences."""
    return np.fromiter(values, object, len(values))


def _is_text(values: NDArray[Any]) -> bool:
    if values.dtype.kind not in "OUST":
        return False
    are_texts = (isinstance(value, str | bytes) for value in values if not is_missing(value))
    return next(are_texts, False) and all(are_texts)
