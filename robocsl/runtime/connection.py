"""A robot on its serial ports, for as long as a session lasts."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import cast

from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError
from robocsl.robot.cameras.choice import open_camera
from robocsl.robot.cameras.emulated import EmulatorLink
from robocsl.robot.cameras.frames import Capture, FrameSource
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.connection import connected
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import word
from robocsl.robot.drivers.host.driver import HostHardware
from robocsl.robot.drivers.registry import ServoHardware
from robocsl.robot.interfaces import Hardware


class ReopenableConnection:
    """A connection that can be opened again, as after a pulled cable. Opening moves nothing."""

    def __init__(self, spec: RobotSpec, port: str, sonar_port: str | None) -> None:
        self.interrupt = threading.Event()
        """Set this, from any thread, to end the motion in progress."""
        self.is_open = False
        self._spec, self._ports = spec, (port, sonar_port)
        self._stack = ExitStack()

    def open(self) -> tuple[Hardware, Clock]:
        self.close()
        self.interrupt.clear()
        link = connected(self._spec, *self._ports, interrupt=self.interrupt)
        hardware, clock = self._stack.enter_context(link)
        self.is_open, self._hardware = True, hardware
        return hardware, clock

    def interrupt_motion(self) -> None:
        """Any thread may call this. The wheels stop now, even if the driver's thread is busy."""
        self.interrupt.set()
        if self.is_open and isinstance(self._hardware, HostHardware):
            self._hardware.link.halt()
        elif self.is_open and isinstance(self._hardware, ServoHardware):
            servos = self._hardware.servos
            with suppress(HardwareError):  # the driver's thread reports a lost link
                servos.bus.write(reg.GOAL_SPEED, dict.fromkeys(servos.wheels, word(0)))

    def require_calibrated_jaw(self) -> None:
        if isinstance(self._hardware, ServoHardware):
            self._hardware.servos.require_calibrated_jaw()
        elif isinstance(self._hardware, HostHardware):
            self._hardware.link.require_scale()

    def open_camera(self, name: str, link: EmulatorLink | None, clock: Clock) -> FrameSource:
        if isinstance(self._hardware, HostHardware):
            return _LinkedCamera(lambda: cast(HostHardware, self._hardware).cameras[name])
        return open_camera(name, self._spec.cameras[name], link, clock)

    def close(self) -> None:
        self.is_open = False
        self._stack.close()


@dataclass(frozen=True)
class _LinkedCamera:
    """A camera on the robot's own link, which outlasts the link being opened again."""

    current: Callable[[], FrameSource]

    @property
    def latest(self) -> Capture | None:
        return getattr(self.current(), "latest", None)

    def capture(self, not_before: float) -> Capture | None:
        return self.current().capture(not_before)

    def close(self) -> None:
        pass
