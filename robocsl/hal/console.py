"""The driver for a robot behind a line-and-prompt console, such as the HERO 2000."""

from robocsl.core.errors import HardwareError
from robocsl.files.dialect import Dialect
from robocsl.files.robot import RobotSpec
from robocsl.hal import timing
from robocsl.hal.clock import Clock
from robocsl.hal.console_codec import ConsoleCodec
from robocsl.hal.interfaces import Hardware, Joints
from robocsl.hal.port import Port

_PATIENCE = 3
"""A motion may take this many times as long as it should before the link counts as dead."""


def connect(port: Port, dialect: Dialect, spec: RobotSpec, clock: Clock) -> Hardware:
    """Check that the console answers. Nothing moves."""
    console = _Console(port, dialect, spec, clock)
    return Hardware(base=console, arm=console, gripper=console, sonar=console)


class _Console:
    def __init__(self, port: Port, dialect: Dialect, spec: RobotSpec, clock: Clock) -> None:
        self._port = port
        self._dialect = dialect
        self._spec = spec
        self._clock = clock
        self._codec = ConsoleCodec(dialect)
        self._last_joints = self.joints()

    def turn(self, angle: float) -> None:
        self._exchange("turn", angle, seconds=timing.turn_seconds(self._spec, angle))

    def drive(self, length: float) -> None:
        self._exchange("drive", length, seconds=timing.drive_seconds(self._spec, length))

    def move(self, joints: Joints) -> None:
        seconds = timing.move_seconds(self._spec, self._last_joints, joints)
        self._exchange("move", *joints, seconds=seconds)
        self._last_joints = joints

    def joints(self) -> Joints:
        unit = self._dialect.unit("angle")
        return Joints(*(angle * unit for angle in self._exchange("joints", numbers=5)))

    def set_jaw(self, opening: float) -> None:
        seconds = timing.jaw_seconds(self._spec, self._spec.gripper.opening)
        self._exchange("jaw", opening, seconds=seconds)

    def is_holding(self) -> bool:
        return self._exchange("touch", numbers=1) != [0]

    def ping(self) -> float | None:
        (printed,) = self._exchange("ping", numbers=1, seconds=self._spec.sonar.ping_time)
        return None if printed == self._dialect.no_echo else printed * self._dialect.unit("length")

    def halt(self) -> None:
        self._port.write(self._dialect.interrupt.encode("ascii"))

    def _exchange(
        self, statement: str, *values: float, numbers: int = 0, seconds: float = 0.0
    ) -> list[float]:
        """Never retried: a relative move whose prompt was lost must not happen twice."""
        self._port.discard_input()
        self._port.write(self._codec.request(statement, *values))
        deadline = self._clock.now() + _PATIENCE * seconds + self._dialect.timeout
        while (reply := self._codec.feed(self._port.read())) is None:
            if self._clock.now() > deadline:
                raise self._codec.silence()
        if len(reply) != numbers:
            raise HardwareError(
                f"the `{statement}` statement printed {len(reply)} numbers, not {numbers}; "
                "check the dialect"
            )
        return reply
