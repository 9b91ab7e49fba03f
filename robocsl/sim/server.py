"""Serves an emulated robot on pseudo-terminals, with pipes for objects and faults. Unix only."""

import fcntl
import logging
import os
import pty
import select
import termios
import time
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from robocsl.errors import InputError
from robocsl.robot.clock import SharedClock
from robocsl.robot.ports.port_owner import controller_of
from robocsl.sim.devices.baud import is_set_to
from robocsl.sim.devices.wire import Wire
from robocsl.sim.emulator import Emulator

_MAX_SPEED_UP = 1000.0

_IDLE_SECONDS = 0.005  # The longest that the server waits for input in one pass.
_LOG = logging.getLogger(__name__)


class Channel(Protocol):
    """A socket or a pipe beside the ports."""

    def fileno(self) -> int: ...

    def answer(self) -> None: ...

    def close(self) -> None: ...


def shared_clock(folder: Path, speed_up: float) -> SharedClock:
    if not 1 <= speed_up <= _MAX_SPEED_UP:
        raise InputError(f"the speed-up must be from 1 to {_MAX_SPEED_UP:g}, not {speed_up}")
    return SharedClock.create(folder / "port", speed_up)


class DeviceServer:
    """Creates its ports and pipes in `folder`. `on_command` is called with all port input."""

    def __init__(self, folder: Path, clock: SharedClock, emulator: Emulator) -> None:
        self.clock, self.emulator = clock, emulator
        self.on_command: Callable[[bytes], None] = lambda _: None
        self._terminals = [_Pty(folder / "port", emulator.wire, emulator.backend.baud)]
        if emulator.sonar_wire and emulator.backend.sonar_baud:
            baud = emulator.backend.sonar_baud
            self._terminals.append(_Pty(folder / "sonar", emulator.sonar_wire, baud))
        self._fault_pipe = open_pipe(folder / "faults")
        self._channels: list[Channel] = []
        self.paths = {
            "port": str(folder / "port"),
            "sonar_port": str(folder / "sonar") if emulator.sonar_wire else None,
            "feed": str(folder / "feed"),
        }

    def serve(self, should_end: Callable[[], bool]) -> None:
        while not should_end():
            ready = self._wait()
            self._tick()
            if self._fault_pipe in ready:
                self._switch_on_faults()
            for channel in self._channels:
                if channel.fileno() in ready:
                    channel.answer()
            for terminal in self._terminals:
                if terminal.master in ready and (data := terminal.read()):
                    if terminal.wire is self.emulator.wire:
                        self.on_command(data)
                    terminal.wire.send(data)
                terminal.deliver()

    def close(self) -> None:
        for terminal in self._terminals:
            terminal.unplug()
        os.close(self._fault_pipe)
        for channel in self._channels:
            channel.close()

    def _tick(self) -> None:
        """Called on every pass, before any input is dealt with."""

    def _wait(self) -> list[int]:
        """Wait for input and return the ready descriptors. Speed up time while a device is busy."""
        clock, began = self.clock, time.monotonic()
        due = min((t.wire.due for t in self._terminals if t.wire.due is not None), default=None)
        if due is None and self.emulator.wire.has_lost_data and self.emulator.sonar_wire is None:
            due = clock.now() + 1  # a console's controller is waiting out its timeout
        wait = _IDLE_SECONDS if due is None else max(due - clock.now(), 0) / clock.speed_up
        sources = [self._fault_pipe, *(t.master for t in self._terminals if t.master is not None)]
        sources += [channel.fileno() for channel in self._channels]
        ready, _, _ = select.select(sources, [], [], min(wait, _IDLE_SECONDS))
        if due is not None:
            skippable = (time.monotonic() - began) * (clock.speed_up - 1)
            clock.skip(max(min(skippable, due - clock.now()), 0))
        return ready

    def _switch_on_faults(self) -> None:
        for name in os.read(self._fault_pipe, 4096).decode(errors="replace").split():
            try:
                self.emulator.faults.switch_on(name)
            except InputError as error:
                _LOG.warning("Warning: %s", error)


class _Pty:
    """A pseudo-terminal behind a symbolic link, whose name survives an unplug as with udev."""

    def __init__(self, link: Path, wire: Wire, baud: int) -> None:
        self.wire = wire
        self.master: int | None = None
        self._link, self._baud = link, baud
        self._plug_in()

    def read(self) -> bytes:
        """Return the bytes received, or none if the controller has set the wrong baud rate."""
        assert self.master is not None
        with suppress(BlockingIOError):
            data = os.read(self.master, 4096)
            if is_set_to(self._slave, self._baud):
                return data
        return b""

    def controller(self) -> int | None:
        """The ID of the process that is driving the robot."""
        return None if self.master is None else controller_of(self._slave)

    def deliver(self) -> None:
        data = self.wire.arrived()
        if "unplug" in self.wire.faults:
            self.unplug()
        elif self.master is None:
            self._plug_in()
        elif data:
            with suppress(BlockingIOError):  # nobody is reading
                os.write(self.master, data)

    def unplug(self) -> None:
        if self.master is not None:
            self._link.unlink(missing_ok=True)
            os.close(self.master)
            os.close(self._slave)
            self.master = None

    def _plug_in(self) -> None:
        self.master, self._slave = pty.openpty()
        os.set_blocking(self.master, False)
        tty.setraw(self._slave)
        if (speed := getattr(termios, f"B{self._baud}", None)) is not None:
            settings = termios.tcgetattr(self._slave)
            settings[4:6] = speed, speed
            termios.tcsetattr(self._slave, termios.TCSANOW, settings)
        self._link.symlink_to(os.ttyname(self._slave))


def open_pipe(path: Path) -> int:
    """Create a named pipe and open both ends, so its contents outlast other programs' visits."""
    os.mkfifo(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def is_drained(pipe: int) -> bool:
    return not any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))
