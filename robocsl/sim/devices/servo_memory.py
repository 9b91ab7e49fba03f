"""An emulated STS3215's registers, with their factory values and the EEPROM behind them."""

from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN, signed, word

_SIZE = 256
_FIRMWARE = 3, 10
_FACTORY_BYTES = {
    reg.REPLY_LEVEL: 1,
    reg.MAX_TEMPERATURE: 70,
    reg.MIN_VOLTAGE: 40,
    reg.PHASE: reg.FINE_SPEED | reg.ZERO_IS_TOP_SPEED,
    reg.PROTECTIONS: reg.OVERHEATING | reg.OVERCURRENT | reg.OVERLOAD,
    reg.P_GAIN: 32,
    reg.D_GAIN: 32,
    reg.STARTING_TORQUE: 16,
    reg.DEAD_BAND_UP: 1,
    reg.DEAD_BAND_DOWN: 1,
    reg.RESOLUTION: 1,
    reg.OVERLOAD_TORQUE: 20,
    reg.OVERLOAD_TIME: 200,
    reg.OVERLOAD_THRESHOLD: 80,
    reg.SPEED_P_GAIN: 10,
    reg.OVERCURRENT_TIME: 200,
    reg.SPEED_I_GAIN: 10,
}
_FACTORY_WORDS = {
    reg.MODEL: reg.STS3215,
    reg.MAX_POSITION: TICKS_A_TURN - 1,
    reg.MAX_TORQUE: 1000,
    reg.MAX_CURRENT: 500,
}
_VOLTAGE_LIMITS = 80, 140, 254  # In tenths: of the 7.4 V servo, of the 12 V one, and the highest.


class ServoMemory(bytearray):
    """The registers. A setting outlasts a restart only if LOCK was 0 when it was written."""

    def __init__(self, id: int, mode: int, volts: float) -> None:
        super().__init__(_SIZE)
        self[:2] = _FIRMWARE
        self[reg.ID], self[reg.MODE] = id, mode
        self[reg.VOLTAGE] = round(10 * volts)
        self[reg.MAX_VOLTAGE] = next(v for v in _VOLTAGE_LIMITS if v >= self[reg.VOLTAGE])
        for address, value in _FACTORY_BYTES.items():
            self[address] = value
        for address, value in _FACTORY_WORDS.items():
            self.put(address, value)
        self._eeprom = bytearray(self[: reg.TORQUE])
        self.restart()

    def get(self, address: int, sign_bit: int = 15) -> int:
        return signed(self[address] | self[address + 1] << 8, sign_bit)

    def put(self, address: int, value: int, sign_bit: int = 15) -> None:
        self[address : address + 2] = word(value, sign_bit)

    def write(self, address: int, data: bytes) -> range:
        """Write what is writable, as a packet does. Return the addresses that were written."""
        written = range(max(address, reg.ID), min(address + len(data), reg.POSITION))
        if written:
            is_unlocked = not self[reg.LOCK]
            self[written.start : written.stop] = data[written.start - address :][: len(written)]
            if is_unlocked:
                self.store(written)
        return written

    def store(self, addresses: range) -> None:
        for address in addresses:
            if address < reg.TORQUE:
                self._eeprom[address] = self[address]

    def restart(self) -> None:
        self[: reg.VOLTAGE] = self._eeprom.ljust(reg.VOLTAGE, b"\0")
        self[reg.STATUS], self[reg.LOCK] = 0, 1
        self.put(reg.TORQUE_LIMIT, self.get(reg.MAX_TORQUE))
