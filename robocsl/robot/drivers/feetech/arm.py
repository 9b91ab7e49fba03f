"""The driver for the SO-101 arm: five joints and a jaw, each an STS servo in position mode."""

import math
from collections.abc import Iterable, Mapping

from robocsl.config.robot import RobotSpec, ServosSpec
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.bus import TRIES
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN, word
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.drivers.feetech.registers import ServoState
from robocsl.robot.drivers.feetech.sag import SagCompensator
from robocsl.robot.drivers.feetech.servos import Servos
from robocsl.robot.drivers.feetech.takeover import GRIP_TICKS, MIN_HOLDING_LOAD, SAG_TICKS
from robocsl.robot.interfaces import Joints, StallError

TICK = math.tau / TICKS_A_TURN  # Radians.

_MAX_SPEED = 0x7FFF  # The largest value that the register holds.
_MAX_CORRECTIONS = 2  # Further moves to make up for sag.
_MIN_PROGRESS_TICKS = 5  # A joint that presses on something still creeps by less than this.
_STALL_SECONDS = 0.6  # A move has stalled after this long with no progress.
_MIN_POLL_SECONDS, _MAX_POLL_SECONDS = 0.01, 0.25  # The interval between reads during a move.


def tick_speeds(spec: RobotSpec) -> list[float]:
    """The top speeds of the joints and then the jaw, in ticks a second."""
    assert spec.servos is not None
    shut, wide = JawScale(spec.gripper, spec.servos).ends
    jaw = abs(wide - shut) * spec.gripper.speed / spec.gripper.opening
    return [*(joint.speed / TICK for joint in spec.arm.joints), jaw]


