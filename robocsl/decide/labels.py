"""When two spellings mean the same label. Tables, scenes, feeds and prompts share this rule."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

from robocsl.errors import InputError, describe_unknown

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?")
_WORD_SEPARATORS = re.compile(r"(?<=[^\W_])[-_ ]+(?=[^\W_])")


def fold(text: str) -> str:
    """The text in lower case, with its white space normalised."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def category_key(text: str) -> str:
    """The same for two texts that differ only in case, padding, or how a number is written.

    >>> [category_key(text) for text in (" Good", "1.0", "1,00", "100")]
    ['good', '1', '1', '100']
    """
    folded = fold(text)
    plain = re.sub(r",(0+)$", r".\1", folded) if not folded.endswith(",000") else folded
    if len(plain) > 28 or not _NUMBER.fullmatch(plain):  # Decimal would round a longer one
        return folded
    return f"{Decimal(plain).normalize() + 0:f}"


def match_label(given: str, known: Iterable[str], exact: bool = False) -> str | None:
    """The known label that `given` stands for, if any. The closest spelling wins.

    Unless `exact`, it may differ as `category_key` allows, and in what separates its words.

    >>> match_label(" Top Grip", ["top-grip", "ignore"]), match_label("-1", ["1"])
    ('top-grip', None)
    """
    labels = list(known)
    for key in (str, str.strip) if exact else (str, str.strip, category_key, _words):
        wanted = key(given)
        for label in labels:
            if key(label) == wanted:
                return label
    return None


def require_label(given: object, known: Sequence[str], exact: bool = False) -> str:
    """As `match_label`, but an unknown label is an error."""
    if not isinstance(given, str) or (label := match_label(given, known, exact)) is None:
        raise InputError(describe_unknown("label", given, known))
    return label


def _words(text: str) -> str:
    return _WORD_SEPARATORS.sub(" ", fold(text))
