"""Streams commands to LeRobot's host, and keeps its latest observation.

Nothing acknowledges a command, and an observation has no time stamp. So each one is timed by its
arrival, the robot moves only while they keep coming, and nothing is sent before the first motion.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple, Protocol, get_args

from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError
from robocsl.robot.cameras.frames import Capture
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech.arm import tick_speeds
from robocsl.robot.drivers.feetech.base import TWIST_SECONDS
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.drivers.host import codec
from robocsl.robot.drivers.host.codec import Message, Scale, Units
from robocsl.robot.drivers.host.goals import Goals
from robocsl.robot.drivers.host.odometry import Odometer
from robocsl.robot.interfaces import Twist

PERIOD = 1 / 30
"""The host's own."""
START_HOST = (
    "on the robot, run `python -m lerobot.robots.lekiwi.lekiwi_host --robot.id=YOURS "
    "--host.connection_time_s=86400`"
)
CALIBRATE = (
    "copy its file from ~/.cache/huggingface/lerobot/calibration/robots/lekiwi on the robot, and "
    "run `robocsl calibrate joints --lerobot FILE`"
)

STALE_SECONDS = 0.3  # With no observation for this long, the robot waits.
_LOST_SECONDS = 2.0  # After this long it is a fault.
_MAX_LAG = 0.6
_POLL_SECONDS = 0.01


class Transport(Protocol):
    def is_connected(self) -> bool: ...

    def send(self, command: bytes) -> None: ...

    def start(self, update: Callable[[list[bytes] | None], None]) -> None:
        """Call `update` with each message as it arrives, and often with None between them."""


class Report(NamedTuple):
    time: float
    message: Message


