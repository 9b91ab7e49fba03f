"""A separate process that shares the robot's port, and stops the wheels if the controller cannot.

The controller sends heartbeats down a pipe. If it dies the pipe closes, and if it freezes the
heartbeats end. If the cable is pulled, the watchdog waits to send the stop when it is back.
This file is also the process's script, so it imports only the standard library.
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
from pathlib import Path
from typing import Any

_HEARTBEAT_SECONDS = 0.1  # The interval between heartbeats.
_FROZEN_SECONDS = 1.0  # A controller that is silent for this long is taken to be frozen.
_RETURN_SECONDS, _RETURN_POLL_SECONDS = 6 * 3600.0, 0.05  # The first outlasts any battery.
_HEARTBEAT, _GOODBYE = b".", b"!"


@contextmanager
def watchdog(port: int, path: str, stop: bytes) -> Iterator[bool]:
    """Run the watchdog for the `with` block, and yield whether it started.

    `port` is the descriptor of `path`. A block that ends normally must stop the robot itself.
    """
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, str(port), path, stop.hex()],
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
            while not done.wait(_HEARTBEAT_SECONDS):
                pipe.write(_HEARTBEAT)

    with process:
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield process.stdout.read(1) == _HEARTBEAT
        finally:
            done.set()
            with suppress(OSError):
                pipe.write(_GOODBYE)


def _watch(port: int, path: str, stop: bytes) -> None:
    import termios

    settings = termios.tcgetattr(port) if os.isatty(port) else None
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.write(1, _HEARTBEAT)
    while True:
        if not select.select([0], [], [], _FROZEN_SECONDS)[0]:
            _send(port, stop)
        received = os.read(0, 4096)
        if settings is not None and not os.isatty(port):
            if os.fork() == 0:  # so that the controller does not wait for it
                os.closerange(0, port + 1)  # or the device would come back under another name
                _stop_on_return(path, settings, stop)
            return
        if _GOODBYE in received:
            return
        if not received:
            _send(port, stop)
            return


def _stop_on_return(path: str, settings: list[Any], stop: bytes) -> None:
    import fcntl
    import termios

    deadline, folder = time.monotonic() + _RETURN_SECONDS, Path(path).parent
    if folder == Path("/dev/pts"):  # that name would next be somebody's terminal
        return
    # udev removes a folder that is empty, but elsewhere it goes only when an emulator ends.
    while time.monotonic() < deadline and (path.startswith("/dev/") or folder.exists()):
        time.sleep(_RETURN_POLL_SECONDS)
        with suppress(OSError):  # it is not back yet
            port = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
            with suppress(OSError, termios.error):
                fcntl.flock(port, fcntl.LOCK_EX | fcntl.LOCK_NB)  # a new run sends its own stop
                termios.tcsetattr(port, termios.TCSANOW, settings)
                _send(port, stop)
            return


def _send(port: int, stop: bytes) -> None:
    for _ in range(3):  # the first may land in the middle of a reply
        with suppress(OSError):
            os.write(port, stop)
        time.sleep(0.02)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), sys.argv[2], bytes.fromhex(sys.argv[3]))
