"""The driver for a robot behind a line-and-prompt console, such as the HERO 2000."""

import logging
import math
from functools import partial

from robocsl.config.dialect import Dialect
from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.console.codec import (
    MAX_REPLY_CHARS,
    ConsoleCodec,
    GarbledError,
    RestartError,
)
from robocsl.robot.interfaces import Joints, SonarError
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.caching import memoised
from robocsl.robot.ports.port import Port

_TIMEOUT_FACTOR = 2  # A prompt counts as lost after this many times the motion's nominal duration.
_OVERDUE_FACTOR = 1.1  # The operator is told after this many.
_TRIES = 3  # Attempts at a statement that is safe to repeat.
_QUIET_SECONDS = 0.2  # Silence for this long after a prompt shows that no reply is on its way.
_READ_BACK_ANGLE = math.radians(10)
"""Joints are read back once one has moved this far. After every step would slow a sweep by 10%."""
_STALL_ANGLE = math.radians(3)  # A joint that ends this far from its goal has stalled.
_LOG = logging.getLogger(__name__)


class ConsoleDriver:
    """Implements every part of the robot. The constructor only checks that the console answers."""

    def __init__(self, port: Port, dialect: Dialect, spec: RobotSpec, clock: Clock) -> None:
        self._port, self._dialect, self._spec, self._clock = port, dialect, spec, clock
        self._codec = ConsoleCodec(dialect)
        self._move_seconds = memoised(partial(timing.move_seconds, spec))
        self._is_synchronised = True
        self._port.discard_input()
        try:
            self._commanded = self.joints()
        except HardwareError:  # it may have just started, or hold half a line from another program
            if not self._codec.received:
                raise
            self._commanded = self.joints()
        self._measured = self._commanded

    def turn(self, angle: float) -> None:
        self._send_once("turn", angle, timing.turn_seconds(self._spec, angle))

    def drive(self, length: float) -> None:
        self._send_once("drive", length, timing.drive_seconds(self._spec, length))

    def move(self, joints: Joints) -> None:
        if not self._is_synchronised:
            self._commanded = self._measured = self.joints()
        self._send("move", *joints, seconds=self._move_seconds(self._commanded, joints))
        self._commanded = joints
        if max(abs(a - b) for a, b in zip(joints, self._measured, strict=True)) > _READ_BACK_ANGLE:
            self._measured = self.joints()
            for name, goal, angle in zip(Joints._fields, joints, self._measured, strict=True):
                if abs(goal - angle) > _STALL_ANGLE:
                    raise HardwareError(
                        f"the {name} joint has stalled {math.degrees(abs(goal - angle)):.0f} deg "
                        "short of its goal; clear what is in its way"
                    )

    def joints(self) -> Joints:
        unit = self._dialect.unit("angle")
        return Joints(*(angle * unit for angle in self._send("joints", numbers=5)))

    def set_jaw(self, opening: float) -> None:
        seconds = timing.jaw_seconds(self._spec, self._spec.gripper.opening)
        self._send("jaw", opening, seconds=seconds)

    def is_holding(self) -> bool:
        return self._send("touch", numbers=1) != [0]

    def ping(self) -> float | None:
        sonar = self._spec.sonar
        for _ in range(_TRIES):
            (printed,) = self._send("ping", numbers=1, seconds=sonar.ping_time)
            distance = printed * self._dialect.unit("length")
            if printed == self._dialect.no_echo:
                return None
            if sonar.min_range - sonar.tolerance <= distance <= sonar.max_range + sonar.tolerance:
                return distance
        raise SonarError(
            f"the sonar reads {printed:g}, which is outside its range; "
            "check its cable, and the dialect's `no_echo` and `length_unit`"
        )

    def halt(self) -> None:
        self._is_synchronised = False
        self._port.write(2 * self._dialect.interrupt.encode("ascii"))  # in case one is lost

    def home(self) -> None:
        if self._dialect.statements.home:
            spans = [(joint.max - joint.min) / joint.speed for joint in self._spec.arm.joints]
            self._send("home", seconds=sum(spans))
            self._commanded = self._measured = self.joints()

    def relax(self) -> None:
        if self._dialect.statements.relax:
            self._send("relax")

    def _send_once(self, statement: str, value: float, seconds: float) -> None:
        """Send a relative move. It is never retried, because the base might then move twice."""
        self._synchronise()
        try:
            self._exchange(statement, (value,), 0, seconds)
        except GarbledError as error:
            if not self._codec.was_acknowledged:
                self.halt()
                raise HardwareError(
                    f"the base may or may not have moved, so its place is not trusted: {error}"
                ) from None
            self._synchronise()  # an idle console has finished the move

    def _send(
        self, statement: str, *values: float, numbers: int = 0, seconds: float = 0.0
    ) -> list[float]:
        """Send a statement that is safe to repeat, and retry it if its reply is garbled."""
        for tries_left in reversed(range(_TRIES)):
            self._synchronise()
            try:
                return self._exchange(statement, values, numbers, seconds)
            except GarbledError:
                if values and not self._codec.was_acknowledged:
                    self.halt()  # it may be heading for a garbled target
                if not tries_left:
                    raise
        raise AssertionError

    def _exchange(
        self, statement: str, values: tuple[float, ...], numbers: int, seconds: float
    ) -> list[float]:
        self._check_for_restart(self._port.discard_input())
        self._is_synchronised = False
        self._port.write(self._codec.request(statement, *values))
        began, is_overdue = self._clock.now(), False
        while (reply := self._codec.feed(self._port.read())) is None:
            waited = self._clock.now() - began - self._dialect.timeout
            if waited > _TIMEOUT_FACTOR * seconds:
                raise self._codec.fault("had no prompt in time")
            if (
                waited > _OVERDUE_FACTOR * seconds
                and not is_overdue
                and seconds > self._dialect.timeout
            ):
                is_overdue = True
                _LOG.warning(
                    f"Warning: the robot's reply to `{statement}` is overdue: it should take "
                    f"{seconds:.0f} s. Waiting {_TIMEOUT_FACTOR * seconds - waited:.0f} s more; "
                    "Ctrl-C stops the robot"
                )
        if len(reply) != numbers:
            raise self._codec.fault(f"had {len(reply)} numbers, not {numbers}")
        self._is_synchronised = True
        return reply

    def _synchronise(self) -> None:
        """Send a query and discard all input until the line is quiet, so no old reply remains."""
        if self._is_synchronised:
            return
        dialect, clock, prompt = self._dialect, self._clock, self._dialect.prompt.encode()
        for _ in range(2):
            self._port.write(self._codec.request("joints"))
            deadline = clock.now() + dialect.timeout
            text, received_at = b"", clock.now()
            while clock.now() <= deadline:
                if data := self._port.read():
                    text, received_at = (text + data)[-MAX_REPLY_CHARS:], clock.now()
                    self._check_for_restart(text)
                elif text.endswith(prompt) and clock.now() - received_at >= _QUIET_SECONDS:
                    self._is_synchronised = True
                    return
        self._codec.received = text.decode("latin-1")
        raise self._codec.fault("went on without a prompt" if text else "had no prompt in time")

    def _check_for_restart(self, text: bytes) -> None:
        if text and self._dialect.greeting and self._dialect.greeting.encode() in text:
            self._is_synchronised = False
            raise RestartError
