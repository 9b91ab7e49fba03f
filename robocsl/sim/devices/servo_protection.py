"""An emulated STS3215's alarms, and the cuts in torque that they cause."""

from robocsl.robot.drivers.feetech import registers as reg
from robocsl.sim.devices.servo_memory import ServoMemory

_CUTTING_ALARMS = reg.BAD_VOLTAGE | reg.OVERHEATING | reg.OVERCURRENT
_LATCHED_ALARMS = reg.OVERCURRENT | reg.OVERLOAD  # Owners report that these need a restart.


class Protection:
    """Sets the STATUS register from the load, the supply and the temperature."""

    def __init__(self, memory: ServoMemory) -> None:
        self._memory = memory
        self._overload_seconds = self._overcurrent_seconds = 0.0

    def check_surroundings(self) -> None:
        memory = self._memory
        status = memory[reg.STATUS] & _LATCHED_ALARMS
        if not memory[reg.MIN_VOLTAGE] <= memory[reg.VOLTAGE] <= memory[reg.MAX_VOLTAGE]:
            status |= reg.BAD_VOLTAGE
        if memory[reg.TEMPERATURE] > memory[reg.MAX_TEMPERATURE]:
            status |= reg.OVERHEATING
        memory[reg.STATUS] = status

    def check_load(self, load: int, seconds: float) -> None:
        """`load` is in thousandths of full torque, and has lasted for `seconds`."""
        memory = self._memory
        is_overloaded = load > 10 * memory[reg.OVERLOAD_THRESHOLD]
        is_overcurrent = load > 0 and current_at(load) > memory.get(reg.MAX_CURRENT)
        self._overload_seconds = self._overload_seconds + seconds if is_overloaded else 0.0
        self._overcurrent_seconds = self._overcurrent_seconds + seconds if is_overcurrent else 0.0
        if self._overload_seconds > memory[reg.OVERLOAD_TIME] / 100:
            memory[reg.STATUS] |= reg.OVERLOAD & memory[reg.PROTECTIONS]
        if self._overcurrent_seconds > memory[reg.OVERCURRENT_TIME] / 100:
            memory[reg.STATUS] |= reg.OVERCURRENT & memory[reg.PROTECTIONS]

    def limit(self, torque: int) -> int:
        """Return how much of this torque, in thousandths, the alarms allow."""
        memory = self._memory
        if memory[reg.STATUS] & memory[reg.PROTECTIONS] & _CUTTING_ALARMS:
            return 0
        if memory[reg.STATUS] & reg.OVERLOAD:
            return min(torque, 10 * memory[reg.OVERLOAD_TORQUE])
        return torque


def current_at(load: int) -> int:
    return load * reg.STALL_CURRENT // 1000
