"""Splits delimited text, such as CSV, into rows of cells."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from robocsl.errors import InputError
from robocsl.io.tables.sheets import MAX_TITLE_LINES, require_shape
from robocsl.io.text import decode, encoding_of, require_within

_DELIMITERS = ",;\t|\x01 "  # \x01 is Hive's
_MAX_HEADER_LINES, _MAX_LINE = 20, 1 << 20
_SET_ENCODING = "set `encoding` in the problem file, or give --encoding"


@dataclass(frozen=True)
class Text:
    origin: str
    lines: list[str]
    delimiter: str
    encoding: str
    is_encoding_given: bool
    unit = "line"

    def top(self) -> Iterator[tuple[int, list[str]]]:
        """Each record that could be the header, with the line on which it ends.

        Each is parsed separately, so that a stray quote in a title cannot hide the header.
        """
        filled = (number for number, line in enumerate(self.lines) if line.strip())
        for start in islice(filled, MAX_TITLE_LINES + 1):
            reader = self._reader(self.lines[start : start + _MAX_HEADER_LINES])
            with suppress(csv.Error):
                row = next(reader)
                yield start + reader.line_num, row

    def rows(self, start: int, width: int) -> Iterator[tuple[int, list[str]]]:
        """Each record below line `start`, with the line on which it starts."""
        end, reader = start, self._reader(islice(self.lines, start, None))
        try:
            for row in reader:
                if start + reader.line_num > end + 1:  # an unclosed quote would swallow rows
                    list(self._reader(self.lines[end : start + reader.line_num], strict=True))
                yield end + 1, row
                end = start + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.origin}, line {end + 1}: {error}; look for a quote that is never closed"
            ) from None

    def with_row_names(self) -> Self:
        """R begins each row with its name, and gives that column no cell in the header."""
        header, *rows = [row for _, row in self.top()] or [[]]
        names = {row[0] for row in rows if len(row) == len(header) + 1}
        # Among commas or spaces, an extra cell that is not quoted is more likely a slip.
        is_sure = self.delimiter == "\t" or all(t[:1] in '"' for t in self.lines[:MAX_TITLE_LINES])
        if is_sure and len(header) > 1 and len(names) == len(rows) and any(r[-1] for r in rows):
            return replace(self, lines=[f'""{self.delimiter}{self.lines[0]}', *self.lines[1:]])
        return self

    def fault(self, cells: list[str]) -> tuple[str, str] | None:
        """A cell that is not what its writer meant, and why."""
        for cell in () if "".join(cells).isascii() else dict.fromkeys(cells):
            if self.is_encoding_given and "\N{REPLACEMENT CHARACTER}" in cell:
                return cell, f"{cell!r:.40} is not in the encoding {self.encoding}; {_SET_ENCODING}"
            if self.encoding == "cp1252" and not self.is_encoding_given and not cell.isascii():
                with suppress(UnicodeError):
                    return cell, (
                        f"{cell.encode('cp1252').decode()!r:.40} is UTF-8, but a byte elsewhere in "
                        f"the file is not; name the encoding utf-8: {_SET_ENCODING}"
                    )
        return None

    def _reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        ended = (line + "\n" for line in lines)
        return csv.reader(ended, delimiter=self.delimiter, skipinitialspace=True, strict=strict)


def read_delimited(data: bytes, given: str | None, origin: str) -> list[Text]:
    """A reading for each delimiter. In a `given` encoding, only the columns in use must fit."""
    require_shape(origin, max(data.count(b"\n"), data.count(b"\r")), 1)
    encoding = codecs.lookup(given or encoding_of(data)).name
    try:
        text = decode(data, encoding, origin, "replace" if given else "strict")
    except InputError as error:
        raise InputError(f"{error}, or {_SET_ENCODING}") from None
    # Files that were joined end to end may each begin with a byte-order mark.
    lines = text.replace("\N{BYTE ORDER MARK}", "").split("\n")
    require_within(max(map(len, lines)), _MAX_LINE, f"a line of {origin}")
    return [Text(origin, lines, d, encoding, bool(given)).with_row_names() for d in _DELIMITERS]
