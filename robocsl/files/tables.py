"""The one way in for tables."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robocsl.core.arrays import Floats
from robocsl.core.case import Value
from robocsl.core.errors import InputError, describe_unknown
from robocsl.core.table import Column, Table
from robocsl.core.task import Task
from robocsl.files import cells
from robocsl.files.cells import Mark
from robocsl.files.documents import Schema
from robocsl.files.sheets import Sheet, fold

MOST_MIXED_NUMBERS = 10
"""A column with text and more distinct numbers than this is a numeric one with a mistake."""

_log = logging.getLogger(__name__)
_MARKS: tuple[Mark, ...] = ("point", "comma")
_FAILED_SUM = re.compile(r"[-+]?inf(inity)?|#[a-z/0]+[!?]|#+")
_QUANTITY = re.compile(r"[^\w\s]{0,2}\s?-?\d[\d.,']*(e[-+]?\d+)?\s?[^\d\s]{0,6}")


class Style(Schema):
    """What a problem file may say about how its tables are written."""

    label: str
    columns: tuple[str, ...] = ()
    """The names of the columns of a table that has no header."""
    decimal: Mark | None = None
    gaps: tuple[str | None, ...] | None = None
    exact_text: bool = False


class Layout(Style):
    """All that is needed, beside the task, to read more cases as the first table was read."""

    categories: dict[str, tuple[str, ...]]
    """Each text feature's known values. Every other feature is numeric."""


def read_table(
    sheet: Sheet,
    style: Style,
    features: Sequence[str],
    labels: Sequence[str] = (),
    categorical: Sequence[str] = (),
    split_by: str | None = None,
) -> tuple[Table, Layout]:
    """A table to learn from. If `labels` are given, the rows may hold no others."""
    reader = _Reader(sheet, style)
    as_text = {sheet.place(name) for name in categorical}
    numeric = reader.numeric([name for name in features if sheet.place(name) not in as_text])
    columns = {}
    for name in features:
        if name not in numeric and sheet.place(name) not in as_text:
            reader.refuse_spoilt_numbers(name)
        columns[name] = numeric[name] if name in numeric else reader.text(name)
    groups = None if split_by is None else reader.groups(split_by)
    table = reader.labelled(Table(columns, reader.labels(labels, closed=bool(labels)), groups))
    known = {name: distinct(table.columns[name]) for name in features if name not in numeric}
    told = {key: getattr(style, key) for key in Style.model_fields}
    return table, Layout(**told, categories=known)


def read_cases(path: Path, task: Task, layout: Layout, need_labels: bool = True) -> Table:
    """Further cases of a known task.

    With `need_labels`, rows without a label are left out. Without, every row is kept, and its
    label is None where the cell is empty or there is no such column.
    """
    features = list(task.by_feature)
    sheet = Sheet(path, [*features, layout.label], layout.columns)
    reader = _Reader(sheet, layout)
    numeric = reader.numeric([name for name in features if name not in layout.categories])
    columns = {}
    for name in features:
        if name in layout.categories:
            columns[name] = reader.text(name, layout.categories[name])
        elif name in numeric:
            columns[name] = numeric[name]
        else:
            raise reader.not_a_number(name, "correct it, or leave the cell empty")
    if not need_labels and layout.label not in sheet:
        return Table(columns, np.full(len(sheet.lines), None, object))
    labels = reader.labels(task.labels, closed=need_labels and bool(task.error_cost.matrix))
    if not need_labels:
        return Table(columns, labels)
    table = reader.labelled(Table(columns, labels))
    if set(task.labels).isdisjoint(table.labels):
        problem = describe_unknown("label", table.labels[0], task.labels)
        raise InputError(f"{path}, column {layout.label}: {problem}")
    return table


def read_numbers(sheet: Sheet, name: str, fix: str) -> Floats:
    """One column that must be numeric. `fix` ends the message if it is not."""
    reader = _Reader(sheet, Style(label=name))
    if found := reader.numeric([name]):
        return found[name]
    raise reader.not_a_number(name, fix)


