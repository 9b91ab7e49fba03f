"""Parses cells as numbers, categories or gaps (missing values)."""

import logging
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Literal

import numpy as np

from robocsl.core.arrays import Floats
from robocsl.core.labels import category_key, fold
from robocsl.core.table import Column

Mark = Literal["point", "comma"]
"""The decimal separator of a table."""
MARKS: tuple[Mark, ...] = ("point", "comma")

GAPS = ("?", "NA", "N/A", "#N/A", "<NA>", "NaN", "null")
GAPS_AMONG_NUMBERS = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "none", "missing", "unknown")
"""These could be categories, so they count as gaps only in a column of numbers."""

_log = logging.getLogger(__name__)
_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_CURRENCY = re.compile(r" ?[$€£¥] ?")


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|\d*"
    return re.compile(rf"([-+]?)({whole})(?:[{decimal}](\d*))?(e[-+]?\d+)?( ?%)?")


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


def number(text: str, mark: Mark) -> float | None:
    """Parse a number as a spreadsheet would show it. None if the text is not a finite number.

    >>> number("1.234,5 €", "comma"), number("12%", "point"), number("1,5", "point")
    (1234.5, 0.12, None)
    """
    match = _GRAMMARS[mark].fullmatch(_CURRENCY.sub("", fold(text).translate(_SIGNS), count=1))
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, fraction, exponent, percent = match.groups("")
    value = float(f"{sign}{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")
    if percent:
        value = float(Decimal(repr(value)) / 100)
    return value if math.isfinite(value) else None


def numbers(cells: Sequence[str], mark: Mark, gaps: Collection[str]) -> Floats | None:
    """The cells as numbers with NaN for gaps, or None if one of them is neither."""
    values = _plain_numbers(cells, mark, gaps)
    if values is None:
        known: dict[str, float] = {}
        for cell in dict.fromkeys(cells):
            value = number(cell, mark)
            if value is None and not is_gap(cell, gaps):
                return None
            known[cell] = math.nan if value is None else value
        values = np.array([known[cell] for cell in cells])
    return without_gaps(values, gaps)


def without_gaps(values: Floats, gaps: Collection[str]) -> Floats:
    """The numbers, with NaN for each that stands for a gap, such as -999."""
    stand_ins = _stand_ins(frozenset(gaps))
    return np.where(np.isin(values, stand_ins), math.nan, values) if stand_ins else values


@cache
def _stand_ins(gaps: frozenset[str]) -> list[float]:
    return [value for gap in gaps if (value := number(gap, "point")) is not None]


def _plain_numbers(cells: Sequence[str], mark: Mark, gaps: Collection[str]) -> Floats | None:
    """A fast path, for a column with no thousands separator, currency or percentage."""
    joined = "\0".join(cells)
    if "_" in joined or (mark == "comma" and "." in joined):
        return None
    plain = cells if mark == "point" else joined.replace(",", ".").split("\0")
    spelt = dict.fromkeys(["", *gaps, *map(str.upper, gaps)], "nan")
    try:
        values = np.array(list(map(float, map(spelt.get, plain, plain))))
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


@cache
def gap_texts(given: tuple[str | None, ...] | None, among_numbers: bool) -> frozenset[str]:
    """The `given` texts for a missing value, or else the usual ones, folded."""
    usual = GAPS + GAPS_AMONG_NUMBERS * among_numbers
    return frozenset(fold(gap or "null") for gap in (usual if given is None else given))


def is_gap(cell: str, gaps: Collection[str]) -> bool:
    """Whether the cell is empty or one of `gaps`, which must be folded already."""
    return not cell.strip() or fold(cell) in gaps


def categories(
    cells: Sequence[str], known: Collection[str], gaps: Collection[str], exact: bool, where: str
) -> Column:
    """The cells as text, with None for gaps and one spelling for each category.

    That is the spelling in `known`, or else the most common one.
    """
    key = str.strip if exact else category_key
    spellings = {key(name): name for name in known}
    as_known = {name.strip(): name for name in known}
    read: dict[str, str | None] = {}
    for cell, _ in Counter(cells).most_common():
        if cell.strip() in as_known:
            read[cell] = as_known[cell.strip()]
        elif (found := key(cell)) not in spellings and is_gap(cell, gaps):
            read[cell] = None
        else:
            read[cell] = spellings.setdefault(found, _usual_spelling(cell, found))
    _warn_of_lookalikes(read, where)
    return np.array([read[cell] for cell in cells], object)


def _usual_spelling(cell: str, key: str) -> str:
    """`1.0` becomes `1`, since many programs write whole numbers as floats."""
    return key if re.fullmatch(r"-?\d+[.,]0+", cell.strip()) else cell.strip()


def _warn_of_lookalikes(read: Mapping[str, str | None], where: str) -> None:
    seen: dict[str, str] = {}
    for cell, name in read.items():
        if name is not None and seen.setdefault(name, cell.strip()) != cell.strip():
            _log.warning(
                f"{where}: {cell.strip()!r} and {seen[name]!r} are read as the same; "
                "if they differ, set `exact_text: true` in the problem file"
            )
            break
    for name in seen:
        if (bare := name.rstrip(".,;")) != name and bare in seen:
            _log.warning(f"{where}: {name!r} and {bare!r} are read as different; if not, mend one")
            break
