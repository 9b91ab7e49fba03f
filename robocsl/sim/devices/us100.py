"""An emulated US-100 sonar, on the hand of an emulated servo arm."""

from robocsl.config.robot import RobotSpec
from robocsl.robot.clock import Clock
from robocsl.robot.drivers import us100
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.servo_bus import ServoBusEmulator

_NO_ECHO_MM = 11_000
_ROOM_CELSIUS = 22
_STRAY_BYTES = b"\x01\x2c\x01"


class Us100Emulator:
    """Answers range and temperature requests. A range takes the sonar's `ping_time`."""

    def __init__(
        self, spec: RobotSpec, bus: ServoBusEmulator, clock: Clock, faults: Faults
    ) -> None:
        self._spec, self._bus = spec, bus
        self._clock, self._faults = clock, faults
        self.due: float | None = None

    def receive(self, data: bytes) -> bytes:
        now, reply = self._clock.now(), b""
        if self.due is not None and now >= self.due - 1e-6:
            self.due, reply = None, self._range()
            if self._faults.take("sonar-stale"):
                reply += _STRAY_BYTES
        if "sonar-silent" in self._faults:
            return b""
        if us100.RANGE in data and self.due is None:
            self.due = now + self._spec.sonar.ping_time
        return reply + bytes([45 + _ROOM_CELSIUS]) * data.count(us100.TEMPERATURE)

    def _range(self) -> bytes:
        if self._faults.take("gone"):
            self._bus.mechanics.remove_object()
        distance = self._faults.distort(self._bus.mechanics.ping())
        millimetres = round(1000 * distance) if distance else _NO_ECHO_MM
        return min(millimetres, _NO_ECHO_MM).to_bytes(2, "big")
