"""The cable to an emulated device, with its delays and faults, and an in-process port on it."""

import math
import random
from collections import deque
from typing import Protocol

from robocsl.errors import HardwareError
from robocsl.robot.clock import Clock
from robocsl.sim.devices.faults import Faults

_BITS_PER_BYTE = 10  # With the start and stop bits.
_JUNK = b"\x00\xff\xff\x01\xf0\x9c\xff"
_POLL_SECONDS = 0.02  # How long a read waits when nothing has arrived.


class Device(Protocol):
    """An emulated device. It does no I/O, so any transport can carry its bytes."""

    due: float | None
    """When it will next send bytes of its own accord, as at the end of a motion."""

    def receive(self, data: bytes) -> bytes:
        """Accept these bytes, which may be none, and return the output that is ready."""


class Wire:
    """Carries bytes to and from a device, and applies link faults. With no `baud` it is instant."""

    def __init__(self, device: Device, clock: Clock, faults: Faults, baud: int | None) -> None:
        self.device = device
        self.faults = faults
        self.commands = 0
        self.has_lost_data = False
        """Whether the latest command, or its reply, was lost."""
        self.planned: list[tuple[int, str]] = []
        self._clock = clock
        self._byte_seconds = _BITS_PER_BYTE / baud if baud else 0.0
        self._in_transit: deque[tuple[float, bytes]] = deque()
        self._random = random.Random(0)

    @property
    def due(self) -> float | None:
        """The time at which more bytes will arrive with no further command, if any will."""
        if not self._in_transit:
            return self.device.due
        return min(self._in_transit[0][0], self.device.due or math.inf)

    def plan(self, fault: str, command: int) -> None:
        """Switch the fault on when the command with this number is sent. They count from 1."""
        self.planned.append((command, fault))
        self._random.seed(command)

    def send(self, data: bytes) -> None:
        self.commands += 1
        self.has_lost_data = False
        if self.planned:
            self.faults.update(fault for at, fault in self.planned if at == self.commands)
        faults = self.faults
        if faults:
            if "unplug" in faults or faults.take("lose"):
                self.has_lost_data = True
                return
            if faults.take("garble"):
                data = self._flipped(data, 0x01)
            if "echo" in faults:
                self._queue(data, 0.0)
        self._send_reply(self.device.receive(data), len(data) * self._byte_seconds)

    def arrived(self) -> bytes:
        """Remove and return the bytes that have reached the controller's end by now."""
        now, data = self._clock.now() + 1e-6, b""
        if self.device.due is not None and self.device.due <= now:
            self._send_reply(self.device.receive(b""), 0.0)
        while self._in_transit and self._in_transit[0][0] <= now:
            data += self._in_transit.popleft()[1]
        return _JUNK * 8 if "endless" in self.faults else data

    def _send_reply(self, reply: bytes, delay: float) -> None:
        faults = self.faults
        if reply and faults and self.device.due is None:  # a reply's end, not a console's echo
            if faults.take("drop"):
                self.has_lost_data = True
                return
            if faults.take("corrupt"):
                reply = self._flipped(reply, 0x80)
            if faults.take("junk"):
                reply = _JUNK + reply
            delay += 0.08 * faults.take("late") + 0.2 * faults.take("very-late")
            if faults.take("split"):
                for i in range(len(reply)):
                    self._queue(reply[i : i + 1], delay + 0.0002 * i)
                return
        if reply:
            self._queue(reply, delay)

    def _queue(self, data: bytes, delay: float) -> None:
        starts = max(self._clock.now() + delay, self._in_transit[-1][0] if self._in_transit else 0)
        self._in_transit.append((starts + len(data) * self._byte_seconds, data))

    def _flipped(self, data: bytes, bit: int) -> bytes:
        changed = bytearray(data)
        changed[self._random.randrange(len(data))] ^= bit
        return bytes(changed)


class InProcessPort:
    """A `Port` on a wire. A read advances the clock until there is something to read."""

    def __init__(self, wire: Wire, clock: Clock) -> None:
        self._wire = wire
        self._clock = clock

    def write(self, data: bytes) -> None:
        self._wire.send(data)
        self._check_cable()

    def read(self) -> bytes:
        data = self.discard_input()
        if not data or "endless" in self._wire.faults:
            due, wait = self._wire.due, _POLL_SECONDS
            # A motion is waited out at once, but a late reply may time out.
            if due is not None and not data:
                ahead = max(due - self._clock.now(), 0.0)
                wait = ahead if self._wire.device.due == due else min(ahead, wait)
            self._clock.sleep(wait)
        return data or self._wire.arrived()

    def discard_input(self) -> bytes:
        self._check_cable()
        return self._wire.arrived()

    def _check_cable(self) -> None:
        if "unplug" in self._wire.faults:
            raise HardwareError("lost the emulated port; check the cable")
