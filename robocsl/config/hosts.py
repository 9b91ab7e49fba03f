"""The address of LeRobot's host on a LeKiwi, and what this computer knows of it.

A process that plays a host, or controls one, listens on an abstract Unix socket named after the
address. That cannot outlive the process, and has the same scope as a loopback port. It needs Linux.
"""

import json
import os
import socket
import struct
import sys
from contextlib import suppress
from hashlib import sha256
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from robocsl.errors import InputError

SCHEME, DEFAULT_PORT, LOOPBACK = "lekiwi://", 5555, "127.0.0.1"
HOSTED_ROBOT = "lekiwi-stock"

_CREDENTIALS = struct.Struct("3i")
_ANSWER_SECONDS = 60.0  # An emulator may be setting an object down.

Role = Literal["emulator", "controller"]


class HostAddress(NamedTuple):
    """Commands go to `port`, and observations come from the next."""

    name: str
    port: int = DEFAULT_PORT

    def __str__(self) -> str:
        return f"{SCHEME}{self.endpoint().removeprefix('tcp://')}"

    def endpoint(self, offset: int = 0) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"tcp://{name}:{self.port + offset}"

    def claim(self, role: Role) -> socket.socket:
        """Hold this role until the socket is closed. Raises OSError if another process has it."""
        listener = socket.socket(socket.AF_UNIX)
        if sys.platform == "linux":
            try:
                listener.bind(self._socket_name(role))
                listener.listen()
            except OSError:
                listener.close()
                raise
        return listener

    def controller(self) -> int | None:
        """The ID of this user's process that is driving the robot, if any."""
        with suppress(OSError), socket.socket(socket.AF_UNIX) as link:
            return self._reach(link, "controller")
        return None

    def emulator(self) -> dict[str, Any]:
        """What `robocsl emulate` says of itself, if it is playing this host."""
        with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as link:
            self._reach(link, "emulator")
            return dict(json.loads(link.recv(4096)))
        return {}

    def _reach(self, link: socket.socket, role: Role) -> int:
        if sys.platform != "linux":
            raise OSError
        link.settimeout(_ANSWER_SECONDS)
        link.connect(self._socket_name(role))
        peer = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        process, user, _ = _CREDENTIALS.unpack(peer)
        if user != os.geteuid() or process <= 0:
            raise PermissionError
        return int(process)

    def _socket_name(self, role: Role) -> str:
        return f"\0robocsl-{role}-{sha256(str(self).encode()).hexdigest()[:32]}"


def host_address(port: str | None) -> HostAddress | None:
    """None if the port is no `lekiwi://` address.

    >>> host_address("lekiwi://Kiwi.local"), host_address("/dev/ttyACM0")
    (HostAddress(name='kiwi.local', port=5555), None)
    """
    if port is None or not port.lower().startswith(SCHEME):
        return None
    with suppress(ValueError):
        parts = urlsplit(port)
        name, number = parts.hostname, DEFAULT_PORT if parts.port is None else parts.port
        is_plain = not (parts.username or parts.path.strip("/") or parts.query or parts.fragment)
        if name and is_plain and 0 < number < 65535:
            return HostAddress(LOOPBACK if name == "localhost" else name, number)
    raise InputError(f"cannot use the port {port!r}; give {SCHEME}HOST or {SCHEME}HOST:PORT")


def emulator_port(port: str) -> str:
    """The pseudo-terminal of the emulator that plays this host. Any other port is unchanged."""
    address = host_address(port)
    return str(address.emulator().get("port", port)) if address else port
