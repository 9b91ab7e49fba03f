"""One emulated STS3215 servo."""

import math
from typing import NamedTuple

from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN, word
from robocsl.sim.devices.servo_memory import ServoMemory
from robocsl.sim.devices.servo_protection import Protection, current_at

_MAX_SPEED = 3140  # Ticks per second, which is 46 rpm.
_MIN_SPEED = 50  # Ticks per second. The servo reports anything slower as still.
_LOAD_PER_TICK = 5 / 32  # Thousandths of full torque, per tick of error and unit of P gain.
_STALL_TORQUES = 1.863 / 7.4, 2.942 / 12  # Newton metres a volt, of the 7.4 V and 12 V builds.
_ACCELERATION_UNIT = 100  # Ticks per second squared.
_RAMP_STEP_SECONDS = 0.01
_RECENTRE = 128  # Writing this to TORQUE makes the present position read 2048.
_SPEED_REGISTER = range(reg.GOAL_SPEED, reg.GOAL_SPEED + 2)
_MAX_READING = 0x7FFF
_COMMANDS = {reg.WHEEL_MODE: reg.GOAL_SPEED, reg.PWM_MODE: reg.GOAL_PWM}  # Otherwise it is GOAL.


class Shaft(NamedTuple):
    """What a physics engine found: ticks, ticks a second, and thousandths of full torque."""

    angle: float
    speed: float
    load: float


