"""The driver for the US-100 sonar in serial mode."""

from robocsl.config.hand import SonarSpec
from robocsl.robot.clock import Clock
from robocsl.robot.interfaces import SonarError
from robocsl.robot.ports.port import Port

BAUD = 9600
RANGE, TEMPERATURE = b"\x55", b"\x50"

_TRIES = 3  # Requests for one ping, before it fails.
_TIMEOUT_SECONDS = 0.25
_MAX_VALID_MM = 12_000  # With no echo, the sensor is reported to read about 11,000.


class Us100:
    """A reply is two bytes with no header or checksum, so each ping first clears the input."""

    def __init__(self, port: Port, spec: SonarSpec, clock: Clock) -> None:
        self._port = port
        self._spec = spec
        self._clock = clock

    def ping(self) -> float | None:
        for _ in range(_TRIES):
            stale = self._port.discard_input()
            self._port.write(RANGE)
            reply = self._read(2) + self._port.discard_input()
            millimetres = int.from_bytes(reply, "big")
            # After stale bytes, more may have been on their way, and been taken for the reply.
            if len(reply) == 2 and not stale and 1 < millimetres < _MAX_VALID_MM:
                return millimetres / 1000 if millimetres <= 1000 * self._spec.max_range else None
            self._read(64)  # wait for any late bytes, and drop them
        raise SonarError(
            f"the sonar gives no valid range (got {reply[:8].hex(' ') or 'nothing'}); check that "
            "nothing is too near it, and check its cable, its serial-mode jumper, and that "
            "--sonar-port is its port"
        )

    def _read(self, count: int) -> bytes:
        deadline, received = self._clock.now() + _TIMEOUT_SECONDS, b""
        while len(received) < count and self._clock.now() <= deadline:
            received += self._port.read()
        return received
