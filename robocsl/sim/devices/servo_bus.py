"""An emulated LeKiwi or SO-101."""

from collections.abc import Callable

from robocsl.config.robot import RobotSpec, ServosSpec
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import (
    BROADCAST,
    MAX_PACKET_BYTES,
    Decoder,
    Instruction,
    Packet,
)
from robocsl.robot.interfaces import Joints
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.servo import ServoEmulator
from robocsl.sim.devices.servo_mechanics import Mechanics, RobotServos
from robocsl.sim.noise import DURATION_SHARE, Noise

_ELBOW = Joints._fields.index("elbow")  # The servo that single-servo faults affect.
_WILD_CELSIUS = 150
_SUPPLIES = {"over-voltage": 1.8, "flat-battery": 0.8, "low-battery": 0.88}


class ServoBusEmulator:
    """Routes packets to the emulated servos, and lets `mechanics` move them as time passes."""

    due: float | None = None

    def __init__(
        self,
        spec: RobotSpec,
        servo_spec: ServosSpec,
        noise: Callable[[], Noise],
        clock: Clock,
        faults: Faults,
        mechanics: Callable[[RobotServos], Mechanics],
    ) -> None:
        self._servo_spec, self._noise = servo_spec, noise
        self._clock, self._faults = clock, faults
        self._robot = robot = RobotServos(spec, servo_spec)
        self.arm, self.jaw, self.wheels, self.servos = robot.arm, robot.jaw, robot.wheels, robot.all
        self._mechanics = mechanics(robot)
        self._decoder = Decoder()
        self._time = clock.now()
        self._applied_faults: set[str] | None = None

    @property
    def mechanics(self) -> Mechanics:
        self._advance_to_now()
        return self._mechanics

    @property
    def joints(self) -> Joints:
        self._advance_to_now()
        return self._robot.joints

    @property
    def is_moving(self) -> bool:
        self._advance_to_now()
        return any(servo.is_moving for servo in self.servos)

    def start_at_rest(self) -> None:
        """Feetech's table gives a first goal of 0, but LeRobot enables torque without a goal."""
        for servo in (*self.arm, self.jaw):
            servo.memory.put(reg.GOAL, servo.memory.get(reg.POSITION))

    def receive(self, data: bytes) -> bytes:
        self._advance_to_now()
        return b"".join(self._handle(packet) for packet in self._decoder.feed(data))

    def _handle(self, packet: Packet) -> bytes:
        id, instruction, data = packet
        listening = [servo for servo in self.servos if not servo.memory[reg.BAUD]]
        by_id = {servo.id: servo for servo in listening}
        if instruction == Instruction.SYNC_READ and len(data) > 2:
            asked = [by_id[id] for id in data[2:] if id in by_id]
            return b"".join(self._reply(servo, self._read(servo, *data[:2])) for servo in asked)
        if instruction == Instruction.SYNC_WRITE and len(data) > 2:
            slowdown = self._noise().factor(DURATION_SHARE) if data[0] == reg.GOAL else 1.0
            for at in range(2, len(data) - data[1], data[1] + 1):
                if servo := by_id.get(data[at]):
                    servo.speed_factor = 1 / slowdown
                    self._write(servo, data[:1] + data[at + 1 : at + 1 + data[1]])
            return b""
        replies = b""
        for servo in [servo for servo in listening if id in (BROADCAST, servo.id)]:
            if instruction == Instruction.PING:
                replies += self._reply(servo, b"")
            elif instruction == Instruction.READ and len(data) == 2 and id != BROADCAST:
                replies += self._reply(servo, self._read(servo, *data))
            elif self._handle_write(servo, instruction, data) and id != BROADCAST:
                replies += self._reply(servo, b"", id) if servo.memory[reg.REPLY_LEVEL] else b""
        return replies

    def _handle_write(self, servo: ServoEmulator, instruction: int, data: bytes) -> bool:
        """Carry out an instruction that writes registers. Return False for any other."""
        if instruction == Instruction.WRITE:
            self._write(servo, data)
        elif instruction == Instruction.REG_WRITE:
            servo.staged = data
        elif instruction == Instruction.ACTION:
            self._write(servo, servo.staged)
            servo.staged = b""
        else:
            return False
        return True

    def _read(self, servo: ServoEmulator, address: int, size: int) -> bytes:
        data, at = servo.read(address, size), reg.TEMPERATURE - address
        if servo is self.arm[_ELBOW] and 0 <= at < size and self._faults.take("wild-reading"):
            return data[:at] + bytes([_WILD_CELSIUS]) + data[at + 1 :]
        return data

    def _write(self, servo: ServoEmulator, data: bytes) -> None:
        if data:
            servo.write(data[0], data[1:])
            if servo is self.jaw:
                self._mechanics.on_jaw_command()

    def _reply(self, servo: ServoEmulator, data: bytes, id: int | None = None) -> bytes:
        is_silent = "silent-servo" in self._faults and servo is self.arm[_ELBOW]
        if is_silent or len(data) > MAX_PACKET_BYTES - 6:
            return b""
        return Packet(servo.id if id is None else id, servo.memory[reg.STATUS], data).encode()

    def _advance_to_now(self) -> None:
        now = self._clock.now()
        seconds, self._time = now - self._time, now
        if seconds > 0:
            self._mechanics.advance(seconds)
        if "gone" in self._faults and self._mechanics.is_holding() and self._faults.take("gone"):
            self._mechanics.remove_object()
        if self._faults != self._applied_faults:
            self._apply_faults()

    def _apply_faults(self) -> None:
        faults = self._faults
        has_restarted = faults.take("reboot")
        supply = next((share for name, share in _SUPPLIES.items() if name in faults), 1.0)
        celsius = 69 if "hot" in faults else 62 if "warm" in faults else 35
        for servo in self.servos:
            if has_restarted:
                servo.restart()
            servo.is_jammed = "stall" in faults
            servo.memory[reg.VOLTAGE] = min(round(10 * supply * self._servo_spec.volts), 255)
            servo.memory[reg.TEMPERATURE] = celsius
            servo.advance(0.0)
        if "overload" in faults:
            self.arm[_ELBOW].memory[reg.STATUS] |= reg.OVERLOAD
        elif "overload" in (self._applied_faults or ()):
            self.arm[_ELBOW].memory[reg.STATUS] &= ~reg.OVERLOAD
            self.arm[_ELBOW].advance(0.0)
        self._applied_faults = set(faults)
