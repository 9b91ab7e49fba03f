"""Serves an emulated robot's camera frames on a socket beside its port. Unix only."""

import io
import socket
from collections.abc import Mapping
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np

from robocsl.robot.drivers.sensors.served import socket_beside
from robocsl.sim.devices.camera import CameraEmulator

_TIMEOUT_SECONDS = 1.0


class CameraSocket:
    """Call `answer` when it is ready to read."""

    def __init__(self, port: Path, cameras: Mapping[str, CameraEmulator]) -> None:
        self._cameras, self._socket = cameras, socket.socket(socket.AF_UNIX)
        with chdir(port.parent):  # a socket's whole path may be only about 100 bytes long
            self._socket.bind(socket_beside(port).name)
        self._socket.listen()

    def fileno(self) -> int:
        return self._socket.fileno()

    def answer(self) -> None:
        with suppress(OSError), self._socket.accept()[0] as link:
            link.settimeout(_TIMEOUT_SECONDS)
            camera = self._cameras.get(link.recv(4096).decode(errors="replace"))
            if camera is not None and (frame := camera.read()) is not None:
                np.save(encoded := io.BytesIO(), frame)
                link.sendall(encoded.getvalue())

    def close(self) -> None:
        self._socket.close()
