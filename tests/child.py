"""Runs a robocsl command in a child process, forked from one that has done the slow imports."""

import fcntl
import multiprocessing
import os
import sys
import termios
from contextlib import contextmanager

from robocsl.ui.cli.main import main

_SLOW_MODULES = ("setup.calibration_prompts", "robot.run_output", "teleop.keys")
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(f"robocsl.ui.cli.{name}" for name in _SLOW_MODULES),
        "pytest",  # each child imports the program that started it
        "rich.progress",
        __name__,
    ]
)
_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "COLUMNS", "LINES")


@contextmanager
def child(arguments, stdin, stdout, stderr):
    """Yield the process, which has its own session and is killed at the end. Streams are paths."""
    environment = {key: value for key, value in os.environ.items() if key not in _SCREEN_VARIABLES}
    given = [*map(str, arguments)], environment, (stdin, stdout, stderr)
    process = _FORKS.Process(target=_run, args=given)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def _run(arguments, environment, streams):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOCTTY), number)
    if os.isatty(0):  # make it the controlling terminal, so that Ctrl-C and Ctrl-Z signal
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, buffering=1, closefd=False) for number, mode in enumerate("rww")
    )
    main(arguments)
