"""Lines of text from a file or a pipe, each read only when it is asked for."""

import array
import os
import select
import time
from collections.abc import Callable
from pathlib import Path

from robocsl.errors import InputError, require_unix
from robocsl.io.text import encoding_of

MAX_LINE_LENGTH = 1 << 16
_POLL_SECONDS = 0.05
_ENCODING_SAMPLE_BYTES = 1 << 26


class FileLines:
    """The lines of a regular file. With `follow`, it waits at the end for more, calling `idle`."""

    def __init__(self, path: Path, idle: Callable[[], None], follow: bool) -> None:
        self.count = 0
        self._path, self._idle, self._follow = path, idle, follow
        with path.open("rb") as file:
            encoding = encoding_of(file.read(_ENCODING_SAMPLE_BYTES))
        self._file = path.open(encoding=encoding, errors="replace")

    def close(self) -> None:
        self._file.close()

    def read_line(self) -> str | None:
        """None at the end of the file."""
        line = ""
        while not (line := line + self._file.readline(MAX_LINE_LENGTH + 1)).endswith("\n"):
            _require_short(line, self._path)
            if not self._follow:
                break
            time.sleep(_POLL_SECONDS)
            self._idle()
        self.count += bool(line)
        return line or None


class PipeLines:
    """The lines of a pipe or a terminal. `idle` is called repeatedly while there is no input.

    It reads no byte past the end of a line, so the writer can tell when each line has been taken.
    With `follow`, it waits for a new writer when the present one closes the pipe.
    """

    def __init__(self, path: Path, idle: Callable[[], None], follow: bool) -> None:
        require_unix("reading from a pipe")
        self.count = 0
        """How many lines have been read or dropped."""
        self._path, self._idle, self._follow = path, idle, follow
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        self._partial_line = b""
        self._is_dropping = False

    def close(self) -> None:
        os.close(self._descriptor)

    @property
    def unread_bytes(self) -> int:
        import fcntl
        import termios

        size = array.array("i", [0])
        fcntl.ioctl(self._descriptor, termios.FIONREAD, size)
        return size[0]

    def read_line(self) -> str | None:
        """None once the pipe is closed."""
        line, self._partial_line = bytearray(self._partial_line), b""
        while not line.endswith(b"\n") and (byte := self._read_byte()):
            line += byte
            _require_short(line, self._path)
        self.count += bool(line)
        if self._is_dropping:
            self._is_dropping = False
            return self.read_line()
        return _decoded(bytes(line)) or None

    def drop_unread(self) -> None:
        """Drop all that has arrived, and the rest of a line that has only begun to arrive."""
        self.newest_unread()
        self._is_dropping = self._is_dropping or bool(self._partial_line)

    def newest_unread(self) -> str | None:
        """The last whole line that has arrived, if any. Those before it are dropped."""
        data, size = self._partial_line, self.unread_bytes
        while size > 0 and (more := os.read(self._descriptor, size)):
            data, size = data + more, size - len(more)
        *lines, self._partial_line = data.split(b"\n")
        self.count += len(lines)
        if self._is_dropping and lines:
            self._is_dropping, lines = False, lines[1:]
        return next((_decoded(line) for line in reversed(lines) if line.strip()), None)

    def _read_byte(self) -> bytes:
        while True:
            if select.select([self._descriptor], [], [], _POLL_SECONDS)[0]:
                if (byte := os.read(self._descriptor, 1)) or not self._follow:
                    return byte
                time.sleep(_POLL_SECONDS)
            self._idle()


def _decoded(line: bytes) -> str:
    return line.decode(encoding_of(line), "replace")


def _require_short(line: str | bytearray, path: Path) -> None:
    if len(line) > MAX_LINE_LENGTH:
        raise InputError(
            f"{path} has a line longer than the limit of {MAX_LINE_LENGTH >> 10} KiB; "
            "give one object a line"
        )
