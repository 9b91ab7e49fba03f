"""An SO-100 or SO-101 leader arm, which is moved by hand. It is only ever read."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from robocsl.config.robot import load_robot
from robocsl.config.site import is_pseudo_terminal
from robocsl.errors import HardwareError
from robocsl.robot.clock import Clock, RealClock
from robocsl.robot.drivers.feetech import leftovers
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.bus import Bus
from robocsl.robot.drivers.feetech.group import ServoGroup
from robocsl.robot.drivers.feetech.registers import Memory
from robocsl.robot.interfaces import Joints
from robocsl.robot.ports.port import Port, open_unshared

_BAUD, _ROLL = 1_000_000, 4


class Lead(NamedTuple):
    joints: Joints
    jaw: float
    """From 0 when the trigger is squeezed, to 1."""


class LeaderArm:
    """LeRobot leaves each joint's range in its servo, and takes the middle of that for zero."""

    def __init__(self, port: Port, clock: Clock, may_be_emulated: bool = False) -> None:
        spec = load_robot("so101").servos
        assert spec is not None
        self._group = group = ServoGroup(Bus(port, clock), spec, ())
        with _naming_the_leader():
            found = group.read(0, reg.MEMORY_SIZE, group.arm)
        *joints, jaw = (Memory(found[id]) for id in group.arm)
        self._ranges = [leftovers.limits(memory) for memory in (*joints, jaw)]
        if may_be_emulated and self._ranges[-1] == leftovers.WHOLE_TURN:
            self._ranges[-1] = jaw.word(reg.EMULATED_JAW), jaw.word(reg.EMULATED_JAW + 2)
        for index, (low, high) in enumerate(self._ranges):
            is_unswept = (low, high) == leftovers.WHOLE_TURN and index != _ROLL
            if low >= high or (is_unswept and not may_be_emulated):
                raise HardwareError(
                    f"the leader arm's {group.name(group.arm[index])} is not calibrated; run "
                    "`lerobot-calibrate --teleop.type=so101_leader --teleop.port=PORT`"
                )

    def read(self) -> Lead:
        with _naming_the_leader():
            *joints, jaw = (
                state.position for state in self._group.states(self._group.arm).values()
            )
        *ranges, (shut, wide) = self._ranges
        angles = (
            (at - (low + high) / 2) * TICK for at, (low, high) in zip(joints, ranges, strict=True)
        )
        return Lead(Joints(*angles), min(max((jaw - shut) / (wide - shut), 0.0), 1.0))


@contextmanager
def open_leader(url: str) -> Iterator[LeaderArm]:
    with closing(open_unshared(url, _BAUD)) as port:
        yield LeaderArm(port, RealClock(), is_pseudo_terminal(url))


@contextmanager
def _naming_the_leader() -> Iterator[None]:
    try:
        yield
    except HardwareError as error:
        raise HardwareError(f"the leader arm: {error}") from None
