"""Splits a CSV file into columns of text, after finding its delimiter and its header."""

import codecs
import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median
from typing import TYPE_CHECKING, Self

from robocsl.core.errors import InputError
from robocsl.io.tables.headers import Header, fold_name
from robocsl.io.tables.sheets import Sheet
from robocsl.io.text import decode, encoding_of

if TYPE_CHECKING:
    from _csv import Reader

MAX_COLUMNS = 10_000
MAX_TITLE_LINES = 100

_CELLS_A_BATCH = 20_000
_MAX_HEADER_LINES = 20
_SET_ENCODING = "set `encoding` in the problem file, or give --encoding"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Text:
    """The lines of a delimited file."""

    origin: str
    lines: list[str]
    delimiters: str = ",;\t| "
    """Those that it may have."""
    encoding: str = "utf-8"
    is_encoding_given: bool = False

    @classmethod
    def decoded(cls, data: bytes, given: str | None, origin: str) -> Self:
        """With a `given` encoding, a byte that does not fit matters only in a column in use."""
        encoding = codecs.lookup(given or encoding_of(data)).name
        try:
            text = decode(data, encoding, origin, "replace" if given else "strict")
        except InputError as error:
            raise InputError(f"{error}, or {_SET_ENCODING}") from None
        # Files that were joined end to end may each begin with a byte-order mark.
        lines = text.replace("\N{BYTE ORDER MARK}", "").split("\n")
        return cls(origin, lines, encoding=encoding, is_encoding_given=bool(given))


