"""Parses cells as numbers, dates, categories or gaps (missing values)."""

import logging
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, Literal

import numpy as np
from dateutil import parser

from robocsl.arrays import Floats
from robocsl.decide.labels import category_key, fold
from robocsl.decide.table import Column
from robocsl.decide.values import as_number, as_text, is_missing, is_moment

Mark = Literal["point", "comma"]
"""The decimal separator of a table."""
MARKS: tuple[Mark, ...] = ("point", "comma")
Order = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")
Style = Mark | Order
Gaps = tuple[str | None, ...] | None

GAPS = ("?", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "\\N")
GAPS_AMONG_NUMBERS = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "none", "missing", "unknown")
"""These could be categories, so they count as gaps only in a column of numbers."""

_log = logging.getLogger(__name__)
_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_CURRENCY = re.compile(r" ?[$€£¥] ?")
_DIGITS = re.compile(
    r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{4}|[0-3]?\d)[-/.年] ?([0-3]?\d)[-/.月] ?(\d{4}|\d\d?)日?((?:[T ,].*)?)"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_OTHER = re.compile(  # dateutil alone would also take `May`, `1-2` and `3 m` for dates
    rf"(?i)(\w+,? )?(\d\d?[a-z]*[-/. ]+{_MONTH}|{_MONTH}[-/ ]+\d\d?[a-z]*)[-/, ]+\d\d.*"
    r"|\d\d?\.? (de )?[^\W\d]+\.? (de )?(19|20)\d\d"  # in another language, to be refused
    rf"|\d\d{_MONTH}(19|20)\d\d|(19|20)\d{{6}}T\d{{6}}Z?"
    rf"|(19|20)\d\d-(0\d|1[0-2]|{_MONTH}-\d\d)|{_MONTH}[- ]\d{{4}}|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?"
)


@cache
def _grammar(mark: Mark) -> re.Pattern[str]:
    decimal, thousands = (".", ",") if mark == "point" else (",", ".")
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|\d*"
    return re.compile(rf"([-+]?)({whole})(?:[{decimal}](\d*))?(e[-+]?\d+)?( ?%)?")


@lru_cache(1 << 12)
def number(text: str, mark: Mark) -> float | None:
    """Parse a number as a spreadsheet would show it. None if the text is not a finite number.

    >>> number("1.234,5 €", "comma"), number("12%", "point"), number("1,5", "point")
    (1234.5, 0.12, None)
    """
    match = _grammar(mark).fullmatch(_CURRENCY.sub("", fold(text).translate(_SIGNS), count=1))
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, fraction, exponent, percent = match.groups("")
    value = float(f"{sign}{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")
    if percent:
        value = float(Decimal(repr(value)) / 100)
    return value if math.isfinite(value) else None


def is_like_date(text: str) -> bool:
    return bool(_DIGITS.fullmatch(text.strip()) or _OTHER.fullmatch(text.strip()))


def seconds(text: str, order: Order) -> float | None:
    """Seconds since 1970, or since midnight for a time alone. None if the text is neither.

    >>> seconds("2/1/1970", "dmy"), seconds("Jan 2, 1970 0:01", "dmy"), seconds("13/1/70", "mdy")
    (86400.0, 86460.0, None)
    """
    with suppress(ValueError, OverflowError):
        if match := _DIGITS.fullmatch(text.strip()):
            if order == "ymd" and len(match[1]) < 4 and "-" not in text[:3]:
                return None  # 25/01/27 has its year last, nearly everywhere
            parts = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=False))
            year = parts["y"] if len(parts["y"]) == 4 else datetime.strptime(parts["y"], "%y").year
            text = f"{year}-{parts['m']:0>2}-{parts['d']:0>2}{match[4]}"
            with suppress(ValueError):  # this is much faster than dateutil
                return as_number(datetime.fromisoformat(text))
        if is_like_date(text):
            return as_number(parser.parse(text, default=datetime(1970, 1, 1), tzinfos=_offset))
    return None


def _offset(zone: str | None, offset: int | None) -> int | None:
    if zone and offset is None:
        raise ValueError(f"{zone} names several time zones")
    return offset


