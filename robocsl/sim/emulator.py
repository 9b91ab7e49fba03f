"""An emulated robot: devices in a world, and the wires over which the real driver reaches them."""

from collections.abc import Callable

from robocsl.config.robot import RobotSpec
from robocsl.robot.clock import Clock
from robocsl.robot.drivers import us100
from robocsl.robot.drivers.registry import find_backend
from robocsl.robot.interfaces import Hardware
from robocsl.sim.devices.console import ConsoleEmulator
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.servo_bus import ServoBusEmulator
from robocsl.sim.devices.us100 import Us100Emulator
from robocsl.sim.devices.wire import InProcessPort, Wire
from robocsl.sim.world import World

Device = ServoBusEmulator | ConsoleEmulator


class Emulator:
    """With `has_wire_time`, bytes travel at the baud rate."""

    def __init__(
        self,
        spec: RobotSpec,
        world: World,
        clock: Clock,
        new_device: Callable[[Faults], Device],
        has_wire_time: bool,
    ) -> None:
        self.world, self.clock, self.faults, self._began = world, clock, Faults(), clock.now()
        self.device, self.backend = new_device(self.faults), find_backend(spec)
        baud = self.backend.baud if has_wire_time else None
        self.wire = Wire(self.device, clock, self.faults, baud)
        self.sonar_wire: Wire | None = None
        if spec.has_sonar and isinstance(self.device, ServoBusEmulator):
            sonar = Us100Emulator(spec, self.device, clock, self.faults)
            self.sonar_wire = Wire(sonar, clock, Faults(), baud and us100.BAUD)

    def connect(self, believed: RobotSpec | None = None) -> Hardware:
        """Connect the real driver to these devices, in this process.

        The driver gets the robot's true description, unless `believed` gives it another.
        """
        backend = self.backend if believed is None else find_backend(believed)
        port = InProcessPort(self.wire, self.clock)
        sonar_port = InProcessPort(self.sonar_wire, self.clock) if self.sonar_wire else port
        return backend.connect(port, sonar_port, self.clock)

    def catch_up(self) -> World:
        """Return the world as it is at this moment of the clock."""
        if isinstance(self.device, ServoBusEmulator):
            _ = self.device.mechanics
        return self.world

    def outcome(self) -> dict[str, float]:
        return {**self.catch_up().score(), "seconds": round(self.clock.now() - self._began, 3)}
