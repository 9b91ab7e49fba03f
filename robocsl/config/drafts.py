"""Drafts a problem file for a table, with placeholder costs and a comment on each guess."""

import json
import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import median, mode

from robocsl.decide.labels import category_key, fold
from robocsl.errors import InputError
from robocsl.io.tables import cells
from robocsl.io.tables.columns import ColumnReader, is_declared_text
from robocsl.io.tables.files import STANDARD_INPUT, open_file
from robocsl.io.tables.grids import RULE, Grid, Grids, GridSheet, trimmed
from robocsl.io.tables.headers import fold_name
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet

_LABEL_NAMES = ("label", "class", "target", "diagnosis", "outcome", "grade", "result")
_IDENTIFIER = re.compile(r"(.*[ _.-])?(id|index|serial)|#|level_0|row[ _.]?names|\.\.\.1")
_PLAIN = re.compile(r"[A-Za-z_][\w./-]*( [\w./-]+)*")
_PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm")
_MAX_LABELS = 30
_MIN_ROWS_TO_JUDGE = 10
_MAX_HEADER_SHARE = 0.1
"""Files that were joined repeat their header, but not in more of the rows than this."""
_log = logging.getLogger(__name__)


def draft_problem(
    path: Path, folder: Path, label: str | None = None, encoding: str | None = None
) -> str:
    """The draft's text. It names the table relative to `folder`, where it will be saved."""
    sheet, columns = _find_table(open_file(path, encoding), label)
    origin = sheet.origin
    names = [name for name in dict.fromkeys(sheet.header.names) if name]
    if len(names) < 2:
        raise InputError(f"{origin} has only one column; it needs a label and something to measure")
    target = sheet.header.names[sheet.header.place(label or _guess_label(sheet, names))]
    doubts = _reasons_to_omit(sheet, target, [name for name in names if name != target])
    if all(doubts.values()):
        raise InputError(
            f"{origin} has no column to measure; {next(iter(doubts))!r}, for one: "
            f"{next(iter(doubts.values()))}"
        )
    notes = ["a guess"] * (label is None) + [_describe_labels(sheet, target)]
    images = [name for name, doubt in doubts.items() if not doubt and _holds_pictures(sheet, name)]
    lines = [
        "# A draft. The costs are stand-ins: put in your own, all in one unit.",
        "# data: name the table here, or give --data"
        if path == STANDARD_INPUT
        else f"data: {_scalar(os.path.relpath(path.absolute(), folder.resolve()))}",
        *([f"encoding: {_scalar(encoding)}"] if encoding else []),
        *(["# The table seems to have no header. Rename these, here and below."] * bool(columns)),
        *([f"columns: [{', '.join(columns)}]"] * bool(columns)),
        f"label: {_scalar(target)}  # {'; '.join(notes)}",
        *([f"images: [{', '.join(map(_scalar, images))}]  # paths of pictures"] * bool(images)),
        "error_cost: 100  # of any wrong answer; or {default: cost, actual: {predicted: cost}}",
        "time_cost:",
        "  power: {scale: 1, exponent: 1}  # each second costs 1",
        "  # deadline: {after: 30, penalty: 500}",
        "measurements:  # remove any that is not known before the label is",
    ]
    groups = _groups(
        [name for name, doubt in doubts.items() if not doubt and name not in images], names
    )
    prefix_of = {name: prefix for prefix, members in groups.items() for name in members}
    for name, doubt in doubts.items():
        if (prefix := prefix_of.get(name)) is None:
            entry = f"{_scalar(name)}: {{price: 1, duration: 0}}"
            lines.append(f"  # {entry}  # left out: {doubt}" if doubt else f"  {entry}")
        elif name == groups[prefix][0]:
            listed = ", ".join(map(_scalar, groups[prefix]))
            lines.append(f"  {_scalar(prefix)}: {{price: 1, duration: 0, columns: [{listed}]}}")
    return "\n".join(lines) + "\n"


def _find_table(found: Sheet | Grids, label: str | None) -> tuple[Sheet, list[str]]:
    """The table, and names for its columns if it has no header."""
    if isinstance(found, Sheet):
        return found, []

    def merit(grid: Grid) -> tuple[bool, int, int]:
        rows = _from_header(grid, label)
        # Decimal commas can make as regular a table as the true delimiter, and so can spaces.
        # Spaces split a title too, so such rows count only if they hold no wider table.
        is_prose = grid.delimiter == " " and all(_splits_further(row) for row in rows[-3:])
        length = len(rows) // 2 if is_prose else len(rows)
        return bool(rows) and _names(rows[0], label), length, ",;\t|\x01".find(grid.delimiter)

    grid = max(found, key=merit, default=None)
    if grid is None or not (rows := _from_header(grid, label)):
        raise InputError(
            f"{found[0].origin} holds no table; it needs a label and something to measure"
        )
    first, *below = rows
    if not _names(first, label) and _is_data(first, below, grid.origin):
        columns = [f"column{n}" for n in range(1, len(first) + 1)]
        layout = TableFormat(label=label or columns[-1], columns=tuple(columns))
        return GridSheet(found, columns, layout), columns
    layout = TableFormat(label=label or first[-1])
    return GridSheet(found, [name for name in first if name], layout), []