class DelimitedSheet(Sheet):
    """A CSV file as text cells. Its header is the early row that has most of the `wanted` names."""

    def __init__(self, text: Text, wanted: Sequence[str], columns: Sequence[str] = ()) -> None:
        self.origin = origin = text.origin
        self.lines: list[int] = []
        self.empty_lines: list[int] = []
        self._encoding, self._is_encoding_given = text.encoding, text.is_encoding_given
        if not any(line.strip() for line in text.lines):
            raise InputError(f"{origin} is empty; it needs a header and rows")
        self.delimiter: str
        self.delimiter, names, start = self._find_header(text, wanted, columns)
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{origin} has more than the limit of {MAX_COLUMNS:,} columns")
        self.header = Header(names, origin)
        # A string a cell would take ten times the file's size, so cells are kept joined.
        self._batches: list[list[str]] = []
        rows = self._rows(text.lines, start)
        first_rows = list(islice(rows, 2))
        self.rows_without_header = first_rows if start == 0 else []
        rows = chain(first_rows, rows)
        while batch := list(islice(rows, _CELLS_A_BATCH // len(names))):
            self._batches.append(["\0".join(cells) for cells in zip(*batch, strict=False)])
        if not self.lines:
            raise InputError(f"{origin} has no rows below its header")
        self.empty_lines = [line for line in self.empty_lines if line < self.lines[-1]]

    def cells(self, name: str) -> list[str]:
        place = self.header.place(name)
        joined = "\0".join(batch[place] for batch in self._batches)
        cells = joined.split("\0")
        for cell in () if joined.isascii() else dict.fromkeys(cells):
            if problem := self._garbling(cell):
                raise self.refusal(cells.index(cell), name, problem)
        return cells

    def _garbling(self, cell: str) -> str | None:
        """Why the cell is not what its writer meant, if it is not."""
        if self._is_encoding_given and "\N{REPLACEMENT CHARACTER}" in cell:
            return f"{cell!r:.40} is not in the encoding {self._encoding}; {_SET_ENCODING}"
        if self._encoding == "cp1252" and not self._is_encoding_given and not cell.isascii():
            with suppress(UnicodeError):
                meant = cell.encode("cp1252").decode()
                return (
                    f"{meant!r:.40} is UTF-8, but a byte elsewhere in the file is not, so it reads "
                    f"as {cell!r:.40}; name the encoding utf-8: {_SET_ENCODING}"
                )
        return None

    def _find_header(
        self, text: Text, wanted: Sequence[str], columns: Sequence[str]
    ) -> tuple[str, list[str], int]:
        """The delimiter, the column names, and the number of lines above the first row."""
        names = {fold_name(name) for name in wanted}
        first = next(number for number, line in enumerate(text.lines) if line.strip())
        top = text.lines[first : first + MAX_TITLE_LINES + 1]
        best, widths = (0, ",", [""], 0), []
        for delimiter in text.delimiters:
            for end, row in _records(top, delimiter):
                found = len(names.intersection(map(fold_name, row[: MAX_COLUMNS + 1])))
                if found > best[0]:
                    best = (found, delimiter, _trimmed(row), first + end)
                widths.append((delimiter, len(row) if delimiter != " " else len(_trimmed(row))))
                if found == len(names):
                    return best[1:]
        plain = [name for name in names if not set(name) & set("*?[")]
        if columns and best[0] <= len(plain) / 2:
            delimiter = max(text.delimiters, key=lambda d: widths.count((d, len(columns))))
            return delimiter, list(columns), 0
        if not best[0]:
            raise InputError(
                f"{self.origin}: found no header that names {wanted[0]!r} or any other wanted "
                "column; add one, or name the table's columns under `columns` in the problem file"
            )
        return best[1:]

    def _rows(self, text: list[str], start: int) -> Iterator[list[str]]:
        width, comments, has_marked_row = len(self.header.names), [], False
        starts = {_rough(name) for name in self.header.names}
        for line, row in self._body(text, start):
            if not any(map(str.strip, row)):
                if self.lines and max(len(row), 1) == width:
                    self.empty_lines.append(line)
            elif _rough(row[0]) in starts and self._is_header(line, row):
                continue
            elif len(row) >= width and not any(map(str.strip, row[width:])):
                has_marked_row |= row[0].startswith("#")
                self.lines.append(line)
                yield row
            elif row[0].startswith("#") and not (len(row) > 1 and re.match(r"#\d", row[0])):
                comments.append((line, row))
            else:
                raise self._wrong_width(line, row)
        for line, row in comments:
            if has_marked_row:  # then this is more likely a damaged row than a comment
                raise self._wrong_width(line, row)
            if len(row) > 1 and not re.match(r"#+( |$)", row[0]):
                _log.warning(f"{self.origin}: skipped {self.unit} {line} as a comment")

    def _body(self, text: list[str], start: int) -> Iterator[tuple[int, list[str]]]:
        """Each record, with the line on which it starts."""
        end, reader = start, _reader(islice(text, start, None), self.delimiter)
        try:
            for row in reader:
                line, end = end + 1, start + reader.line_num
                if end > line:  # an unclosed quote would swallow the rows below it
                    list(_reader(text[line - 1 : end], self.delimiter, strict=True))
                yield line, row
        except csv.Error as error:
            line = end + 1 if start + reader.line_num > end else line
            raise InputError(
                f"{self.origin}, line {line}: {error}; look for a quote that is never closed"
            ) from None

    def _is_header(self, line: int, row: list[str]) -> bool:
        """Whether the row repeats the header, as where two files were joined."""
        found, names = (list(map(fold_name, each)) for each in (_trimmed(row), self.header.names))
        if found != names and sorted(found) == sorted(names):
            raise InputError(
                f"{self.origin}, {self.unit} {line}: a second header has the columns in another "
                "order; give all rows the same order"
            )
        return found == names

    def _wrong_width(self, line: int, row: list[str]) -> InputError:
        return InputError(
            f"{self.origin}, {self.unit} {line}: {len(row)} cells where there are "
            f"{len(self.header.names)} columns; mend the row, and quote any cell that holds "
            f"{self.delimiter!r}"
        )


def top_rows(text: Text) -> list[list[str]]:
    """The early rows of the usual width, from the first that is well filled."""
    top = list(islice(filter(str.strip, text.lines), 2 * MAX_TITLE_LINES))
    best: tuple[int, list[list[str]]] = (0, [])
    for delimiter in text.delimiters:
        rows = [row for _, row in _records(top, delimiter) if len(_trimmed(row)) > 1]
        widths = Counter(map(len, rows))
        for width, count in widths.most_common(1):
            # Decimal commas can make as regular a table as the true delimiter, and so can spaces.
            if count > best[0] or (count == best[0] and delimiter != " "):
                best = count, [row for row in rows if len(row) == width]
    if not best[1]:
        raise InputError(f"{text.origin} holds no table; it needs a label and something to measure")
    filled = [sum(bool(cell.strip()) for cell in row) for row in best[1]]
    least = 0.75 * median(filled)
    first = next(number for number, count in enumerate(filled) if count >= least)
    return list(map(_trimmed, best[1][first:]))


def _rough(name: str) -> str:
    """Much quicker than `fold_name`, and equal for the spellings of a name that programs write."""
    return name.strip().lower().replace("_", " ")


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> "Reader":
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _records(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The CSV record that starts on each line, and the line on which it ends.

    Each is parsed separately, so that a stray quote in a title cannot hide the header.
    """
    for start in range(len(lines)):
        reader = _reader(lines[start : start + _MAX_HEADER_LINES], delimiter)
        with suppress(csv.Error):
            row = next(reader)
            yield start + reader.line_num, row


def _trimmed(row: list[str]) -> list[str]:
    names = [name.strip() for name in row]
    while names and not names[-1]:
        names.pop()
    return names
