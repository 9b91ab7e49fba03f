"""All of a robot's servos: takes them over, checks their health, and switches their torque."""

import logging
from collections.abc import Mapping, Sequence
from statistics import median_low

from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech import health, leftovers, takeover
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.bus import Bus
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN, word
from robocsl.robot.drivers.feetech.group import ServoGroup
from robocsl.robot.drivers.feetech.health import Problem
from robocsl.robot.drivers.feetech.registers import Memory, ServoState
from robocsl.robot.drivers.feetech.roles import assign_roles, find_uncalibrated

_CONFIRMATIONS = 2  # A bad health reading counts only if this many more agree with it,
_CONFIRMATION_SECONDS = 0.03  # each this long after the last.
_LOG = logging.getLogger(__name__)


class Servos(ServoGroup):
    """The servos on one bus. The constructor stops them and corrects their settings.

    `may_be_emulated` is False on a port that only real hardware can be behind.
    """

    def __init__(self, bus: Bus, robot: RobotSpec, clock: Clock, may_be_emulated: bool) -> None:
        spec = robot.servos
        assert spec is not None, "the schema requires it"
        super().__init__(bus, spec, spec.wheels.ids if spec.wheels and robot.base else ())
        self._robot, self._clock = robot, clock
        self._may_be_emulated = may_be_emulated
        self._torque_limits: dict[int, int] = {}  # of the servos that are switched on
        self._warned: set[tuple[int | None, str]] = set()
        self.nominal_volts = spec.volts
        self.notices: list[tuple[str, str]] = []
        """What was found and dealt with, each as the name of a check and a message."""
        self._strangers = [] if self.wheels else sorted(bus.scan() - {*self.ids})
        """An arm may stand on wheels that its robot file leaves out."""
        self.take_over()

    def take_over(self) -> None:
        """Read every setting, stop all motion, and put right what can be. Nothing moves."""
        replies = self.bus.read(0, reg.MEMORY_SIZE, self.ids)
        memories = {id: Memory(reply.data) for id, reply in replies.items()}
        known = {id: each for id, each in memories.items() if each.word(reg.MODEL) == reg.STS3215}
        for id, reply in self.bus.read(0, reg.MEMORY_SIZE, self._strangers).items():
            memory = Memory(reply.data)
            if memory.word(reg.MODEL) == reg.STS3215 and memory[reg.MODE] != reg.POSITION_MODE:
                known[id] = memory
        if driven := takeover.stop_wheels(self, known):  # before anything else can fail
            names = ", ".join(map(self.name, driven))
            self._notice("wheels", f"the wheels were already turning, and are stopped: {names}")
        self._check_identity(memories)
        self.speed_units = {id: memories[id].speed_unit for id in self.ids}
        self.top_speeds = {id: word(memories[id].top_speed) for id in self.arm}
        """The goal speeds that put no limit on the joints and the jaw."""
        self.uncalibrated = find_uncalibrated(self, self._robot, memories, self._may_be_emulated)
        """Why each of these servos must not move until the joints are calibrated."""
        self._roles = assign_roles(self, self._robot, self.uncalibrated, memories[self.jaw])
        for id, changes in takeover.correct(self, memories, self._roles).items():
            self._notice("settings", f"{self.name(id)} had {'; '.join(changes)}")
        takeover.await_still_wheels(self, driven, self._clock)
        volts = median_low(memory.state.volts for memory in memories.values())
        self._recognise_low_voltage_build(memories, volts)
        self.refusals = [
            f"{self.name(id)} {text}"
            for id in self.ids
            for text in leftovers.refusals(memories[id], self._roles[id], volts)
        ]
        """The settings that bar all motion until the owner changes them."""

    def encoders(self) -> list[int]:
        """Return the raw ticks of the joints and the jaw, without their homing offsets."""
        states = self.states(self.arm)
        return [(s.position + self.homing_offsets[id]) % TICKS_A_TURN for id, s in states.items()]

    def set_homing_offset(self, id: int, offset: int) -> None:
        """Store the offset in EEPROM, and remove the servo's position limits, which it shifts."""
        self.disable()
        self.write(reg.LOCK, {id: b"\x00"})
        self.write(reg.OFFSET, {id: word(offset, 11)})
        self.write(reg.MIN_POSITION, {id: word(0) + word(TICKS_A_TURN - 1)})
        self.write(reg.LOCK, {id: b"\x01"})
        self.homing_offsets[id] = offset

    def examine(
        self, ids: Sequence[int]
    ) -> tuple[dict[int, ServoState], list[tuple[int, Problem]]]:
        """Return the servos' states, and each new problem that further readings confirm."""
        states = self.states(ids)
        found = self._new_problems(states)
        for _ in range(_CONFIRMATIONS):
            if not found:
                break
            self._clock.sleep(_CONFIRMATION_SECONDS)
            states = self.states(ids)
            earlier = {(id, problem.check): problem for id, problem in found}
            found = [
                (id, now if earlier[id, now.check].is_fault else earlier[id, now.check])
                for id, now in self._new_problems(states)
                if (id, now.check) in earlier
            ]
        return states, found

    def poll(self, ids: Sequence[int]) -> dict[int, ServoState]:
        """Return the servos' states, or raise HardwareError if one is unfit to go on moving."""
        states, problems = self.examine(ids)
        for id, problem in problems:
            if problem.check == "restart":
                self._torque_limits = {}
            if problem.is_fault:
                raise HardwareError(problem.text)
            if _topic(id, problem) not in self._warned:
                self._warned.add(_topic(id, problem))
                _LOG.warning("Warning: %s. The robot will stop if that gets worse", problem.text)
        return states

    def require_calibrated_jaw(self) -> None:
        if self.jaw in self.uncalibrated:
            raise HardwareError(self.uncalibrated[self.jaw])

    def enable(self) -> bool:
        """Switch torque on without moving any servo. Return False if it was already on."""
        if self._torque_limits:
            return False
        self.take_over()  # again, as a servo that has restarted has its old settings back
        unknown_joints = [text for id, text in self.uncalibrated.items() if id != self.jaw]
        if barred := self.refusals + unknown_joints:
            raise HardwareError(barred[0])
        ids = [id for id in self.ids if id not in self.uncalibrated]
        states = self.poll(self.ids)
        unpowered = [id for id in ids if id in self.arm and not states[id].has_torque]
        self.write(reg.GOAL, {id: word(states[id].position) for id in unpowered})
        limits = {id: self._roles[id].torque_limit for id in ids}
        self.write(reg.TORQUE_LIMIT, {id: word(limit) for id, limit in limits.items()})
        self.write(reg.TORQUE, dict.fromkeys(ids, b"\x01"))
        self._torque_limits = limits
        return True

    def disable(self) -> None:
        self._torque_limits = {}
        self.write(reg.GOAL_SPEED, dict.fromkeys(self.wheels, word(0)))
        self.write(reg.TORQUE, dict.fromkeys(self.ids, b"\x00"))

    def _check_identity(self, memories: Mapping[int, Memory]) -> None:
        if silent := [id for id in self.ids if id not in memories]:
            raise self.silence_error(silent, self.ids)
        for id in self.ids:
            if (model := memories[id].word(reg.MODEL)) != reg.STS3215:
                raise HardwareError(
                    f"{self.name(id)} is model {model}, not an STS3215; check the robot and port"
                )
        self.homing_offsets = {id: memories[id].word(reg.OFFSET, 11) for id in self.arm}
        expected = self.spec.homing_offsets or ()
        for (id, found), wanted in zip(self.homing_offsets.items(), expected, strict=False):
            if found != wanted:
                raise HardwareError(
                    f"{self.name(id)} has a homing offset of {found}, and the calibration was made "
                    f"with {wanted}, so it is another robot's or out of date; run "
                    "`robocsl calibrate joints`"
                )

    def _recognise_low_voltage_build(self, memories: Mapping[int, Memory], volts: float) -> None:
        """If no servo could take the robot file's supply, a lower one is no flat battery."""
        lowest, highest = health.LOW_BUILD_VOLTS
        rated = max(memory[reg.MAX_VOLTAGE] for memory in memories.values()) / 10
        if lowest <= volts <= rated <= highest < self.nominal_volts:
            self.nominal_volts = build = health.nearest_build(volts)
            self._notice(
                "voltage",
                f"this is a {build:g} V build, and the robot file says {self.spec.volts:g} V; "
                f"set `servos.volts` to {build:g}",
            )

    def _new_problems(self, states: Mapping[int, ServoState]) -> list[tuple[int, Problem]]:
        """Return the faults, and the warnings that have not been given yet."""
        found = []
        for id, state in states.items():
            if self._torque_limits.get(id, state.torque_limit) != state.torque_limit:
                text = (
                    f"{self.name(id)} has restarted, and was limp meanwhile; "
                    "check the power, and run again"
                )
                found.append((id, Problem("restart", True, text)))
            if not health.is_sound(state, self.nominal_volts):
                problems = health.problems(self.name(id), state, self.nominal_volts)
                found += [
                    (id, each)
                    for each in problems
                    if each.is_fault or _topic(id, each) not in self._warned
                ]
        return found

    def _notice(self, check: str, text: str) -> None:
        self.notices.append((check, text))
        _LOG.warning("Warning: %s", text)


def _topic(id: int, problem: Problem) -> tuple[int | None, str]:
    """Each topic gets one warning. All the servos share the supply."""
    return None if problem.check == "voltage" else id, problem.check
