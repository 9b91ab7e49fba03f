"""Serves an emulated LeRobot host on loopback. It needs the `host` extra."""

import json
import math
from collections.abc import Callable
from contextlib import ExitStack, suppress

import zmq

from robocsl.config.hosts import DEFAULT_PORT, LOOPBACK, HostAddress
from robocsl.config.robot import RobotSpec
from robocsl.errors import InputError
from robocsl.robot.cameras.frames import Capture
from robocsl.robot.clock import SharedClock
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.host import PERIOD, HostEmulator, as_the_host_sends

_PORTS_TRIED = 50
_RENDER_SHARE = 0.4  # Of the time. Between renders, each picture is sent again.

Photographer = Callable[[str], Capture | None]


class HostServer:
    """Call `update` often. It takes the first free pair of ports, from LeRobot's own upward."""

    def __init__(
        self,
        host: HostEmulator,
        spec: RobotSpec,
        photograph: Photographer,
        faults: Faults,
        clock: SharedClock,
        port: str,
    ) -> None:
        self._host, self._spec, self._photograph = host, spec, photograph
        self._faults, self._clock = faults, clock
        self._about = json.dumps({"port": port, "ranges": host.ranges}).encode()
        self._jpegs = dict.fromkeys(spec.cameras, b"")
        self._step_at = self._render_at = -math.inf
        self._has_client = False
        for number in range(DEFAULT_PORT, DEFAULT_PORT + 2 * _PORTS_TRIED, 2):
            with suppress(zmq.ZMQError, OSError), ExitStack() as stack:
                self._bind(HostAddress(LOOPBACK, number), stack)
                self.close = stack.pop_all().close
                return
        raise InputError(f"no two ports from {DEFAULT_PORT} up are free; end other emulators")

    def update(self) -> None:
        with suppress(OSError), self._listener.accept()[0] as asker:
            asker.sendall(self._about)
        if (now := self._clock.now()) < self._step_at:
            return
        self._step_at = max(self._step_at + PERIOD, now)
        command = self._commands.recv() if self._commands.poll(0) else None
        is_cut = "unplug" in self._faults
        is_watched = bool(self._observations.poll(0, zmq.POLLOUT)) and not is_cut
        self._has_client |= is_watched or command is not None  # until then, the servos are free
        if self._has_client:
            self._clock.speed_up = 1.0
            parts = self._host.step(now, None if is_cut else command, lambda: self._jpegs)
            if is_watched:
                with suppress(zmq.Again):
                    self._observations.send_multipart(parts, zmq.NOBLOCK)
                self._render()

    def _bind(self, address: HostAddress, stack: ExitStack) -> None:
        self.address, context = address, zmq.Context()
        stack.callback(context.destroy, 0)
        self._listener = stack.enter_context(address.claim("emulator"))
        self._listener.setblocking(False)
        self._commands, self._observations = context.socket(zmq.PULL), context.socket(zmq.PUSH)
        self._commands.setsockopt(zmq.CONFLATE, 1)
        self._observations.setsockopt(zmq.SNDHWM, 2)
        self._commands.bind(address.endpoint())
        self._observations.bind(address.endpoint(1))

    def _render(self) -> None:
        if (began := self._clock.now()) < self._render_at:
            return
        for name, camera in self._spec.cameras.items():
            capture = self._photograph(name)
            jpeg = capture.jpeg if capture else b""
            is_usual = capture is not None and "camera-oversized" not in self._faults
            self._jpegs[name] = as_the_host_sends(jpeg, camera.quarter_turns) if is_usual else jpeg
        self._render_at = began + (self._clock.now() - began) / _RENDER_SHARE
