"""Reads and verified writes for one robot's servos, with errors that name the servo."""

from collections.abc import Mapping, Sequence

from robocsl.config.robot import ServosSpec
from robocsl.errors import HardwareError
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.bus import TRIES, Bus
from robocsl.robot.drivers.feetech.registers import ServoState

_PARTS = ("torso", "arm", "elbow", "pitch", "roll", "jaw", "wheel", "wheel", "wheel")


class ServoGroup:
    """The joints', the jaw's and the wheels' servos on one bus."""

    def __init__(self, bus: Bus, spec: ServosSpec, wheels: Sequence[int]) -> None:
        self.bus, self.spec, self.jaw, self.wheels = bus, spec, spec.jaw, tuple(wheels)
        self.arm = (*spec.arm, spec.jaw)
        """The joints from the torso out, and then the jaw."""
        self.ids = (*self.arm, *wheels)

    def name(self, id: int) -> str:
        part = _PARTS[self.ids.index(id)] if id in self.ids else "not in the robot file"
        return f"servo {id} ({part})"

    def states(self, ids: Sequence[int]) -> dict[int, ServoState]:
        found = self.read(reg.TORQUE, reg.STATE_SIZE, ids)
        return {id: ServoState.parse(found[id]) for id in ids}

    def read(self, address: int, size: int, ids: Sequence[int]) -> dict[int, bytes]:
        replies = self.bus.read(address, size, ids)
        if len(replies) < len(ids):
            raise self.silence_error([id for id in ids if id not in replies], ids)
        return {id: reply.data for id, reply in replies.items()}

    def write(self, address: int, values: Mapping[int, bytes]) -> None:
        """Write up to four bytes to each servo, by ID, until they read back."""
        for _ in range(TRIES):
            self.bus.write(address, values)
            found = self.read(address, 4, list(values))
            values = {id: v for id, v in values.items() if not found[id].startswith(v)}
            if not values:
                return
        raise HardwareError(
            f"{self.name(next(iter(values)))} does not keep what is written to register "
            f"{address}; check its cable"
        )

    def silence_error(self, silent: Sequence[int], asked: Sequence[int]) -> HardwareError:
        if len(silent) == len(asked) > 1:
            return HardwareError(
                "no servo answers; check the power, the cable, that this port is the servo bus, "
                f"and that it runs at {self.spec.baud} baud"
            )
        names = ", ".join(map(self.name, silent))
        return HardwareError(f"no answer from {names}; check its cable, its ID and its baud rate")
