"""Lets `robocsl stop` find the process that is controlling a port. Unix only."""

import fcntl
import os
import struct
import sys
from contextlib import suppress

_LOCKED_BYTE = 0x726F626F
"""The controller locks the byte at this offset of its port. The kernel reports the lock's owner."""
_FLOCK = struct.Struct("hhqqi4x")


def claim(descriptor: int) -> None:
    """Mark this process as the port's controller, until it closes the port."""
    with suppress(OSError):
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _LOCKED_BYTE)


def controller_of(descriptor: int) -> int | None:
    """Return the ID of the process that has claimed the port, if any. It works only on Linux."""
    if sys.platform == "linux":
        with suppress(OSError):
            query = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, _LOCKED_BYTE, 1, 0)
            lock_type, _, start, _, pid = _FLOCK.unpack(
                fcntl.fcntl(descriptor, fcntl.F_GETLK, query)
            )
            if lock_type == fcntl.F_WRLCK and start == _LOCKED_BYTE and pid > 0:
                return int(pid)
    return None
