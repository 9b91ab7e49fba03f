"""Parses dates and times that are written as text."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Literal

from dateutil import parser

from robocsl.core.values import as_number

Order = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")

_DIGITS = re.compile(r"(\d{4}|[0-3]?\d)[-/.年] ?([0-3]?\d)[-/.月] ?(\d{4}|\d\d?)日?((?:[T ,].*)?)")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_OTHER = re.compile(  # dateutil alone would also take `May`, `1-2` and `3 m` for dates
    rf"(?i)(\w+,? )?(\d\d?[a-z]*[-/. ]+{_MONTH}|{_MONTH}[-/ ]+\d\d?[a-z]*)[-/, ]+\d\d.*"
    r"|\d\d?\.? (de )?[^\W\d]+\.? (de )?(19|20)\d\d"  # in another language, to be refused
    rf"|(19|20)\d\d-(0\d|1[0-2]|{_MONTH}-\d\d)|{_MONTH}[- ]\d{{4}}|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?"
)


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
