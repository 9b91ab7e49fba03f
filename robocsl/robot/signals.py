"""Signal handlers that stop the robot before the program unwinds."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from robocsl.errors import HardwareError

STOP_SIGNAL = "SIGUSR1"  # What `robocsl stop` sends.

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", STOP_SIGNAL)
_SIGNALS = {getattr(signal, name): name for name in _NAMES if hasattr(signal, name)}
"""Windows has only the first two."""

_GRACE_SECONDS = 2.0
"""A second signal this soon is ignored, so that the stop and the saving after it can finish."""


@contextmanager
def stopping_on_signals(stop: Callable[[str], None]) -> Iterator[None]:
    """On a signal, call `stop` and raise KeyboardInterrupt (HardwareError for `robocsl stop`)."""
    handled_at = -_GRACE_SECONDS

    def handle(number: int, frame: object) -> None:
        nonlocal handled_at
        if time.monotonic() - handled_at < _GRACE_SECONDS:
            return
        handled_at = time.monotonic()
        is_stop = _SIGNALS[number] == STOP_SIGNAL
        reason = f"stopped by {'`robocsl stop`' if is_stop else _SIGNALS[number]}"
        stop(reason)
        raise HardwareError(reason) if is_stop else KeyboardInterrupt(reason)

    is_main = threading.current_thread() is threading.main_thread()
    previous_handlers = {number: signal.signal(number, handle) for number in _SIGNALS if is_main}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
