"""Reads a training table, and fixes the schema by which every later value is read."""

import logging
from collections.abc import Sequence

import numpy as np

from robocsl.core.arrays import Bools
from robocsl.core.errors import InputError
from robocsl.core.table import Column, Table, distinct
from robocsl.core.values import as_text, is_missing, is_moment
from robocsl.io.tables.columns import ColumnReader
from robocsl.io.tables.familiar import NumberRange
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
) -> tuple[Table, TableSchema]:
    """A table to learn from. If `labels` are given, the rows may hold no others."""
    reader = ColumnReader(sheet, table_format)
    found = reader.labels(labels, closed=bool(labels))
    rows = labelled_rows(found, sheet, table_format.label)
    if (count := len(distinct(found))) > MAX_LABELS:
        raise InputError(
            f"{sheet.origin}: column {table_format.label} has {count:,} labels, more than the "
            f"limit of {MAX_LABELS}; name a column of classes, or group its values"
        )
    columns, schema = fit_columns(sheet, table_format, features, rows, categorical)
    return Table(columns, found[rows], reader.groups(split_by)[rows] if split_by else None), schema


def fit_columns(
    sheet: Sheet,
    table_format: TableFormat,
    features: Sequence[str],
    rows: Bools,
    categorical: Sequence[str] = (),
) -> tuple[dict[str, Column], TableSchema]:
    """The features of the chosen `rows`, and the schema that describes them."""
    reader = ColumnReader(sheet, table_format)
    listed = {sheet.header.place(name) for name in categorical}
    as_categories = {name for name in features if sheet.header.place(name) in listed}
    undeclared = [n for n in features if n not in as_categories and not reader.is_declared_text(n)]
    numeric = reader.numeric(undeclared)
    columns, levels = {}, {}
    for name in features:
        typed = sheet.typed(name)
        declared = tuple(as_text(c).strip() for c in typed.categories or ()) if typed else ()
        if name in numeric:
            columns[name] = numeric[name][rows]
            continue
        if name in undeclared:
            reader.refuse_mistyped_numbers(name)
        if sheet.delimiter is None and name not in as_categories and not declared:
            reader.warn_of_numbers_as_text(name)
        columns[name] = reader.text(name, tuple(filter(None, declared)))[rows]
        if typed and typed.is_ordered and name not in as_categories:
            levels[name] = declared
            ranks = {level: rank for rank, level in enumerate(declared)}
            columns[name] = np.array([ranks.get(level) for level in columns[name]], float)
    numbers = {name: columns[name][~np.isnan(columns[name])] for name in numeric}
    mark = reader.decimal_mark(undeclared)
    return columns, TableSchema(
        **{key: getattr(table_format, key) for key in TableFormat.model_fields},
        categories={n: distinct(column) for n, column in columns.items() if column.dtype == object},
        levels=levels,
        moments=tuple(name for name in numeric if _holds_moments(sheet, name)),
        ranges={name: NumberRange.of(found) for name, found in numbers.items() if len(found)},
        complete=tuple(name for name, column in columns.items() if not _gaps(column).any()),
        usual_decimal=mark,
        has_thousands=any(mark and reader.ungrouped_numbers(n, mark) is None for n in numeric),
    )


def labelled_rows(labels: Column, sheet: Sheet, name: str) -> Bools:
    missing = _gaps(labels)
    if missing.all():
        raise InputError(f"{sheet.origin}: column {name} holds no labels; fill it in")
    if missing.any():
        _log.warning(
            f"{sheet.origin}: left out {missing.sum()} row(s) with no {name}, "
            f"the first on {sheet.where(int(missing.argmax()))}"
        )
    return ~missing


def _gaps(column: Column) -> Bools:
    gaps: Bools = np.equal(column, np.array(None)) if column.dtype == object else np.isnan(column)
    return gaps


def _holds_moments(sheet: Sheet, name: str) -> bool:
    typed = sheet.typed(name)
    filled = (v for v in typed.values if not (is_missing(v) or isinstance(v, str))) if typed else ()
    return is_moment(next(iter(filled), None))
