"""Corrects the base's pose by pinging the walls, and finds it afresh when that fails."""

import math
from collections.abc import Callable
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import RoomSpec
from robocsl.config.units import DEGREE
from robocsl.errors import HardwareError
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.room.arm import RoomArm
from robocsl.room.pose_filter import PoseFilter
from robocsl.room.walls import BEARINGS, Walls

START_SDS = 0.02, 2 * DEGREE  # How well the robot is put at its start.
_RANGE_SD_SHARE = 0.003  # A range's standard deviation grows by this share of it.
_PINGS = 3  # In each direction.
_BIAS_SHARE = 0.3  # This share of one ping's error does not average out.
_GATE = 5.0  # Standard deviations beyond which an echo is not its wall's.
_MAX_DIRECTIONS = 4
_TIME_PRICE = 0.07  # Each radian of the torso's time must cut the uncertainty by this share.
_LEVER = 1.0  # Metres. A heading's error counts as its effect at this distance.
_STEPS = np.diag([1e-4] * 3)  # For gradients by finite differences.

_SWEEP_STEP = 10 * DEGREE  # Between the pings of a search for the pose.
_SEARCH_RADIUS, _SEARCH_TURN = 0.6, 50 * DEGREE  # How far from a likely pose that search looks.
_SEARCH_STEP, _SEARCH_TURN_STEP = 0.03, 2 * DEGREE
_MIN_AGREEMENT = 0.75  # The share of its predicted echoes that the best pose must have heard.


class LostError(HardwareError):
    """The walls are not where any likely pose would put them."""


class WallEcho(NamedTuple):
    aim: Aim
    range: float
    moved: complex = 0j
    """How far the base had come, if it was driving."""


