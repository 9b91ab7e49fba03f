"""A small process that holds the robot's port too, and stops the wheels if the controller cannot.

The controller keeps a pipe to it. However the controller dies, the pipe closes; if it only freezes,
its heartbeat ends. This file is also that process, so it imports only the standard library.
"""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_BEAT_SECONDS = 0.1
_FROZEN_SECONDS = 1.0
_BEAT, _GOODBYE = b".", b"!"


@contextmanager
def watchdog(port: int, stop: bytes) -> Iterator[bool]:
    """Gives whether it is running. The body must itself stop the robot before it leaves."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, str(port), stop.hex()],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pass_fds=[port],
        start_new_session=True,  # out of reach of the terminal's and the group's signals
    )
    assert process.stdin
    assert process.stdout
    pipe, done = process.stdin, threading.Event()

    def beat() -> None:
        with suppress(OSError, ValueError):
            while not done.wait(_BEAT_SECONDS):
                pipe.write(_BEAT)

    with process:
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield process.stdout.read(1) == _BEAT
        finally:
            done.set()
            with suppress(OSError):
                pipe.write(_GOODBYE)


def _watch(port: int, stop: bytes) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.write(1, _BEAT)
    while True:
        if not select.select([0], [], [], _FROZEN_SECONDS)[0]:
            _send(port, stop)
        news = os.read(0, 4096)
        if _GOODBYE in news:
            return
        if not news:
            _send(port, stop)
            return


def _send(port: int, stop: bytes) -> None:
    for _ in range(3):  # the first may land in the middle of a reply
        with suppress(OSError):
            os.write(port, stop)
        time.sleep(0.02)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), bytes.fromhex(sys.argv[2]))
