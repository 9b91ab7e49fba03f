"""The errors that robocsl raises on purpose. Each message names the cause and the fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec
from typing import SupportsIndex

_MAX_CHOICES_SHOWN = 12


class RobocslError(Exception):
    """Base of every deliberate error."""


class InputError(RobocslError, ValueError):
    """An option, file or argument that cannot be used."""


class HardwareError(RobocslError):
    """The robot, or the link to it, has failed."""


class MeasurementError(RobocslError):
    """Raise this from a measuring function when it cannot get a reading for this case."""


class UnfamiliarValueWarning(UserWarning):
    """A value is unlike any in the training table, so the decision may be wrong."""


def describe_unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """An error message for an unknown name, with the nearest match and the valid choices.

    >>> describe_unknown("learner", "cs-id4", ["cs-id3", "tcsc"])
    "unknown learner 'cs-id4'; did you mean 'cs-id3'? Choose from: cs-id3, tcsc"
    """
    valid = list(choices)
    close = get_close_matches(str(name), valid, n=1)
    hint = f"; did you mean {close[0]!r}?" if close else "."
    shown = valid[:_MAX_CHOICES_SHOWN] + ["..."] * (len(valid) > _MAX_CHOICES_SHOWN)
    return f"unknown {kind} {name!r}{hint} Choose from: {', '.join(shown)}"


@contextmanager
def error_context(origin: object) -> Iterator[None]:
    """Prefix the message of any InputError with `origin`, such as a file or a key."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def require_count(what: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, SupportsIndex) or int(value) < 0:
        raise InputError(f"{what} must be a whole number, 0 or more, not {value!r}")


def require_non_negative(what: str, value: float) -> None:
    """Refuse a negative, infinite or NaN amount."""
    if not 0 <= value < float("inf"):
        raise InputError(f"{what} must be a finite number, 0 or more, not {value}")


def require_extra(what: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f"{what} needs an extra: pip install 'robocsl[{extra}]'")


def require_unix(what: str) -> None:
    try:
        import termios  # noqa: F401
    except ImportError:
        raise InputError(f"{what} needs Linux or macOS; on Windows, run robocsl in WSL") from None
