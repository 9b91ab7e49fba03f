"""Stands in for the robot while a procedure is rehearsed, and notes all that it asks for."""

from itertools import pairwise
from typing import NamedTuple

from robocsl.config.hand import SONAR
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.errors import InputError
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.arm import Aim, rest_joints, sonar_joints
from robocsl.robot.limiter import LimitError, SafetyLimiter

HAND_IS_BUSY = "the sonar cannot be aimed once the hand has gone to the object"

_MAX_COMMANDS = 10_000  # A dry run with more is taken to be endless.
_LINE_UP_PINGS, _APPROACH_MOVES = 35, 14  # Typical counts, there and back.
_SMALL_MOVE_SECONDS = 0.1  # The travel time of each of those moves, and of a lift.


class Needs(NamedTuple):
    """What a procedure used in its dry run."""

    pings: bool = True
    sensors: frozenset[str] = frozenset()
    joints: bool = False
    hand: bool = False
    is_centred: bool = True
    """Whether the sonar centres on the object first."""

    @property
    def is_at_grasp(self) -> bool:
        """Whether it starts from where the robot stands to grasp."""
        return self.hand and not self.pings

    @property
    def is_sonar_only(self) -> bool:
        return not (self.sensors or self.joints or self.hand)


class DryRun:
    """No ping echoes, every sensor reads None, and the hand holds the object."""

    bearing = 0.0

    def __init__(self, name: str, spec: RobotSpec, scene: Scene, limiter: SafetyLimiter) -> None:
        self.robot, self._name, self._scene, self._limiter = spec, name, scene, limiter
        self.reading_seconds = 0.0
        """The time that the pings and the other readings take."""
        self._aims: list[Aim] = []
        self._sensors: set[str] = set()
        self._hand_moves: list[float] = []
        self._has_read_joints, self._commands = False, 0

    @property
    def needs(self) -> Needs:
        pings, hand = bool(self._aims), bool(self._hand_moves)
        # One that asks for nothing has a sensor of its own on the hand, which centring aims.
        is_centred = self.robot.has_sonar and (pings or not (hand or self._sensors))
        return Needs(pings, frozenset(self._sensors), self._has_read_joints, hand, is_centred)

    @property
    def can_run_in_background(self) -> bool:
        on_base = {name for name, s in self.robot.sensors.items() if s.mount.link == "base"}
        return (
            bool(self._sensors)
            and self._sensors <= on_base
            and not (self._aims or self._hand_moves)
        )

    def moves(self) -> list[float]:
        """Check the sonar's poses against the limits, and return the seconds of every move."""
        poses = [sonar_joints(self.robot, aim) for aim in self._aims]
        for joints in poses:
            self._limiter.check_move(joints)
        rest = rest_joints(self.robot)
        path = [rest, *poses, rest] if self.needs.is_centred else []
        return [
            timing.move_seconds(self.robot, *pair) for pair in pairwise(path) if pair[0] != pair[1]
        ] + self._hand_moves

    def ping(self, aim: Aim) -> None:
        if not self.robot.has_sonar:
            raise LimitError(f"{self.robot.name} has no sonar")
        if self._hand_moves:
            raise LimitError(HAND_IS_BUSY)
        self._count()
        self._aims.append(aim)
        self.reading_seconds += self.robot.sonar.ping_time

    def read(self, sensor: str) -> None:
        self._count()
        self._limiter.check_sensor(sensor)
        self._sensors.add(sensor)
        if sensor in self.robot.sensors:
            self.reading_seconds += self.robot.sensors[sensor].duration
        elif sensor == SONAR:
            self.reading_seconds += self.robot.sonar.ping_time

    def joints(self) -> Joints:
        self._count()
        self._has_read_joints = True
        return rest_joints(self.robot)

    def approach(self) -> float:
        self._count()
        if not self._scene.grasps:
            raise LimitError("it uses the hand, and the scene has no grasps")
        spec = self.robot
        if not self._hand_moves:
            pings = _LINE_UP_PINGS * spec.has_sonar
            self._hand_moves += [spec.settle_time + _SMALL_MOVE_SECONDS] * (pings + _APPROACH_MOVES)
            self.reading_seconds += pings * spec.sonar.ping_time
        return spec.sonar.rest_reach + min(grasp.distance for grasp in self._scene.grasps.values())

    def close_jaw(self) -> bool:
        self.approach()
        self._hand_moves += [timing.jaw_seconds(self.robot, self.robot.gripper.opening)] * 2
        return True

    def lift(self, height: float) -> None:
        self.approach()
        require_upward(height)
        self._hand_moves.append(self.robot.settle_time + _SMALL_MOVE_SECONDS)

    def _count(self) -> None:
        self._commands += 1
        if self._commands > _MAX_COMMANDS:
            raise InputError(
                f"the procedure of {self._name} pings or reads more than {_MAX_COMMANDS:,} times; "
                "make it end when there is no echo"
            )


def require_upward(height: float) -> None:
    if not height >= 0:  # refuses NaN too
        raise LimitError(f"a lift of {height * 1000:g} mm would press the object into the floor")
