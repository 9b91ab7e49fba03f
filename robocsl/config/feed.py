"""Reads a feed: a file or pipe of JSON lines, each with one object's position or label."""

import json
import logging
import os
import re
import stat
import time
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from robocsl.config.units import Angle, Length, Offset
from robocsl.errors import InputError
from robocsl.io.documents import Schema, validate
from robocsl.io.streams import FileLines, PipeLines

MAX_OBSTACLES = 20
_EXAMPLE = '{"x": 1.2, "y": 0, "heading": "90 deg"}'
_SETTLE_SECONDS = 0.05
"""A list that is written in several pieces has this long to arrive, before growth counts."""
_SILENT_SECONDS = 10.0  # It is reported again each time that it has lasted three times as long.
_FLOOD_BYTES = 1 << 15
"""A pipe this full may be blocking its writer, so growth cannot be seen. It counts as live."""
_LOG = logging.getLogger(__name__)


class FloorPoint(Schema):
    """A point on the floor, from the centre of the base as it stands now: x forward, y left."""

    x: Offset
    y: Offset

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_booleans(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError(f"expected a number, not {json.dumps(value)}")
        return value


class Obstacle(FloorPoint):
    radius: Length


class Position(FloorPoint):
    frame: Literal["base", "room"] = "base"
    """With `room`, x and y are measured from the room's corner instead."""
    heading: Angle = 0.0
    obstacles: tuple[Obstacle, ...] = Field((), max_length=MAX_OBSTACLES)


class Annotation(Schema):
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


class _Destination(Schema):
    goes_in: str | None = Field(None, min_length=1, max_length=100)
    tag: int | None = Field(None, ge=0, lt=500)


class FeedLine:
    """One line. Its position and label are checked separately, since a feed may have only one."""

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

    def naming(self) -> Annotation:
        return validate(self._keys_of(Annotation), Annotation, self.origin)

    def destination(self) -> tuple[str | None, int | None]:
        """The bin that the label's kind goes in, and the number of the tag on that bin."""
        given = validate(self._keys_of(_Destination), _Destination, self.origin)
        return given.goes_in, given.tag

    @property
    def is_in_room(self) -> bool:
        return self._given.get("frame") == "room"

    @property
    def is_live(self) -> bool | None:
        """The line's `live` key: whether it is valid only at the moment when it was written."""
        live = self._given.get("live")
        return live if isinstance(live, bool) else None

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
    """Gives a feed's lines in order, unless it is live, like a camera that does not wait.

    A position is relative to the robot, so it is stale if the robot has moved since it was written.
    A live feed drops stale lines, and gives only its newest.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            mode = path.stat().st_mode
        except OSError as error:
            raise InputError(f"cannot read the feed {path}: {error.strerror}") from None
        if stat.S_ISDIR(mode):
            raise InputError(f"the feed {path} is a folder; name a file or a pipe")
        self.idle: Callable[[], None] = lambda: None
        """Called repeatedly while waiting for a line."""
        self.follow = False
        """Whether to wait at the end for more lines."""
        self._open = FileLines if stat.S_ISREG(mode) else PipeLines
        self._stream: FileLines | PipeLines | None = None
        self._is_live = False
        self._backlog: int | None = None
        """The unread bytes when the robot set off. If they grow while it moves, the feed is live.
        """

    @property
    def is_standard_input(self) -> bool:
        try:
            return os.path.samestat(self.path.stat(), os.fstat(0))
        except OSError:
            return False

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None

    def advance(self) -> FeedLine | None:
        """The next line, waiting for it on a pipe. None once the feed has ended."""
        self._asked_at, self._patience = time.monotonic(), _SILENT_SECONDS
        try:
            self._stream = self._stream or self._open(self.path, self._wait, self.follow)
            while text := self._stream.read_line():
                if text.strip():
                    return FeedLine(text, f"{self.path}, line {self._stream.count}")
        except OSError as error:
            raise InputError(f"cannot read the feed {self.path}: {error.strerror}") from None
        if isinstance(self._stream, PipeLines):
            _LOG.warning(
                "Warning: the feed %s has ended, after line %d; a pipe cannot tell whether its "
                "program finished or died",
                self.path,
                self._stream.count,
            )
        return None

    def advance_to_fresh(self) -> FeedLine | None:
        """As `advance`, but never stale. Call `note_rest` when the robot has stopped again."""
        line, stream, self._backlog = self.advance(), self._stream, None
        if line is None or not isinstance(stream, PipeLines):
            return line
        if line.is_live is not None:
            self._is_live = line.is_live
        elif not self._is_live:
            time.sleep(_SETTLE_SECONDS)
            self._backlog = stream.unread_bytes
            if self._backlog > _FLOOD_BYTES:
                self._take_as_live()
        if self._is_live and (newest := stream.newest_unread()):
            return FeedLine(newest, f"{self.path}, line {stream.count}")
        return line

    def note_rest(self) -> None:
        """Tell the feed that the robot has stopped moving, so that it can drop stale lines."""
        if isinstance(self._stream, PipeLines):
            if self._backlog is not None and self._stream.unread_bytes > self._backlog:
                self._take_as_live()
            if self._is_live:
                self._stream.drop_unread()

    def _wait(self) -> None:
        self.idle()
        if (seconds := time.monotonic() - self._asked_at) > self._patience:
            self._patience = 3 * seconds
            _LOG.warning(
                "Warning: the feed %s has been silent for %.0f s; if objects are due, check its "
                "program",
                self.path,
                seconds,
            )

    def _take_as_live(self) -> None:
        self._is_live, self._backlog = True, None
        _LOG.warning(
            "Warning: %s does not wait for the robot, so it is taken for a live camera and its "
            'stale lines are dropped; if it is a list, add "live": false to its lines',
            self.path,
        )


def _refuse_misspelt(entries: dict[str, Any], origin: str) -> None:
    """A camera may add keys of its own, but a misspelt `heading` must not be silently ignored."""
    absent = [
        key for key in (*Position.model_fields, *Annotation.model_fields) if key not in entries
    ]
    for key in entries:
        if close := get_close_matches(key, absent, n=1, cutoff=0.75):
            raise InputError(f"{origin}: unknown key {key!r}; did you mean {close[0]!r}?")
