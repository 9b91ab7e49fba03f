"""Reaches the cameras of `robocsl emulate`, and its owner, by a socket beside its port."""

import json
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robocsl.config.hosts import emulator_port
from robocsl.config.site import is_pseudo_terminal
from robocsl.robot.cameras.frames import Capture
from robocsl.robot.clock import Clock

_TIMEOUT_SECONDS = 60.0  # Setting an object down for the first time takes several seconds.


def socket_beside(port: Path) -> Path:
    return port.with_name(f"{port.name}.home")


@dataclass(frozen=True)
class EmulatorLink:
    """A request is a line of words. The answer is a line of JSON, and then any picture's bytes."""

    path: Path

    @classmethod
    def beside(cls, port: str) -> "EmulatorLink | None":
        port = emulator_port(port)
        path = socket_beside(Path(port))
        return cls(path) if is_pseudo_terminal(port) and path.is_socket() else None

    def ask(self, request: str) -> tuple[dict[str, Any], bytes]:
        """An emulator that has gone gives an empty answer."""
        with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as link:
            link.settimeout(_TIMEOUT_SECONDS)
            link.connect(str(self.path))
            link.sendall(request.encode())
            with link.makefile("rb") as answer:
                return json.loads(answer.readline()), answer.read()
        return {}, b""


@dataclass(frozen=True)
class EmulatedCamera:
    link: EmulatorLink
    name: str
    delay: float
    clock: Clock

    def capture(self, not_before: float) -> Capture | None:
        self.clock.sleep(max(not_before + self.delay - self.clock.now(), 0.0))
        keys, jpeg = self.link.ask(f"frame {self.name}")
        return Capture(jpeg, keys["time"]) if jpeg else None

    def close(self) -> None:
        pass
