"""What the commands that plan have in common: limits, progress and Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from robocsl.cli.shared import progress
from robocsl.core.errors import InputError
from robocsl.plan.anytime import Limits


@contextmanager
def watched_limits(seconds: float | None, megabytes: int) -> Iterator[Limits]:
    """The first Ctrl-C ends the search with its best policy. A second ends the program."""
    if seconds is not None and not seconds >= 0:
        raise InputError(f"--time-limit must be 0 or more seconds, not {seconds}")
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with progress("planning") as step:
            yield Limits(
                float("inf") if seconds is None else seconds,
                megabytes << 20,
                interrupted=interrupted.is_set,
                report=lambda low, best: step(f"best {best:.6g}, bound {low:.6g}; Ctrl-C keeps it"),
            )
    finally:
        signal.signal(signal.SIGINT, previous)
