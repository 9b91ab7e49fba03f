"""The journal of a state folder: one JSON line for each thing that happened, only ever appended."""

import fcntl
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from robocsl.core.errors import InputError
from robocsl.core.loop import Example

FORMAT = "robocsl-journal"
VERSION = 1

Ping = tuple[float, float, float, float, float | None]
"""The sonar's reach, height, pitch and yaw, then the range or None: metres and radians."""

_EXAMPLE = TypeAdapter(Example)


class Journal:
    """Holds the folder's lock from opening to `close`. `examples` are the earlier runs' lessons."""

    def __init__(self, folder: Path, robot: str, *, simulated: bool) -> None:
        self.path = folder / "journal.jsonl"
        self.examples: list[Example] = []
        self._header = {
            "format": FORMAT,
            "version": VERSION,
            "robot": robot,
            "simulated": simulated,
        }
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("a+b", buffering=0)
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"cannot keep state in {folder}: {cause}; choose another") from None
        try:
            self._lock()
            self._load()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def add_lesson(self, example: Example, pings: Sequence[Sequence[Ping]], **notes: Any) -> None:
        """`pings` has one list for each of the example's readings."""
        rounded = [[[n and round(float(n), 9) for n in ping] for ping in some] for some in pings]
        self._append({"event": "lesson", **asdict(example), **notes, "pings": rounded})

    def add_grasp(self, grasp: str, outcome: str, seconds: float) -> None:
        self._append({"event": "grasp", "grasp": grasp, "outcome": outcome, "seconds": seconds})

    def _lock(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise InputError(
                f"another run is using {self.path.parent}; wait for it, or choose another folder"
            ) from None

    def _load(self) -> None:
        kept, line = 0, b""
        with self.path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    self._read(line, is_first=number == 1)
                except InputError:
                    raise
                except (ValueError, KeyError, TypeError, RecursionError):
                    if not line.endswith(b"\n") and (
                        kept or _encode(self._header).startswith(line)
                    ):
                        self._file.truncate(kept)  # torn by a crash, so never reported as learned
                        line = b"\n"
                        break
                    fix = "remove that line" if kept else "choose another folder"
                    problem = f"line {number}: not a journal entry; {fix}"
                    raise InputError(f"{self.path}, {problem}") from None
                kept += len(line)
        if not kept:
            self._write(_encode(self._header))
            folder = os.open(self.path.parent, os.O_RDONLY)
            os.fsync(folder)  # or a power cut could lose the new file's name
            os.close(folder)
        elif not line.endswith(b"\n"):
            self._write(b"\n")

    def _read(self, line: bytes, *, is_first: bool) -> None:
        if is_first:
            self._check(json.loads(line))
        elif line.strip() and (entry := json.loads(line))["event"] == "lesson":
            self.examples.append(_EXAMPLE.validate_python(entry))

    def _check(self, header: Mapping[str, Any]) -> None:
        if header["format"] != FORMAT:
            raise KeyError("format")
        if header["version"] > VERSION:
            raise InputError(
                f"{self.path} has format version {header['version']}, and this robocsl reads up "
                f"to {VERSION}; upgrade robocsl"
            )
        if _owner(header) != _owner(self._header):
            raise InputError(
                f"{self.path.parent} holds what a {_owner(header)} learned, and this is a "
                f"{_owner(self._header)}; choose another folder"
            )

    def _append(self, entry: Mapping[str, Any]) -> None:
        self._write(_encode(entry))

    def _write(self, line: bytes) -> None:
        size = self._file.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._file.write(line) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            self._file.truncate(size)
            raise InputError(
                f"cannot write {self.path}: {error.strerror}; the earlier lessons are safe"
            ) from None


def _encode(entry: Mapping[str, Any]) -> bytes:
    return json.dumps(entry, allow_nan=False, separators=(",", ":")).encode() + b"\n"


def _owner(header: Mapping[str, Any]) -> str:
    return f"{'simulated' if header['simulated'] else 'real'} {header['robot']}"