class Link:
    """`clock` times the stream. Waiting is done on `waits`, which a stop may interrupt."""

    def __init__(self, transport: Transport, spec: RobotSpec, clock: Clock, waits: Clock) -> None:
        assert spec.servos is not None
        assert spec.servos.wheels is not None
        self._transport, self._spec, self._servos = transport, spec, spec.servos
        self._clock, self._waits = clock, waits
        self.lock = threading.RLock()  # a stop may come from a signal or another thread
        self.odometer = Odometer(spec.servos.wheels)
        self.scale: Scale | None = None
        self.goals: Goals | None = None
        self.latest: Report | None = None
        self.frames: dict[str, Capture] = {}
        """Each camera's newest picture, with the time at which it first arrived."""
        self.on_report: Callable[[Report], None] = lambda report: None
        self.has_heard_nonsense = False
        self._fault: str | None = None
        self._twist, self._twist_ends, self._sent_at = Twist(), 0.0, clock.now()
        transport.start(self._update)

    def await_report(self, after: float, patience: float = _LOST_SECONDS) -> Report | None:
        began = self._waits.now()
        while self.latest is None or self.latest.time <= after:
            if self._waits.now() - began > patience:
                return None
            self._waits.sleep(_POLL_SECONDS)
        return self.latest

    def fresh(self, after: float | None = None) -> Report:
        """An observation that is not stale, or one later than `after`. Raises at any fault."""
        after = self._waits.now() - STALE_SECONDS if after is None else after
        report = None if self._fault else self.await_report(after)
        with self.lock:
            if report is None or self._fault:
                self._fail(self._why_silent())
                raise HardwareError(self._fault)
        return report

    def settle_units(self) -> None:
        """Find the units in which the calibration explains the host's values, if there is one."""
        if (ranges := self._servos.ranges) is None:
            return
        values = self.fresh().message.values
        scales = [Scale(ranges, units) for units in get_args(Units)]
        found = [s for s in scales if s.explains(values) and all(a != b for a, b in ranges)]
        if not found:
            raise HardwareError(
                f"its arm's values do not fit the calibration, which is another robot's or out of "
                f"date; {CALIBRATE}"
            )
        if len(found) > 1:
            raise HardwareError(
                "its arm's values could be in degrees or in percent; end the host, pose the arm a "
                "little differently by hand, and start the host again"
            )
        self.scale = found[0]

    def require_scale(self) -> Scale:
        if self.scale is None:
            raise HardwareError(f"the host's units need LeRobot's calibration; {CALIBRATE}")
        return self.scale

    def positions(self, report: Report) -> list[float]:
        return self.require_scale().ticks(report.message.values)

    def take_control(self) -> Goals:
        """Begin the stream of commands, from where the arm is."""
        positions = self.positions(self.fresh())
        with self.lock:
            if self.goals is None:
                way = JawScale(self._spec.gripper, self._servos).direction
                self.goals = Goals(positions, tick_speeds(self._spec), self._servos.jaw_closed, way)
            return self.goals

    def set_twist(self, twist: Twist) -> None:
        self.take_control()
        with self.lock:
            self._twist, self._twist_ends = twist, self._clock.now() + TWIST_SECONDS
            self._stream()

    def halt(self) -> None:
        """Stop the wheels and hold the arm. Any thread may call this, and it never waits."""
        with self.lock:
            self._twist = Twist()
            if self.latest is None:
                return
            if self.goals is not None:
                self.goals.hold(self.positions(self.latest), self.odometer.lag + PERIOD)
                self._stream()
            elif self.odometer.is_brisk(self.latest.message.twist):
                # Its own values hold the arm, in any units.
                self._transport.send(codec.encode(self.latest.message.values, Twist()))

    def _update(self, parts: list[bytes] | None) -> None:
        with self.lock:
            if parts is not None:
                self._receive(parts)
            if self.goals is not None and self._clock.now() - self._sent_at >= PERIOD:
                self._stream()

    def _receive(self, parts: list[bytes]) -> None:
        if (message := codec.decode(parts, [*self._spec.cameras])) is None:
            self.has_heard_nonsense = True
            return
        now = self._clock.now()
        if self.scale is not None and not self.scale.explains(message.values):
            self.latest, self.goals = Report(now, message), None  # they would be misread
            self._fail("the host's units or calibration have changed; connect again")
            return
        for name in self._spec.cameras:  # a slow camera's picture is sent several times
            jpeg = message.jpegs.get(name)
            if jpeg and (name not in self.frames or self.frames[name].jpeg != jpeg):
                self.frames[name] = Capture(jpeg, now)
        self.latest = Report(now, message)
        self.on_report(self.latest)
        stalled = self.odometer.note_reported(now, message.twist)
        if self.odometer.lag > _MAX_LAG:
            self._fail(
                f"the host's observations are {self.odometer.lag:.1f} s stale; move nearer the "
                "access point, or use 5 GHz"
            )
        elif stalled is not None:
            self._fail(
                f"wheel {stalled + 1} does not follow its commands; clear what is in its way, or "
                "check that the Wi-Fi is not a second behind"
            )

    def _stream(self) -> None:
        assert self.goals is not None
        assert self.latest is not None
        now, twist = self._clock.now(), self._twist
        seconds, self._sent_at = min(now - self._sent_at, 2 * PERIOD), now
        is_stale = now - self.latest.time > STALE_SECONDS
        if is_stale or self._fault or now > self._twist_ends:
            twist = Twist()
        if not (is_stale or self._fault):
            self.goals.advance(seconds, self.positions(self.latest))
        self._transport.send(codec.encode(self.require_scale().values(self.goals.now), twist))
        self.odometer.note_sent(now, twist)

    def _fail(self, reason: str) -> None:
        if self._fault is None:
            self._fault = reason
            self.halt()

    def _why_silent(self) -> str:
        if self._transport.is_connected():
            return (
                "LeRobot's host has gone silent, so the Wi-Fi has probably dropped; the wheels "
                "stop by themselves. Move the robot nearer the access point, and connect again"
            )
        return (
            "LeRobot's host has exited, which lets the arm go limp. It does so after 30 s unless "
            f"told otherwise; {START_HOST}"
        )
