"""A robot on its serial ports, for as long as a session lasts."""

import threading
from contextlib import ExitStack

from robocsl.config.robot import RobotSpec
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.connection import connected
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

    def require_calibrated_jaw(self) -> None:
        if isinstance(self._hardware, ServoHardware):
            self._hardware.servos.require_calibrated_jaw()

    def close(self) -> None:
        self.is_open = False
        self._stack.close()
