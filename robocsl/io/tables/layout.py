"""How a problem's table is written and what its columns hold. Every later value is read by it."""

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_serializer

from robocsl.arrays import Bools
from robocsl.decide.case import Value
from robocsl.decide.labels import fold
from robocsl.decide.table import Column
from robocsl.decide.values import as_text, is_missing, is_moment, plain_value
from robocsl.errors import InputError
from robocsl.io.documents import Schema
from robocsl.io.tables import cells
from robocsl.io.tables.cells import MARKS, ORDERS, Mark, Order, Style, is_like_date
from robocsl.io.tables.familiar import NumberRange, Unfamiliar

FIRST_KEYS = frozenset({"label", "columns", "decimal", "gaps", "exact_text", "categories"})
"""What release 1 stored. Any other key is stored only if it says something."""

_BOOLEANS = {"false": 0.0, "true": 1.0, "f": 0.0, "t": 1.0}


def require_encoding(name: str | None) -> str | None:
    try:
        b"a".decode("utf-8" if name is None else name, "replace")
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; give one such as utf-8 or cp1250") from None
    return name


class TableFormat(Schema):
    """What a problem file may say about how its tables are written."""

    label: str
    columns: tuple[str, ...] = ()
    """The names of the columns of a table that has no header."""
    decimal: Mark | None = None
    date_order: Order | None = None
    gaps: tuple[str | None, ...] | None = None
    exact_text: bool = False
    encoding: str | None = None

    _known_encoding = field_validator("encoding")(require_encoding)

    def styles(self, choices: Sequence[Style] = MARKS + ORDERS) -> list[Style]:
        """Those of the `choices` that `decimal` and `date_order` allow."""
        return [s for s in choices if s == ((self.decimal if s in MARKS else self.date_order) or s)]


