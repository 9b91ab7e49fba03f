"""Reads further cases of a known task, each cell by the schema that training fixed."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from robocsl.arrays import Bools
from robocsl.decide.table import Column, Table
from robocsl.decide.task import Task
from robocsl.errors import InputError, describe_unknown
from robocsl.io.tables.cells import MARKS, ORDERS, number
from robocsl.io.tables.columns import ColumnReader
from robocsl.io.tables.familiar import Unfamiliar
from robocsl.io.tables.files import open_sheet
from robocsl.io.tables.layout import TableSchema
from robocsl.io.tables.reader import labelled_rows
from robocsl.io.tables.sheets import Sheet
from robocsl.tables.pictures import picture_columns

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Cases(Table):
    unfamiliar: Sequence[Unfamiliar] = ()


def read_cases(path: Path, task: Task, layout: TableSchema, need_labels: bool = True) -> Cases:
    """With `need_labels`, rows without a label are left out. Otherwise no label is read."""
    sheet = open_sheet(path, [*task.by_feature, layout.label], layout)

    def features(rows: Bools) -> Cases:
        cases = read_features(sheet, list(task.without_pictures.by_feature), layout, rows)
        pictures = picture_columns(task.measurements, layout, path, sheet, rows)
        return replace(cases, columns={**cases.columns, **pictures})

    if not need_labels:
        if sheet.empty_lines:
            _log.warning(
                f"{sheet.origin}: {len(sheet.empty_lines)} empty row(s) get no decision and no "
                f"number, the first on {sheet.unit} {sheet.empty_lines[0]}"
            )
        return features(np.ones(len(sheet.lines), bool))
    labels = ColumnReader(sheet, layout).labels(task.labels, closed=bool(task.error_cost.matrix))
    rows = labelled_rows(labels, sheet, layout.label, task.labels)
    if set(task.labels).isdisjoint(labels[rows]):
        problem = describe_unknown("label", labels[rows][0], task.labels)
        raise InputError(f"{sheet.origin}, column {layout.label}: {problem}")
    cases = features(rows)
    new = unknown_labels(labels, task.labels, layout.label, sheet.where)
    return replace(cases, labels=labels[rows], unfamiliar=[*cases.unfamiliar, *new])


def read_features(
    sheet: Sheet, features: Sequence[str], layout: TableSchema, rows: Bools | None = None
) -> Cases:
    """The chosen `rows`, or else all, without labels."""
    kept = np.arange(len(sheet.lines)) if rows is None else np.flatnonzero(rows)
    numeric = [name for name in features if name not in layout.categories | layout.levels]
    reader = ColumnReader(sheet, layout, numeric)
    columns, reports = {}, []
    for name in features:
        column = _read_column(sheet, reader, name, layout)[kept]
        if len(odd := kept[layout.unfamiliar(name, column)]):
            example = sheet.cells(name)[odd[0]]
            reports.append(layout.report(name, len(odd), example, sheet.where(odd[0])))
        columns[name] = column
        if name in layout.levels:
            column[np.isinf(column)] = np.nan
    return Cases(columns, np.full(len(kept), None, object), unfamiliar=reports)


def unknown_labels(
    labels: Column, known: Sequence[str], name: str, where: Callable[[int], str]
) -> list[Unfamiliar]:
    """The report on labels that training did not have, if there are any."""
    schema = TableSchema(label=name, categories={name: tuple(known)})
    odd = np.flatnonzero(schema.unfamiliar(name, labels))
    return [schema.report(name, len(odd), labels[odd[0]], where(odd[0]))] if len(odd) else []


def _read_column(sheet: Sheet, reader: ColumnReader, name: str, layout: TableSchema) -> Column:
    if name in layout.categories:
        return reader.text(name, layout.categories[name])
    # A file may be written another way than training's was. A program's numbers have no such style.
    mark = reader.style(MARKS) if sheet.delimiter else None
    style = reader.style(ORDERS) if name in layout.moments else mark
    if name not in layout.levels and reader.holds_moments(name) == (name in layout.moments):
        if sheet.delimiter == ";" and not (mark or layout.usual_decimal or name in layout.moments):
            reader.numbers(name)  # refuses `1.234`, which is often over a thousand in such a file
        if mark and mark != (layout.usual_decimal or "point"):
            grouped = reader.grouped(name, mark)
            for cell in [c for c in grouped if number(c, "point") and number(c, "comma")][:1]:
                problem = f"{cell!r} is read as {number(cell, mark):g}, to suit the other numbers"
                _log.warning(sheet.refusal(sheet.cells(name).index(cell), name, problem))
        # Where no cell is in doubt, this gives what `convert` would, many times faster.
        styles = layout.styles(ORDERS if name in layout.moments else MARKS)
        first, last = (reader.parses(name).get(style or styles[end]) for end in (0, -1))
        if first is not None and last is not None and np.array_equal(first, last, equal_nan=True):
            return first
    values = []
    for row, cell in enumerate(sheet.column(name).values):
        try:
            values.append(layout.convert(name, cell, style))
        except InputError as error:
            raise sheet.refusal(row, name, str(error).removeprefix(name).lstrip(": ")) from None
    return np.array(values, float)
