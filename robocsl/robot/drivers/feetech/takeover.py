"""Brings servos to rest and corrects their settings, without moving them or dropping the arm."""

from collections.abc import Mapping, Sequence

from robocsl.errors import HardwareError
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech import leftovers
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.codec import word
from robocsl.robot.drivers.feetech.group import ServoGroup
from robocsl.robot.drivers.feetech.leftovers import Correction, Role
from robocsl.robot.drivers.feetech.registers import Memory, ServoState

SAG_TICKS = 40  # This near counts as arrived. A loaded joint rests up to 30 ticks from its goal.
GRIP_TICKS = 60  # How far past the point of contact the jaw's goal is set, to keep a grip.
MIN_HOLDING_LOAD = 0.05  # The share of full torque at which the jaw counts as pressing.

_CRAWL = word(0) + word(1)
"""A PWM output of 0 and a goal speed of 1. In any mode, that all but stops a servo."""
_SLOW_SPEED = 2000  # Ticks per second. A lower speed limit that is found in a joint is reported.
_STILL_SPEED = 50  # Ticks per second, which is the resolution of the speed reading.
_STOP_POLLS, _STOP_POLL_SECONDS = 20, 0.05


def stop_wheels(group: ServoGroup, memories: Mapping[int, Memory]) -> list[int]:
    """Stop each of these servos that is not the arm's, in any mode. Return any that were driven."""
    wheels = {id: memory for id, memory in memories.items() if id not in group.arm}
    driven = [id for id, memory in wheels.items() if _is_driven(memory)]
    speeds = {
        id: bytes(4) if memory[reg.MODE] == reg.WHEEL_MODE else _CRAWL
        for id, memory in wheels.items()
        if id in driven or memory.state.goal_speed
    }
    group.write(reg.GOAL_PWM, speeds)
    group.write(reg.ACCELERATION, dict.fromkeys(driven, b"\x00"))
    return driven


def await_still_wheels(group: ServoGroup, ids: Sequence[int], clock: Clock) -> None:
    for _ in range(_STOP_POLLS):
        memories = group.read(0, reg.MEMORY_SIZE, ids)
        if not (ids := [id for id in ids if _is_turning(Memory(memories[id]))]):
            return
        clock.sleep(_STOP_POLL_SECONDS)
    raise HardwareError(f"{group.name(ids[0])} does not take the order to stop; cut the power")


def correct(
    group: ServoGroup, memories: Mapping[int, Memory], roles: Mapping[int, Role]
) -> dict[int, list[str]]:
    """Put the settings right until the power goes off. Return what was changed in each servo."""
    fixes = {id: list(leftovers.corrections(memories[id], roles[id])) for id in group.ids}
    changes = {id: [fix.text for fix in fixes[id]] for id in group.ids}
    powered = [id for id in group.ids if memories[id].state.has_torque]
    astray = [id for id in powered if id in group.arm and _is_astray(memories[id], id == group.jaw)]
    # A new mode, limit or torque may send a servo off to its old goal. Switching its torque off
    # would drop the arm, so it crawls until it has a new goal.
    slowed = [id for id in powered if id in astray or fixes[id]]
    group.write(reg.GOAL_PWM, dict.fromkeys(slowed, _CRAWL))
    _apply(group, fixes)
    states = group.states([id for id in slowed if id in group.arm])
    goals = {id: _resting_goal(memories[id], now, id == group.jaw) for id, now in states.items()}
    group.write(reg.GOAL, {id: word(goal) for id, goal in goals.items()})
    for id in astray:
        changes[id].append(f"torque on with a goal of {memories[id].state.goal}, now holding still")
    speeds = {}
    for id in group.ids:
        memory, speed = memories[id], memories[id].state.goal_speed
        wanted = memory.top_speed if id in group.arm else 0
        if speed != wanted or id in slowed:
            speeds[id] = word(wanted)
        if id in group.arm and 0 < abs(speed) * memory.speed_unit < _SLOW_SPEED:
            changes[id].append(f"goal speed {speed} (register 46), now unlimited")
    group.write(reg.GOAL_SPEED, speeds)
    return {id: texts for id, texts in changes.items() if texts}


def _apply(group: ServoGroup, fixes: Mapping[int, Sequence[Correction]]) -> None:
    # The lock keeps the changes out of EEPROM, so the other program finds its own after a restart.
    group.write(reg.LOCK, {id: b"\x01" for id in fixes if fixes[id]})
    by_address: dict[int, dict[int, bytes]] = {}
    for id, corrections in fixes.items():
        for address, data, _ in corrections:
            by_address.setdefault(address, {})[id] = data
    for address, values in by_address.items():
        group.write(address, values)


def _is_driven(memory: Memory) -> bool:
    """Return whether a wheel would keep turning. One that is braking after a stop would not."""
    if memory[reg.MODE] == reg.WHEEL_MODE:
        return memory.state.has_torque and memory.state.goal_speed != 0
    return memory.state.has_torque and (memory.state.is_moving or _is_turning(memory))


def _is_turning(memory: Memory) -> bool:
    return abs(memory.word(reg.SPEED)) * memory.speed_unit > _STILL_SPEED


def _is_astray(memory: Memory, is_jaw: bool) -> bool:
    """Return whether the servo's goal is further off than sag or a grip accounts for."""
    state = memory.state
    gap = abs(state.goal - state.position)
    return leftovers.reads_its_position(memory) and gap > SAG_TICKS + is_jaw * GRIP_TICKS


def _resting_goal(before: Memory, now: ServoState, is_jaw: bool) -> int:
    """Return the goal that keeps the servo where it is. A loaded one needs its goal to be off."""
    old = before.state
    if old.load < MIN_HOLDING_LOAD or old.is_moving:
        return now.position
    reference = old if before[reg.MODE] == reg.POSITION_MODE else now
    gap = reference.goal - reference.position
    if is_jaw and reference is old:
        return now.position + max(-GRIP_TICKS, min(gap, GRIP_TICKS))
    return now.position + gap if abs(gap) <= SAG_TICKS else now.position
