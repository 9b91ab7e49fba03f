"""Statements to bytes, and bytes to replies, for a line-and-prompt console. No I/O."""

import re
from functools import lru_cache, partial

from robocsl.core.errors import HardwareError
from robocsl.files.dialect import FIELDS, Dialect

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
LONGEST_REPLY = 1024

_NUMBERS = re.compile(rf"\s*(?:{NUMBER}(?:[\s,;]+{NUMBER})*\s*)?")


class ConsoleCodec:
    """One exchange at a time: `request`, then `feed` until it gives the reply's numbers."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._word = lru_cache(4096)(partial(_word, dialect))  # procedures repeat their moves
        self._sent = ""
        self._received = ""

    def request(self, statement: str, *values: float) -> bytes:
        self._sent = self._word(statement, values)
        self._received = ""
        return (self._sent + self._dialect.send_ending).encode("ascii")

    def feed(self, data: bytes) -> list[float] | None:
        """The numbers printed, in the console's units, once the prompt is back; until then None."""
        dialect = self._dialect
        self._received += data.decode("latin-1")
        if len(self._received) > LONGEST_REPLY:
            raise self._fault("went on without a prompt")
        *lines, last = self._received.split(dialect.reply_ending)
        if last != dialect.prompt or (dialect.echo and not lines):
            return None
        if dialect.echo and lines.pop(0).strip() != self._sent.strip():
            raise self._fault("did not begin with its echo")
        reply = " ".join(lines).strip()
        if not reply:
            return []
        if reply.startswith(dialect.error_prefix):
            raise HardwareError(f"the robot refused {self._sent!r}: {reply!r:.80}")
        if not _NUMBERS.fullmatch(reply):
            raise self._fault("was not numbers")
        return [float(number) for number in re.findall(NUMBER, reply)]

    def silence(self) -> HardwareError:
        return self._fault("had no prompt in time")

    def _fault(self, problem: str) -> HardwareError:
        return HardwareError(
            f"the reply to {self._sent!r} {problem} (got {self._received[:40]!r}); "
            "check the cable, the baud rate and the dialect"
        )


def _word(dialect: Dialect, statement: str, values: tuple[float, ...]) -> str:
    template: str = getattr(dialect.statements, statement)
    fields = zip(FIELDS[statement], values, strict=True)
    return template.format_map({field: dialect.write_number(field, n) for field, n in fields})
