"""The base, the arm, the jaw and the cameras of a LeKiwi, through LeRobot's host."""

import io
import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image

from robocsl.config.cameras import CameraSpec
from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError, InputError
from robocsl.io.pictures import read_picture
from robocsl.robot.cameras.frames import Capture
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.drivers.feetech.sag import SagCompensator
from robocsl.robot.drivers.host.goals import ARRIVED_TICKS, JAW, SQUEEZE_TICKS
from robocsl.robot.drivers.host.link import PERIOD, START_HOST, Link, Report, Transport
from robocsl.robot.drivers.host.odometry import HOST_WATCHDOG_SECONDS
from robocsl.robot.interfaces import Hardware, Joints, StallError, Twist
from robocsl.robot.kinematics.frames import Pose

_CONNECT_SECONDS = 5.0
_PROGRESS_TICKS = 5  # A joint that presses on something still creeps by less than this.
_STILL_SECONDS, _STALL_SECONDS = 0.06, 0.6  # With no progress: once there, and short of the goal.
_CORRECTIONS = 2  # Further moves to make up for sag.
_GAIN, _NEAR, _NEAR_ANGLE = 4.0, 0.002, math.radians(0.4)
_FRAME_PATIENCE = 1.0
_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class HostHardware(Hardware):
    link: Link
    cameras: Mapping[str, "HostCamera"]


def require_lekiwi(spec: RobotSpec) -> None:
    if spec.base is None or spec.servos is None or spec.servos.wheels is None:
        raise InputError(f"LeRobot's host runs a LeKiwi, and not {spec.name}; use lekiwi-stock")


def connect(transport: Transport, spec: RobotSpec, clock: Clock, waits: Clock) -> HostHardware:
    """Wait for the host, and settle its units. Nothing moves."""
    link = Link(transport, spec, clock, waits)
    if (report := link.await_report(-math.inf, _CONNECT_SECONDS)) is None:
        if link.has_heard_nonsense:
            raise HardwareError("its messages are not those of LeRobot's LeKiwi host")
        raise HardwareError(f"nothing answers; check the name and the Wi-Fi, and {START_HOST}")
    if link.odometer.is_brisk(report.message.twist):
        link.halt()
        _LOG.warning("Warning: the wheels were already turning, and have been told to stop")
        waits.sleep(2 * HOST_WATCHDOG_SECONDS)
        if link.odometer.is_brisk(link.fresh().message.twist):
            raise HardwareError("another program is driving it; end that one")
    link.settle_units()
    driver = HostDriver(link, spec, waits)
    cameras = {name: HostCamera(link, name, each, waits) for name, each in spec.cameras.items()}
    return HostHardware(
        driver, driver, driver, None, link, sensors={"jaw": driver}, cameras=cameras
    )


