"""Encodes statements and decodes replies for a line-and-prompt console. It does no I/O."""

import re
from functools import partial

from robocsl.config.dialect import FIELDS, Dialect
from robocsl.errors import HardwareError
from robocsl.robot.kinematics.caching import memoised

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
MAX_REPLY_CHARS = 1024

_NUMBERS = re.compile(rf"\s*(?:{NUMBER}(?:[\s,;]+{NUMBER})*\s*)?", re.ASCII)


class GarbledError(HardwareError):
    """A reply was lost or damaged on the way. The link may yet recover."""


class RestartError(HardwareError):
    """The console printed its greeting, which means that the robot has restarted."""

    def __init__(self) -> None:
        super().__init__(
            "the robot has restarted, so its pose is no longer trusted; "
            "check its battery, then run `robocsl home`"
        )


class ConsoleCodec:
    """Handles one exchange at a time: call `request`, then `feed` until it returns numbers."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._format = memoised(partial(_format_statement, dialect))
        self._sent = ""
        self.received = ""

    def request(self, statement: str, *values: float) -> bytes:
        self._sent = self._format(statement, values)
        self.received = ""
        return (self._sent + self._dialect.send_ending).encode("ascii")

    @property
    def was_acknowledged(self) -> bool:
        """Whether the console has shown that it got the statement, by its echo or its prompt."""
        echo, ending, _ = self.received.partition(self._dialect.reply_ending)
        is_echoed = bool(self._dialect.echo and ending) and self._is_echo(echo)
        return is_echoed or self.received == self._dialect.prompt

    def feed(self, data: bytes) -> list[float] | None:
        """Return the reply's numbers, in the console's units, or None until the prompt arrives."""
        dialect = self._dialect
        text = self.received = (self.received + data.decode("latin-1"))[: MAX_REPLY_CHARS + 1]
        if dialect.greeting and dialect.greeting in text:
            raise RestartError
        if len(text) > MAX_REPLY_CHARS:
            raise self.fault("went on without a prompt")
        if dialect.echo:
            echo, ending, text = text.partition(dialect.reply_ending)
            if not ending:
                return None
            if not self._is_echo(echo):
                raise self.fault("did not begin with its echo")
        else:
            text = text.removeprefix(self._sent + dialect.send_ending)
        if text != dialect.prompt and not text.endswith(dialect.reply_ending + dialect.prompt):
            return None
        reply = text.removesuffix(dialect.prompt).replace(dialect.reply_ending, " ").strip(" \r\n")
        if not reply:
            return []
        if reply.startswith(dialect.error_prefix):
            raise HardwareError(f"the robot refused {self._sent!r}: {reply!r:.80}")
        if (numbers := _read_numbers(reply)) is None:
            raise self.fault("was not numbers")
        return list(numbers)

    def _is_echo(self, line: str) -> bool:
        """Accept the statement once or twice, since an adapter may echo it as well."""
        if line == self._sent:
            return True
        twice = self._sent + self._dialect.send_ending + self._sent
        return line.strip() in (self._sent.strip(), twice.strip())

    def fault(self, problem: str) -> GarbledError:
        return GarbledError(
            f"the reply to {self._sent!r} {problem} (got {self.received[:40]!r}); "
            "check the cable, the baud rate and the dialect"
        )


@memoised  # ranges come in whole steps, so the replies repeat too
def _read_numbers(reply: str) -> tuple[float, ...] | None:
    return tuple(map(float, re.findall(NUMBER, reply))) if _NUMBERS.fullmatch(reply) else None


def _format_statement(dialect: Dialect, statement: str, values: tuple[float, ...]) -> str:
    template: str = getattr(dialect.statements, statement)
    fields = zip(FIELDS[statement], values, strict=True)
    return template.format_map({field: dialect.write_number(field, n) for field, n in fields})
