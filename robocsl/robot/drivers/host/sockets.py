"""The two ZeroMQ sockets to LeRobot's host. It needs the `host` extra."""

import threading
from collections.abc import Callable
from contextlib import suppress

import zmq

from robocsl.config.hosts import HostAddress
from robocsl.errors import InputError

_MAX_BYTES = 16 << 20
_POLL_MS, _LINGER_MS = 5, 300


class Sockets:
    """A `Transport`. It never reconnects, since a host that has restarted has dropped the arm."""

    def __init__(self, address: HostAddress) -> None:
        self._context = zmq.Context()
        self._context.setsockopt(zmq.RECONNECT_IVL, -1)
        self._context.setsockopt(zmq.IPV6, ":" in address.name)
        self._commands, self._observations = map(self._context.socket, (zmq.PUSH, zmq.PULL))
        self._commands.setsockopt(zmq.CONFLATE, 1)  # no old command waits behind a slow link
        self._commands.setsockopt(zmq.IMMEDIATE, 1)
        self._observations.setsockopt(zmq.MAXMSGSIZE, _MAX_BYTES)
        self._closing, self._thread = threading.Event(), threading.Thread()
        try:
            self._commands.connect(address.endpoint())
            self._observations.connect(address.endpoint(1))
        except zmq.ZMQError:
            self.close()
            raise InputError(f"cannot use the port {address}: check the host's name") from None

    def is_connected(self) -> bool:
        return bool(self._commands.poll(0, zmq.POLLOUT))

    def send(self, command: bytes) -> None:
        with suppress(zmq.ZMQError):  # the silence that follows is noticed
            self._commands.send(command, zmq.NOBLOCK)

    def start(self, update: Callable[[list[bytes] | None], None]) -> None:
        def work() -> None:
            while not self._closing.is_set():
                has_arrived = self._observations.poll(_POLL_MS)
                update(self._observations.recv_multipart() if has_arrived else None)

        self._thread = threading.Thread(target=work, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        self._context.destroy(_LINGER_MS)  # time for the last stop to go out