class ServoEmulator:
    """Models the servo's registers and an ideal shaft, which has no inertia and no backlash.

    If `shaft` is set, the ideal shaft is only the servo's set point, and `shaft` is reported.
    """

    def __init__(
        self, id: int, angle: float, mode: int = reg.POSITION_MODE, volts: float = 12
    ) -> None:
        self.angle = angle
        """The ideal shaft's angle, in ticks."""
        self.shaft: Shaft | None = None
        self.stop_at: float | None = None
        """The angle at which something blocks the shaft on its way to the goal."""
        self.is_jammed = False
        self.strain = 0
        """The load from being held off its goal, in thousandths of full torque."""
        self._weight = 0
        self.speed_factor = 1.0
        self.staged = b""
        self.memory = ServoMemory(id, mode, volts)
        self._stall_torque_a_volt = _STALL_TORQUES[volts > 8.4]
        self._protection = Protection(self.memory)
        self._speed, self._is_driven, self._has_arrived = 0.0, False, False
        self.restart()

    @property
    def id(self) -> int:
        return self.memory[reg.ID]

    @property
    def is_moving(self) -> bool:
        return self._is_driven or (self.shaft is not None and abs(self.shaft.speed) > _MIN_SPEED)

    @property
    def torque_share(self) -> float:
        """The share of its full torque that the motor may give now."""
        return self._max_torque() / 1000

    def carry(self, newton_metres: float) -> None:
        """Show a steady torque in the load register. The ideal shaft does not give way to it."""
        volts = self.memory[reg.VOLTAGE] / 10
        self._weight = round(1000 * newton_metres / (self._stall_torque_a_volt * volts))
        self._report_load()

    def restart(self) -> None:
        self.memory.restart()
        self._first_turn = round(self.angle) // TICKS_A_TURN * TICKS_A_TURN
        self._step_goal = self.angle
        self.advance(0.0)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.memory[address : address + size]).ljust(size, b"\0")

    def write(self, address: int, data: bytes) -> None:
        """Write registers. Sources differ on whether a goal switches torque on; here it does."""
        memory = self.memory
        had_torque, old_mode = memory[reg.TORQUE], memory[reg.MODE]
        written = memory.write(address, data)
        if written == _SPEED_REGISTER and self._has_arrived:  # common, and it changes nothing else
            return
        if memory[reg.TORQUE] == _RECENTRE:
            memory[reg.TORQUE] = had_torque
            offset = self._direction() * round(self.angle) % TICKS_A_TURN - TICKS_A_TURN // 2
            memory.put(reg.OFFSET, max(offset, -2047), 11)
            memory.store(range(reg.OFFSET, reg.MODE))
            memory.put(reg.GOAL, TICKS_A_TURN // 2)
        if address > reg.TORQUE and _COMMANDS.get(memory[reg.MODE], reg.GOAL) in written:
            memory[reg.TORQUE] = 1
        if reg.GOAL in written:
            self._step_goal = self.angle + self._direction() * memory.get(reg.GOAL)
        elif memory[reg.MODE] != old_mode or not had_torque:
            self._step_goal = self.angle
        self.advance(0.0)

    def goal(self) -> float:
        """Return the commanded angle, in the same ticks as `angle`."""
        memory = self.memory
        if memory[reg.MODE] == reg.STEP_MODE:
            return self._step_goal
        goal, count = memory.get(reg.GOAL), self._count(self.angle)
        low, high = memory.get(reg.MIN_POSITION), memory.get(reg.MAX_POSITION)
        if low or high:  # with both at 0, a goal may be several turns away
            goal = min(max(goal, low), high)
        goal *= memory[reg.RESOLUTION] or 1
        if (low or high) and not memory[reg.PHASE] & reg.MULTI_TURN:
            count %= TICKS_A_TURN
        return round(self.angle) + self._direction() * (goal - count)

    def advance(self, seconds: float) -> None:
        self._protection.check_surroundings()
        torque = self._max_torque()
        # An acceleration limit makes the speed vary, so the time is taken in small steps.
        ramp = self.memory[reg.ACCELERATION] * _ACCELERATION_UNIT
        left = seconds
        while True:
            step = min(left, _RAMP_STEP_SECONDS) if ramp and self._is_driven else left
            load, left = self._turn(step, torque, ramp), left - step
            if left <= 0:
                break
        if self.shaft is not None:
            load = abs(self.shaft.load)
            self.angle = self.angle if torque else self.shaft.angle
        self._report(min(round(load), torque), seconds)

    def _turn(self, seconds: float, torque: int, ramp: int) -> float:
        """Move the ideal shaft, and return its load."""
        memory, mode = self.memory, self.memory[reg.MODE]
        # The torque limit caps the motor's duty cycle, and so its speed too.
        fastest = _MAX_SPEED * torque / 1000
        speed = memory.get(reg.GOAL_SPEED) * reg.speed_unit(memory[reg.PHASE])
        polarity = -1 if memory[reg.PHASE] & reg.REVERSED_MOTOR else 1
        end: float | None = None
        if not torque or (self.is_jammed and mode in _COMMANDS):
            self._speed = wanted = 0.0
        elif mode == reg.WHEEL_MODE:
            wanted = polarity * min(max(speed, -fastest), fastest)
        elif mode == reg.PWM_MODE:
            wanted = polarity * fastest * min(max(memory.get(reg.GOAL_PWM, 10) / 1000, -1), 1)
        elif polarity != self._direction():  # the feedback is positive, so the servo runs away
            wanted = math.copysign(fastest, self.angle - self.goal())
        else:
            goal = self.goal()
            end = self._resting_place(goal)
            if not speed and memory[reg.PHASE] & reg.ZERO_IS_TOP_SPEED:
                speed = _MAX_SPEED
            gap = end - self.angle
            rate = min(abs(speed), fastest) * self.speed_factor
            wanted = math.copysign(min(rate, math.sqrt(2 * ramp * abs(gap))) if ramp else rate, gap)
        change = wanted - self._speed
        self._speed += max(-ramp * seconds, min(change, ramp * seconds)) if ramp else change
        self._has_arrived = False
        if end is not None and self._speed * gap >= 0 and abs(gap) <= abs(self._speed) * seconds:
            self._has_arrived = True
            self.angle, self._speed, self._is_driven = end, 0.0, False
            return abs(goal - end) * _LOAD_PER_TICK * memory[reg.P_GAIN]
        self.angle += self._speed * seconds
        self._is_driven = bool(self._speed or wanted)
        return 0.0

    def _resting_place(self, goal: float) -> float:
        if self.is_jammed:
            return self.angle
        if self.stop_at is not None:
            return self.stop_at
        gap = goal - self.angle
        band = self.memory[reg.DEAD_BAND_UP if gap > 0 else reg.DEAD_BAND_DOWN] - 1
        return goal if band <= 0 else goal - max(-band, min(gap, band))

    def _max_torque(self) -> int:
        """Return the most that the motor may give now, in thousandths of its full torque."""
        memory, mode = self.memory, self.memory[reg.MODE]
        gain = memory[reg.SPEED_P_GAIN if mode == reg.WHEEL_MODE else reg.P_GAIN]
        if memory[reg.TORQUE] != 1 or not (gain or mode == reg.PWM_MODE):
            return 0
        return self._protection.limit(min(max(memory.get(reg.TORQUE_LIMIT), 0), 1000))

    def _report(self, load: int, seconds: float) -> None:
        """Update the feedback registers and the alarms."""
        memory = self.memory
        self._protection.check_load(load, seconds)
        load = self._protection.limit(load)
        angle, rate, _ = self.shaft or (self.angle, self._speed, load)
        if memory[reg.MODE] == reg.STEP_MODE:
            position = self._direction() * round(self._step_goal - angle)
        else:
            position = self._count(angle)
            if not memory[reg.PHASE] & reg.MULTI_TURN:
                position %= TICKS_A_TURN
            position //= memory[reg.RESOLUTION] or 1
        position = int(math.fmod(position, _MAX_READING + 1))
        speed = self._direction() * round(rate / reg.speed_unit(memory[reg.PHASE]))
        memory[reg.POSITION : reg.LOAD] = word(position) + word(speed)
        memory[reg.MOVING] = self.is_moving
        memory.put(reg.CURRENT, current_at(load))
        self.strain = load
        self._report_load()

    def _report_load(self) -> None:
        """The register holds the motor's duty cycle, with its direction in bit 10."""
        load = self.strain or self._weight * (self.memory[reg.TORQUE] == 1)
        self.memory[reg.LOAD : reg.VOLTAGE] = word(max(-1000, min(load, 1000)), 10)

    def _count(self, angle: float) -> int:
        """Return the encoder's count at this angle, with the turns made since the last restart."""
        ticks = round(angle) - self._first_turn
        if self.memory[reg.PHASE] & reg.REVERSED_ENCODER:
            ticks = TICKS_A_TURN - ticks
        return ticks - self.memory.get(reg.OFFSET, 11)

    def _direction(self) -> int:
        return -1 if self.memory[reg.PHASE] & reg.REVERSED_ENCODER else 1
