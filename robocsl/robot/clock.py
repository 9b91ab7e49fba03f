"""Clocks: real time, virtual time, and sped-up time that is shared with an emulator."""

import mmap
import struct
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from robocsl.config.hosts import host_address
from robocsl.config.site import is_pseudo_terminal
from robocsl.errors import HardwareError

_FILE_LAYOUT = struct.Struct("3d")  # The speed-up, then the seconds skipped by each side.
_MAX_SKIP_SECONDS = 0.25  # A sped-up sleep advances the clock by at most this at a time.
_INTERRUPT_POLL_SECONDS = 0.1  # How often a sleep checks for an interrupt.


class Clock(Protocol):
    """The source of time for drivers and emulated devices."""

    def now(self) -> float:
        """Return the seconds since some fixed moment. The value never decreases."""

    def sleep(self, seconds: float) -> None:
        """Wait for this many seconds."""


class RealClock:
    """The computer's monotonic clock."""

    now = staticmethod(time.monotonic)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class VirtualClock:
    """Simulated time, which advances only in `sleep`.

    It counts whole microseconds, so equal intervals stay equal however long it has run.
    """

    def __init__(self) -> None:
        self._microseconds = 0

    def now(self) -> float:
        return self._microseconds / 1e6

    def sleep(self, seconds: float) -> None:
        self._microseconds += round(seconds * 1e6)


class SharedClock:
    """Real time plus the waiting time that an emulator and its controller have skipped.

    Only deliberate waits are sped up. Computation and scheduling delays count in full, so a busy
    computer does not look like a slow robot. The two processes share a memory-mapped file, in which
    each writes only its own total, so no lock is needed.
    """

    def __init__(self, path: Path, is_emulator: bool = False) -> None:
        with path.open("r+b") as file:
            self._numbers = memoryview(mmap.mmap(file.fileno(), _FILE_LAYOUT.size)).cast("d")
        self._own_index = 1 if is_emulator else 2

    @property
    def speed_up(self) -> float:
        return float(self._numbers[0])

    @speed_up.setter
    def speed_up(self, factor: float) -> None:
        self._numbers[0] = factor

    @classmethod
    def create(cls, port: Path, speed_up: float) -> "SharedClock":
        _clock_file(port).write_bytes(_FILE_LAYOUT.pack(speed_up, 0, 0))
        return cls(_clock_file(port), is_emulator=True)

    def now(self) -> float:
        return time.monotonic() + self._numbers[1] + self._numbers[2]

    def sleep(self, seconds: float) -> None:
        while seconds > 0:  # in slices, so that an interrupt finds the motion part done
            step = min(seconds, _MAX_SKIP_SECONDS)
            real = step / self.speed_up
            time.sleep(real)
            self.skip(step - real)
            seconds -= step

    def skip(self, seconds: float) -> None:
        self._numbers[self._own_index] += seconds


class InterruptibleClock:
    """A clock that raises HardwareError once another thread sets `interrupt`.

    A waiting driver keeps reading its clock, so the error ends the motion in the driver's own
    thread, and two threads never share the port.
    """

    def __init__(self, clock: Clock, interrupt: threading.Event) -> None:
        self._clock, self._interrupt = clock, interrupt

    def now(self) -> float:
        if self._interrupt.is_set():
            self._interrupt.clear()  # the halt that follows needs the clock too
            raise HardwareError("the motion was interrupted")
        return self._clock.now()

    def sleep(self, seconds: float) -> None:
        end = self.now() + seconds
        while (left := end - self.now()) > 0:
            self._clock.sleep(min(left, _INTERRUPT_POLL_SECONDS))


def clock_for(url: str) -> Clock:
    """Return the emulator's shared clock if this port is an emulator's, or else the real clock."""
    with suppress(OSError, ValueError):  # a host keeps real time, even if it is emulated
        if not host_address(url) and is_pseudo_terminal(url):
            return SharedClock(_clock_file(Path(url)))
    return RealClock()


def _clock_file(port: Path) -> Path:
    return port.with_name(f"{port.name}.clock")
