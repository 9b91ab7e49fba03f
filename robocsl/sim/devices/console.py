"""An emulated line-and-prompt console, which can follow any dialect."""

import re
from string import Formatter

from robocsl.config.dialect import FIELDS, Dialect
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.console.codec import NUMBER
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.caching import memoised
from robocsl.sim.devices.console_mechanics import ConsoleMechanics, TimedMotion
from robocsl.sim.devices.faults import Faults

_MAX_INPUT_CHARS = 255


class ConsoleEmulator:
    """Echoes each line at once, and prompts when its motion has ended or been interrupted."""

    def __init__(
        self, dialect: Dialect, mechanics: ConsoleMechanics, clock: Clock, faults: Faults
    ) -> None:
        self.body = mechanics
        self.due: float | None = None
        self._dialect, self._clock, self._faults = dialect, clock, faults
        self._patterns = {name: _pattern(text) for name, text in dialect.statements if text}
        if mechanics.spec.base is None:
            del self._patterns["turn"], self._patterns["drive"]
        self._parse_cached = memoised(self._parse)
        self._pending = ""
        self._motion: TimedMotion | None = None
        self._printed: list[str] = []

    @property
    def joints(self) -> Joints:
        return self.body.joints

    @property
    def is_moving(self) -> bool:
        return self.due is not None and not self._printed and self._clock.now() < self.due

    def receive(self, data: bytes) -> bytes:
        dialect, output = self._dialect, ""
        self.body.is_jammed = "stall" in self._faults
        if self.due is not None and self._clock.now() >= self.due - 1e-6:
            output += self._finish(1.0)
        if self._faults.take("reboot"):
            self._interrupt()
            return f"{dialect.greeting or ''}{dialect.reply_ending}{dialect.prompt}".encode()
        _, interrupt, text = data.decode("latin-1").rpartition(dialect.interrupt)
        if interrupt:
            output += self._interrupt()
        self._pending += text
        while self.due is None and dialect.send_ending in self._pending:
            line, _, self._pending = self._pending.partition(dialect.send_ending)
            if dialect.echo:
                output += line + dialect.reply_ending
            self._motion = self._begin(*self._parse_cached(line))
            if self._motion is None:
                output += self._finish(1.0)
            else:
                self.due = self._clock.now() + self._motion.seconds
        self._pending = self._pending[-_MAX_INPUT_CHARS:]
        return output.encode("latin-1")

    def _interrupt(self) -> str:
        self._pending, self._printed, share = "", [""], 0.0
        if self._motion and self.due is not None:
            share = 1 - (self.due - self._clock.now()) / max(self._motion.seconds, 1e-9)
        return self._finish(share)

    def _finish(self, share: float) -> str:
        """End the motion with this share of it done. Return the printed lines and the prompt."""
        if self._motion:
            self._motion.finish(share)
        lines, self._printed, self._motion, self.due = self._printed, [], None, None
        return self._dialect.reply_ending.join([*lines, self._dialect.prompt])

    def _parse(self, line: str) -> tuple[str, tuple[float, ...]]:
        for name, pattern in self._patterns.items():
            if match := pattern.fullmatch(line):
                return name, tuple(float(match[f]) * self._dialect.unit(f) for f in FIELDS[name])
        return "unknown" if line.strip() else "blank", ()

    def _begin(self, statement: str, values: tuple[float, ...]) -> TimedMotion | None:
        mechanics, write = self.body, self._dialect.write_number
        if (statement == "ping" or mechanics.is_holding) and self._faults.take("gone"):
            mechanics.lose_object()
        match statement:
            case "move":
                return mechanics.move(Joints(*values))
            case "ping":
                self._printed = self._ping()
                return TimedMotion(mechanics.spec.sonar.ping_time, lambda _: None)
            case "turn":
                return mechanics.turn(*values)
            case "drive":
                return mechanics.drive(*values)
            case "jaw":
                return mechanics.set_jaw(*values)
            case "home":
                return mechanics.home()
            case "joints":
                self._printed = [" ".join(write("angle", angle) for angle in mechanics.joints)]
            case "touch":
                self._printed = [str(int(mechanics.is_holding))]
            case "unknown":
                self._printed = [f"{self._dialect.error_prefix}SYNTAX ERROR"]
        return None

    def _ping(self) -> list[str]:
        if "sonar-silent" in self._faults:
            return []
        echo, dialect = self._faults.distort(self.body.ping()), self._dialect
        return [str(dialect.no_echo) if echo is None else dialect.write_number("length", echo)]


def _pattern(template: str) -> re.Pattern[str]:
    """Compile a statement's template into a pattern with a named group for each field."""
    return re.compile(
        "".join(
            re.escape(text) + (f"(?P<{field}>{NUMBER})" if field else "")
            for text, field, _, _ in Formatter().parse(template)
        )
    )
