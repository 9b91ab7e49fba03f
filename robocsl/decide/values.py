"""Converts what a program gives, such as a pandas or numpy scalar, to a number or a text."""

import math
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, SupportsFloat

import numpy as np

from robocsl.decide.case import Value
from robocsl.errors import InputError

_EPOCH = datetime(1970, 1, 1)


def is_missing(value: object) -> bool:
    """Whether it is None, NaN, NaT or pandas's NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA is neither equal nor unequal to itself
        return True
    except (ValueError, ArithmeticError):
        return False


def is_moment(value: object) -> bool:
    """Whether it is a date, a timestamp or a pandas Period."""
    return isinstance(value, date | np.datetime64) or hasattr(value, "start_time")


def as_number(value: Any) -> float | None:
    """None unless the value's type is numeric or a time. A moment is its seconds since 1970.

    >>> [as_number(value) for value in (True, timedelta(minutes=2), date(1970, 1, 2), "3")]
    [1.0, 120.0, 86400.0, None]
    """
    if isinstance(value, float):
        return float(value)
    if isinstance(value, str | bytes | complex):
        return None
    value = getattr(value, "start_time", value)
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]") - np.datetime64(_EPOCH)
    elif isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        value = moment - _EPOCH.replace(tzinfo=moment.tzinfo and UTC)
    elif isinstance(value, time):
        value = datetime.combine(_EPOCH, value, None) - _EPOCH
    try:
        if isinstance(value, timedelta):
            return value.total_seconds()
        if isinstance(value, np.timedelta64):
            return float(value / np.timedelta64(1, "s"))
        return float(value) if isinstance(value, SupportsFloat) else None
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def as_text(value: object) -> str:
    """The value as a CSV file would show it.

    >>> as_text(2.0), as_text(math.nan), as_text(datetime(2026, 1, 31)), as_text(b"oak")
    ('2', '', '2026-01-31', 'oak')
    """
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if is_missing(value):
        return ""
    text = str(value).encode(errors="backslashreplace").decode()  # JSON holds no lone surrogate
    if isinstance(value, float | np.floating):
        return text.removesuffix(".0")
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text


def plain_value(feature: str, value: object) -> Value:
    """The value of a feature whose type no table has fixed."""
    if isinstance(value, str):
        return str(value)
    if is_missing(value):
        return None
    number = as_number(value)
    if number is None or math.isinf(number):
        raise InputError(f"{feature} is {value!r:.60}; return a finite number, a text or None")
    return None if math.isnan(number) else number