def column_kinds(sheet: Sheet, style: Style, names: Sequence[str]) -> dict[str, type | InputError]:
    """For each column, `float` or `str` as it would be read, or else why it would be refused."""
    reader = _Reader(sheet, style)
    readings = {name: reader.readings(name) for name in names}
    certain = _certain_marks(readings)
    kinds: dict[str, type | InputError] = {}
    for name, ways in readings.items():
        try:
            reader.settle(name, ways, certain) if ways else reader.refuse_spoilt_numbers(name)
            kinds[name] = float if ways else str
        except InputError as error:
            kinds[name] = error
    return kinds


def read_value(text: str, feature: str, layout: Layout) -> Value:
    """One typed value, read as it would be in a table."""
    if feature in layout.categories:
        known, gaps = layout.categories[feature], _gaps(layout)
        category: Value = cells.categories([text], known, gaps, layout.exact_text, feature)[0]
        return category
    gaps = _gaps(layout, among_numbers=True)
    ways = (cells.numbers([text], mark, gaps) for mark in _marks(layout))
    values = [float(way[0]) for way in ways if way is not None]
    if not values:
        raise InputError(f"{feature} must be a number, not {text!r:.40}; give nothing for a gap")
    if "." not in text and abs(values[0]) > abs(values[-1]):
        raise InputError(f"{feature}: {text!r} could be {values[0]:g} or {values[-1]:g}; type one")
    return None if np.isnan(values[0]) else values[0]


def distinct(column: Column) -> tuple[str, ...]:
    """A text column's values in order of appearance, which does not depend on their coding."""
    return tuple(value for value in dict.fromkeys(column.tolist()) if value is not None)


def _marks(style: Style) -> tuple[Mark, ...]:
    return (style.decimal,) if style.decimal else _MARKS


def _certain_marks(readings: dict[str, dict[Mark, Floats]]) -> set[Mark]:
    return {next(iter(ways)) for ways in readings.values() if len(ways) == 1}


def _gaps(style: Style, among_numbers: bool = False) -> frozenset[str]:
    usual = cells.GAPS + cells.GAPS_AMONG_NUMBERS * among_numbers
    return frozenset(fold(gap or "null") for gap in (usual if style.gaps is None else style.gaps))


