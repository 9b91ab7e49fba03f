"""Reads a sheet's columns as numbers, categories, labels or groups. An error names its line."""

import logging
import re
from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.labels import fold, match_label
from robocsl.decide.table import Column, distinct
from robocsl.decide.values import as_number, as_text, is_missing
from robocsl.errors import InputError, describe_unknown
from robocsl.io.tables import cells
from robocsl.io.tables.cells import MARKS, Mark, Order, Style, is_like_date
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet

MAX_MIXED_NUMBERS = 10
"""A text column with more distinct numbers than this is taken for a numeric one with a typo."""

_SPREADSHEET_ERROR = re.compile(r"[-+]?inf(inity)?|#[a-z/0]+[!?]|#+")
_QUANTITY = re.compile(r"[^\w\s]{0,2}\s?-?\d[\d.,']*(e[-+]?\d+)?\s?[^\d\s]{0,6}")
S = TypeVar("S", Mark, Order)
_log = logging.getLogger(__name__)


class ColumnReader:
    """Reads a sheet's columns. An ambiguous number or date is read in the style of the `others`."""

    def __init__(self, sheet: Sheet, table_format: TableFormat, others: Sequence[str] = ()) -> None:
        self._sheet, self._format = sheet, table_format
        self._number_gaps = cells.gap_texts(table_format.gaps)
        self.parses = cache(self._parses)
        self.shown = {next(iter(found)) for found in map(self.parses, others) if len(found) == 1}
        """The styles in which alone some column can be read."""

    def _parses(self, name: str) -> dict[Style, Floats]:
        """The column's values in each style that fits all of it."""
        values = self._sheet.column(name).values
        parses = {s: cells.numbers(values, s, self._number_gaps) for s in self._format.styles()}
        return {style: found for style, found in parses.items() if found is not None}

    def numbers(self, name: str) -> Floats | None:
        """The column, if it holds only numbers or dates, and gaps. An ambiguous one is refused."""
        parses = self.parses(name)
        if not parses:
            return None
        first, *rest = [parses[style] for style in parses if style in self.shown] or parses.values()
        for row in np.flatnonzero(np.any([(v < first) | (v > first) for v in rest], axis=0))[:1]:
            cell = self._sheet.cells(name)[row].strip()
            is_usual = "." in cell and self._sheet.delimiter != ";" and "comma" not in self.shown
            if not (is_usual and "point" in parses):
                raise self._sheet.refusal(row, name, cells.ambiguity(cell))
        return first

    def style(self, choices: Sequence[S]) -> S | None:
        """The one of these styles that is shown, or that the problem file names."""
        allowed = self._format.styles(choices)
        shown = [s for s in choices if s in allowed and (s in self.shown or len(allowed) == 1)]
        return shown[0] if len(shown) == 1 else None

    def holds_moments(self, name: str) -> bool:
        return any(s not in MARKS and not np.isnan(v).all() for s, v in self.parses(name).items())

    def grouped(self, name: str, mark: Mark) -> list[str]:
        """The column's numbers that are written with a thousands separator."""
        values = self._sheet.column(name).values if mark in self.parses(name) else []
        separator = "," if mark == "point" else "."
        return [cell for cell in values if isinstance(cell, str) and separator in cell]

    def refuse_mistyped_numbers(self, name: str) -> None:
        """Refuse numbers or dates with a typo, which would become hundreds of categories."""
        texts = {fold(cell) for cell in set(self._sheet.cells(name))} - self._number_gaps - {""}
        is_file = self._sheet.delimiter is not None
        alike = sum(is_like_date(t) or (is_file and bool(_QUANTITY.fullmatch(t))) for t in texts)
        words = (t for t in texts if all(cells.number(t, mark) is None for mark in MARKS))
        only_numbers = all(map(_SPREADSHEET_ERROR.fullmatch, words))
        if only_numbers or alike > max(MAX_MIXED_NUMBERS, len(texts) / 2):
            keys = "list it under `gaps` or the column under `categorical` in the problem file"
            raise self.not_a_number(name, f"correct it, or {keys if is_file else 'use NaN'}")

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
        values, gaps = self._sheet.column(name).values, self._number_gaps
        styles = self._format.styles()
        unread = {s: [cells.parse(value, s, gaps) is None for value in values] for s in styles}
        style = min(unread, key=lambda style: sum(unread[style]))
        kind = f"number with a decimal {style}" if style in MARKS else "date like 2026-01-31 14:05"
        cell = as_text(values[row := unread[style].index(True)]).strip()
        return self._sheet.refusal(row, name, f"{cell!r:.40} is not a {kind}; {fix}")

    def text(self, name: str, known: Sequence[str] = ()) -> Column:
        where = f"{self._sheet.origin}, column {name}"
        gaps, exact = self._format.gaps, self._format.exact_text
        return cells.categories(self._sheet.cells(name), known, gaps, exact, where)

    def groups(self, name: str) -> Column:
        """A row with a gap is a group of its own."""
        groups = enumerate(self.text(name))
        return np.array([group or f"({self._sheet.where(row)})" for row, group in groups], object)

    def labels(self, known: Sequence[str], closed: bool) -> Column:
        """The label column, spelt as in `known`. If `closed`, any other label is refused."""
        labels = self.text(self._format.label, known)
        for label in set(distinct(labels)).difference(known) if known else ():
            labels[labels == label] = match_label(label, known, self._format.exact_text) or label
        for row, label in enumerate(labels if closed else ()):
            if label is not None and label not in known:
                problem = f"{describe_unknown('label', label, known)}, or add it to `error_cost`"
                raise self._sheet.refusal(row, self._format.label, problem)
        return labels


def is_declared_text(sheet: Sheet, name: str) -> bool:
    """Whether the column's type says so. Text may be dates, and ordered numbers stay numbers."""
    if sheet.delimiter:
        return False
    if (typed := sheet.column(name)).categories is None:
        filled = (v for v in typed.values if not is_missing(v))
        texts = (isinstance(v, str | bytes) and not is_like_date(as_text(v)) for v in filled)
        return next(texts, False) and all(texts)
    numbers = np.array([as_number(each) for each in typed.categories], float)
    is_rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return not (typed.is_ordered and is_rising)