class ServoArm:
    """Implements the `NonBlockingArm` and `NonBlockingGripper` interfaces."""

    def __init__(
        self, servos: Servos, servo_spec: ServosSpec, spec: RobotSpec, clock: Clock
    ) -> None:
        self._servos, self._servo_spec, self._spec, self._clock = servos, servo_spec, spec, clock
        self._ids = (*servo_spec.arm, servo_spec.jaw)
        self._jaw = JawScale(spec.gripper, servo_spec)
        self._speeds = dict(zip(self._ids, tick_speeds(spec), strict=True))
        self._states: dict[int, ServoState] | None = None
        self._moving_ids: list[int] = []
        self._pace = 1.0
        self._sag = SagCompensator(spec, servo_spec)

    def move(self, joints: Joints) -> None:
        wanted = self._to_ticks(joints)
        for _ in range(1 + _MAX_CORRECTIONS):
            if stalled := self._move_servos(self._sag.goals(wanted)):
                self._sag.forget()
                raise self._stall_error(stalled[0])
            assert self._states is not None
            if any(self._states[id].position != self._states[id].goal for id in wanted):
                self._states = self._servos.poll(self._ids)  # it has settled since the last read
            if self._sag.learn(wanted, {id: s.position for id, s in self._states.items()}):
                break

    def start_move(self, joints: Joints) -> None:
        self._send_goals(self._sag.goals(self._to_ticks(joints)))
        self._states = None

    def joints(self) -> Joints:
        states = self._servos.states(self._servo_spec.arm).values()
        pairs = zip(states, self._servo_spec.centres, strict=True)
        return Joints(*((state.position - centre) * TICK for state, centre in pairs))

    def set_jaw(self, opening: float) -> None:
        self._servos.require_calibrated_jaw()
        jaw = self._servo_spec.jaw
        goal = round(self._jaw.ticks(opening))
        self._pace = 1.0
        is_stalled = self._move_servos({jaw: goal})
        self._pace = 1.0 if opening else self._spec.arm.loaded_pace
        if not is_stalled:
            return
        position = self._servos.poll([jaw])[jaw].position
        if (goal - position) * self._jaw.direction > 0:  # it was opening, so this is no grip
            raise self._stall_error(jaw)
        squeeze = GRIP_TICKS + self._servo_spec.jaw_follow
        grip = max(-squeeze, min(goal - position, squeeze))
        self._servos.bus.write(reg.GOAL, {jaw: self._resting_at(jaw, position + grip)})

    def start_jaw(self, opening: float) -> None:
        self._servos.require_calibrated_jaw()
        self._send_goals({self._servo_spec.jaw: round(self._jaw.ticks(opening))})
        self._states = None

    def is_holding(self) -> bool:
        state = self._servos.poll([self._servo_spec.jaw])[self._servo_spec.jaw]
        is_held_open = abs(state.position - state.goal) > GRIP_TICKS / 4
        return is_held_open and state.load >= MIN_HOLDING_LOAD

    def halt(self) -> None:
        """Hold every servo that answers, even if it or another has a fault. A grip is kept."""
        bus, unanswered = self._servos.bus, list(self._ids)
        # Slowing to a crawl needs no reply, so it comes first. The positions read next stay valid.
        for _ in range(2):
            bus.write(reg.GOAL_SPEED, dict.fromkeys(self._moving_ids, word(1)))
        self._states, self._moving_ids = None, []
        for _ in range(TRIES):
            replies = bus.read(reg.TORQUE, reg.STATE_SIZE, unanswered, tries=1)
            states = {id: ServoState.parse(reply.data) for id, reply in replies.items()}
            holds = {
                id: self._resting_at(id, state.position)
                for id, state in states.items()
                if state.has_torque and (id != self._servo_spec.jaw or state.is_moving)
            }
            for _ in range(2):  # twice, as a lost write would go unnoticed
                bus.write(reg.GOAL, holds)
            self._lift_speed_limits(id for id in states if id not in holds)
            unanswered = [id for id in unanswered if id not in states]

    def home(self) -> None:
        """Do nothing, because the encoders are absolute."""

    def relax(self) -> None:
        self._servos.disable()

    def _to_ticks(self, joints: Joints) -> dict[int, int]:
        pairs = zip(self._servo_spec.arm, self._servo_spec.centres, joints, strict=True)
        return {id: centre + round(angle / TICK) for id, centre, angle in pairs}

    def _send_goals(self, goals: Mapping[int, int]) -> tuple[dict[int, bytes], float]:
        """Set servos off so that they arrive together. Return the commands and the seconds."""
        servos = self._servos
        if servos.enable() or self._states is None:
            self._states = servos.poll(self._ids)
        distances = {id: abs(goal - self._states[id].position) for id, goal in goals.items()}
        seconds = max(
            _MIN_POLL_SECONDS, *(distances[id] / (self._pace * self._speeds[id]) for id in goals)
        )
        speeds = {id: int(distances[id] / seconds / servos.speed_units[id]) + 1 for id in goals}
        commands = {
            id: word(goal) + word(0) + word(min(speeds[id], _MAX_SPEED))
            for id, goal in goals.items()
        }
        self._moving_ids = [*{*self._moving_ids, *goals}]
        servos.bus.write(reg.GOAL, commands)
        return commands, seconds

    def _move_servos(self, goals: Mapping[int, int]) -> list[int]:
        """Move servos to their goal ticks. Return any that stall."""
        servos, clock = self._servos, self._clock
        commands, seconds = self._send_goals(goals)
        began = progressed_at = clock.now()
        least_error = math.inf
        while True:
            states = self._states = servos.poll(self._ids)
            now = clock.now()
            errors = {id: abs(goal - states[id].position) for id, goal in goals.items()}
            is_moving = any(states[id].is_moving for id in goals)
            if any(states[id].goal != goal for id, goal in goals.items()):
                servos.bus.write(reg.GOAL, commands)  # the write was lost
            elif max(errors.values()) <= SAG_TICKS and not is_moving:
                break
            if sum(errors.values()) <= least_error - _MIN_PROGRESS_TICKS:
                least_error, progressed_at = sum(errors.values()), now
            if now - progressed_at > _STALL_SECONDS:
                if stalled := [id for id, error in errors.items() if error > SAG_TICKS]:
                    return stalled
                break
            clock.sleep(min(max(began + seconds - now, _MIN_POLL_SECONDS), _MAX_POLL_SECONDS))
        self._moving_ids = [id for id in self._moving_ids if id not in goals]
        self._lift_speed_limits(goals)
        clock.sleep(self._spec.settle_time)
        return []

    def _resting_at(self, id: int, goal: int) -> bytes:
        """Encode a goal with no speed limit. As one write, neither can arrive without the other."""
        return word(goal) + word(0) + self._servos.top_speeds[id]

    def _lift_speed_limits(self, ids: Iterable[int]) -> None:
        """LeRobot never writes a joint's speed, so it would be left with that of the last move."""
        self._servos.bus.write(reg.GOAL_SPEED, {id: self._servos.top_speeds[id] for id in ids})

    def _stall_error(self, id: int) -> StallError:
        return StallError(
            f"{self._servos.name(id)} has stalled short of its goal; clear what is in its way"
        )
