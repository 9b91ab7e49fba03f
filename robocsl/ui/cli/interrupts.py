"""Ctrl-C and the other signals that end a command."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

INTERRUPTED = 130

_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


@contextmanager
def on_signals(handler: Callable[..., object] = signal.default_int_handler) -> Iterator[None]:
    """By default, each acts as Ctrl-C does. One that `nohup` or a shell ignores stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    heeded = [n for n in _SIGNALS if is_main and signal.getsignal(n) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            if signal.getsignal(number) is handler:
                signal.signal(number, earlier)


@contextmanager
def interruptible() -> Iterator[threading.Event]:
    """A signal sets the event, so that the work can end and be kept. Ctrl-C after it ends all."""
    interrupted = threading.Event()

    def interrupt(number: int, _: object) -> None:
        if interrupted.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        interrupted.set()

    with on_signals(interrupt):
        yield interrupted


def exit_if_partial(done: int, total: int, noun: str) -> None:
    """End a command that has given its result for only part of the work."""
    if done < total:
        print(f"Interrupted: this covers {done:,} of the {total:,} {noun}.", file=sys.stderr)
        sys.exit(INTERRUPTED)
