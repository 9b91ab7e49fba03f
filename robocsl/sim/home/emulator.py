"""A robot with cameras in a simulated home, behind the same servo bytes as any other."""

import io
from dataclasses import dataclass
from functools import partial

from PIL import Image

from robocsl.config.cameras import LensSpec
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.config.world import WorldSpec
from robocsl.errors import InputError
from robocsl.robot.cameras.frames import Capture
from robocsl.robot.clock import Clock
from robocsl.sim.devices.servo_bus import ServoBusEmulator
from robocsl.sim.emulator import Emulator
from robocsl.sim.home.household import Household
from robocsl.sim.rendering.cameras import DELAY

_JOINT_ZERO_SD = 1 * DEGREE
_LATE_SECONDS, _OVERSIZED = 2.0, (12_000, 12_000)
_EXPOSURES = {"camera-black": 0.01, "camera-burnt": 30.0}


class HomeEmulator(Emulator):
    world: Household
    device: ServoBusEmulator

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
        home = Household(world, spec, noise, seed, objects_met)
        zeros = [z + home.noise.error(_JOINT_ZERO_SD) for z in spec.deviations.joint_offsets]
        deviations = spec.deviations.model_copy(update={"joint_offsets": tuple(zeros)})
        self.true_spec = spec.model_copy(update={"deviations": deviations})
        parts = self.true_spec, spec.servos, lambda: home.noise, clock
        new_device = partial(ServoBusEmulator, *parts, mechanics=home.attach)
        super().__init__(spec, home, clock, new_device, has_wire_time)
        self.sources = {name: _Source(self, name) for name in spec.cameras}
        self._last: dict[str, bytes] = {}

    def lenses(self) -> dict[str, LensSpec]:
        """What calibrating each camera against a board would give."""
        return {name: optics.calibrated() for name, optics in self.world.cameras.optics.items()}

    def catch_up(self) -> Household:
        super().catch_up()
        return self.world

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

    def close(self) -> None:
        self.world.cameras.close()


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
