"""Group reads and writes on a servo bus."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech.codec import (
    BROADCAST,
    Decoder,
    Instruction,
    Packet,
    sync_read,
    sync_write,
)
from robocsl.robot.ports.port import Port

TRIES = 3  # Attempts at a read, or at a verified write.
_TIMEOUT_SECONDS = 0.12  # The wait for the replies to one request.


class Bus:
    """Sends only broadcasts. No reply has the broadcast ID, so an adapter's echo is ignored."""

    def __init__(self, port: Port, clock: Clock) -> None:
        self._port = port
        self._clock = clock
        self._may_be_stale = False
        self._marker_sizes = cycle((1, 2, 3))

    def write(self, address: int, values: Mapping[int, bytes]) -> None:
        """Write bytes to each servo, by ID. Servos do not acknowledge it, so read it back."""
        if values:
            self._port.write(sync_write(address, values))

    def read(
        self, address: int, size: int, ids: Sequence[int], tries: int = TRIES
    ) -> dict[int, Packet]:
        """Return the replies by servo ID. `size` must exceed 3, the longest marker read."""
        replies: dict[int, Packet] = {}
        for _ in range(tries):
            missing = [id for id in ids if id not in replies]
            if not missing:
                break
            # Replies have no sequence number, but they arrive in order. So once a marker read, of
            # another size, has been answered, no late reply is still on its way.
            if self._may_be_stale and not self._request(0, next(self._marker_sizes), ids, enough=1):
                continue
            self._may_be_stale = True
            fresh = self._request(address, size, missing, enough=len(missing))
            self._may_be_stale = len(fresh) < len(missing)
            replies |= fresh
        return replies

    def scan(self) -> set[int]:
        """Return the IDs that answer a broadcast ping. A late answer has no data to be misread."""
        self._port.discard_input()
        self._port.write(Packet(BROADCAST, Instruction.PING).encode())
        decoder, ids = Decoder(), set[int]()
        deadline = self._clock.now() + _TIMEOUT_SECONDS
        while True:
            is_overdue = self._clock.now() > deadline
            ids |= {packet.id for packet in decoder.feed(self._port.read())}
            if is_overdue:
                return ids - {BROADCAST}

    def _request(
        self, address: int, size: int, ids: Sequence[int], enough: int
    ) -> dict[int, Packet]:
        self._port.discard_input()
        self._port.write(sync_read(address, size, ids))
        decoder, replies = Decoder(), {}
        deadline = self._clock.now() + _TIMEOUT_SECONDS
        while True:
            is_overdue = self._clock.now() > deadline
            for packet in decoder.feed(self._port.read()):
                if packet.id in ids and len(packet.data) == size:
                    replies[packet.id] = packet
            if len(replies) >= enough or is_overdue:
                return replies
