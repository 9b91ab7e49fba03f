"""A stream of bytes to a device, and the one that pyserial gives."""

import termios
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from robocsl.core.errors import HardwareError, InputError

_POLL_SECONDS = 0.02
_WRITE_SECONDS = 2.0


class Port(Protocol):
    def write(self, data: bytes) -> None:
        """Send all of it."""

    def read(self) -> bytes:
        """What has arrived. If nothing has, wait a moment for it; the result may still be empty."""

    def discard_input(self) -> None:
        """Drop whatever has arrived unread."""


class SerialPort:
    """A device path or any pyserial URL, at 8N1."""

    def __init__(self, url: str, baud: int) -> None:
        import serial

        self._url = url
        try:
            self._serial = serial.serial_for_url(
                url, baud, timeout=_POLL_SECONDS, write_timeout=_WRITE_SECONDS, exclusive=True
            )
        except ValueError as error:
            raise InputError(f"cannot use the port {url!r}: {error}") from None
        except (OSError, termios.error) as error:
            raise HardwareError(
                f"cannot open {url}: {_cause(error)}; check that the robot is plugged in, "
                "that no other program has the port, and that you may use it"
            ) from None

    def write(self, data: bytes) -> None:
        with self._link():
            self._serial.write(data)

    def read(self) -> bytes:
        with self._link():
            return self._serial.read(self._serial.in_waiting or 1)

    def discard_input(self) -> None:
        with self._link():
            self._serial.reset_input_buffer()

    def close(self) -> None:
        self._serial.close()

    @contextmanager
    def _link(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error) as error:  # after an unplug, pyserial raises either
            raise HardwareError(f"lost {self._url}: {_cause(error)}; check the cable") from None


def _cause(error: Exception) -> str:
    original = error.__context__ or error
    return str(original.args[-1] if original.args else original)
