"""Reads a sheet's columns as numbers, categories, labels or groups. An error names its line."""

import logging
import math
import re
from collections.abc import Sequence

import numpy as np

from robocsl.core.arrays import Floats
from robocsl.core.errors import InputError, describe_unknown
from robocsl.core.labels import fold, match_label
from robocsl.core.table import Column, distinct
from robocsl.core.values import as_number, as_text, is_missing
from robocsl.io.tables import cells
from robocsl.io.tables.cells import MARKS, Mark
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet, TypedColumn

MAX_MIXED_NUMBERS = 10
"""A text column with more distinct numbers than this is taken for a numeric one with a typo."""

_SPREADSHEET_ERROR = re.compile(r"[-+]?inf(inity)?|#[a-z/0]+[!?]|#+")
_QUANTITY = re.compile(r"[^\w\s]{0,2}\s?-?\d[\d.,']*(e[-+]?\d+)?\s?[^\d\s]{0,6}")
_THOUSANDS = {"point": ",", "comma": "."}
_log = logging.getLogger(__name__)


class ColumnReader:
    """Reads a sheet's columns. An ambiguous number is read with the other columns' decimal mark."""

    def __init__(self, sheet: Sheet, table_format: TableFormat) -> None:
        self._sheet = sheet
        self._format = table_format
        self._number_gaps = table_format.gap_texts(among_numbers=True)
        self._parsed: dict[str, dict[Mark, Floats]] = {}
        if sheet.rows_without_header:
            self._refuse_a_header()

    def _refuse_a_header(self) -> None:
        """Refuse a first row of only words above a row with numbers: it is an unexpected header."""
        first, *second = (
            [cells.number(cell, mark) is not None for cell in row for mark in MARKS]
            for row in self._sheet.rows_without_header
        )
        filled = not any(
            cells.is_gap(cell, self._number_gaps) for cell in self._sheet.rows_without_header[0]
        )
        if filled and not any(first) and any(map(any, second)):
            raise InputError(
                f"{self._sheet.origin}, {self._sheet.where(0)} looks like a header, but not "
                "the one under `columns` in the problem file; delete it, or use its names"
            )

    def numeric(self, names: Sequence[str]) -> dict[str, Floats]:
        """Those of the columns that hold only numbers and gaps."""
        certain = self._certain_marks(names)
        return {name: self._disambiguate(name, certain) for name in names if self._parses(name)}

    def decimal_mark(self, names: Sequence[str]) -> Mark | None:
        """The mark that these columns show, unless they show both or neither."""
        certain = set() if self._format.decimal else self._certain_marks(names)
        return certain.pop() if len(certain) == 1 else self._format.decimal

    def ungrouped_numbers(self, name: str, mark: Mark) -> Floats | None:
        """The column, if it holds only numbers that need no choice of a thousands separator."""
        numbers = self._parses(name).get(mark)
        texts = [] if numbers is None else self._number_cells(name)[0]
        return None if _THOUSANDS[mark] in "".join(texts) else numbers

    def warn_of_thousands(self, names: Sequence[str], mark: Mark) -> None:
        """Point out a cell such as `1.234` that is over a thousand only because of other cells."""
        pattern = re.compile(rf"\s*-?[1-9]\d{{0,2}}[{_THOUSANDS[mark]}]\d{{3}}\s*")
        for name in names:
            for row, cell in enumerate(self._number_cells(name)[0]):
                if pattern.fullmatch(cell):
                    _log.warning(
                        f"{self._sheet.origin}, {self._sheet.where(row)}, column {name}: "
                        f"{cell.strip()!r} is read as {cells.number(cell, mark):g}, since other "
                        f"numbers have a decimal {mark}, unlike those in training"
                    )
                    return

    def kinds(self, names: Sequence[str]) -> dict[str, type | InputError]:
        """For each column, `float` or `str` as it would be read, or why it would be refused."""
        kinds: dict[str, type | InputError] = {}
        for name in names:
            try:
                kinds[name] = (
                    str if self.is_declared_text(name) or not self._parses(name) else float
                )
            except InputError as error:
                kinds[name] = error
        certain = self._certain_marks([name for name in names if kinds[name] is float])
        for name in names:
            try:
                if kinds[name] is float:
                    self._disambiguate(name, certain)
                elif kinds[name] is str and not self.is_declared_text(name):
                    self.refuse_mistyped_numbers(name)
            except InputError as error:
                kinds[name] = error
        return kinds

    def is_declared_text(self, name: str) -> bool:
        """Whether the column's type says so. Ordered numbers stay numbers, in their own order."""
        typed = self._sheet.typed(name)
        if typed is None or typed.categories is None:
            return False
        numbers = np.array([as_number(each) for each in typed.categories], float)
        is_rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
        return not (typed.is_ordered and is_rising)

    def _certain_marks(self, names: Sequence[str]) -> set[Mark]:
        return {next(iter(parses)) for parses in map(self._parses, names) if len(parses) == 1}

    def _parses(self, name: str) -> dict[Mark, Floats]:
        """The column's values under each decimal mark with which it can be parsed."""
        if name not in self._parsed:
            texts, typed = self._number_cells(name)
            parses = self._parse_texts(texts)
            if typed is not None:
                typed = cells.without_gaps(typed, self._number_gaps)
                parses = {m: np.where(np.isnan(typed), v, typed) for m, v in parses.items()}
            self._parsed[name] = parses
        return self._parsed[name]

    def _number_cells(self, name: str) -> tuple[list[str], Floats | None]:
        """The texts to parse, and the cells that are numbers already, whose texts are empty."""
        typed = self._sheet.typed(name)
        if typed is None:
            return self._sheet.cells(name), None
        numbers = _typed_numbers(typed)
        texts = [""] * len(numbers)
        for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
            texts[row] = "inf" if np.isinf(numbers[row]) else as_text(typed.values[row])
        return texts, numbers

    def _parse_texts(self, texts: list[str]) -> dict[Mark, Floats]:
        gaps, joined = self._number_gaps, "".join(texts)
        if "." not in joined and "," not in joined:
            values = cells.numbers(texts, "point", gaps) if joined else np.full(len(texts), np.nan)
            return {} if values is None else dict.fromkeys(self._format.marks, values)
        # The first few cells usually rule one mark out, which saves a pass over the rest.
        likely = [m for m in self._format.marks if cells.numbers(texts[:20], m, gaps) is not None]
        parses = {mark: cells.numbers(texts, mark, gaps) for mark in likely}
        return {mark: values for mark, values in parses.items() if values is not None}

    def _disambiguate(self, name: str, certain: set[Mark]) -> Floats:
        """Choose between the two readings of a cell such as `1,234`, or refuse it."""
        parses = self._parses(name)
        if len(parses) == 1 or np.array_equal(parses["point"], parses["comma"], equal_nan=True):
            return next(iter(parses.values()))
        if len(certain) == 1:
            return parses[next(iter(certain))]
        row = int(np.flatnonzero(np.abs(parses["point"] - parses["comma"]) > 0)[0])
        cell = self._sheet.cells(name)[row].strip()
        if "." in cell and not certain and self._sheet.delimiter != ";":
            return parses["point"]
        raise self._sheet.refusal(
            row,
            name,
            f"{cell!r} could be {parses['point'][row]:g} or {parses['comma'][row]:g}; "
            "set `decimal: point` or `decimal: comma` in the problem file",
        )

    def refuse_mistyped_numbers(self, name: str) -> None:
        """Refuse a numeric column with a typo, which would become hundreds of categories."""
        texts = {fold(cell) for cell in set(self._sheet.cells(name))} - self._number_gaps - {""}
        alike = sum(bool(_QUANTITY.fullmatch(text)) for text in texts)
        words = (t for t in texts if all(cells.number(t, mark) is None for mark in MARKS))
        only_numbers = all(map(_SPREADSHEET_ERROR.fullmatch, words))
        is_file = self._sheet.delimiter is not None
        if only_numbers or (is_file and alike > max(MAX_MIXED_NUMBERS, len(texts) / 2)):
            fix = "correct it, or list it under `gaps` or the column under `categorical`"
            raise self.not_a_number(name, f"{fix} in the problem file" if is_file else "use NaN")

    def warn_of_numbers_as_text(self, name: str) -> None:
        """One stray `?` makes pandas read a whole column as text. Codes are whole numbers."""
        texts = set(self._sheet.cells(name)) - {""}
        numbers = [n for text in texts if (n := cells.number(text, "point")) is not None]
        are_codes = len(numbers) == len(texts) and all(n.is_integer() for n in numbers)
        if len(numbers) > max(MAX_MIXED_NUMBERS, len(texts) / 2) and not are_codes:
            _log.warning(
                f"{self._sheet.origin}, column {name}: it holds text, so each of its "
                f"{len(numbers):,} numbers is a category; give it a numeric or a categorical type"
            )

    def not_a_number(self, name: str, fix: str) -> InputError:
        texts = self._number_cells(name)[0]
        filled = [t for t in dict.fromkeys(texts) if not cells.is_gap(t, self._number_gaps)]
        faults = {m: [t for t in filled if cells.number(t, m) is None] for m in self._format.marks}
        mark = min(faults, key=lambda mark: len(faults[mark]))
        cell = faults[mark][0]
        problem = f"{cell.strip()!r:.40} is not a number with a decimal {mark}; {fix}"
        return self._sheet.refusal(texts.index(cell), name, problem)

    def text(self, name: str, known: Sequence[str] = ()) -> Column:
        where = f"{self._sheet.origin}, column {name}"
        texts = self._sheet.cells(name)
        return cells.categories(
            texts, known, self._format.gap_texts(), self._format.exact_text, where
        )

    def groups(self, name: str) -> Column:
        """A row with a gap is a group of its own."""
        groups = self.text(name)
        for row in np.flatnonzero(np.equal(groups, np.array(None))).tolist():
            groups[row] = f"({self._sheet.where(row)})"
        return groups

    def labels(self, known: Sequence[str], closed: bool) -> Column:
        """The label column, spelt as in `known`. If `closed`, any other label is refused."""
        labels = self.text(self._format.label, known)
        for label in set(distinct(labels)).difference(known) if known else ():
            labels[labels == label] = match_label(label, known, self._format.exact_text) or label
        for label in distinct(labels) if closed else ():
            if label not in known:
                problem = describe_unknown("label", label, known)
                row = labels.tolist().index(label)
                raise self._sheet.refusal(
                    row, self._format.label, f"{problem}, or add it to `error_cost`"
                )
        return labels


def _typed_numbers(column: TypedColumn) -> Floats:
    """NaN for each cell that is not a number by its type."""
    if column.values.dtype.kind in "biuf":
        return column.values.astype(float)
    return np.array([math.nan if is_missing(v) else as_number(v) for v in column.values], float)
