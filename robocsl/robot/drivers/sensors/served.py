"""Fetches frames from `robocsl emulate`, through a socket beside its port."""

import io
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_TIMEOUT_SECONDS = 5.0


def socket_beside(port: Path) -> Path:
    return port.with_name(f"{port.name}.camera")


@dataclass(frozen=True)
class ServedFrames:
    """Sends the camera's name. The answer is a frame in numpy's format, or nothing."""

    path: Path
    name: str

    def read(self) -> object:
        with suppress(OSError, ValueError, EOFError), socket.socket(socket.AF_UNIX) as link:
            link.settimeout(_TIMEOUT_SECONDS)
            link.connect(str(self.path))
            link.sendall(self.name.encode())
            with link.makefile("rb") as answer:
                return np.load(io.BytesIO(answer.read()))
        return None