class TableSchema(TableFormat):
    """The format and the column types of a training table. Policies and models store it."""

    categories: dict[str, tuple[str, ...]]
    """Each text feature's known values. Every other feature is numeric."""
    levels: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Ordered categories, from the lowest. Such a feature's number is the level's rank, from 0."""
    moments: tuple[str, ...] = ()
    """The features that are dates or timestamps. Their numbers are seconds since 1970."""
    ranges: dict[str, NumberRange] = Field(default_factory=dict)
    complete: tuple[str, ...] = ()
    """The features that had no gap."""
    usual_decimal: Mark | None = None
    """The decimal mark that the training table's numbers showed."""
    has_thousands: bool = False
    """Whether they used the other mark to separate thousands."""
    usual_date_order: Order | None = None

    @model_serializer(mode="wrap")
    def _without_empty_keys(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value or key in FIRST_KEYS}

    def read(self, feature: str, given: object) -> Value:
        """Convert one value from a person or a function, and warn if it is unfamiliar."""
        value, report = self.checked(feature, given)
        if report:
            report.warn()
        return value

    def checked(self, feature: str, given: object) -> tuple[Value, Unfamiliar | None]:
        """One value, and the report on it if it is unfamiliar."""
        value = self.convert(feature, given)
        column = np.array([value], object if feature in self.categories else float)
        is_odd = self.unfamiliar(feature, column)[0]
        report = self.report(feature, 1, given, "") if is_odd else None
        return None if value == math.inf else value, report

    def convert(self, feature: str, given: object, style: Style | None = None) -> Value:
        """The value of one cell. `style` is that of its file, if that is known."""
        if is_missing(given):
            return None
        if feature in self.categories:
            return self._category(given, self.categories[feature])
        if feature in self.levels:
            levels = self.levels[feature]
            if (level := self._category(given, levels)) in levels:
                return float(levels.index(level))
            return None if level is None else math.inf  # to be reported, and then read as a gap
        is_text = isinstance(given, str | bytes)
        cell = as_text(given).strip() if is_text else plain_value(feature, given)
        number, seen = self._number(feature, cell, style), self.ranges.get(feature)
        is_date = is_moment(given) or is_like_date(as_text(given))
        if seen and is_date != (feature in self.moments) and seen.rules_out_seconds(number):
            fix = "dates and serial numbers do not mix, as day 0 varies; format it as in training"
            raise InputError(f"{feature}: {as_text(given)!r}: {fix}; {self._held(feature)}")
        return None if math.isnan(number) else number

    def unfamiliar(self, feature: str, column: Column) -> Bools:
        """Which of these converted values are unlike any in training."""
        is_complete = feature in self.complete
        if feature in self.categories:
            known = {*self.categories[feature], *([] if is_complete else [None])}
            return np.array([value not in known for value in column.tolist()], bool)
        odd: Bools = np.isinf(column) | (np.isnan(column) & is_complete)
        return odd | self.ranges[feature].unfamiliar(column) if feature in self.ranges else odd

    def report(self, feature: str, count: int, example: object, where: str) -> Unfamiliar:
        """`example` is a cell as it was given, and `where` says where it is, if anywhere."""
        text = as_text(example).strip()
        shown = f"{text!r:.40}" if text else "an empty value"
        many = f"{count:,} value(s) unlike any in training, such as {shown} on {where}"
        found = many if where else f"{shown} is unlike any value in training"
        return Unfamiliar(feature, count, text, f"{feature}: {found}; {self._held(feature)}")

    def including(self, values: Mapping[str, Value]) -> Self:
        """The schema after one more training row."""
        categories, ranges = dict(self.categories), dict(self.ranges)
        for feature, value in values.items():
            if isinstance(value, str):
                categories[feature] = tuple(dict.fromkeys([*categories[feature], value]))
            elif isinstance(value, float | int) and feature in ranges:
                ranges[feature] = ranges[feature].including(value)
        complete = tuple(name for name in self.complete if values.get(name, 0) is not None)
        changes = {"categories": categories, "ranges": ranges, "complete": complete}
        return self.model_copy(update=changes)

    def notes(self) -> list[str]:
        """How the features that are not plain numbers or categories are shown as numbers."""
        notes = [f"{name} is in seconds since 1970-01-01 UTC." for name in self.moments]
        for name, levels in self.levels.items():
            ranks = (f"{rank} is {level}" for rank, level in enumerate(levels))
            notes.append(f"{name} is a rank: {', '.join(ranks)}.")
        return notes

    def _held(self, feature: str) -> str:
        gaps = ", and no gaps" * (feature in self.complete)
        if feature in self.ranges:
            ends = self.ranges[feature].low, self.ranges[feature].high
            if feature in self.moments:
                return "training had {} to {}".format(*np.array(ends).astype("M8[s]")) + gaps
            return "training had {:.12g} to {:.12g}".format(*ends) + gaps
        known = self.categories.get(feature) or self.levels.get(feature, ())
        return f"training had {reprlib.repr(list(known))[1:-1] or 'only gaps'}{gaps}"

    def _category(self, given: object, known: tuple[str, ...]) -> str | None:
        if (text := as_text(given)) in known:
            return text
        found = cells.categories([text], known, self.gaps, self.exact_text, "")[0]
        return None if found is None else str(found)

    def _number(self, feature: str, cell: Value, style: Style | None) -> float:
        """Read `1,234` or `1/2/2026` as training would, if it showed what that means."""
        text, gaps = as_text(cell), cells.gap_texts(self.gaps)
        styles = self.styles() if feature in self.moments else self.styles(MARKS)
        column = [cell] if isinstance(cell, str) else np.array([cell])
        parses = {each: cells.numbers(column, each, gaps) for each in styles}
        found = {each: float(parse[0]) for each, parse in parses.items() if parse is not None}
        if len(set(map(repr, found.values()))) == 1:
            return found.popitem()[1]
        usual = self.usual_decimal or "point"
        mark = usual if self.has_thousands or ("," if usual == "comma" else ".") in text else None
        for each in (style, self.usual_date_order, mark):
            if each in found:
                return found[each]
        if found:
            raise InputError(f"{feature}: {cells.ambiguity(text)}")
        seen = self.ranges.get(feature)  # a CSV file shows a boolean as a word
        if fold(text) in _BOOLEANS and seen and {seen.low, seen.high} <= {0, 1}:
            return _BOOLEANS[fold(text)]
        kind = "timestamp like 2026-01-31 14:05:09" if feature in self.moments else "number"
        raise InputError(f"{feature} must be a {kind}, not {text!r:.40}; give nothing for a gap")
