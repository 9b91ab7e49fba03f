"""Runs a robocsl command on a pseudo-terminal, so that a test can type at it and read it."""

import os
import pty
import select
import termios
import time
from contextlib import contextmanager

from tests.child import child


class TerminalSession:
    """The user's side of the terminal. `output` is everything that the command has printed."""

    def __init__(self, master, slave):
        self._master, self._slave = master, slave
        self.first_modes = self.modes()
        self.output = ""
        self._read_to = 0

    def type(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, *texts, seconds=30):
        """Wait for one of `texts` to be printed after the previous match, and return it."""
        deadline = time.monotonic() + seconds
        while True:
            places = {self.output.find(text, self._read_to): text for text in texts}
            if found := [place for place in places if place >= 0]:
                self._read_to = min(found) + len(places[min(found)])
                return places[min(found)]
            assert time.monotonic() < deadline, f"no {texts} in {self.output[-2000:]}"
            self.watch(0.01)

    def watch(self, seconds):
        """Collect the output for this long."""
        deadline = time.monotonic() + seconds
        while select.select([self._master], [], [], max(deadline - time.monotonic(), 0))[0]:
            self.output += os.read(self._master, 1 << 16).decode(errors="replace")

    def status(self, seconds=30):
        """Wait for the command to end, and return its exit status."""
        deadline = time.monotonic() + seconds
        while self.child.is_alive():
            assert time.monotonic() < deadline, self.output[-2000:]
            self.watch(0.02)
        self.watch(0)
        return self.child.exitcode

    def hang_up(self):
        """Close the terminal, as when its window is closed or an SSH connection drops."""
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self._master)

    def modes(self):
        return termios.tcgetattr(self._slave)


@contextmanager
def on_terminal(*arguments):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (24, 80))
    session = TerminalSession(master, slave)
    try:
        with child(arguments, *[os.ttyname(slave)] * 3) as session.child:
            yield session
    finally:
        os.close(master)
        os.close(slave)