class HostDriver:
    """A `VelocityBase`, a `HolonomicBase`, a `NonBlockingArm`, a `Gripper`, and the jaw's sensor.

    The host reports no load, so contact is a joint that stays short of its goal.
    """

    def __init__(self, link: Link, spec: RobotSpec, clock: Clock) -> None:
        assert spec.servos is not None
        assert spec.base is not None
        self._link, self._spec, self._clock = link, spec, clock
        self._servos, self._base = spec.servos, spec.base
        self._jaw, self._sag = (
            JawScale(spec.gripper, spec.servos),
            SagCompensator(spec, spec.servos),
        )
        self._odometry = Pose(0.0, 0.0)
        self._set_off_at: float | None = None
        self._jaw_ticks, self._jaw_moved_at = math.inf, -math.inf
        self._held_at = 0.0
        link.on_report = self._watch_jaw

    def set_twist(self, twist: Twist) -> None:
        self._link.set_twist(twist)

    def take_odometry(self) -> tuple[float, float, float]:
        before, self._odometry = self._odometry, self._pose()
        return self._odometry.seen_from(before)

    def turn(self, angle: float) -> None:
        for _ in range(parts := math.ceil(abs(angle) / 2)):  # a heading wraps at half a turn
            self._shift(Pose(0, 0, angle / parts))

    def drive(self, length: float) -> None:
        self.slide(length, 0.0)

    def slide(self, ahead: float, left: float) -> None:
        self._shift(Pose(ahead, left))

    def halt(self) -> None:
        self._link.halt()

    def move(self, joints: Joints) -> None:
        wanted = self._to_ticks(joints)
        for _ in range(1 + _CORRECTIONS):
            self.start_move(joints)
            positions = self._await_rest(range(JAW), _STALL_SECONDS)
            for name, goal, position in zip(
                Joints._fields, wanted.values(), positions, strict=False
            ):
                if abs(goal - position) > ARRIVED_TICKS:
                    self._sag.forget()
                    raise self._stall_error(f"the {name} joint")
            if self._sag.learn(wanted, dict(zip(wanted, map(round, positions), strict=False))):
                break

    def start_move(self, joints: Joints) -> None:
        goals = self._link.take_control()
        goals.targets[:JAW] = self._sag.goals(self._to_ticks(joints)).values()
        self._set_off_at = self._clock.now()

    def joints(self) -> Joints:
        """If a started move has had its time, this waits for the news of how it ended."""
        link, began = self._link, self._set_off_at
        is_due = began is not None and self._clock.now() - began > 3 * PERIOD
        if is_due and link.goals and not link.goals.is_ramping:
            self._await_rest(range(JAW), _STILL_SECONDS)
        pairs = zip(link.positions(link.fresh()), self._servos.centres, strict=False)
        return Joints(*((position - centre) * TICK for position, centre in pairs))

    def home(self) -> None:
        """Do nothing, because the encoders are absolute."""

    def relax(self) -> None:
        raise HardwareError(
            "the motors are still on, as LeRobot's host releases them only when it exits; end it"
        )

    def set_jaw(self, opening: float) -> None:
        goals = self._link.take_control()
        self.start_jaw(opening)
        position = self._await_rest([JAW], _STALL_SECONDS / 2)[JAW]
        goals.pace = 1.0 if opening else self._spec.arm.loaded_pace
        if (goals.targets[JAW] - position) * self._jaw.direction > ARRIVED_TICKS:
            raise self._stall_error("the jaw")

    def start_jaw(self, opening: float) -> None:
        goals, ticks = self._link.take_control(), self._jaw.ticks(opening)
        if abs(ticks - goals.targets[JAW]) > _PROGRESS_TICKS:
            self._jaw_moved_at = self._clock.now()
        goals.targets[JAW] = ticks

    def is_holding(self) -> bool:
        """Whether the jaw has come to rest short of shutting. Before any command, none can tell."""
        link, report = self._link, self._link.fresh()
        while link.goals is not None:
            short = (link.positions(report)[JAW] - link.goals.targets[JAW]) * self._jaw.direction
            if short < SQUEEZE_TICKS / 2:
                break
            if report.time - self._jaw_moved_at > link.odometer.lag + 4 * PERIOD:
                self._held_at = short
                return True
            if self._held_at - short > SQUEEZE_TICKS * 0.75:  # it may have fallen in the base's way
                link.set_twist(Twist())
            report = link.fresh(report.time)
        self._held_at = 0.0
        return False

    def read(self) -> float:
        """The opening between the fingertips."""
        return self._jaw.opening(self._link.positions(self._link.fresh())[JAW])

    def _watch_jaw(self, report: Report) -> None:
        if self._link.scale is not None:
            ticks = self._link.positions(report)[JAW]
            if abs(ticks - self._jaw_ticks) > _PROGRESS_TICKS:
                self._jaw_ticks, self._jaw_moved_at = ticks, report.time

    def _await_rest(self, motors: Sequence[int], patience: float) -> list[float]:
        """Wait until these have arrived, or have made no progress for `patience` seconds."""
        link, goals, report = self._link, self._link.take_control(), self._link.fresh()
        least, idle, sent_at = math.inf, 0.0, self._clock.now()
        while True:
            earlier, report = report, link.fresh(report.time)
            positions, lag = link.positions(report), link.odometer.lag
            errors = [abs(goals.targets[i] - positions[i]) for i in motors]
            idle += min(report.time - earlier.time, 2 * PERIOD)  # a silence is no evidence
            if sum(errors) <= least - _PROGRESS_TICKS:
                least, idle = sum(errors), 0.0
            if JAW not in motors and goals.is_ramping:
                sent_at = report.time
            near = SQUEEZE_TICKS / 2 if JAW in motors else ARRIVED_TICKS
            has_arrived = max(errors) <= near and report.time > sent_at + lag
            if idle > (_STILL_SECONDS if has_arrived else patience + lag):
                self._set_off_at = None
                return positions

    def _shift(self, step: Pose) -> None:
        goal = self._pose().then(step)
        while True:
            left = goal.seen_from(self._pose())
            length = math.hypot(left.x, left.y)
            if length < _NEAR and abs(left.heading) < _NEAR_ANGLE:
                break
            gain = min(_GAIN, self._base.speed / (length + 1e-9))
            turn = min(_GAIN * abs(left.heading), self._base.turn_speed)
            self.set_twist(Twist(gain * left.x, gain * left.y, math.copysign(turn, left.heading)))
            self._clock.sleep(PERIOD)
        self.set_twist(Twist())
        self._link.fresh(self._clock.now() + self._link.odometer.lag)

    def _pose(self) -> Pose:
        self._link.fresh()
        now = self._clock.now()
        with self._link.lock:
            return self._link.odometer.pose(now)

    def _to_ticks(self, joints: Joints) -> dict[int, int]:
        triples = zip(self._servos.arm, self._servos.centres, joints, strict=True)
        return {id: centre + round(angle / TICK) for id, centre, angle in triples}

    def _stall_error(self, part: str) -> StallError:
        self.halt()  # the host sets no limit on torque
        return StallError(f"{part} has stalled short of its goal; clear what is in its way")


@dataclass(frozen=True)
class HostCamera:
    """A `FrameSource`. Like the odometry, it counts time by when commands were sent."""

    link: Link
    name: str
    spec: CameraSpec
    clock: Clock

    @property
    def delay(self) -> float:
        return self.link.odometer.lag + self.spec.delay

    @property
    def latest(self) -> Capture | None:
        """As the device gave it. The host has turned it upright, and swapped red and blue."""
        if (frame := self.link.frames.get(self.name)) is None:
            return None
        with suppress(InputError):  # whoever reads it names what is wrong
            picture = np.rot90(read_picture(frame.jpeg)[..., ::-1], self.spec.quarter_turns)
            Image.fromarray(picture).save(jpeg := io.BytesIO(), "JPEG", quality=95, subsampling=0)
            frame = frame._replace(jpeg=jpeg.getvalue())
        return frame._replace(time=frame.time - self.delay)

    def capture(self, not_before: float) -> Capture | None:
        report, due = self.link.fresh(), not_before + self.delay
        while report.time < due + _FRAME_PATIENCE:
            if (frame := self.link.frames.get(self.name)) and frame.time >= due:
                break
            report = self.link.fresh(report.time)
        return self.latest

    def close(self) -> None:
        pass
