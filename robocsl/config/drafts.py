"""Drafts a problem file for a table, with placeholder costs and a comment on each guess."""

import json
import logging
import os
import re
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path

from robocsl.core.errors import InputError
from robocsl.core.labels import category_key, fold
from robocsl.io.tables import cells
from robocsl.io.tables.columns import ColumnReader
from robocsl.io.tables.files import STANDARD_INPUT, TableFile
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet

_LABEL_NAMES = ("label", "class", "target", "diagnosis", "outcome", "grade", "result")
_IDENTIFIER = re.compile(r"(.*[ _.-])?(id|index|serial)|#|unnamed: 0")
_PLAIN = re.compile(r"[A-Za-z_][\w./-]*( [\w./-]+)*")
_MAX_LABELS = 30
_MIN_ROWS_TO_JUDGE = 10
_MAX_HEADER_SHARE = 0.1
"""Files that were joined repeat their header, but not in more of the rows than this."""
_log = logging.getLogger(__name__)


def draft_problem(
    path: Path, folder: Path, label: str | None = None, encoding: str | None = None
) -> str:
    """The draft's text. It names the table relative to `folder`, where it will be saved."""
    file = TableFile(path, encoding)
    origin, (first, *below) = file.origin, file.top_rows()
    names = [name for name in first if name]
    is_headerless = not file.has_names and _is_data(first, below, origin)
    columns = [f"column{n}" for n in range(1, len(first) + 1)] * is_headerless
    sheet = file.sheet(columns or names, columns)
    names = [name for name in dict.fromkeys(sheet.header.names) if name]
    if len(names) < 2:
        raise InputError(f"{origin} has only one column; it needs a label and something to measure")
    guess = next((name for name in reversed(names) if fold(name) in _LABEL_NAMES), names[-1])
    target = sheet.header.names[sheet.header.place(guess if label is None else label)]
    kinds = ColumnReader(sheet, TableFormat(label=target)).kinds(
        [name for name in names if name != target]
    )
    doubts = {name: _reason_to_omit(sheet, name, kind) for name, kind in kinds.items()}
    if all(doubts.values()):
        raise InputError(
            f"{origin} has no column to measure; {next(iter(doubts))!r}, for one: "
            f"{next(iter(doubts.values()))}"
        )
    notes = ["a guess"] * (label is None) + [_describe_labels(sheet, target)]
    lines = [
        "# A draft. The costs are stand-ins: put in your own, all in one unit.",
        "# data: name the table here, or give --data"
        if path == STANDARD_INPUT
        else f"data: {_scalar(os.path.relpath(path.absolute(), folder.resolve()))}",
        *([f"encoding: {_scalar(encoding)}"] if encoding else []),
        *(["# The table seems to have no header. Rename these, here and below."] * bool(columns)),
        *([f"columns: [{', '.join(columns)}]"] * bool(columns)),
        f"label: {_scalar(target)}  # {'; '.join(notes)}",
        "error_cost: 100  # of any wrong answer; or {default: cost, actual: {predicted: cost}}",
        "time_cost:",
        "  power: {scale: 1, exponent: 1}  # each second costs 1",
        "  # deadline: {after: 30, penalty: 500}",
        "measurements:  # remove any that is not known before the label is",
    ]
    groups = _groups([name for name, doubt in doubts.items() if not doubt], names)
    prefix_of = {name: prefix for prefix, members in groups.items() for name in members}
    for name, doubt in doubts.items():
        if (prefix := prefix_of.get(name)) is None:
            entry = f"{_scalar(name)}: {{price: 1, duration: 0}}"
            lines.append(f"  # {entry}  # left out: {doubt}" if doubt else f"  {entry}")
        elif name == groups[prefix][0]:
            listed = ", ".join(map(_scalar, groups[prefix]))
            lines.append(f"  {_scalar(prefix)}: {{price: 1, duration: 0, columns: [{listed}]}}")
    return "\n".join(lines) + "\n"


def _groups(columns: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    """Columns such as `s1.f1` and `s1.f2`, by the prefix that names their measurement."""
    groups: dict[str, list[str]] = {}
    for name in columns:
        prefix, _, rest = name.partition(".")
        if prefix and rest:
            groups.setdefault(prefix, []).append(name)
    taken = set(map(fold, names))
    # One prefix on every column names the table, and not a measurement.
    return {
        prefix: members
        for prefix, members in groups.items()
        if 1 < len(members) < len(columns) and fold(prefix) not in taken
    }


def _is_data(first: list[str], below: list[list[str]], origin: str) -> bool:
    """Whether the first row is data and not a header. It is if its cells are like those below."""
    filled = list(filter(None, first))
    if 2 * sum(map(_is_number, filled)) >= len(filled) or 2 * len(set(filled)) <= len(filled):
        return True
    if below.count(first) <= max(1, _MAX_HEADER_SHARE * len(below)):
        below = [row for row in below if row != first]
    alike, gaps = 0, cells.gap_texts(None, among_numbers=True)
    for cell, *rest in islice(zip_longest(first, *below, fillvalue=""), len(first)):
        values = [value for value in rest if not cells.is_gap(value, gaps)]
        are_numbers = 2 * sum(map(_is_number, values)) > len(values)
        if are_numbers and not _is_number(cell) and not cells.is_gap(cell, gaps):
            return False
        alike += _is_number(cell) if are_numbers else fold(cell) in map(fold, values)
    if 0 < 2 * alike <= len(filled):
        _log.warning(
            f"{origin}: the first row is taken for the header, though some of it looks like data; "
            "if it is data, name the columns under `columns` in the problem file"
        )
    return 2 * alike > len(filled)


def _is_number(cell: str) -> bool:
    return any(cells.number(cell, mark) is not None for mark in cells.MARKS)


def _values(sheet: Sheet, name: str) -> list[str]:
    gaps = [fold(gap) for gap in cells.GAPS]
    found = (cell for cell in dict.fromkeys(sheet.cells(name)) if not cells.is_gap(cell, gaps))
    return list({category_key(cell): cell.strip() for cell in found}.values())


def _describe_labels(sheet: Sheet, name: str) -> str:
    values = _values(sheet, name)
    if len(values) > _MAX_LABELS:
        return f"it has {len(values)} values, and each would be a class: is this the right column?"
    return "its classes are " + ", ".join(map(_scalar, values))


def _reason_to_omit(sheet: Sheet, name: str, kind: type | InputError) -> str | None:
    """Why a column should be left out of the measurements, if it should."""
    if isinstance(kind, InputError):
        return " ".join(str(kind).removeprefix(sheet.origin).strip(",: ").split())
    rows, distinct = len(sheet.lines), len(set(sheet.cells(name)))
    if distinct == 1 < rows:
        return "it never varies"
    if distinct == rows and _IDENTIFIER.fullmatch(fold(name)):
        return "it names the rows"
    return "it names the rows" if kind is str and distinct == rows >= _MIN_ROWS_TO_JUDGE else None


def _scalar(text: str) -> str:
    is_plain = _PLAIN.fullmatch(text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())
