"""Finds the settings in a servo that do not suit robocsl, such as other programs leave. No I/O."""

from collections.abc import Iterator
from typing import NamedTuple

from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN, word
from robocsl.robot.drivers.feetech.registers import Memory

WHOLE_TURN = 0, TICKS_A_TURN - 1
MAX_THRESHOLD = 95
_ROUNDING_TICKS = 3  # An imported range may pass the limits that it came from by this much.
_NEEDED_PROTECTIONS = reg.OVERHEATING | reg.OVERCURRENT | reg.OVERLOAD
_MODES = dict(enumerate(("position", "speed", "PWM", "step")))
_SET_WITH = "with Feetech's FD software"


class Role(NamedTuple):
    """What the robot needs from one servo."""

    mode: int
    torque_limit: int
    """In thousandths of full torque."""
    travel: tuple[int, int] | None
    """The lowest and highest positions. None if they are unknown, which keeps its limits."""
    is_reversed: bool = False
    """Whether its calibration has it counting the other way from the drawings."""
    least_threshold: int = 80
    """The lowest overload threshold, in hundredths of full torque, that it can work under."""


class Correction(NamedTuple):
    """A write that puts one setting right."""

    address: int
    data: bytes
    text: str
    """What was found, and what it becomes."""


class _Setting(NamedTuple):
    address: int
    name: str
    low: int
    high: int
    usual: int
    """The value from Feetech's table, which replaces one outside `low` to `high`."""
    size: int = 1


_EVERY_SERVO = (
    _Setting(reg.MAX_TEMPERATURE, "temperature limit", 70, 85, 70),
    _Setting(reg.MIN_VOLTAGE, "minimum voltage", 0, 40, 40),
    _Setting(reg.STARTING_TORQUE, "starting torque", 0, 50, 16),
    _Setting(reg.RESOLUTION, "angle resolution", 1, 1, 1),
    _Setting(reg.OVERLOAD_TORQUE, "torque after an overload", 10, 50, 20),
    _Setting(reg.OVERLOAD_TIME, "overload time", 100, 254, 200),
    _Setting(reg.OVERCURRENT_TIME, "overcurrent time", 100, 254, 200),
)
_BY_MODE = {
    reg.POSITION_MODE: (
        _Setting(reg.P_GAIN, "P gain", 16, 64, 32),
        _Setting(reg.D_GAIN, "D gain", 16, 64, 32),
        _Setting(reg.I_GAIN, "I gain", 0, 0, 0),  # it would wind up against a gripped object
        _Setting(reg.DEAD_BAND_UP, "dead band", 0, 4, 1),
        _Setting(reg.DEAD_BAND_DOWN, "dead band", 0, 4, 1),
    ),
    reg.WHEEL_MODE: (
        _Setting(reg.SPEED_P_GAIN, "speed P gain", 5, 100, 10),
        _Setting(reg.SPEED_I_GAIN, "speed I gain", 5, 254, 10),
    ),
}
_MIN_ACCELERATION = 200  # LeRobot sets 254. With much less, a stop would take too long.
_MAX_NEEDED_CURRENT = 300  # In 6.5 mA. More than this for 2 s is an overload in any case.


def corrections(memory: Memory, role: Role) -> Iterator[Correction]:
    if (mode := memory[reg.MODE]) != role.mode:
        text = f"{_MODES.get(mode, 'an unknown')} mode (register 33), now {_MODES[role.mode]} mode"
        yield Correction(reg.MODE, bytes([role.mode]), text)
    if (phase := memory[reg.PHASE]) & reg.MULTI_TURN:
        text = "multi-turn feedback (register 18), now single-turn"
        yield Correction(reg.PHASE, bytes([phase & ~reg.MULTI_TURN]), text)
    if role.travel and not _has_room(memory, role.travel):
        low, high = limits(memory)
        text = f"position limits of {low} to {high} (registers 9 and 11), now 0 to 4095"
        yield Correction(reg.MIN_POSITION, b"".join(map(word, WHOLE_TURN)), text)
    if ~(protections := memory[reg.PROTECTIONS]) & _NEEDED_PROTECTIONS:
        text = "protection from heat, current or overload switched off (register 19), now on"
        yield Correction(reg.PROTECTIONS, bytes([protections | _NEEDED_PROTECTIONS]), text)
    if 0 < (acceleration := memory[reg.ACCELERATION]) < _MIN_ACCELERATION:
        text = f"acceleration limit {acceleration} (register 41), now none"
        yield Correction(reg.ACCELERATION, b"\x00", text)
    torque, threshold = role.torque_limit, role.least_threshold
    current = min(torque * reg.STALL_CURRENT // 1000, _MAX_NEEDED_CURRENT)
    for address, name, low, high, usual, size in (
        *_EVERY_SERVO,
        *_BY_MODE[role.mode],
        _Setting(reg.OVERLOAD_THRESHOLD, "overload threshold", threshold, MAX_THRESHOLD, threshold),
        _Setting(reg.MAX_TORQUE, "maximum torque", torque, 1000, 1000, size=2),
        _Setting(reg.TORQUE_LIMIT, "torque limit", torque, 1000, torque, size=2),
        _Setting(reg.MAX_CURRENT, "protection current", current, 511, 500, size=2),
    ):
        found = int.from_bytes(memory[address : address + size], "little")
        if not low <= found <= high:
            text = f"{name} {found} (register {address}), now {usual}"
            yield Correction(address, usual.to_bytes(size, "little"), text)


def refusals(memory: Memory, role: Role, volts: float) -> Iterator[str]:
    """Describe each setting that only the owner can safely put right, and the fix."""
    if 0 < (highest := memory[reg.MAX_VOLTAGE] / 10) < volts:
        yield (
            f"is set for at most {highest} V (register 14), and the supply gives {volts} V; "
            f"switch off and use a lower supply or, if the servo's label allows this one, raise "
            f"that limit {_SET_WITH}"
        )
    both = reg.REVERSED_MOTOR | reg.REVERSED_ENCODER
    reversed_bits = memory[reg.PHASE] & both
    fix = f"set it to {memory[reg.PHASE] & ~both} {_SET_WITH}"
    if reversed_bits == both and not role.is_reversed:
        yield f"is set to turn backwards (phase, register 18); {fix}"
    elif reversed_bits not in (0, both):
        yield f"has its motor and encoder opposed (phase, register 18), and would run away; {fix}"


def limits(memory: Memory) -> tuple[int, int]:
    return memory.word(reg.MIN_POSITION), memory.word(reg.MAX_POSITION)


def allows(memory: Memory, *positions: int) -> bool:
    """Return whether the servo's limits let it go to all of these positions."""
    low, high = limits(memory)
    return all(low - _ROUNDING_TICKS <= each <= high + _ROUNDING_TICKS for each in positions)


def reads_its_position(memory: Memory) -> bool:
    """Return whether the servo reports its place in one turn, and takes goals in those terms."""
    is_plain = not memory[reg.PHASE] & reg.MULTI_TURN and memory[reg.RESOLUTION] == 1
    return is_plain and memory[reg.MODE] == reg.POSITION_MODE


def _has_room(memory: Memory, travel: tuple[int, int]) -> bool:
    """The present position counts too, as switching torque on would drive it within the limits."""
    if limits(memory) == WHOLE_TURN:
        return True
    is_in_one_turn = 0 <= limits(memory)[0] < limits(memory)[1] < TICKS_A_TURN
    position = memory.state.position
    return is_in_one_turn and reads_its_position(memory) and allows(memory, *travel, position)