def _splits_further(row: list[str]) -> bool:
    return any("".join(row).count(delimiter) > len(row) for delimiter in ",;\t|")


def _from_header(grid: Grid, label: str | None) -> list[list[str]]:
    """The early rows of the usual width, from the one that is most like a header."""
    rows = [r for _, r in grid.top() if len(trimmed(r)) > 1 and not RULE.fullmatch("".join(r))]
    if rows and grid.unit == "line":  # a worksheet's rows end at their last value
        usual = mode(map(len, rows))
        used = max(len(trimmed(row)) for row in rows if len(row) == usual)
        rows = [row for row in rows if len(row) in (usual, used)]  # rows may end in a delimiter
    rows = list(map(trimmed, rows))
    filled = [sum(map(bool, row)) for row in rows]
    counts = Counter(cell for row in set(map(tuple, rows)) for cell in enumerate(row) if cell[1])
    has_category = [any(counts[c] > 2 and _is_name(c[1]) for c in enumerate(row)) for row in rows]
    is_case = [
        has or any(map(_is_number, row)) for has, row in zip(has_category, rows, strict=True)
    ]
    merits: list[tuple[bool, bool, int, bool]] = []
    for number, row in enumerate(rows):
        is_full, widest = (
            filled[number] >= 0.75 * median(filled),
            max(filled[number + 1 :], default=0),
        )
        if has_category[number] and any(merit[0] for merit in merits):
            break  # the cases have begun
        names = len(set(filter(_is_name, row)))
        has_index = row[:1] == [""]  # pandas and R leave the index unnamed
        likeness = min(names + has_index, widest) - 2 * (filled[number] - names)
        merits.append(
            (is_full, _names(row, label), likeness, any(is_case[number + 1 : number + 2]))
        )
        if is_full and has_category[number]:
            break
    return rows[merits.index(max(merits)) :] if rows else []


def _is_name(cell: str) -> bool:
    """A cell such as `Date:` begins a note."""
    return not (cells.is_gap(cell, cells.gap_texts()) or _is_number(cell) or cell.endswith(":"))


def _names(row: list[str], label: str | None) -> bool:
    return label is not None and fold_name(label) in map(fold_name, row)


def _guess_label(sheet: Sheet, names: list[str]) -> str:
    known = (name for name in reversed(names) if fold(name) in _LABEL_NAMES)
    filled = (n for n in reversed(names) if n not in sheet.header.index and any(sheet.cells(n)))
    return next(chain(known, filled), names[-1])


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
    alike, gaps = 0, cells.gap_texts()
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
    return cells.any_number(cell) is not None


def _values(sheet: Sheet, name: str) -> list[str]:
    gaps = [fold(gap) for gap in cells.GAPS]
    found = (cell for cell in dict.fromkeys(sheet.cells(name)) if not cells.is_gap(cell, gaps))
    return list({category_key(cell): cell.strip() for cell in found}.values())


def _describe_labels(sheet: Sheet, name: str) -> str:
    values = _values(sheet, name)
    if len(values) > _MAX_LABELS:
        return f"it has {len(values)} values, and each would be a class: is this the right column?"
    return "its classes are " + ", ".join(map(_scalar, values))


def _reasons_to_omit(sheet: Sheet, label: str, names: list[str]) -> dict[str, str | None]:
    """For each column, why it should be left out of the measurements, if it should."""
    repeats = Counter(sheet.header.names)
    undeclared = [n for n in names if repeats[n] == 1 and not is_declared_text(sheet, n)]
    reader = ColumnReader(sheet, TableFormat(label=label), undeclared)
    reasons: dict[str, str | None] = {}
    for name in names:
        try:
            is_text = name not in undeclared or reader.numbers(name) is None
            if is_text and name in undeclared:
                reader.refuse_mistyped_numbers(name)
            reasons[name] = _reason_to_ignore(sheet, name, is_text)
        except InputError as error:
            _log.warning(f"left out of the draft: {error}")
            reasons[name] = " ".join(str(error).removeprefix(sheet.origin).strip(",: ").split())
    return reasons


def _reason_to_ignore(sheet: Sheet, name: str, is_text: bool) -> str | None:
    rows, distinct = len(sheet.lines), len(set(sheet.cells(name)))
    if name in sheet.header.index:
        return "it is the index that pandas saved"
    if distinct == 1 < rows:
        return "it never varies"
    if is_text and _holds_pictures(sheet, name):
        return None
    if distinct == rows and _IDENTIFIER.fullmatch(fold(name)):
        return "it names the rows"
    return "it names the rows" if is_text and distinct == rows >= _MIN_ROWS_TO_JUDGE else None


def _holds_pictures(sheet: Sheet, name: str) -> bool:
    gaps = cells.gap_texts()
    paths = (fold(cell) for cell in sheet.cells(name) if not cells.is_gap(cell, gaps))
    return next(paths, "").endswith(_PICTURES) and all(path.endswith(_PICTURES) for path in paths)


def _scalar(text: str) -> str:
    is_plain = _PLAIN.fullmatch(text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())
