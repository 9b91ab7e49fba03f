"""The byte-stream interface that drivers use, and its implementation with pyserial."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from robocsl.errors import HardwareError, InputError, require_unix
from robocsl.robot.ports.port_users import other_user

_POLL_SECONDS = 0.02  # How long a read waits when nothing has arrived.
_WRITE_TIMEOUT_SECONDS = 2.0
_WATCHDOG_SECONDS = 0.2  # An earlier run's watchdog has the port briefly, once it is plugged in.
_BUSY = "another program has it; end that one, or run `robocsl stop`"
_ADVICE_BY_ERRNO = {
    errno.ENOENT: "there is no such port; check that the robot is plugged in",
    errno.EACCES: "permission denied; join the `dialout` group, and log in again",
    errno.EBUSY: _BUSY,
    errno.EAGAIN: _BUSY,
    errno.ENOTTY: "it is not a serial port; look under /dev/serial/by-id",
}


class Port(Protocol):
    """A two-way stream of bytes to a device."""

    def write(self, data: bytes) -> None:
        """Send all of the bytes."""

    def read(self) -> bytes:
        """Return the bytes that have arrived, after a short wait if none have. It may be empty."""

    def discard_input(self) -> bytes:
        """Remove and return any unread bytes, without waiting."""


class SerialPort:
    """A serial port at 8N1, named by a device path or any pyserial URL. It needs Unix."""

    def __init__(self, url: str, baud: int, exclusive: bool = True) -> None:
        require_unix("a serial port")
        import termios

        import serial

        self.url = url
        self._errors = OSError, termios.error  # after an unplug, pyserial raises either
        write_timeout = (
            None if url.startswith("rfc2217:") else _WRITE_TIMEOUT_SECONDS
        )  # it has none
        try:
            self._serial = serial.serial_for_url(
                url,
                baud,
                timeout=_POLL_SECONDS,
                write_timeout=write_timeout,
                exclusive=exclusive or None,
            )
        except ValueError as error:
            raise InputError(f"cannot use the port {url!r}: {error}") from None
        except self._errors as error:
            number, *_ = (*(error.__context__ or error).args, None)
            advice = _ADVICE_BY_ERRNO.get(
                number, f"{_cause(error)}; check that the robot is plugged in"
            )
            raise HardwareError(f"cannot open {url}: {advice}") from None

    def write(self, data: bytes) -> None:
        with self._translating_errors():
            self._serial.write(data)

    def read(self) -> bytes:
        with self._translating_errors():
            return self._serial.read(self._serial.in_waiting or 1)

    def discard_input(self) -> bytes:
        data = b""
        with self._translating_errors():
            while len(data) < 4096 and (waiting := self._serial.in_waiting):
                data += self._serial.read(waiting)
        return data

    def descriptor(self) -> int | None:
        """Return the file descriptor, for another process to write to. Some URLs have none."""
        try:
            return self._serial.fileno()
        except (OSError, AttributeError):
            return None

    def close(self) -> None:
        with suppress(*self._errors):
            self._serial.close()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            raise HardwareError(f"lost {self.url}: {_cause(error)}; check the cable") from None


def open_unshared(url: str, baud: int) -> SerialPort:
    """Open the port unless another program has it, with or without a lock."""
    if other_user(url):  # asked first, as opening would change that program's baud rate
        time.sleep(_WATCHDOG_SECONDS)
    if other := other_user(url):
        raise HardwareError(
            f"cannot open {url}: another program has it, {other}; end that one, or run "
            "`robocsl stop` if it is robocsl"
        )
    return SerialPort(url, baud)


def _cause(error: Exception) -> str:
    original = error.__context__ or error
    return str(original.args[-1] if original.args else original)
