"""A state folder's recording of motions and pings: numbered files, of which the oldest are deleted.

No file is reopened, so a crash can tear only the last line of one. Each line goes straight to the
operating system, so a killed process loses nothing. Nothing is synced, as that would stall a robot
that writes to an SD card.
"""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from robocsl.io.documents import Schema, validate
from robocsl.io.json_lines import encode, read_lines
from robocsl.io.versioned import from_json, to_json
from robocsl.storage.recording.schema import ENTRY, Entry, Header

FOLDER = "recording"
VERSION = 1
MAX_BYTES = 32 << 20
FILE_BYTES = 1 << 20

_MAX_FILES = 256
_KIND = "recording"
_LOG = logging.getLogger(__name__)


class RecordingWriter:
    """Appends to the newest file. The caller holds the state folder's lock, and handles OSError."""

    def __init__(self, state: Path) -> None:
        self.folder = state / FOLDER
        self._file: IO[bytes] | None = None
        self.number = self._size = 0

    @property
    def is_open(self) -> bool:
        return self._file is not None

    @property
    def is_full(self) -> bool:
        return self._size >= FILE_BYTES

    def begin_file(self, header: Header) -> None:
        self.close()
        self.folder.mkdir(exist_ok=True)
        paths = _numbered_files(self.folder)
        # Twice a file's size is kept free, since a file may run on to the end of a motion.
        total = 2 * FILE_BYTES
        for count, path in enumerate(reversed(paths), 2):
            total += path.stat().st_size
            if total > MAX_BYTES or count > _MAX_FILES:
                path.unlink()
        self.number = number = int(paths[-1].stem) + 1 if paths else 1
        self._file, self._size = (self.folder / f"{number:06}.jsonl").open("xb", buffering=0), 0
        self._write(to_json(_KIND, VERSION, header.model_dump()).encode())

    def append(self, seconds: float, name: str, value: object) -> None:
        self._write(encode([round(seconds, 3), name, _rounded(value)]))

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.close()

    def _write(self, data: bytes) -> None:
        self._size += len(data)
        while data and self._file is not None:
            data = data[self._file.write(data) :]


@dataclass(frozen=True)
class RecordingFile:
    header: Header
    path: Path
    lines: bytes
    """Read at once, since a run may delete the file at any time."""

    def entries(self, warn: bool = True) -> Iterator[Entry]:
        """Leave out any line that is damaged, and the last one if it is torn."""
        *whole, _torn = self.lines.split(b"\n")
        damaged = 0
        for line in whole:
            try:
                yield ENTRY.validate_json(line)
            except ValidationError:
                damaged += 1
        if damaged and warn:
            _LOG.warning("Warning: %s has unreadable lines; %d left out", self.path, damaged)


def read_recording(state: Path) -> list[RecordingFile]:
    """Return the files in order. One whose header never reached the disk is left out."""
    files = []
    for path in _numbered_files(state / FOLDER):
        if not path.exists():  # a run has just deleted it
            continue
        first, newline, lines = b"".join(read_lines(path)).partition(b"\n")
        try:
            json.loads(first)
        except (ValueError, RecursionError):
            if newline:
                _LOG.warning("Warning: %s is left out, as its first line is damaged", path)
            continue
        content = from_json(first.decode(errors="replace"), _KIND, VERSION, str(path))
        files.append(RecordingFile(validate(content, Header, str(path)), path, lines))
    return files


def _numbered_files(folder: Path) -> list[Path]:
    paths = (path for path in folder.glob("*.jsonl") if path.stem.isdecimal())
    return sorted(paths, key=lambda path: int(path.stem))


def _rounded(value: object) -> object:
    """To 0.1 mm or 0.006 degrees, which is finer than any of the robots can measure."""
    if isinstance(value, Schema):
        return value.model_dump(mode="json")
    if isinstance(value, tuple):
        return [_rounded(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value
