"""How a problem's table is written and what its columns hold. Every later value is read by it."""

import math
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_serializer

from robocsl.core.arrays import Bools
from robocsl.core.case import Value
from robocsl.core.errors import InputError
from robocsl.core.labels import fold
from robocsl.core.table import Column
from robocsl.core.values import as_number, as_text, is_missing, plain_value
from robocsl.io.documents import Schema
from robocsl.io.tables import cells
from robocsl.io.tables.cells import MARKS, Mark
from robocsl.io.tables.familiar import NumberRange, Unfamiliar

FIRST_KEYS = frozenset({"label", "columns", "decimal", "gaps", "exact_text", "categories"})
"""What release 1 stored. Any other key is stored only if it says something."""

_MAX_CATEGORIES_SHOWN = 6
_BOOLEANS = {"false": 0.0, "true": 1.0}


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
    gaps: tuple[str | None, ...] | None = None
    exact_text: bool = False
    encoding: str | None = None

    _known_encoding = field_validator("encoding")(require_encoding)

    @property
    def marks(self) -> tuple[Mark, ...]:
        return (self.decimal,) if self.decimal else MARKS

    def gap_texts(self, among_numbers: bool = False) -> frozenset[str]:
        """The texts that stand for a missing value, folded."""
        return cells.gap_texts(self.gaps, among_numbers)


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

    def convert(self, feature: str, given: object, mark: Mark | None = None) -> Value:
        """The value of one cell. `mark` is its file's decimal mark, if that is known."""
        if is_missing(given):
            return None
        if feature in self.categories:
            return self._category(given, self.categories[feature])
        if feature in self.levels:
            levels = self.levels[feature]
            level = self._category(given, levels)
            if level in levels:
                return float(levels.index(level))
            return None if level is None else math.inf  # to be reported, and then read as a gap
        if isinstance(given, str | bytes):
            return self._number(feature, as_text(given), mark)
        number = plain_value(feature, given)
        kept = cells.without_gaps(np.array([number], float), self.gap_texts(among_numbers=True))
        return None if np.isnan(kept[0]) else number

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
        if where:
            found = f"{count:,} value(s) unlike any in training, such as {shown} on {where}"
        else:
            found = f"{shown} is unlike any value in training"
        return Unfamiliar(feature, count, text, f"{feature}: {found}; {self._held(feature)}")

    def including(self, values: Mapping[str, Value]) -> Self:
        """The schema after one more training row."""
        categories, ranges = dict(self.categories), dict(self.ranges)
        for feature, value in values.items():
            if isinstance(value, str):
                categories[feature] = tuple(dict.fromkeys([*categories[feature], value]))
            elif value is not None and feature in ranges:
                ranges[feature] = ranges[feature].including(value)
        complete = tuple(name for name in self.complete if values.get(name, 0) is not None)
        return self.model_copy(
            update={"categories": categories, "ranges": ranges, "complete": complete}
        )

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
        more = ["..."] * (len(known) > _MAX_CATEGORIES_SHOWN)
        listed = [*(f"{name!r:.40}" for name in known[:_MAX_CATEGORIES_SHOWN]), *more]
        return f"training had {', '.join(listed) or 'only gaps'}{gaps}"

    def _category(self, given: object, known: tuple[str, ...]) -> str | None:
        if (text := as_text(given)) in known:
            return text
        category: str | None = cells.categories(
            [text], known, self.gap_texts(), self.exact_text, ""
        )[0]
        return category

    def _number(self, feature: str, text: str, mark: Mark | None) -> float | None:
        gaps = self.gap_texts(among_numbers=True)
        parses = {each: cells.numbers([text], each, gaps) for each in self.marks}
        numbers = {each: float(parse[0]) for each, parse in parses.items() if parse is not None}
        if not numbers:
            return self._other_number(feature, text.strip())
        first, last = numbers[next(iter(numbers))], numbers[next(reversed(numbers))]
        if first == last or (math.isnan(first) and math.isnan(last)):
            number = first
        else:
            number = numbers[mark] if mark else self._usual_number(feature, text, numbers)
        return None if math.isnan(number) else number

    def _usual_number(self, feature: str, text: str, numbers: dict[Mark, float]) -> float:
        """Read `1,234` or `1.234` as training would, if it showed what that separator means."""
        if self.has_thousands or ("," if self.usual_decimal == "comma" else ".") in text:
            return numbers[self.usual_decimal or "point"]
        raise InputError(
            f"{feature}: {text.strip()!r} could be {numbers['point']:g} or {numbers['comma']:g}; "
            "write it another way, or set `decimal` in the problem file"
        )

    def _other_number(self, feature: str, text: str) -> float | None:
        """A CSV file shows a timestamp or a boolean as words."""
        seen = self.ranges.get(feature)
        if fold(text) in _BOOLEANS and seen and {seen.low, seen.high} <= {0, 1}:
            return _BOOLEANS[fold(text)]
        if feature not in self.moments:
            raise InputError(
                f"{feature} must be a number, not {text!r:.40}; give nothing for a gap"
            )
        try:
            return as_number(datetime.fromisoformat(text))
        except ValueError:
            raise InputError(
                f"{feature}: {text!r:.40} is not a timestamp like 2026-01-31 14:05:09"
            ) from None
