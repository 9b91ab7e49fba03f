"""Corrects the pose by pinging the walls, and finds it afresh when they are not where expected."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.scene import RoomSpec
from robocsl.config.units import DEGREE
from robocsl.errors import HardwareError
from robocsl.perception.percepts import Echo
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.interfaces import SonarError
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.skills.sonar.senses import SonarSenses

_ASIDE = 0.0, 13 * DEGREE, -13 * DEGREE  # From square on, to get past a table's leg.
_PINGS, _TRIES = 2, 4
_SURE, _DOUBTFUL = 0.008, 0.03  # Standard deviations that need no fix, and a whole sweep.
_SURE_HEADING, _WINDOW = 2.5 * DEGREE, 42 * DEGREE
_SWEEP_STEP = 7 * DEGREE
_AS_TOLD = 0.08, 0.08, 10 * DEGREE  # How far from a stated pose the robot is looked for first,
_NEAR = 0.6, 0.6, 50 * DEGREE  # and then.


class LostError(HardwareError):
    """The walls are not where any likely pose would put them."""


class LastKnown(NamedTuple):
    pose: Pose
    step: Pose = Pose(0, 0)
    """One that it had begun, and may have made any part of."""

    def poses(self) -> Floats:
        parts = np.linspace(0, 1, 20)[:, None] * self.step
        return np.array([self.pose.then(Pose(*part)) for part in parts.tolist()])


class Fixes:
    def __init__(self, senses: SonarSenses, scanner: SonarScanner, room: RoomSpec) -> None:
        self._senses, self._scanner, self._walls = senses, scanner, senses.walls
        self.start = Pose(room.start.x, room.start.y, room.start.heading)

    def fix(self) -> None:
        """Correct the pose, unless it is sure already. A sonar that hears its load cannot."""
        senses = self._senses
        if self._scanner.is_blind:
            return
        senses.hear(())
        if senses.world.estimate(senses.robot.odometry).covariance[2, 2] > _SURE_HEADING**2:
            self._find_heading()
        axes = [axis for axis in (0, 1) if self._sd_along(axis) > _SURE]
        axes.sort(key=self._turn_to)
        if not all(self.listen(axis) for axis in axes):
            self.find_place([LastKnown(senses.pose)])

    def check_sonar(self) -> None:
        """A sonar that has gone deaf would find the whole floor clear, so it must hear a wall."""
        if not (self._scanner.is_blind or self.listen(min((0, 1), key=self._turn_to))):
            self.find_place([LastKnown(self._senses.pose)])

    def least_sure_axis(self) -> int:
        return max((0, 1), key=self._sd_along)

    def yaws(self, axis: int) -> list[float]:
        """Those that face either wall across this axis of the room, the quickest first."""
        senses = self._senses
        turn = senses.pose.heading + senses.robot.spec.sonar.pose.yaw
        ways = [
            (wrap(normal + aside - turn), aside)
            for normal in self._walls.normals[1 - axis :: 2].tolist()
            for aside in _ASIDE
        ]
        ways.sort(key=lambda way: abs(way[0] - senses.arm.yaw) + 3 * abs(way[1]))
        return [yaw for yaw, _ in ways if senses.can_aim(senses.arm.raised._replace(yaw=yaw))]

    def listen(self, axis: int, tries: int = _TRIES) -> bool:
        """Ping a wall across this axis. False if it is not where it should be."""
        senses, has_failed = self._senses, False
        senses.arm.lift()
        for yaw in self.yaws(axis)[:tries]:
            echoes = [senses.echo(yaw) for _ in range(_PINGS)]
            senses.hear(())
            verdicts = {self._walls.verdict(echo)[1] for echo in echoes}
            if "heard" in verdicts:
                senses.hear(echoes)
                return True
            has_failed |= verdicts == {"missed"}
        return not has_failed and self._sd_along(axis) < _DOUBTFUL

    def find_place(self, guesses: Sequence[LastKnown] = ()) -> None:
        """Sweep all round, and take the first likely pose that explains the walls."""
        senses, robot = self._senses, self._senses.robot
        if self._scanner.is_blind:
            raise LostError(
                "the robot cannot tell where it stands, as its sonar hears only what is in the "
                "jaw; take that out, and run again"
            )
        before, echoes = robot.odometry, self._sweep()
        if not senses.arm.can_face(150 * DEGREE):
            senses.turn(math.pi)
        turn = robot.odometry.seen_from(before)
        echoes = [echo._replace(sonar=echo.sonar.seen_from(turn)) for echo in echoes]
        echoes += self._sweep(80 * DEGREE) if any(turn) else []
        senses.hear(())
        if len({echo.range for echo in echoes}) == 1:
            raise SonarError(
                "the sonar gives the same answer in every direction; check that nothing covers "
                "it, and run `robocsl doctor`"
            )
        for spread in (_AS_TOLD, _NEAR):
            for guess in (*guesses, LastKnown(self.start)):
                poses = guess.poses() + np.array([0, 0, turn.heading])
                if self._walls.search(poses, spread, echoes):
                    return self._refuse_if_ambiguous(poses, spread)
        raise LostError(
            "the robot is lost: the walls are not where it expects them, from where it last was "
            "or from the room's `start`; put it at the start, and run again"
            if guesses
            else "the robot is lost: the walls are not where the scene puts them; check the "
            "room's size, and that the robot stands at its `start`"
        )

    def _refuse_if_ambiguous(self, guesses: Floats, spread: Sequence[float]) -> None:
        """A rectangle sounds the same after half a turn about its middle."""
        pose, far_corner = self._senses.pose, self._walls.corners[2]
        gaps = np.abs(guesses - [*(far_corner - pose[:2]), pose.heading + math.pi])
        gaps[:, 2] = np.arccos(np.cos(gaps[:, 2]))
        if (gaps < spread).all(axis=1).any():
            raise LostError(
                "the robot is lost: it cannot tell which end of the room it faces; put it at the "
                "room's `start`, and run again"
            )

    def _find_heading(self) -> None:
        """A wall's echo ends as far to one side of square as to the other.

        The sweep goes there and back, since nobody knows at what moment of it a ping is made.
        """
        senses, arm = self._senses, self._senses.arm
        squares = [wrap(normal - senses.pose.heading) for normal in self._walls.normals.tolist()]
        for yaw in sorted(squares, key=lambda each: abs(each - arm.yaw)):
            yaws = (yaw + np.arange(-_WINDOW, _WINDOW + 1e-6, _SWEEP_STEP)).tolist()
            if all(senses.can_aim(arm.raised._replace(yaw=each)) for each in yaws):
                arm.lift()
                yaws = yaws[:: 1 if arm.yaw < yaw else -1]
                senses.hear([*self._echoes(yaws), *self._echoes(yaws[::-1])])
                return

    def _echoes(self, yaws: Sequence[float]) -> list[Echo]:
        pings = self._senses.arm.sweep(self._senses.arm.raised, yaws)
        return [Echo(Pose(ping.x, ping.y, ping.yaw), ping.range) for ping in pings]

    def _sweep(self, widest: float = math.pi) -> list[Echo]:
        arm = self._senses.arm
        arm.lift()
        yaws = list(filter(arm.can_face, np.arange(-widest, widest, _SWEEP_STEP).tolist()))
        return self._echoes(yaws[:: 1 if arm.yaw < 0 else -1])

    def _sd_along(self, axis: int) -> float:
        found = self._senses.world.estimate(self._senses.robot.odometry)
        way = Pose(1 - axis, axis).seen_from(Pose(0, 0, found.pose.heading))[:2]
        return math.sqrt(way @ found.covariance[:2, :2] @ way)

    def _turn_to(self, axis: int) -> float:
        return min((abs(yaw - self._senses.arm.yaw) for yaw in self.yaws(axis)), default=0.0)
