"""The safety limiter: the only route to the hardware, and the only place that enforces limits."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import NamedTuple, cast

from robocsl.config.hand import SONAR
from robocsl.config.robot import Deviations, RobotSpec
from robocsl.errors import HardwareError, InputError, describe_unknown
from robocsl.robot.corrections import corrected
from robocsl.robot.interfaces import (
    Base,
    Hardware,
    HolonomicBase,
    Joints,
    NonBlockingArm,
    NonBlockingGripper,
    Twist,
    VelocityBase,
)
from robocsl.robot.kinematics.caching import memoised
from robocsl.robot.sensors import ListedSensor, PendingReading

_MAX_DRIVE = 250.0  # Metres in one command.
_ROUNDING_TOLERANCE = 1e-9
_PATH_STEP = math.radians(2)  # A path is checked each time that a joint has turned this far.
_ESCAPE_TOLERANCE = 0.003  # Metres by which an arm that starts in contact may dip as it leaves.

Target = float | tuple[float, float] | Joints | Twist | None


class LimitError(InputError):
    """A target is outside the robot's limits or reach. Nothing was sent to the robot."""


class Clearance(NamedTuple):
    """The arm's distances in metres, which are negative where it overlaps."""

    floor: float = math.inf
    robot: float = math.inf


_CLEAR = Clearance(0.0, 0.0)
_COLLISIONS = ("the arm would go through the floor", "the arm would hit the robot itself")