class Localiser:
    def __init__(self, spec: RobotSpec, room: RoomSpec, arm: RoomArm) -> None:
        self._spec, self._room, self._arm = spec, room, arm
        self._walls = Walls(spec, room)
        self._travel_a_ping = spec.base.speed * spec.sonar.ping_time if spec.base else 0.0
        self._start = Pose(room.start.x, room.start.y, room.start.heading)
        self.filter = PoseFilter(self._start, *START_SDS)
        self.other_guesses: list[Pose] = []
        """If not empty, the pose is unknown, and may be near any of these as well."""

    def distrust(self, pose: Pose) -> None:
        """The robot is somewhere near this pose, unless it has been put back at its start."""
        self.filter, self.other_guesses = PoseFilter(pose, *START_SDS), [self._start]

    def fix(self) -> None:
        """Correct the pose, or raise LostError. A sonar that hears its load changes nothing."""
        if self._arm.is_blind or (not self.other_guesses and self._correct()):
            return
        self._search()
        if not self._correct():
            raise self._lost()

    def aims_on_the_way(self, step: complex, seconds: float) -> tuple[list[Aim], float]:
        """Return the directions to ping during a move that takes this long, and their seconds."""
        is_able = not self._arm.is_blind and not self.other_guesses
        aims = self._choose_aims(step, seconds) if is_able else []
        return aims, self._seconds(self._arm.yaw, [aim.yaw for aim in aims])

    def listen(self, aims: list[Aim], moved: Callable[[], complex]) -> list[WallEcho]:
        """Ping these directions during a move. `moved` says how far the base has come."""
        echoes = []
        for aim in aims:
            self._arm.point(aim)
            before = moved()
            measured, distance = self._arm.ping(aim, _PINGS)
            if distance is not None:
                echoes.append(WallEcho(measured, distance, (before + moved()) / 2))
        return echoes

    def finish_move(self, step: complex, echoes: list[WallEcho]) -> bool:
        """Add a move to the pose. Return whether the walls were heard where they should be."""
        if self._update(step, echoes, len(echoes)):
            return True
        self.filter.move(step)
        return not echoes or self._arm.is_blind

    def _correct(self) -> bool:
        """Ping a few directions. Return whether the walls were where they should be."""
        aims = self._choose_aims(0j)
        heard = (self._arm.ping(aim, _PINGS) for aim in aims)
        echoes = [WallEcho(aim, distance) for aim, distance in heard if distance is not None]
        return self._arm.is_blind or not aims or self._update(0j, echoes, len(aims))

    def _update(self, step: complex, echoes: list[WallEcho], tried: int) -> bool:
        """Make the Kalman update, unless too few of the `tried` directions agree with the pose."""
        residuals, rows = self._linearise(echoes)
        is_plausible = np.abs(residuals) < _GATE * np.sqrt((rows**2).sum(axis=1) + 1)
        residuals, rows = residuals[is_plausible], rows[is_plausible]
        covariance = np.linalg.inv(np.eye(6) + rows.T @ rows)
        errors = covariance @ rows.T @ residuals
        if 2 * len(rows) <= tried or any(abs(residuals - rows @ errors) > _GATE):
            return False
        self.filter.move(step, errors, covariance)
        return True

    def _choose_aims(self, step: complex, most_seconds: float = math.inf) -> list[Aim]:
        """Return the directions that leave the least uncertainty for their time, in order."""
        spec, walls, here = self._spec, self._walls, self._arm.yaw
        ends = [self._pose_after(moved) for moved in {0j, step}]
        turns = product(BEARINGS - self.filter.heading, (-walls.oblique, 0, walls.oblique))
        yaws = sorted(wrap(sum(turn) - spec.sonar.pose.yaw) for turn in turns)
        aims = [self._arm.raised(yaw, walls.pitch) for yaw in yaws if self._arm.can_face(yaw)]
        aims = [aim for aim in aims if all(walls.is_unambiguous(pose, aim) for pose in ends)]
        halfway = self._pose_after(step / 2)
        expected = [WallEcho(aim, float(walls.ranges(halfway, aim)), step / 2) for aim in aims]
        rows, sources = self._linearise(expected)[1], self.filter.error_sources(step)

        def cost(chosen: tuple[int, ...]) -> float:
            picked = rows[list(chosen)]
            variances = (sources @ np.linalg.inv(np.eye(6) + picked.T @ picked) * sources).sum(1)
            seconds = self._seconds(here, [aims[i].yaw for i in chosen])
            price = _TIME_PRICE * seconds * spec.arm.torso.speed
            is_too_long = seconds > most_seconds
            return math.inf if is_too_long else math.log(variances @ [1, 1, _LEVER**2]) / 2 + price

        sizes = range(0 if step else min(3, len(aims)), _MAX_DIRECTIONS + 1)
        best = min((c for n in sizes for c in combinations(range(len(aims)), n)), key=cost)
        ordered = [aims[i] for i in best]
        is_reversed = ordered and abs(here - ordered[0].yaw) > abs(here - ordered[-1].yaw)
        return ordered[::-1] if is_reversed else ordered

    def _seconds(self, here: float, yaws: list[float]) -> float:
        """Return the time to ping these yaws, in order from the nearer end."""
        spec, low, high = self._spec, min(yaws, default=here), max(yaws, default=here)
        turning = high - low + min(abs(here - low), abs(here - high))
        dwell = spec.settle_time + _PINGS * spec.sonar.ping_time
        return turning / spec.arm.torso.speed + dwell * len(yaws)

    def _linearise(self, echoes: list[WallEcho]) -> tuple[Floats, Floats]:
        """Return each echo's error, and its gradient by the filter's error sources.

        Both are in standard deviations of the echo. One that no wall explains has an error of NaN.
        """
        residuals, rows = np.zeros(len(echoes)), np.zeros((len(echoes), 6))
        for i, echo in enumerate(echoes):
            poses = self._pose_after(echo.moved) + np.vstack([np.zeros(3), _STEPS])
            expected = self._walls.ranges(poses, echo.aim)
            if not np.isfinite(expected).all():
                residuals[i] = math.nan
                continue
            gradient = (expected[1:] - expected[0]) / _STEPS.diagonal()
            one_ping = 0.4 * self._spec.sonar.tolerance + _RANGE_SD_SHARE * echo.range
            sd = one_ping * math.sqrt(1 / _PINGS + _BIAS_SHARE**2)
            sd = math.hypot(sd, self._travel_a_ping / 2 if echo.moved else 0.0)
            residuals[i] = (echo.range - expected[0]) / sd
            rows[i] = gradient @ self.filter.error_sources(echo.moved) / sd
        return residuals, rows

    def _pose_after(self, moved: complex) -> Floats:
        return np.add(self.filter.pose, [moved.real, moved.imag, 0])

    def _search(self) -> None:
        """Sweep the walls, and take the pose near a likely one that best explains their echoes."""
        yaws = [yaw for yaw in np.arange(-math.pi, math.pi, _SWEEP_STEP) if self._arm.can_face(yaw)]
        heard = [self._arm.ping(self._arm.raised(yaw, self._walls.pitch), 1) for yaw in yaws]
        shifts = np.arange(-_SEARCH_RADIUS, _SEARCH_RADIUS, _SEARCH_STEP)
        turns = np.arange(-_SEARCH_TURN, _SEARCH_TURN, _SEARCH_TURN_STEP)
        grid = np.stack(np.meshgrid(shifts, shifts, turns), axis=-1).reshape(-1, 3)
        found = []
        for guess in [self.filter.pose, *self.other_guesses]:
            poses = grid + guess
            misfit, agreed, predicted = np.zeros((3, len(poses)))
            for aim, distance in heard:
                expected = self._walls.ranges(poses, aim)
                is_due = expected < self._spec.sonar.max_range
                error = np.abs(expected - (distance or -1.0)) / (2 * _SEARCH_STEP)
                misfit += np.where(is_due, np.minimum(error, 1) ** 2 - 0.7, 0)
                agreed += error < 1
                predicted += is_due
            best = misfit.argmin()
            if agreed[best] >= max(_MIN_AGREEMENT * predicted[best], len(heard) / 3):
                found.append((misfit[best], Pose(*poses[best].tolist())))
        if not found:
            raise self._lost()
        # A rectangle looks the same after half a turn, so a near tie goes to the first guess.
        least = min(misfit for misfit, _ in found)
        pose = next(pose for misfit, pose in found if misfit <= least + 2)
        self.filter = PoseFilter(pose, _SEARCH_STEP, _SEARCH_TURN_STEP)
        self.other_guesses = []

    def _lost(self) -> LostError:
        self.other_guesses = [self._start]
        return LostError(
            "the robot is lost: the walls are not where it expects them; check the room's size in "
            "the scene, put the robot at the room's `start`, and run again"
        )
