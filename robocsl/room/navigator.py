"""Drives the base about the room, and corrects its pose whenever a gap is too tight not to."""

import cmath
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

import numpy as np

from robocsl.arrays import Bools
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin, RoomSpec, Scene
from robocsl.config.units import DEGREE
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import wrap
from robocsl.robot.limiter import SafetyLimiter
from robocsl.room.arm import RoomArm, SweptPing
from robocsl.room.floor import FloorMap
from robocsl.room.localiser import Localiser
from robocsl.room.objects import ObjectMap
from robocsl.room.paths import Paths
from robocsl.room.pose_filter import PoseFilter

_SIGMAS = 3.0  # The robot keeps this many standard deviations of its position from everything.
_GRID_MARGIN_CELLS = 1.4  # The grid itself already keeps about this much room to spare.
_MAX_SD_CELLS = 2.0  # Beyond this, it could take one wall's echo for another's.
_MIN_STEP_CELLS = 8  # A step that is shorter than this is not worth making before a fix.
_GOOD_SD_CELLS, _GOOD_HEADING_SD = 0.7, 1.2 * DEGREE  # Well enough known to map, or to find a bin.
_OVERRUN = 0.5  # Seconds for which the pings on the way may outlast the drive.
_CHECKS_A_TURN = 8  # Of the distance from the walls, as the torso turns with the hand out.
_MAX_STEPS = 60
_MIN_TURN = 1 * DEGREE


class Search(Protocol):
    """Whatever searches the floor while the base drives."""

    def yaws_on_the_way(self, step: complex, start: float, seconds: float) -> list[float]:
        """Return a sweep that fits in this time, for an arm at the yaw `start`. It may be empty."""

    def add(self, pings: Sequence[SweptPing]) -> None:
        """Put pings on the map. Each has `moved` from where the base is now."""


