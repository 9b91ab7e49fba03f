"""Encodes and decodes the packets of Feetech STS servos. It does no I/O."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

BROADCAST = 0xFE
MAX_PACKET_BYTES = 250
TICKS_A_TURN = 4096

_HEADER = b"\xff\xff"


class Instruction(IntEnum):
    """The instruction byte of a request."""

    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    REG_WRITE = 0x04
    ACTION = 0x05
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83


class Packet(NamedTuple):
    """A request or a reply. On the wire it is `FF FF id length code data checksum`."""

    id: int
    code: int
    """A request's instruction, or a reply's error bits."""
    data: bytes = b""

    def encode(self) -> bytes:
        if len(self.data) + 6 > MAX_PACKET_BYTES:
            raise ValueError(f"a packet holds {MAX_PACKET_BYTES} bytes at most")
        payload = bytes((self.id, len(self.data) + 2, self.code)) + self.data
        return _HEADER + payload + bytes((~sum(payload) & 0xFF,))


def sync_read(address: int, size: int, ids: Iterable[int]) -> bytes:
    """Encode a request for the same registers from several servos.

    >>> sync_read(56, 2, [1, 2, 3]).hex(" ")
    'ff ff fe 07 82 38 02 01 02 03 38'
    """
    return Packet(BROADCAST, Instruction.SYNC_READ, bytes((address, size, *ids))).encode()


def sync_write(address: int, values: Mapping[int, bytes]) -> bytes:
    """Encode a write of equally many bytes to each servo. With no servos, return no bytes."""
    if not values:
        return b""
    (size,) = set(map(len, values.values()))
    data = bytes((address, size)) + b"".join(bytes((id,)) + v for id, v in values.items())
    return Packet(BROADCAST, Instruction.SYNC_WRITE, data).encode()


def word(value: int, sign_bit: int = 15) -> bytes:
    """Encode a value as two little-endian bytes, in sign-and-magnitude form.

    >>> word(-1129).hex(" ")
    '69 84'
    """
    if abs(value) >> sign_bit:
        raise ValueError(f"{value} does not fit in {sign_bit} bits")
    return (abs(value) | (value < 0) << sign_bit).to_bytes(2, "little")


def signed(raw: int, sign_bit: int = 15) -> int:
    """Decode a sign-and-magnitude value."""
    magnitude = raw & ((1 << sign_bit) - 1)
    return -magnitude if raw >> sign_bit & 1 else magnitude


class Decoder:
    """Extracts the valid packets from a byte stream. It buffers at most one packet's length."""

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, data: bytes) -> list[Packet]:
        stream, packets = self.pending + data, []
        unfinished: int | None = None
        at = 0
        while (at := stream.find(_HEADER, at)) >= 0:
            length = stream[at + 3] if at + 3 < len(stream) else 2
            end = at + 4 + length
            if stream[at + 2 : at + 3] == b"\xff" or not 2 <= length <= MAX_PACKET_BYTES - 4:
                at += 1
            elif end > len(stream):
                # Either unfinished or a false header, which must not hide the packets behind it.
                unfinished = at if unfinished is None else unfinished
                at += 1
            elif sum(stream[at + 2 : end]) & 0xFF == 0xFF:
                packets.append(Packet(stream[at + 2], stream[at + 4], stream[at + 5 : end - 1]))
                stream, unfinished, at = stream[end:], None, 0
            else:
                at += 1
        half_header = b"\xff" if stream.endswith(b"\xff") else b""
        self.pending = half_header if unfinished is None else stream[unfinished:]
        return packets
