"""A file of JSON lines that one process appends to, and that survives a crash at any byte."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from robocsl.core.errors import InputError

MOST_LINE_BYTES = 1 << 26


class Appender:
    """Holds the file's lock until `close`, or until the process ends, however it does."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            fresh = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            fresh += [] if path.exists() else [path]
            self._file = path.open("a+b", buffering=0)
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(
                f"cannot keep state in {path.parent}: {cause}; choose another"
            ) from None
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.close()
            raise InputError(
                f"another run is using {path.parent}; wait for it, or choose another folder"
            ) from None
        for made in fresh:
            _sync_name(made)

    def close(self) -> None:
        self._file.close()

    def cut_at(self, size: int) -> None:
        """Drop a torn tail, and end the last whole line if it lacks only its newline."""
        if self._file.seek(0, os.SEEK_END) > size:
            self._file.truncate(size)
        if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
            self._write(b"\n")

    def append(self, *entries: Mapping[str, Any]) -> None:
        """On return they are on the disk. On failure the file is as it was."""
        self._write(b"".join(map(encode, entries)))

    def _write(self, data: bytes) -> None:
        size = self._file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            with suppress(OSError):  # what stays is a torn line, which the next run drops
                self._file.truncate(size)
            raise InputError(
                f"cannot write {self._path}: {error.strerror}; the earlier lessons are safe, so "
                "free some space and run again"
            ) from None


def encode(entry: Mapping[str, Any]) -> bytes:
    return json.dumps(entry, allow_nan=False, separators=(",", ":")).encode() + b"\n"


def read_lines(path: Path) -> Iterator[bytes]:
    """Each line, with its newline if it has one. A line past the limit comes in pieces."""
    try:
        with path.open("rb") as file:
            while line := file.readline(MOST_LINE_BYTES):
                yield line
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None


def _sync_name(path: Path) -> None:
    """Or a power cut could lose a new file with all that was synced into it."""
    with suppress(OSError):  # some file systems cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
