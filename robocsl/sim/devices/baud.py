"""The baud rate that a program has set on a pseudo-terminal. Unix only."""

import fcntl
import struct
import sys
import termios
from contextlib import suppress

_TCGETS2, _TERMIOS2 = 0x802C542A, struct.Struct("40xI")  # Its last field is the output speed.


def is_set_to(terminal: int, baud: int) -> bool:
    """Linux has two ways to set a rate, and only TCGETS2 reads both. LeRobot uses the newer."""
    if sys.platform == "linux":
        with suppress(OSError):
            (found,) = _TERMIOS2.unpack(fcntl.ioctl(terminal, _TCGETS2, bytes(_TERMIOS2.size)))
            return bool(found == baud)
    return getattr(termios, f"B{baud}", None) in (None, termios.tcgetattr(terminal)[5])
