"""Opens connections for a robot description, for commands that connect several times."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property

from robocsl.config.robot import RobotSpec
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.connection import stopping_on_error
from robocsl.robot.drivers.feetech.servos import Servos
from robocsl.robot.drivers.registry import ServoHardware
from robocsl.robot.interfaces import Hardware
from robocsl.robot.kinematics.collision import limiter_for
from robocsl.robot.limiter import SafetyLimiter


@dataclass(frozen=True)
class Connection:
    """An open connection to a robot, real or emulated."""

    spec: RobotSpec
    hardware: Hardware
    clock: Clock

    @property
    def servos(self) -> Servos | None:
        return self.hardware.servos if isinstance(self.hardware, ServoHardware) else None

    @cached_property
    def limiter(self) -> SafetyLimiter:
        return limiter_for(self.hardware, self.spec)


@dataclass(frozen=True)
class ConnectionFactory:
    connect: Callable[[RobotSpec, bool], AbstractContextManager[Connection]]
    """Takes the description, and whether the sonar is needed. Connecting moves nothing."""

    @contextmanager
    def for_motion(self, spec: RobotSpec, needs_sonar: bool = False) -> Iterator[Connection]:
        """A connection on which any signal or exception first stops the robot."""
        with self.connect(spec, needs_sonar) as link, stopping_on_error(link.limiter):
            yield link
