"""Follows one path by sight, and only over floor that has just been seen."""

import math
from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.perception.camera.segmentation import COARSE
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.senses import Senses
from robocsl.skills.camera.steering import PERIOD, Steering, approach_speed
from robocsl.skills.senses import Ending
from robocsl.world.costmap import Costmap
from robocsl.world.grid import CELL, disc_of_spots

LOOKAHEAD = 0.45
"""Metres along the path, at which the floor must have been seen lately."""
SMALL_TURN = 32 * DEGREE
"""Any more is made on the spot."""

_CARROT, _CHECKED = 0.15, 1.2  # Metres along the path: to steer at, and to be clear.
_FRESH_SECONDS, _NEAR_SECONDS = 8.0, 60.0  # For the floor at the lookahead; and next to the base.
_SIDESTEP, _ARRIVED = 0.2, 0.02  # A goal this near is reached without facing it; and is reached.
_CURVE_RATE = 0.55
_FRAME_LENGTH, _FRAME_ANGLE = 0.27, 17 * DEGREE
_BLIND_LENGTH = 0.4
_PUSHED = 2.5 * DEGREE
_MAX_GLANCES = 3
_WAITS, _WAIT_SECONDS = 3, 0.8
_CREEP_SECONDS, _CREEP_PACE = 3.0, 0.4
"""A person can step in from the side, unseen. So just after seeing one, it creeps."""
_WATCH_SECONDS, _WATCH_PERIOD = 180.0, 0.25
"""For so long after that, the front camera is checked this often for movement."""


class Body(Protocol):
    """The motions that following needs, beside steering."""

    steering: Steering

    def raise_arm(self) -> None: ...

    def turn_to(self, heading: float) -> None: ...

    def glance_down(self) -> None: ...