class SafetyLimiter:
    """Checks each motion against the robot's limits, and refuses all motion after a stop.

    `clearance` gives the least over some poses. Without it, only ranges are checked.
    """

    def __init__(
        self,
        hardware: Hardware,
        spec: RobotSpec,
        clearance: Callable[[Sequence[Joints]], Clearance] = lambda _: Clearance(),
    ) -> None:
        self._hardware = self._uncorrected = hardware
        self._deviations = Deviations()
        self._spec = spec
        self._clearance = clearance
        self._route = memoised(self._find_route)
        self.last_goal: Joints | None = None
        """Where the arm is, unless it has been stopped or released since its last move."""
        self.check_move = memoised(self._check_move)
        self.stopped_by: str | None = None
        self.on_motion: Callable[[str, Target], None] = lambda name, target: None
        """Called with each motion just before it goes to the driver."""
        self.on_event: Callable[[str, object], None] = lambda name, value: None
        """Called as a motion begins and when it is `done`, and after each reading and stop."""

    def turn(self, angle: float) -> None:
        _require_within("a turn", angle, -math.tau, math.tau, "deg")
        self._begin_base_motion("turn", angle).turn(angle)
        self.on_event("done", None)

    def drive(self, length: float) -> None:
        _require_within("a drive", length, -_MAX_DRIVE, _MAX_DRIVE, "mm")
        self._begin_base_motion("drive", length).drive(length)
        self.on_event("done", None)

    @property
    def can_slide(self) -> bool:
        return hasattr(self._hardware.base, "slide")

    def slide(self, ahead: float, left: float) -> None:
        _require_within("a drive", math.hypot(ahead, left), 0, _MAX_DRIVE, "mm")
        if not self.can_slide:
            raise LimitError(f"{self._spec.name} cannot drive sideways")
        cast(HolonomicBase, self._begin_base_motion("slide", (ahead, left))).slide(ahead, left)
        self.on_event("done", None)

    def set_twist(self, twist: Twist) -> None:
        if (base := self._spec.base) is not None:
            _require_within("the speed", math.hypot(twist.ahead, twist.left), 0, base.speed, "mm")
            _require_within("the turning speed", abs(twist.turn), 0, base.turn_speed, "deg")
        cast(VelocityBase, self._begin_base_motion("twist", twist)).set_twist(twist)

    def take_odometry(self) -> tuple[float, float, float]:
        return cast(VelocityBase, self._hardware.base).take_odometry()

    def correct_for(self, deviations: Deviations) -> None:
        """Apply a calibration that was made while connected, on top of the robot file's."""
        self._deviations, self.last_goal = deviations, None
        self._hardware = corrected(self._uncorrected, deviations)

    @property
    def can_overlap(self) -> bool:
        """Whether the arm can move while other things are done."""
        return hasattr(self._hardware.arm, "start_move")

    @contextmanager
    def moving(self, joints: Joints) -> Iterator[None]:
        """Move the arm during the `with` block, or before it if it cannot or must make a detour."""
        self._check_ranges(joints)
        self.require_running()
        if not self.can_overlap or len(self._route_to(joints)) > 1:
            self.move(joints)
            yield
            return
        arm, self.last_goal = cast(NonBlockingArm, self._hardware.arm), None
        self._begin_motion("move", joints, noted=False)
        with self.stopping_on_error():
            arm.start_move(joints)
            yield
        self.require_running()
        self.on_event("move", joints)
        self._finish_move(joints)

    def move(self, joints: Joints, may_detour: bool = True) -> None:
        """Move the arm, by way of a raised pose if the direct path is not clear."""
        self._check_ranges(joints)
        self.require_running()
        for goal in self._route_to(joints, may_detour):
            self.last_goal = None
            self._begin_motion("move", goal)
            self._finish_move(goal)

    def start_move(self, joints: Joints) -> None:
        """Set the arm off on a direct path. It will not insist, if something is in its way."""
        self._check_ranges(joints)
        self._route_to(joints, may_detour=False)
        self._start_arm(joints)

    def give_way(self) -> None:
        """Stop pressing on what the arm has met. It stays where it is, so no path is checked."""
        self._start_arm(self.joints_as_goal())

    def joints_as_goal(self) -> Joints:
        """The arm's pose, within range. A joint that sags or is pushed can read past its limit."""
        return self.within_range(self.joints())

    def within_range(self, joints: Joints) -> Joints:
        return Joints(*(j.clamp(a) for j, a in zip(self._spec.arm.joints, joints, strict=True)))

    def set_jaw(self, opening: float) -> None:
        self.check_jaw(opening)
        self._begin_motion("jaw", opening).gripper.set_jaw(opening)
        self.on_event("done", None)

    def start_jaw(self, opening: float) -> None:
        self.check_jaw(opening)
        cast(NonBlockingGripper, self._begin_motion("jaw", opening).gripper).start_jaw(opening)
        self.on_event("done", None)

    def home(self) -> None:
        self.last_goal = None
        self._begin_motion("home", None).arm.home()
        self.on_event("done", None)

    def relax(self) -> None:
        """Switch the motors off. The arm will fall unless it is stowed."""
        self.last_goal = None
        self._hardware.arm.relax()

    def joints(self) -> Joints:
        joints = self._hardware.arm.joints()
        self.on_event("joints", joints)
        return joints

    def is_holding(self) -> bool:
        return self._hardware.gripper.is_holding()

    def ping(self) -> float | None:
        if self._hardware.sonar is None:
            raise LimitError(f"{self._spec.name} has no sonar")
        distance = self._hardware.sonar.ping()
        self.on_event("ping", distance)
        return distance

    @property
    def sensors(self) -> list[str]:
        """The names of the robot's sensors."""
        sonar = [] if self._hardware.sonar is None else [SONAR]
        return list(dict.fromkeys([*sonar, *self._hardware.sensors]))

    def check_sensor(self, name: str) -> None:
        if name not in self.sensors:
            raise LimitError(describe_unknown("sensor", name, self.sensors))

    def open_sensor(self, name: str) -> None:
        """Open a sensor ahead of its first reading, so that a missing one is found early."""
        if isinstance(sensor := self._hardware.sensors.get(name), ListedSensor):
            sensor.prepare()

    def start_reading(self, name: str) -> PendingReading:
        """A sensor that shares the robot's link is read only when the result is asked for."""
        self.check_sensor(name)
        if name == SONAR:
            return self.ping
        sensor = self._hardware.sensors[name]
        return sensor.start() if isinstance(sensor, ListedSensor) else sensor.read

    def _route_to(self, joints: Joints, may_detour: bool = True) -> list[Joints]:
        return self._route(self.last_goal or self.joints(), joints, may_detour)

    def _start_arm(self, goal: Joints) -> None:
        self.last_goal = None
        cast(NonBlockingArm, self._begin_motion("move", goal).arm).start_move(goal)
        self.on_event("done", None)

    def _finish_move(self, goal: Joints) -> None:
        self._hardware.arm.move(goal)
        self.last_goal = goal
        self.on_event("done", None)

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """Nothing may go on moving once the code that started it has failed."""
        try:
            yield
        except BaseException as error:
            if self.stopped_by is None:
                self.stop(str(error) or type(error).__name__)
            raise

    def _check_move(self, joints: Joints) -> None:
        self._check_ranges(joints)
        if collision := self._collision([joints], _CLEAR):
            raise LimitError(collision)

    def _check_ranges(self, joints: Joints) -> None:
        for name, joint, angle in zip(Joints._fields, self._spec.arm.joints, joints, strict=True):
            _require_within(f"the {name} joint", angle, joint.min, joint.max, "deg")

    def _find_route(self, start: Joints, goal: Joints, may_detour: bool) -> list[Joints]:
        """Return the goals of a clear route. An arm that starts in contact may go no deeper."""
        if self._collision(_path(start, goal), _CLEAR) is None:
            return [goal]
        at_goal = Clearance(*(min(gap, 0.0) for gap in self._clearance([start])))
        if collision := self._collision([goal], at_goal):
            raise LimitError(collision)
        on_the_way = Clearance(*(gap and gap - _ESCAPE_TOLERANCE for gap in at_goal))
        for route in [[goal], *(self._detours(start, goal) if may_detour else [])]:
            poses = [pose for ends in pairwise([start, *route]) for pose in _path(*ends)]
            if (found := self._collision(poses, on_the_way)) is None:
                return route
            collision = collision or found
        raise LimitError(f"{collision} on its way; raise it first, by hand or with teleop")

    def _detours(self, start: Joints, goal: Joints) -> list[list[Joints]]:
        """Return routes that turn the torso and the hand with the other joints nearer mid-range."""
        joints = self._spec.arm.joints

        def raised(pose: Joints, share: float) -> Joints:
            angles = (
                j.clamp(a + share * (j.middle - a)) for a, j in zip(pose, joints, strict=True)
            )
            torso, roll = joints[0].clamp(pose.torso), joints[-1].clamp(pose.roll)
            return Joints(*angles)._replace(torso=torso, roll=roll)

        return [[raised(start, share), raised(goal, share), goal] for share in (0.25, 0.5, 1.0)]

    def _collision(self, poses: Sequence[Joints], least: Clearance) -> str | None:
        gaps = zip(_COLLISIONS, self._clearance(poses), least, strict=True)
        return next((text for text, gap, low in gaps if gap < low - _ROUNDING_TOLERANCE), None)

    def check_jaw(self, opening: float) -> None:
        _require_within("the jaw", opening, 0, self._spec.gripper.opening, "mm")

    def stop(self, reason: str) -> None:
        """Halt, and refuse all motion until `reset`. The stop latches even if the link is dead."""
        self.stopped_by = self.stopped_by or reason
        self.last_goal = None
        self.on_motion("stop", None)
        parts = (self._hardware.base, self._hardware.arm)
        for halt in dict.fromkeys(part.halt for part in parts if part is not None):
            with suppress(HardwareError):
                halt()
        self.on_event("stop", None)  # last, so that a slow disk cannot delay the halt

    def reset(self, hardware: Hardware | None = None) -> None:
        """Release the stop, switching to a new connection if one is given. Nothing moves."""
        if hardware is not None:
            self._uncorrected = hardware
            self.correct_for(self._deviations)
            self.stop("reconnected")  # the stop may not have crossed the old connection
        self.stopped_by = None

    def require_running(self) -> None:
        if self.stopped_by is not None:
            raise HardwareError(f"the robot is stopped ({self.stopped_by}); reset it first")

    def _begin_base_motion(self, name: str, target: Target) -> Base:
        if (base := self._hardware.base) is None:
            raise LimitError(f"{self._spec.name} has no base")
        self._begin_motion(name, target)
        return base

    def _begin_motion(self, name: str, target: Target, noted: bool = True) -> Hardware:
        self.require_running()
        self.on_motion(name, target)
        if noted:
            self.on_event(name, target)
        self.require_running()  # a stop may have come while that was being written
        return self._hardware


def _path(start: Joints, end: Joints) -> list[Joints]:
    """Return poses along a move, after its start. All joints arrive together."""
    pairs = list(zip(start, end, strict=True))
    steps = math.ceil(max(abs(b - a) for a, b in pairs) / _PATH_STEP)
    return [*(Joints(*(a + (b - a) * i / steps for a, b in pairs)) for i in range(1, steps)), end]


def _require_within(what: str, value: float, low: float, high: float, unit: str) -> None:
    if not low - _ROUNDING_TOLERANCE <= value <= high + _ROUNDING_TOLERANCE:  # refuses NaN too
        scale = 1000 if unit == "mm" else math.degrees(1)
        raise LimitError(
            f"{what} cannot go to {value * scale:.1f} {unit}; "
            f"its range is {low * scale:g} to {high * scale:g} {unit}"
        )
