"""What both kinds of teleop share: the arm's keys, prompts, and motions that Space stops."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from prompt_toolkit.keys import Keys

from robocsl.errors import InputError, RobocslError
from robocsl.robot.limiter import SafetyLimiter
from robocsl.ui.cli.teleop.terminal import Terminal

T = TypeVar("T")

_REFRESH_INTERVAL = 0.2
"""Seconds between updates of the screen while no key is pressed."""
_MAX_ANSWER_LENGTH = 60

ENTER = (Keys.Enter, Keys.ControlJ)
HAND = {
    "i": (1, 0, 0),
    "k": (-1, 0, 0),
    "j": (0, 1, 0),
    "l": (0, -1, 0),
    "u": (0, 0, 1),
    "o": (0, 0, -1),
}
JOINT, JAW = {"]": 1, "[": -1}, {".": 1, ",": -1}


class CancelledError(RobocslError):
    """The operator has stopped a motion, or cancelled a prompt."""


class Console(logging.Handler, ABC):
    """It is a log handler, and shows warnings on the last line. They would otherwise be erased."""

    motion_keys: Collection[str]

    def __init__(self, terminal: Terminal, limiter: SafetyLimiter, title: str) -> None:
        super().__init__()
        self._terminal, self._limiter, self._title = terminal, limiter, title
        self._joint = 0
        self._panel: list[str] = []
        self._note = "Nothing moves until you press a key."

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def _draw(self, panel: Sequence[str], note: str) -> None: ...

    def emit(self, record: logging.LogRecord) -> None:
        self._note = record.getMessage()

    def _next_key(self) -> str:
        """Return the next key, or "" if none comes before the screen is due for a refresh."""
        keys = self._terminal.keys
        self._terminal.read_keys(0 if keys else _REFRESH_INTERVAL)
        return keys.popleft() if keys else ""

    def _move(self, motion: Callable[[], T], description: str = "") -> T:
        """Run a motion that the space bar can stop.

        Jog keys typed meanwhile are dropped, so that the robot stops when a held key is released.
        """
        keys = self._terminal.keys

        def stop_on_space() -> None:
            if " " in keys:
                self._stop(was_moving=True)

        try:
            if self._limiter.stopped_by:
                raise InputError("the robot is stopped; press Enter to reset")
            if description:
                self._note = ""
                self._draw(self._panel, f"{description}; SPACE stops.")
            with self._terminal.polling(stop_on_space):
                return motion()
        finally:
            self._terminal.read_keys()
            while keys and keys[0].lower() in self.motion_keys:
                keys.popleft()

    def _stop(self, was_moving: bool) -> None:
        """A subclass halts the robot first."""
        self._terminal.keys.clear()
        raise CancelledError("Stopped. Press Enter to reset; that moves nothing.")

    def _ask(self, question: str, panel: Sequence[str], typed: str = "") -> str:
        while True:
            self._draw(panel, f"{question} (Esc cancels): {typed}_")
            key = self._next_key()
            if key in ENTER and typed.strip():
                return typed.strip()
            if key in (*ENTER, Keys.Escape):
                raise CancelledError("")
            if key == Keys.Backspace:
                typed = typed[:-1]
            elif len(key) == 1 and key.isprintable():
                typed = (typed + key)[:_MAX_ANSWER_LENGTH]
