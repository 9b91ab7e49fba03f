"""Signals stop the robot before anything else, and `robocsl stop` can find whom to signal."""

import fcntl
import os
import signal
import struct
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from robocsl.core.errors import HardwareError

STOP_SIGNAL = signal.SIGUSR1

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, STOP_SIGNAL)
_GRACE_SECONDS = 2.0
"""A second signal this soon must not cut short the stop, or the saving that follows it."""
_MARK = 0x726F626F
"""The controller locks this byte of its port, and the kernel tells who holds the lock."""
_FLOCK = struct.Struct("hhqqi4x")


@contextmanager
def stopping_on_signals(stop: Callable[[str], None]) -> Iterator[None]:
    """Once stopped, the program unwinds as for Ctrl-C or, after `robocsl stop`, as for a fault."""
    last = -_GRACE_SECONDS

    def handle(number: int, frame: object) -> None:
        nonlocal last
        if time.monotonic() - last < _GRACE_SECONDS:
            return
        last = time.monotonic()
        name = "`robocsl stop`" if number == STOP_SIGNAL else signal.Signals(number).name
        reason = f"stopped by {name}"
        stop(reason)
        raise HardwareError(reason) if number == STOP_SIGNAL else KeyboardInterrupt(reason)

    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in _SIGNALS if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def claim(port: int) -> None:
    """Mark this process as the port's controller, until it closes the port."""
    with suppress(OSError):
        fcntl.lockf(port, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _MARK)


def controller_of(port: int) -> int | None:
    """The ID of the process that has claimed the port. Only Linux is asked."""
    if sys.platform == "linux":
        with suppress(OSError):
            query = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, _MARK, 1, 0)
            kind, _, start, _, pid = _FLOCK.unpack(fcntl.fcntl(port, fcntl.F_GETLK, query))
            if kind == fcntl.F_WRLCK and start == _MARK and pid > 0:
                return int(pid)
    return None
