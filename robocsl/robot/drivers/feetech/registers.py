"""The addresses and values in the STS3215's memory table that robocsl uses."""

import struct
from typing import NamedTuple

from robocsl.robot.drivers.feetech.codec import signed

MODEL = 3
ID = 5
BAUD = 6
REPLY_LEVEL = 8
MIN_POSITION = 9
MAX_POSITION = 11
MAX_TEMPERATURE = 13
MAX_VOLTAGE = 14
MIN_VOLTAGE = 15
MAX_TORQUE = 16
PHASE = 18
PROTECTIONS = 19
P_GAIN = 21
D_GAIN = 22
I_GAIN = 23
STARTING_TORQUE = 24
DEAD_BAND_UP = 26
DEAD_BAND_DOWN = 27
MAX_CURRENT = 28
RESOLUTION = 30
OFFSET = 31
MODE = 33
OVERLOAD_TORQUE = 34
OVERLOAD_TIME = 35
OVERLOAD_THRESHOLD = 36
SPEED_P_GAIN = 37
OVERCURRENT_TIME = 38
SPEED_I_GAIN = 39
TORQUE = 40
ACCELERATION = 41
GOAL = 42
GOAL_PWM = 44
GOAL_SPEED = 46
TORQUE_LIMIT = 48
LOCK = 55
POSITION = 56
SPEED = 58
LOAD = 60
VOLTAGE = 62
TEMPERATURE = 63
STATUS = 65
MOVING = 66
CURRENT = 69
EMULATED_JAW = 71
"""Undefined in a real servo. The emulator's jaw gives its `jaw_closed` and `jaw_open` here."""
MEMORY_SIZE = 75

STS3215 = 777
POSITION_MODE, WHEEL_MODE, PWM_MODE, STEP_MODE = range(4)
TOP_SPEED = 3400
"""In ticks per second. It is a little more than the servo can do."""
STALL_CURRENT = 415
"""In the registers' unit of 6.5 mA, so 2.7 A."""

# The bits of PHASE.
REVERSED_MOTOR = 0x01
FINE_SPEED = 0x04  # The unit of speed is 1 tick per second instead of 50.
ZERO_IS_TOP_SPEED = 0x08  # Without it, a goal speed of 0 keeps a joint still.
MULTI_TURN = 0x10
REVERSED_ENCODER = 0x80

# The bits of STATUS and PROTECTIONS.
BAD_VOLTAGE, OVERHEATING, OVERCURRENT, OVERLOAD = 0x01, 0x04, 0x08, 0x20
_ALARMS = {
    BAD_VOLTAGE: "a voltage out of range",
    0x02: "an angle sensor fault",
    OVERHEATING: "overheating",
    OVERCURRENT: "too much current",
    OVERLOAD: "an overload",
}

_STATE = struct.Struct("<BxHxxHH6xHxxHBBxBB")
STATE_SIZE = _STATE.size


def speed_unit(phase: int) -> int:
    return 1 if phase & FINE_SPEED else 50


class ServoState(NamedTuple):
    """The registers from TORQUE to MOVING. One read checks a write, the motion and the health."""

    has_torque: bool
    goal: int
    goal_speed: int
    torque_limit: int
    position: int
    load: float
    """The magnitude of the load, as a share of full torque."""
    volts: float
    celsius: int
    alarms: int
    is_moving: bool

    @property
    def alarms_in_words(self) -> str:
        raised = [text for bit, text in _ALARMS.items() if self.alarms & bit]
        return " and ".join(raised) or "an alarm"

    @classmethod
    def parse(cls, data: bytes) -> "ServoState":
        torque, goal, speed, limit, position, load, volts, *health, moving = _STATE.unpack(data)
        commanded = torque == 1, signed(goal), signed(speed), limit
        measured = signed(position), abs(signed(load, 10)) / 1000, volts / 10
        return cls._make((*commanded, *measured, *health, moving > 0))


class Memory(bytes):
    """A copy of one servo's registers, from address 0."""

    def word(self, address: int, sign_bit: int = 15) -> int:
        return signed(self[address] | self[address + 1] << 8, sign_bit)

    @property
    def state(self) -> ServoState:
        return ServoState.parse(self[TORQUE : TORQUE + STATE_SIZE])

    @property
    def speed_unit(self) -> int:
        return speed_unit(self[PHASE])

    @property
    def top_speed(self) -> int:
        """The goal speed that puts no limit on a joint."""
        return 0 if self[PHASE] & ZERO_IS_TOP_SPEED else TOP_SPEED // self.speed_unit
