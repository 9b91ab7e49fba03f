"""An emulated console that speaks any dialect, and a port that reaches it in this process."""

import re
from collections.abc import Callable
from functools import lru_cache
from string import Formatter

from robocsl.files.dialect import FIELDS, Dialect
from robocsl.hal.clock import Clock
from robocsl.hal.console_codec import NUMBER
from robocsl.hal.interfaces import Joints
from robocsl.sim.body import Body

_LONGEST_LINE = 255
_POLL_SECONDS = 0.1


class ConsoleEmulator:
    """Bytes in, bytes out. It does no I/O, so anything can carry them."""

    def __init__(self, dialect: Dialect, body: Body) -> None:
        self._dialect = dialect
        self._body = body
        self._patterns = {name: _pattern(template) for name, template in dialect.statements}
        self._understand = lru_cache(4096)(self._parse)
        self._pending = ""

    def receive(self, data: bytes) -> bytes:
        dialect = self._dialect
        text = (self._pending + data.decode("latin-1")).rpartition(dialect.interrupt)[2]
        *lines, unfinished = text.split(dialect.send_ending)
        self._pending = unfinished[-_LONGEST_LINE:]
        output = ""
        for line in lines:
            printed = [line] * dialect.echo + self._perform(*self._understand(line))
            output += "".join(part + dialect.reply_ending for part in printed) + dialect.prompt
        return output.encode("latin-1")

    def _parse(self, line: str) -> tuple[str, tuple[float, ...]]:
        for name, pattern in self._patterns.items():
            if match := pattern.fullmatch(line):
                return name, tuple(float(match[f]) * self._dialect.unit(f) for f in FIELDS[name])
        return "unknown" if line.strip() else "blank", ()

    def _perform(self, statement: str, values: tuple[float, ...]) -> list[str]:
        body, write = self._body, self._dialect.write_number
        match statement:
            case "turn":
                body.turn(*values)
            case "drive":
                body.drive(*values)
            case "move":
                body.move(Joints(*values))
            case "jaw":
                body.set_jaw(*values)
            case "joints":
                return [" ".join(write("angle", angle) for angle in body.joints)]
            case "touch":
                return [str(int(body.is_holding))]
            case "ping":
                heard = body.ping()
                return [str(self._dialect.no_echo) if heard is None else write("length", heard)]
            case "unknown":
                return [f"{self._dialect.error_prefix}SYNTAX ERROR"]
        return []


class InProcessPort:
    """Joins a driver to an emulated device, given as its function from bytes to bytes."""

    def __init__(self, device: Callable[[bytes], bytes], clock: Clock) -> None:
        self._device = device
        self._clock = clock
        self._unread = b""

    def write(self, data: bytes) -> None:
        self._unread += self._device(data)

    def read(self) -> bytes:
        data, self._unread = self._unread, b""
        if not data:
            self._clock.sleep(_POLL_SECONDS)
        return data

    def discard_input(self) -> None:
        self._unread = b""


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(
        "".join(
            re.escape(text) + (f"(?P<{field}>{NUMBER})" if field else "")
            for text, field, _, _ in Formatter().parse(template)
        )
    )
