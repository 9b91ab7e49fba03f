"""Reads keys from a Unix terminal and draws whole screens on it, through prompt_toolkit."""

import os
import select
import signal
import sys
import termios
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.keys import Keys
from prompt_toolkit.output.vt100 import Vt100_Output

from robocsl.errors import InputError

_ESCAPE_TIMEOUT = 0.5
"""Seconds that a lone Escape waits, in case it begins an arrow key split up by a slow link."""
_POLL_INTERVAL = 0.02
"""Seconds between checks of the keyboard while the robot moves."""


class Terminal:
    """A queue of typed keys, and a screen. A key is a character or a member of `Keys`."""

    def __init__(self, keyboard: Input, display: Vt100_Output) -> None:
        self.keys: deque[str] = deque()
        self._keyboard, self._display = keyboard, display
        self._last_input_time = 0.0
        self._drawn: list[str] = []

    def read_keys(self, timeout: float = 0.0) -> None:
        """Add whatever has been typed to `keys`, waiting up to `timeout` seconds for something."""
        presses = []
        if select.select([self._keyboard], [], [], timeout)[0]:
            presses, self._last_input_time = self._keyboard.read_keys(), time.monotonic()
        elif time.monotonic() - self._last_input_time > _ESCAPE_TIMEOUT:
            presses = self._keyboard.flush_keys()
        if self._keyboard.closed:
            raise KeyboardInterrupt("the terminal has closed")
        self.keys.extend(_without_unknown_sequence([press.key for press in presses]))

    @contextmanager
    def polling(self, check: Callable[[], None]) -> Iterator[None]:
        """Keep reading keys during a blocking call. `check` may raise to interrupt that call."""

        def poll(*_: object) -> None:
            self.read_keys()
            check()
            if is_active:  # a one-shot timer, so that a slow `check` never overlaps itself
                signal.setitimer(signal.ITIMER_REAL, _POLL_INTERVAL)

        is_active, previous = True, signal.getsignal(signal.SIGALRM)
        try:
            signal.signal(signal.SIGALRM, poll)
            poll()
            yield
        finally:
            is_active = False
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

    def draw(self, lines: Sequence[str]) -> None:
        """Replace the screen. One that is too short still shows the last line, the prompt."""
        display = self._display
        rows, columns = display.get_size()
        fitted = [line[: columns - 1] for line in [*lines[:-1][: rows - 1], lines[-1]]]
        if fitted == self._drawn:
            return
        self._drawn = fitted
        for row, line in enumerate(fitted, 1):
            display.cursor_goto(row, 1)
            display.write("".join(c if c.isprintable() else "?" for c in line))
            display.erase_end_of_line()
        display.erase_down()
        with suppress(OSError):  # a closed terminal is noticed when it is read
            display.flush()


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("this needs a terminal; over SSH, use `ssh -t`")


@contextmanager
def full_screen() -> Iterator[Terminal]:
    """Take over the terminal, and restore it however the block ends."""
    keyboard = create_input()
    # Output that a closed terminal refused must not stay in sys.stdout, to fail again at exit.
    stream = open(sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False)  # noqa: SIM115
    display = Vt100_Output.from_pty(stream)
    with keyboard.raw_mode():
        try:
            _enable_ctrl_c(keyboard.fileno())
            display.enter_alternate_screen()
            display.hide_cursor()
            yield Terminal(keyboard, display)
        finally:
            display.show_cursor()
            display.quit_alternate_screen()
            with suppress(OSError, termios.error), stream:
                display.flush()
                termios.tcflush(keyboard.fileno(), termios.TCIFLUSH)  # or the shell gets the keys


def _enable_ctrl_c(descriptor: int) -> None:
    """Let Ctrl-C send its signal in raw mode, so that it works even when no keys are being read.

    Ctrl-Z stays off, like Ctrl-S, because it would freeze the controller.
    """
    mode = termios.tcgetattr(descriptor)
    mode[3] |= termios.ISIG
    mode[6][termios.VSUSP] = bytes([os.fpathconf(descriptor, "PC_VDISABLE")])
    termios.tcsetattr(descriptor, termios.TCSANOW, mode)


def _without_unknown_sequence(keys: list[str]) -> list[str]:
    """prompt_toolkit spells out an escape sequence that it does not know, as if it were typed.

    Those characters would move the robot, so all that follows is dropped, except a stop.
    """
    for index in range(len(keys) - 1):
        if keys[index] == Keys.Escape and keys[index + 1] in ("[", "O"):
            return keys[:index] + [key for key in keys[index:] if key == " "]
    return keys
