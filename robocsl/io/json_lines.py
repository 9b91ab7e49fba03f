"""An append-only file of JSON lines, which survives a crash at any byte."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from robocsl.errors import InputError
from robocsl.io.shared_files import FolderLock, open_state_file

MAX_LINE_BYTES = 1 << 26
_LOCK_TIMEOUT = 10.0
"""Seconds to wait for another writer, which should hold the lock for only one sync."""


class Appender:
    """Appends to the file. Several processes may have one each, and take turns through `locked`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = open_state_file(path)
        self._lock = FolderLock(path)

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._require_in_place()
        self._lock.acquire(_LOCK_TIMEOUT)
        try:
            yield
        finally:
            self._lock.release()

    def cut_at(self, size: int) -> None:
        """Truncate a half-written last line, and add a missing final newline."""
        if self._file.seek(0, os.SEEK_END) > size:
            self._file.truncate(size)
        self._file.seek(max(size - 1, 0))
        if self._file.read(1) not in (b"", b"\n"):
            self._write(b"\n")

    def append(self, *entries: Mapping[str, Any]) -> int:
        """Write and sync the entries, or else leave the file as it was. Returns the new size."""
        self._write(b"".join(map(encode, entries)))
        self._require_in_place()
        return self._file.seek(0, os.SEEK_END)

    def _require_in_place(self) -> None:
        """Writing to a file that has been deleted succeeds, and keeps nothing."""
        with suppress(OSError):
            if os.path.samestat(os.fstat(self._file.fileno()), self._path.stat()):
                return
        raise InputError(
            f"{self._path} was deleted, moved or replaced during the run, so nothing more can be "
            "saved; put the state folder back, or start again"
        )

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
                f"cannot write {self._path}: {error.strerror}; the earlier examples are safe, so "
                "free some space and run again"
            ) from None


def encode(entry: object) -> bytes:
    return json.dumps(entry, allow_nan=False, separators=(",", ":")).encode() + b"\n"


def read_lines(path: Path, offset: int = 0) -> Iterator[bytes]:
    """Each line, with its newline if it has one. A line past the limit comes in pieces."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            while line := file.readline(MAX_LINE_BYTES):
                yield line
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