class _Reader:
    def __init__(self, sheet: Sheet, style: Style) -> None:
        self._sheet = sheet
        self._style = style
        self._marks = _marks(style)
        self._number_gaps = _gaps(style, among_numbers=True)
        if sheet.is_headerless:
            self._refuse_a_header()

    def _refuse_a_header(self) -> None:
        """Words alone, above a row with numbers, are the names of columns and not a case."""
        first, *second = (
            [cells.number(cell, mark) is not None for cell in row for mark in _MARKS]
            for row in self._sheet.first_rows
        )
        filled = not any(
            cells.is_gap(cell, self._number_gaps) for cell in self._sheet.first_rows[0]
        )
        if filled and not any(first) and any(map(any, second)):
            raise InputError(
                f"{self._sheet.path}, line {self._sheet.lines[0]} looks like a header, but not "
                "the one under `columns` in the problem file; delete it, or use its names"
            )

    def numeric(self, names: Sequence[str]) -> dict[str, Floats]:
        """Those of the columns that hold only numbers and gaps."""
        readings = {name: self.readings(name) for name in names}
        certain = _certain_marks(readings)
        columns = {}
        for name, ways in readings.items():
            if ways:
                columns[name] = self.settle(name, ways, certain)
        return columns

    def readings(self, name: str) -> dict[Mark, Floats]:
        """The column under each decimal mark that makes sense of it."""
        texts = self._sheet.cells(name)
        gaps, joined = self._number_gaps, "".join(texts)
        if "." not in joined and "," not in joined:
            values = cells.numbers(texts, "point", gaps)
            return {} if values is None else dict.fromkeys(self._marks, values)
        # The first few cells usually rule one mark out, which saves a pass over the rest.
        likely = [m for m in self._marks if cells.numbers(texts[:20], m, gaps) is not None]
        ways = {mark: cells.numbers(texts, mark, gaps) for mark in likely}
        return {mark: values for mark, values in ways.items() if values is not None}

    def settle(self, name: str, ways: dict[Mark, Floats], certain: set[Mark]) -> Floats:
        """`1,234` is read as the other columns are written; failing that, it is refused."""
        if len(ways) == 1 or np.array_equal(ways["point"], ways["comma"], equal_nan=True):
            return next(iter(ways.values()))
        if len(certain) == 1:
            return ways[next(iter(certain))]
        row = int(np.flatnonzero(np.abs(ways["point"] - ways["comma"]) > 0)[0])
        cell = self._sheet.cells(name)[row].strip()
        if "." in cell and not certain and self._sheet.delimiter != ";":
            return ways["point"]
        raise self._sheet.refusal(
            row,
            name,
            f"{cell!r} could be {ways['point'][row]:g} or {ways['comma'][row]:g}; "
            "set `decimal: point` or `decimal: comma` in the problem file",
        )

    def refuse_spoilt_numbers(self, name: str) -> None:
        """One slip must not turn a column of numbers into hundreds of categories."""
        texts = {fold(cell) for cell in set(self._sheet.cells(name))} - self._number_gaps - {""}
        alike = sum(bool(_QUANTITY.fullmatch(text)) for text in texts)
        words = (t for t in texts if all(cells.number(t, mark) is None for mark in _MARKS))
        only_numbers = all(map(_FAILED_SUM.fullmatch, words))
        if only_numbers or alike > max(MOST_MIXED_NUMBERS, len(texts) / 2):
            fix = "correct it, or list it under `gaps` or the column under `categorical`"
            raise self.not_a_number(name, f"{fix} in the problem file")

    def not_a_number(self, name: str, fix: str) -> InputError:
        texts = self._sheet.cells(name)
        filled = [t for t in dict.fromkeys(texts) if not cells.is_gap(t, self._number_gaps)]
        faults = {m: [t for t in filled if cells.number(t, m) is None] for m in self._marks}
        mark = min(faults, key=lambda mark: len(faults[mark]))
        cell = faults[mark][0]
        problem = f"{cell.strip()!r:.40} is not a number with a decimal {mark}; {fix}"
        return self._sheet.refusal(texts.index(cell), name, problem)

    def text(self, name: str, known: Sequence[str] = ()) -> Column:
        where = f"{self._sheet.path}, column {name}"
        texts = self._sheet.cells(name)
        return cells.categories(texts, known, _gaps(self._style), self._style.exact_text, where)

    def groups(self, name: str) -> Column:
        """A row with a gap is a group of its own."""
        groups = self.text(name)
        for row in np.flatnonzero(np.equal(groups, np.array(None))):
            groups[row] = f"(line {self._sheet.lines[row]})"
        return groups

    def labels(self, known: Sequence[str], closed: bool) -> Column:
        labels = self.text(self._style.label, known)
        for label in distinct(labels) if closed else ():
            if label not in known:
                problem = describe_unknown("label", label, known)
                row = labels.tolist().index(label)
                raise self._sheet.refusal(
                    row, self._style.label, f"{problem}, or add it to `error_cost`"
                )
        return labels

    def labelled(self, table: Table) -> Table:
        """The rows that have a label."""
        sheet, name = self._sheet, self._style.label
        missing = np.equal(table.labels, np.array(None))
        if missing.all():
            raise InputError(f"{sheet.path}: column {name} holds no labels; fill it in")
        if not missing.any():
            return table
        _log.warning(
            f"{sheet.path}: left out {missing.sum()} row(s) with no {name}, "
            f"the first on line {sheet.lines[missing.argmax()]}"
        )
        return table.take(np.flatnonzero(~missing))