class Following:
    def __init__(self, senses: Senses, body: Body, path: Floats) -> None:
        self._senses, self._robot, self._body, self._path = senses, senses.robot, body, path
        self._observed_at, self._watched_at = senses.robot.odometry, -math.inf
        self._turned_at = senses.robot.odometry
        self._glances, self._has_set_off, self._has_checked = 0, False, False

    def run(self, interrupt: Callable[[], bool]) -> Ending | Literal["stuck"]:
        self._body.raise_arm()
        try:
            while not (ending := self._steer() or self._watch(interrupt)):
                self._robot.read_odometry()
            return ending
        finally:
            if self._robot.limiter.stopped_by is None:
                self._body.steering.stop()

    def _steer(self) -> Ending | None:
        senses, steering, pose = self._senses, self._body.steering, self._senses.pose
        path = self._path = self._path[int(np.hypot(*(self._path[:12] - pose[:2]).T).argmin()) :]
        carrot, ahead = (_along(path, d).seen_from(pose) for d in (_CARROT, LOOKAHEAD))
        left = _length(path[1:]) + math.dist(pose[:2], path[min(1, len(path) - 1)])
        bearing = math.atan2(ahead.y, ahead.x) * (left > _SIDESTEP)
        if left < _ARRIVED:
            return "arrived"
        if abs(bearing) > SMALL_TURN:
            steering.stop()
            self._body.turn_to(pose.heading + bearing)
            self._observed_at = self._turned_at = self._robot.odometry
            self._has_set_off = self._has_checked = False
        elif self._is_wary and not (self._has_set_off or self._has_checked):
            senses.look(COARSE)  # someone may have come while it turned
            self._has_checked = True
            return "blocked" if self._is_blocked() and not self._clears_in_time() else None
        elif self._is_fresh(left):
            self._has_set_off, self._glances = True, 0
            pace = min(math.cos(2 * bearing), self._pace)
            speed = min(approach_speed(left), steering.speed * pace)
            along = np.array(carrot[:2]) * speed / (math.hypot(*carrot[:2]) + 1e-9)
            steering.send(np.append(along, np.clip(2 * bearing, -_CURVE_RATE, _CURVE_RATE)))
        elif senses.is_busy:
            steering.send(np.zeros(3))
        else:
            return self._stop_and_look(bearing)
        return None

    def _stop_and_look(self, bearing: float) -> Ending | None:
        senses, body = self._senses, self._body
        self._glances += 1
        if self._glances > _MAX_GLANCES:
            senses.world.mark(_along(self._path, LOOKAHEAD), CELL, "blocked")
            return "blocked"
        body.steering.stop()
        body.steering.shift(Pose(0, 0, bearing))
        body.glance_down() if self._glances > 1 or not self._has_set_off else senses.look()
        body.raise_arm()
        self._observed_at, self._has_set_off = self._robot.odometry, True
        return "blocked" if self._is_blocked() else None

    def _watch(self, interrupt: Callable[[], bool]) -> Ending | Literal["stuck"] | None:
        """Let a moment pass, and take in whatever is new."""
        senses, moved = self._senses, self._robot.odometry.seen_from(self._observed_at)
        is_due = math.hypot(*moved[:2]) > self._frame_length()
        has_news = False
        if (is_due or abs(moved.heading) > _FRAME_ANGLE) and not senses.is_busy:
            senses.observe(COARSE)
            self._observed_at = self._robot.odometry
        elif self._is_startled():
            self._body.steering.stop()
            senses.look_close_by()
            self._observed_at, has_news = self._robot.odometry, True
        else:
            has_news = senses.wait(PERIOD)
        if (
            has_news and (senses.world.has_slipped or senses.latest.has_loomed)
        ) or self._is_pushed():
            return "stuck"
        if has_news and self._is_blocked() and not self._clears_in_time():
            return "blocked"
        # A load may fall at any moment, and is then in the way.
        return "interrupted" if (has_news or senses.perceiver.is_carrying) and interrupt() else None

    def _clears_in_time(self) -> bool:
        """Someone who has just stepped in the way will soon go on, which beats any detour."""
        senses, clock = self._senses, self._robot.clock
        if clock.now() - senses.world.intruded_at > _CREEP_SECONDS:
            return False
        self._body.steering.stop()
        for _ in range(_WAITS):
            clock.sleep(_WAIT_SECONDS)
            senses.look(COARSE)
            if not self._is_blocked():
                return True
        return False

    def _frame_length(self) -> float:
        """The front camera finds no overhang that was near at the last turn, so the other must."""
        senses = self._senses
        is_blind = self._robot.odometry.distance_to(self._turned_at) < _BLIND_LENGTH
        is_new = not senses.world.grid.has_passed(_along(self._path, _BLIND_LENGTH))
        is_careful = is_blind and is_new and not senses.perceiver.is_carrying
        return _FRAME_LENGTH * min(self._pace, 0.5 if is_careful else 1.0)

    @property
    def _pace(self) -> float:
        since = self._robot.clock.now() - self._senses.world.intruded_at
        return _CREEP_PACE if since < _CREEP_SECONDS else 1.0

    @property
    def _is_wary(self) -> bool:
        return self._robot.clock.now() - self._senses.world.intruded_at < _WATCH_SECONDS

    def _is_startled(self) -> bool:
        now = self._robot.clock.now()
        if not self._is_wary or now - self._watched_at < _WATCH_PERIOD:
            return False
        self._watched_at = now
        return self._senses.sees_movement()

    def _is_fresh(self, left: float) -> bool:
        """Whether the floor about to be driven over has been seen lately."""
        grid, now = self._senses.world.grid, self._robot.clock.now()
        is_carrying = self._senses.perceiver.is_carrying

        def age(distance: float) -> float:
            spots = disc_of_spots(_along(self._path, distance), 1.6 * CELL)
            return now - float(grid.seen_at[grid.cells(spots)].max())

        if not (self._has_set_off or is_carrying) and age(_SIDESTEP) > _NEAR_SECONDS:
            return False
        # A load hides the near floor, so what was seen of it from further back must do.
        limit = _NEAR_SECONDS if is_carrying and self._has_set_off else _FRESH_SECONDS
        return left < LOOKAHEAD - 0.1 or min(age(LOOKAHEAD), age(LOOKAHEAD + 0.1)) < limit

    def _is_pushed(self) -> bool:
        """Whether the arm has been forced from its pose, by something that the cameras missed."""
        limiter = self._robot.limiter
        pairs = zip(limiter.joints(), limiter.last_goal or (), strict=False)
        return any(abs(angle - goal) > _PUSHED for angle, goal in pairs)

    def _is_blocked(self) -> bool:
        now = Costmap(self._senses.world, self._senses.pose)
        ahead = self._path[2 : int(_CHECKED / CELL)]
        here, *gaps = now.gaps(np.vstack([now.pose[:2], ahead])).tolist()
        # A path that was just clear enough must not be dropped for the flicker of one cell.
        return min(gaps, default=math.inf) < min(now.radius - 0.7 * CELL, here - CELL / 2)


def _length(path: Floats) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())


def _along(path: Floats, distance: float) -> Pose:
    """The point so far along the path, or its end."""
    lengths = np.append(0, np.cumsum(np.hypot(*np.diff(path[:30], axis=0).T)))
    return Pose(*(float(np.interp(distance, lengths, axis)) for axis in path[:30].T))