def parse(cell: object, style: Style, gaps: Collection[str] = ()) -> float | None:
    """A cell of any type as a number, or as a date in seconds. NaN for a gap, and else None."""
    if isinstance(cell, str | bytes):
        text = as_text(cell)
        value = seconds(text, style) if style in ORDERS else number(text, style)
        return math.nan if value is None and is_gap(text, gaps) else value
    if is_missing(cell):
        return math.nan
    value = as_number(cell) if style in MARKS or is_moment(cell) else None
    return None if value in (math.inf, -math.inf) else value


def any_number(text: str) -> float | None:
    """The text's value in the first style that fits."""
    return next((v for style in MARKS + ORDERS if (v := parse(text, style)) is not None), None)


def numbers(cells: Any, style: Style, gaps: Collection[str]) -> Floats | None:
    """The cells as numbers with NaN for gaps, such as -999. None if one of them is neither."""
    values = _plain_numbers(cells, style, gaps) if style in MARKS else None
    if values is None or np.isinf(values).any():
        parsed = (parse(cell, style, gaps) for cell in cells)
        values = np.array(list(takewhile(lambda value: value is not None, parsed)), float)
    values[np.isin(values, [n for gap in gaps if (n := number(gap, "point")) is not None])] = np.nan
    return values if len(values) == len(cells) else None


def _plain_numbers(cells: Any, mark: Mark, gaps: Collection[str]) -> Floats | None:
    """A fast path, for a column with no thousands separator, currency or percentage."""
    if isinstance(cells, np.ndarray):
        return cells.astype(float) if cells.dtype.kind in "biuf" else None
    joined = "\0".join(cells)
    if "_" in joined or (mark == "comma" and "." in joined):
        return None
    plain = cells if mark == "point" else joined.replace(",", ".").split("\0")
    spelt = dict.fromkeys(["", *gaps, *map(str.upper, gaps)], "nan")
    try:
        return np.array(list(map(float, map(spelt.get, plain, plain))))
    except ValueError:
        return None


def ambiguity(text: str) -> str:
    """What to say of a cell that reads differently in two styles."""
    if (point := number(text, "point")) is None:
        problem, keys = "have the day or the month first", "`date_order: dmy` or `mdy`"
    else:
        problem, keys = f"be {point:g} or {number(text, 'comma'):g}", "`decimal: point` or `comma`"
    return f"{text!r} could {problem}; write it another way, or set {keys} in the problem file"


@cache
def gap_texts(given: Gaps = None, among_numbers: bool = True) -> frozenset[str]:
    """The `given` texts for a missing value, or else the usual ones, folded."""
    usual = GAPS + GAPS_AMONG_NUMBERS * among_numbers
    return frozenset(fold(gap or "null") for gap in (usual if given is None else given))


def is_gap(cell: str, gaps: Collection[str]) -> bool:
    """Whether the cell is empty or one of `gaps`, which must be folded already."""
    return not cell.strip() or fold(cell) in gaps


def categories(cells: list[str], known: Sequence[str], gaps: Gaps, exact: bool, at: str) -> Column:
    """The cells as text, with None for gaps and one spelling for each category.

    That is the spelling in `known`, or else the most common one. Warnings begin with `at`.
    """
    key = str.strip if exact else category_key
    spellings = {key(name): name for name in known}
    as_known = {name.strip(): name for name in known}
    read: dict[str, str | None] = {}
    for cell, _ in Counter(cells).most_common():
        if cell.strip() in as_known:
            read[cell] = as_known[cell.strip()]
        elif (found := key(cell)) not in spellings and is_gap(cell, gap_texts(gaps, False)):
            read[cell] = None
        else:
            is_whole = re.fullmatch(r"-?\d+[.,]0+", cell.strip())  # many programs write 1 as 1.0
            read[cell] = spellings.setdefault(found, found if is_whole else cell.strip())
    _warn_of_lookalikes({cell.strip(): name for cell, name in read.items() if name is not None}, at)
    return np.array([read[cell] for cell in cells], object)


def _warn_of_lookalikes(read: Mapping[str, str], at: str) -> None:
    seen: dict[str, str] = {}
    for cell in [cell for cell, name in read.items() if seen.setdefault(name, cell) != cell][:1]:
        fix = "if they differ, set `exact_text: true` in the problem file"
        _log.warning(f"{at}: {cell!r} and {seen[read[cell]]!r} are read as the same; {fix}")
    for name in seen:
        if (bare := name.rstrip(".,;")) != name and bare in seen:
            _log.warning(f"{at}: {name!r} and {bare!r} are read as different; if not, mend one")
            break