class Navigator:
    """Holds the pose and the map. `on_change` is called after each motion and each fix."""

    def __init__(
        self, spec: RobotSpec, scene: Scene, room: RoomSpec, limiter: SafetyLimiter, arm: RoomArm
    ) -> None:
        assert spec.base is not None
        self._base, self._limiter, self.arm = spec.base, limiter, arm
        self.localiser = Localiser(spec, room, arm)
        self.floor, self.objects = FloorMap(spec, scene, room), ObjectMap(scene.object_radius)
        self._torso_ahead, self._hand_width = spec.arm.torso_ahead, spec.gripper.opening
        self._searching_reach = arm.fingertip_reach(arm.search_aim)
        self.trail: list[complex] = []
        self.on_change: Callable[[], None] = lambda: None
        self.search: Search | None = None
        self.can_slide = limiter.can_slide
        self._overhang = spec.arm.torso_ahead + arm.fingertip_reach(arm.raised(0.0))
        self._is_fixed = False

    @property
    def pose(self) -> PoseFilter:
        return self.localiser.filter

    @property
    def torso(self) -> complex:
        return self.pose.to_room(self._torso_ahead)

    def to_polar(self, place: complex) -> tuple[float, float]:
        """Return the yaw and the reach of a place, from the torso's axis."""
        distance, bearing = cmath.polar(place - self.torso)
        return wrap(bearing - self.pose.heading), distance

    def blocked(self) -> Bools:
        circles = [(each.place, each.radius) for each in self.objects.standing]
        return self.floor.unknown | self.floor.near(circles)

    def paths(self) -> Paths:
        return self._paths_round(self.blocked())

    def way_to(self, bin: Bin, blocked: Bools) -> Bools:
        """Return the cells that the base would cross to the bin, if only these and the known
        objects were in its way."""
        floor, radius = self.floor, self._base.radius
        objects = floor.near((each.place, each.radius) for each in self.objects.standing)
        paths = self._paths_round(blocked | objects)
        beside = floor.places[floor.near([(complex(bin.x, bin.y), bin.radius + 1.5 * radius)])]
        route = paths.route(beside[paths.lengths(beside).argmin()])
        return floor.near((place, radius + floor.cell) for place in route[::2])

    def can_look(self, yaw: float, after: complex = 0j) -> bool:
        """Return whether the arm can take its searching pose at this yaw, clear of the walls."""
        tip = self.torso + after + cmath.rect(self._searching_reach, self.pose.heading + yaw)
        gap = self.floor.wall_gaps[self.floor.index(tip)]
        return self.arm.can_face(yaw) and bool(gap > self._hand_width)

    def prepare_to_look(self, yaw: float) -> None:
        """Make it safe to move straight to the searching pose at this yaw."""
        self.arm.lift()
        if not all(map(self.can_look, np.linspace(self.arm.yaw, yaw, _CHECKS_A_TURN))):
            self.arm.draw_in()
            self.arm.face(yaw)

    def fix(self) -> None:
        """Stand and correct the pose, unless it is well known or the base has not moved since."""
        if self.localiser.other_guesses or not (self._is_fixed or self._is_well_known()):
            self.stand_and_fix()

    def stand_and_fix(self) -> None:
        self.localiser.fix()
        self._is_fixed = not self.arm.is_blind
        self._note_place()

    def go(self, goal: complex, heading: float) -> bool:
        """Drive to a pose with the arm raised. Return False if no path is known."""
        cell = self.floor.cell
        for _ in range(_MAX_STEPS):
            if abs(goal - self.pose.place) <= cell:
                self.turn_to(heading)
                return True
            paths = self.paths()
            if (corner := paths.first_corner(goal)) is None:
                return False
            step = corner - self.pose.place
            # A base that slides turns first, so that the pings on the way correct the turn's error.
            self.turn_to(*((heading, False) if self.can_slide else (cmath.phase(step), True)))
            self._ready_arm(step)
            safe, least = self._safe_length(paths, step), min(abs(step), _MIN_STEP_CELLS * cell)
            if safe < least and not self._is_fixed and not self.arm.is_blind:
                self.stand_and_fix()
            else:
                self._drive_and_listen(step * max(safe, least) / abs(step))
        return False

    def turn_to(self, heading: float, either_way: bool = False) -> None:
        angle = wrap(heading - self.pose.heading)
        if either_way and abs(angle) > cmath.pi / 2:
            angle = wrap(angle + cmath.pi)
        if abs(angle) >= _MIN_TURN:
            self._ready_arm(0j)
            with self._moving():
                self._limiter.turn(angle)
                self.pose.turn(angle)

    def shift(self, step: complex) -> None:
        """Move straight, with the arm as it is."""
        with self.shifting(step):
            pass

    @contextmanager
    def shifting(self, step: complex) -> Iterator[None]:
        """Move straight during the `with` block, which may move the arm."""
        step = self._possible_part(step)
        with self._moving():
            with self._driving(step):
                yield
            self.pose.move(step)

    def _ready_arm(self, step: complex) -> None:
        """Raise the arm, and draw it in if it could meet a wall during this motion or a fix."""
        self.arm.lift()
        gaps = self.floor.wall_gaps[self.floor.index(self.pose.place + np.array([0, step]))]
        if gaps.min() < self._torso_ahead + self._searching_reach + self._hand_width:
            self.arm.draw_in()

    def _paths_round(self, blocked: Bools) -> Paths:
        overhang = max(self._overhang, self._base.radius)
        return Paths(self.floor, blocked, self._base.radius, overhang, self.pose.place)

    def _drive_and_listen(self, step: complex) -> None:
        """On the way, ping the walls, and then search the floor in the time that is left."""
        aims: list[Aim] = []
        step, yaws = self._possible_part(step), []
        if self._limiter.can_overlap:
            seconds = abs(step) / self._base.speed + _OVERRUN
            aims, taken = self.localiser.aims_on_the_way(step, seconds)
            if self.search and (aims or self._is_well_known(step)):
                start = aims[-1].yaw if aims else self.arm.yaw
                yaws = self.search.yaws_on_the_way(step, start, seconds - taken)
        with self._moving():
            with self._driving(step) as progress:
                echoes = self.localiser.listen(aims, lambda: step * progress())
                pings = self.arm.sweep(yaws, lambda: step * progress()) if yaws else []
            is_as_expected = self.localiser.finish_move(step, echoes)
        if not is_as_expected:
            self.stand_and_fix()
        elif self.search and pings and self._is_well_known():
            self.search.add([ping._replace(moved=ping.moved - step) for ping in pings])

    def _is_well_known(self, after: complex = 0j) -> bool:
        is_placed = self.pose.position_sd(after) < _GOOD_SD_CELLS * self.floor.cell
        return is_placed and self.pose.heading_sd < _GOOD_HEADING_SD

    def _possible_part(self, step: complex) -> complex:
        """A base that cannot slide makes only the part of a step that is straight ahead."""
        facing = cmath.rect(1, self.pose.heading)
        return step if self.can_slide else (step / facing).real * facing

    def _driving(self, step: complex) -> AbstractContextManager[Callable[[], float]]:
        from_base = step * cmath.rect(1, -self.pose.heading)
        return self._limiter.driving(from_base.real, from_base.imag if self.can_slide else 0.0)

    @contextmanager
    def _moving(self) -> Iterator[None]:
        self._is_fixed = False
        try:
            yield
        except BaseException:  # it has stopped somewhere on the way
            self.localiser.distrust(self.pose.pose)
            raise
        self._note_place()

    def _safe_length(self, paths: Paths, step: complex) -> float:
        """Return how much of the step keeps the position's error inside the room to spare."""
        cell, pose = self.floor.cell, self.pose
        spare = paths.spare_along(pose.place, pose.place + step)
        shares = np.linspace(0, 1, len(spare))
        knots = np.linspace(0, 1, 5)
        sds = np.interp(shares, knots, [pose.position_sd(step * share) for share in knots])
        allowed = (np.maximum(spare, 0) + _GRID_MARGIN_CELLS * cell) / _SIGMAS
        is_risky = sds > np.minimum(allowed, _MAX_SD_CELLS * cell)
        return abs(step) * float(shares[is_risky.argmax()] if is_risky.any() else 1.0)

    def _note_place(self) -> None:
        if not self.trail or abs(self.trail[-1] - self.pose.place) > self.floor.cell:
            self.trail.append(self.pose.place)
        self.on_change()
