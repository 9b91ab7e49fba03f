"""Reads a training table, and fixes the schema by which every later value is read."""

import logging
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from robocsl.arrays import Bools
from robocsl.decide.table import Column, Table, distinct
from robocsl.decide.values import as_text
from robocsl.errors import InputError
from robocsl.io.tables.cells import MARKS, ORDERS
from robocsl.io.tables.columns import ColumnReader, is_declared_text
from robocsl.io.tables.familiar import NumberRange
from robocsl.io.tables.footers import MIN_ROWS, SUMMARY
from robocsl.io.tables.layout import TableFormat, TableSchema
from robocsl.io.tables.sheets import Sheet

MAX_LABELS = 500

_log = logging.getLogger(__name__)


def read_table(
    sheet: Sheet,
    table_format: TableFormat,
    features: Sequence[str],
    labels: Sequence[str] = (),
    categorical: Sequence[str] = (),
    split_by: str | None = None,
    more_columns: Callable[[Sheet, Bools], Mapping[str, Column]] = lambda sheet, rows: {},
) -> tuple[Table, TableSchema]:
    """A table to learn from. If `labels` are given, the rows may hold no others.

    `more_columns` reads the rows that are kept, for columns that the schema does not describe.
    """
    reader = ColumnReader(sheet, table_format)
    found = reader.labels(labels, closed=bool(labels))
    rows = labelled_rows(found, sheet, table_format.label, labels)
    if (count := len(distinct(found))) > MAX_LABELS:
        raise InputError(
            f"{sheet.origin}: column {table_format.label} has {count:,} labels, more than the "
            f"limit of {MAX_LABELS}; name a column of classes, or group its values"
        )
    columns, schema = fit_columns(sheet, table_format, features, rows, categorical)
    columns |= more_columns(sheet, rows)
    return Table(columns, found[rows], reader.groups(split_by)[rows] if split_by else None), schema


def fit_columns(
    sheet: Sheet,
    table_format: TableFormat,
    features: Sequence[str],
    rows: Bools,
    categorical: Sequence[str] = (),
) -> tuple[dict[str, Column], TableSchema]:
    """The features of the chosen `rows`, and the schema that describes them."""
    listed = {sheet.header.place(name) for name in categorical}
    as_categories = {name for name in features if sheet.header.place(name) in listed}
    undeclared = [n for n in features if n not in as_categories and not is_declared_text(sheet, n)]
    reader = ColumnReader(sheet, table_format, undeclared)
    numeric = {n: found for n in undeclared if (found := reader.numbers(n)) is not None}
    columns, levels = {name: found[rows] for name, found in numeric.items()}, {}
    for name in [name for name in features if name not in numeric]:
        typed = sheet.column(name)
        declared = tuple(as_text(c).strip() for c in typed.categories or ())
        if name in undeclared:
            reader.refuse_mistyped_numbers(name)
        if sheet.delimiter is None and name not in as_categories and not declared:
            reader.warn_of_numbers_as_text(name)
        columns[name] = reader.text(name, tuple(filter(None, declared)))[rows]
        if typed.is_ordered and name not in as_categories:
            levels[name] = declared
            ranks = {level: rank for rank, level in enumerate(declared)}
            columns[name] = np.array([ranks.get(level) for level in columns[name]], float)
    numbers = {name: columns[name][~np.isnan(columns[name])] for name in numeric}
    mark = reader.style(MARKS)
    return {name: columns[name] for name in features}, TableSchema(
        **{key: getattr(table_format, key) for key in TableFormat.model_fields},
        categories={n: distinct(column) for n, column in columns.items() if column.dtype == object},
        levels=levels,
        moments=tuple(filter(reader.holds_moments, numeric)),
        ranges={name: NumberRange.of(found) for name, found in numbers.items() if len(found)},
        complete=tuple(name for name in features if not _gaps(columns[name]).any()),
        usual_decimal=mark,
        usual_date_order=reader.style(ORDERS),
        has_thousands=any(mark and reader.grouped(name, mark) for name in numeric),
    )


def labelled_rows(labels: Column, sheet: Sheet, name: str, known: Sequence[str]) -> Bools:
    """A last row whose label no other has is refused if it could be a total or a note."""
    for row in range(max(MIN_ROWS, len(labels) - MIN_ROWS), len(labels)) if sheet.delimiter else ():
        is_apart = sheet.lines[row] - sheet.lines[row - 3] > 3
        is_new = labels[row] not in (None, *known) and (labels == labels[row]).sum() == 1
        if is_new and (is_apart or SUMMARY.search(labels[row])):
            fix = "delete the row, or move it up among the others if it is a case"
            raise sheet.refusal(row, name, f"{labels[row]!r:.40} may be a total or a note; {fix}")
    return filled_rows(labels, sheet, name, "labels")


def filled_rows(column: Column, sheet: Sheet, name: str, kind: str) -> Bools:
    missing = _gaps(column)
    if missing.all():
        raise InputError(f"{sheet.origin}: column {name} holds no {kind}; fill it in")
    if missing.any():
        _log.warning(
            f"{sheet.origin}: left out {missing.sum()} row(s) with no {name}, "
            f"the first on {sheet.where(int(missing.argmax()))}"
        )
    return ~missing


def _gaps(column: Column) -> Bools:
    return np.isin(column, np.array(None)) if column.dtype == object else np.isnan(column)
