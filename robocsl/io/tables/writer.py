"""Writes tables as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"(?![-+]\d+\.?\d*\Z)(\s*[=+\-@]|[\t\r])")  # but no signed number


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    >>> to_csv(["label"], [["=1+1"], ["-1"]]).split()
    ['label', "'=1+1", '-1']
    """
    text = io.StringIO()
    escaped = (map(_escape_formula, row) for row in (header, *rows))
    csv.writer(text, lineterminator="\n").writerows(escaped)
    return text.getvalue()


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
