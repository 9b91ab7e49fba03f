"""A robot with cameras in a simulated home, behind the same servo bytes as any other."""

import io
from dataclasses import dataclass

from PIL import Image

from robocsl.config.cameras import LensSpec
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.config.world import WorldSpec
from robocsl.errors import InputError
from robocsl.robot.cameras.frames import Capture
from robocsl.robot.clock import Clock
from robocsl.robot.drivers import us100
from robocsl.robot.drivers.registry import find_backend
from robocsl.robot.interfaces import Hardware
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.servo_bus import ServoBusEmulator
from robocsl.sim.devices.us100 import Us100Emulator
from robocsl.sim.devices.wire import InProcessPort, Wire
from robocsl.sim.home.cameras import DELAY
from robocsl.sim.home.household import Household

_JOINT_ZERO_SD = 1 * DEGREE
_LATE_SECONDS, _OVERSIZED = 2.0, (12_000, 12_000)
_EXPOSURES = {"camera-black": 0.01, "camera-burnt": 30.0}


class HomeEmulator:
    """With `has_wire_time`, bytes travel at the baud rate."""

    def __init__(
        self,
        spec: RobotSpec,
        world: WorldSpec,
        clock: Clock,
        noise: float = 1.0,
        seed: int = 0,
        objects_met: int = 0,
        has_wire_time: bool = False,
    ) -> None:
        if not spec.cameras or spec.servos is None or spec.base is None:
            raise InputError(f"{spec.name} has no cameras to see a world by; use lekiwi-stock")
        self.clock, self.faults, self._began = clock, Faults(), clock.now()
        self.household = home = Household(world, spec, noise, seed, objects_met)
        zeros = [z + home.noise.error(_JOINT_ZERO_SD) for z in spec.deviations.joint_offsets]
        deviations = spec.deviations.model_copy(update={"joint_offsets": tuple(zeros)})
        self.true_spec = spec.model_copy(update={"deviations": deviations})
        self.device = ServoBusEmulator(
            self.true_spec, spec.servos, lambda: home.noise, clock, self.faults, home.attach
        )
        self.backend = find_backend(spec)
        baud = self.backend.baud if has_wire_time else None
        self.wire = Wire(self.device, clock, self.faults, baud)
        self.sonar_wire: Wire | None = None
        if spec.has_sonar:
            sonar = Us100Emulator(spec, self.device, clock, self.faults)
            self.sonar_wire = Wire(sonar, clock, Faults(), baud and us100.BAUD)
        self.sources = {name: _Source(self, name) for name in spec.cameras}
        self._last: dict[str, bytes] = {}

    def connect(self, believed: RobotSpec | None = None) -> Hardware:
        """Connect the real driver to these devices, in this process, with that description."""
        port = InProcessPort(self.wire, self.clock)
        backend = self.backend if believed is None else find_backend(believed)
        sonar_port = InProcessPort(self.sonar_wire, self.clock) if self.sonar_wire else port
        return backend.connect(port, sonar_port, self.clock)

    def lenses(self) -> dict[str, LensSpec]:
        """What calibrating each camera against a board would give."""
        return {name: optics.calibrated() for name, optics in self.household.cameras.optics.items()}

    def catch_up(self) -> Household:
        """Return the home as it is at this moment of the clock."""
        _ = self.device.mechanics
        return self.household

    def capture(self, name: str) -> Capture | None:
        """The frame that arrives now."""
        home, faults, exposed = self.catch_up(), self.faults, self.clock.now() - DELAY
        if "camera-missing" in faults:
            return None
        if "camera-oversized" in faults:
            Image.new("1", _OVERSIZED).save(encoded := io.BytesIO(), "PNG")
            return Capture(encoded.getvalue(), exposed)
        if "camera-stale" not in faults or name not in self._last:
            gain = next((gain for fault, gain in _EXPOSURES.items() if fault in faults), 1.0)
            self._last[name] = home.cameras.photograph(home.stage, name, gain)
        return Capture(self._last[name], exposed - _LATE_SECONDS * ("camera-late" in faults))

    def outcome(self) -> dict[str, float]:
        return {**self.catch_up().outcome(), "seconds": round(self.clock.now() - self._began, 3)}

    def close(self) -> None:
        self.household.cameras.close()


@dataclass(frozen=True)
class _Source:
    emulator: HomeEmulator
    name: str

    def capture(self, not_before: float) -> Capture | None:
        clock = self.emulator.clock
        clock.sleep(max(not_before + DELAY - clock.now(), 0.0))
        return self.emulator.capture(self.name)

    def close(self) -> None:
        pass
