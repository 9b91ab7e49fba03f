"""The standard streams. A failed write is an error, and a closed terminal counts as a signal."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from robocsl.errors import InputError


class _CheckedFile(io.RawIOBase):
    """After a failed write it discards the rest, so that the command can still end in order."""

    def __init__(self, stream: Any, is_output: bool) -> None:
        self._file = getattr(stream.buffer, "raw", stream.buffer)
        self._is_output, self._is_terminal, self._has_failed = is_output, stream.isatty(), False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self._file.fileno())

    def isatty(self) -> bool:
        return bool(self._is_terminal)

    def write(self, data: Any) -> int | None:
        try:
            return len(data) if self._has_failed else self._file.write(data)
        except OSError as error:
            self._has_failed = True
            if self._is_terminal and hasattr(signal, "SIGHUP"):
                signal.raise_signal(signal.SIGHUP)  # the shell's may come late, or never
            elif self._is_output:
                raise InputError(
                    f"cannot write to standard output: {error.strerror}; the output is incomplete"
                ) from None
            return len(data)


@contextmanager
def checked_streams() -> Iterator[None]:
    """Raise InputError if the output is cut short, and KeyboardInterrupt if the terminal closes."""
    if sys.stdout is None:
        raise InputError("standard output is closed; send it to a file instead")
    terminals = [number for number in (0, 1) if os.isatty(number)]
    with redirect_stdout(_checked(sys.stdout, 1)), redirect_stderr(_checked(sys.stderr, 2)):
        try:
            yield
        finally:
            if not all(map(os.isatty, terminals)):
                signal.signal(signal.SIGHUP, signal.SIG_IGN)
                with suppress(InputError):
                    sys.stdout.flush()
                raise KeyboardInterrupt
            sys.stdout.flush()


def ask(prompt: str) -> str | None:
    """Return the line that the user types, or None if the input has ended."""
    print(prompt, end="", file=sys.stderr, flush=True)
    try:
        line = sys.stdin.readline() if sys.stdin else ""
    except UnicodeDecodeError:
        raise InputError("the answer is not text in this terminal's encoding") from None
    except OSError:  # the terminal has closed
        line = ""
    if not line or not sys.stdin.isatty():
        print(line.strip(), file=sys.stderr, flush=True)  # a terminal would have echoed it
    return line.strip() if line else None


def print_error(message: str) -> None:
    """If standard error cannot be written either, the exit status must still be the right one."""
    print(message, file=_checked(sys.stderr, 2), flush=True)


def _checked(stream: TextIO | None, descriptor: int) -> TextIO:
    if stream is None:
        return io.StringIO()
    with suppress(OSError):  # a program that calls `main` may have put its own stream there
        if stream.fileno() == descriptor:
            # Python's own unbuffered stream would drop the rest of a partial write in silence.
            return io.TextIOWrapper(
                io.BufferedWriter(_CheckedFile(stream, is_output=descriptor == 1)),
                stream.encoding,
                "backslashreplace",  # labels may not fit the locale
                line_buffering=any(
                    getattr(stream, a, 0) for a in ("line_buffering", "write_through")
                ),
            )
    return stream
