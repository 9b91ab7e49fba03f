"""A feed: JSON lines from a file or a pipe, one an object, saying where it is and what it needs."""

import io
import json
import os
import re
import stat
from collections.abc import Generator, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator, model_validator

from robocsl.core.errors import InputError
from robocsl.files.documents import Schema, validate
from robocsl.files.text import read_text
from robocsl.files.units import Angle, Length, Offset

MOST_LINE_BYTES = 1 << 16
MOST_OBSTACLES = 20
_MOST_RECODED_BYTES = 1 << 26
_EXAMPLE = '{"x": 1.2, "y": 0, "heading": "90 deg"}'


class Place(Schema):
    """On the floor, from the centre of the base as it stands now: x forward, y left."""

    x: Offset
    y: Offset

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_booleans(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError(f"expected a number, not {json.dumps(value)}")
        return value


class Obstacle(Place):
    radius: Length


class Position(Place):
    heading: Angle = 0.0
    obstacles: tuple[Obstacle, ...] = Field((), max_length=MOST_OBSTACLES)


class Naming(Schema):
    label: str | None = Field(None, max_length=100)
    kind: str | None = Field(None, max_length=100)

    @field_validator("label", "kind")
    @classmethod
    def _refuse_control_codes(cls, text: str | None) -> str | None:
        if text and re.search(r"[\x00-\x1f\x7f-\x9f]", text):
            raise ValueError(f"{text!r} holds a control character; give plain text")
        return text

    @model_validator(mode="before")
    @classmethod
    def _as_text(cls, data: dict[str, Any]) -> Any:
        return {
            key: str(value).strip() or None if type(value) in (str, int) else value
            for key, value in data.items()
        }


class FeedLine:
    """Each half is checked only when it is wanted, so a feed of labels needs no positions."""

    def __init__(self, text: str, origin: str) -> None:
        self.origin = origin
        try:
            entries = json.loads(text, object_pairs_hook=self._entries)
        except InputError:
            raise
        except (ValueError, RecursionError):
            entries = None
        if not isinstance(entries, dict):
            raise InputError(
                f"{origin}: expected one JSON object a line, such as {_EXAMPLE}, "
                f"not {text.strip()!r:.60}"
            )
        self._given = entries
        _refuse_misspelt(entries, origin)

    def position(self) -> Position:
        return validate(self._keys_of(Position), Position, self.origin)

    def naming(self) -> Naming:
        return validate(self._keys_of(Naming), Naming, self.origin)

    def _keys_of(self, schema: type[Schema]) -> dict[str, Any]:
        return {key: value for key, value in self._given.items() if key in schema.model_fields}

    def _entries(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for written, value in pairs:
            if (key := written.strip().lower()) in entries:
                raise InputError(f"{self.origin}: key {key!r} is repeated; keep one")
            entries[key] = value
        return entries


class Feed:
    """A line is read only when asked for, and no byte past it: a camera can wait to be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.latest: FeedLine | None = None
        try:
            mode = path.stat().st_mode
        except OSError as error:
            raise InputError(f"cannot read the feed {path}: {error.strerror}") from None
        if stat.S_ISDIR(mode):
            raise InputError(f"the feed {path} is a folder; name a file or a pipe")
        self._lines = self._read(is_file=stat.S_ISREG(mode))

    def advance(self) -> FeedLine | None:
        """The next line, waiting for it on a pipe. None once the feed has ended."""
        self.latest = None
        if found := next(self._lines, None):
            self.latest = FeedLine(found[1], f"{self.path}, line {found[0]}")
        return self.latest

    def close(self) -> None:
        self._lines.close()

    def _read(self, *, is_file: bool) -> Generator[tuple[int, str], None, None]:
        """Opening a named pipe waits for its writer, so that too is left until the first line."""
        try:
            with io.FileIO(os.open(self.path, os.O_RDONLY | os.O_NOCTTY)) as file:
                lines = self._decoded(file)
                if is_file and _needs_recoding(os.pread(file.fileno(), 4096, 0)):
                    lines = iter(read_text(self.path, _MOST_RECODED_BYTES).split("\n"))
                for number, line in enumerate(lines, 1):
                    if line.strip():
                        yield number, line
        except OSError as error:
            raise InputError(f"cannot read the feed {self.path}: {error.strerror}") from None

    def _decoded(self, file: io.FileIO) -> Iterator[str]:
        while line := file.readline(MOST_LINE_BYTES + 1):
            if len(line) > MOST_LINE_BYTES:
                raise InputError(
                    f"{self.path} has a line longer than the limit of {MOST_LINE_BYTES >> 10} KiB; "
                    "give one object a line"
                )
            try:
                yield line.decode("utf-8-sig")
            except UnicodeDecodeError:
                yield line.decode("cp1252", "replace")


def _needs_recoding(start: bytes) -> bool:
    """UTF-16, UTF-32 and bare carriage returns cannot be split at the newline byte."""
    return b"\0" in start or (b"\r" in start and b"\n" not in start)


def _refuse_misspelt(entries: dict[str, Any], origin: str) -> None:
    """A camera may add keys of its own, but a misspelt `heading` must not pass for none."""
    absent = [key for key in (*Position.model_fields, *Naming.model_fields) if key not in entries]
    for key in entries:
        if close := get_close_matches(key, absent, n=1, cutoff=0.75):
            raise InputError(f"{origin}: unknown key {key!r}; did you mean {close[0]!r}?")
