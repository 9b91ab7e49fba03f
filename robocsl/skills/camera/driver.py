"""Follows a path by sight, and only over floor that has just been seen."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.perception.camera.segmentation import COARSE
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.chain import base_from_hand
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.robot.kinematics.transforms import apply
from robocsl.skills.camera.look import open_jaw
from robocsl.skills.camera.senses import Senses
from robocsl.skills.camera.steering import PERIOD, Steering, approach_speed
from robocsl.skills.camera.viewpoints import STANDOFF, carrying, looking_down, lookout
from robocsl.skills.senses import Berth, Ending, Sight
from robocsl.world.costmap import Costmap
from robocsl.world.grid import CELL, disc_of_spots, placed
from robocsl.world.objects import Track

MAX_PAN = 100 * DEGREE

_CARROT, _LOOKAHEAD, _CHECKED = 0.15, 0.45, 1.2  # Metres along the path.
_FRESH_SECONDS, _NEAR_SECONDS = 8.0, 60.0  # For the floor at the lookahead; and next to the base.
_SIDESTEP, _ARRIVED = 0.2, 0.02  # A goal this near is reached without facing it; and is reached.
_SMALL_TURN, _CURVE_RATE = 32 * DEGREE, 0.55
_FRAME_LENGTH, _FRAME_ANGLE = 0.27, 17 * DEGREE
_WAIT_SECONDS = 1.5  # For someone to step out of the way.
_STEP_BACK = 0.25
_PUSHED = 2.5 * DEGREE
_GLANCE_REACH, _GLANCE_ROOM = 0.2, 0.09
_MAX_GLANCES = 3
_CRUISE_SHARE = 0.85
_OVERLAP = 5 * DEGREE
_HAND = np.array([[0.36, 0.0], [0.3, 0.12], [0.3, -0.12], [0.2, 0.15], [0.2, -0.15]])
_FOUND_WITHIN = 0.2
_WARY_SECONDS, _WARY_PACE = 5.0, 0.3
"""A person can step in from the side, unseen. So after seeing one it creeps, and looks oftener."""


class CameraDriver:
    sight = Sight(nearest=0.3, farthest=1.3, seconds=7.0, least_gain=0.1, least_rate=0.007, looks=4)
    berth = Berth(STANDOFF, (0.46, 0.36), _HAND, own_radius=0.0, slack=0.2, passes_over=True)

    def __init__(self, senses: Senses) -> None:
        self._senses, self._robot = senses, senses.robot
        self.steering = Steering(senses.robot)
        self.speed = _CRUISE_SHARE * self.steering.speed

    def follow(self, path: Floats, interrupt: Callable[[], bool]) -> Ending:
        ending = self._follow(path, interrupt)
        if ending == "stuck":
            self._back_off()
        if ending in ("stuck", "blocked"):
            self._senses.look(COARSE)
        return "blocked" if ending == "stuck" else ending

    def scan(self, headings: Iterable[float]) -> None:
        """The arm pans, and the base turns only if the arm cannot."""
        senses, left = self._senses, list(headings)
        self.raise_arm()
        while left:
            pans = {each: wrap(each - senses.pose.heading) for each in left}
            reached = [(p, each) for each, p in pans.items() if abs(p) < MAX_PAN + _OVERLAP]
            for index, (pan, each) in enumerate(sorted(reached)):
                self.move_arm(self.arm_pose(float(np.clip(pan, -MAX_PAN, MAX_PAN))))
                senses.observe(with_front=index == 0)
                left.remove(each)
            if left:
                nearest = min((pans[each] for each in left), key=abs)
                self.turn_to(senses.pose.heading + np.sign(nearest) * MAX_PAN * 0.99)
        self.raise_arm()
        senses.finish()

    def look_at(self, place: Pose, again: bool) -> None:
        pose = self._senses.pose
        self.turn_to(pose.facing(place).heading)
        self._robot.clock.sleep(_WAIT_SECONDS * again)
        if pose.distance_to(place) < _LOOKAHEAD:
            self.glance_down()
        else:
            self._senses.look()

    def pinpoint(self, track: Track) -> bool:
        """Look down, and take the object that is nearest to where the track should be."""
        senses, objects = self._senses, self._senses.world.objects
        expected = objects.place(track)
        for _ in range(2):
            self.glance_down()
            found = senses.latest.detections
            gaps = [senses.pose.then(each.place).distance_to(expected) for each in found]
            if gaps and min(gaps) < _FOUND_WITHIN + track.radius:
                objects.move(track, senses.world.graph.last, found[np.argmin(gaps)])
                return True
        return False

    def park(self, place: Pose) -> None:
        self.steering.shift(Pose(0, 0).facing(place).ahead(math.hypot(*place[:2]) - STANDOFF))

    def back_away(self) -> None:
        """Over the floor by which the base came."""
        with suppress(StallError), self._robot.limiter.moving(self.arm_pose()):
            self.steering.shift(Pose(STANDOFF - self.berth.stagings[1], 0))

    def turn_to(self, heading: float) -> None:
        """Turn on the spot. The camera leads a large turn, and measures it on the floor."""
        senses, robot = self._senses, self._robot
        self.raise_arm()
        while abs(angle := wrap(heading - senses.pose.heading)) > _SMALL_TURN:
            angle /= math.ceil(abs(angle) / MAX_PAN)
            self.move_arm(self.arm_pose(angle))
            senses.observe(COARSE, with_front=False)
            with suppress(StallError), robot.limiter.moving(self.arm_pose()):
                self.steering.shift(Pose(0, 0, angle))
            self.raise_arm()
            senses.observe(COARSE if senses.perceiver.is_blinded else None)
        self.steering.shift(Pose(0, 0, angle))

    def arm_pose(self, pan: float = 0.0) -> Joints:
        return (carrying if self._senses.perceiver.is_carrying else lookout)(self._robot.spec, pan)

    def move_arm(self, joints: Joints) -> None:
        """If the arm meets something unseen, that is mapped, and the base backs away."""
        robot, senses = self._robot, self._senses
        try:
            robot.command(joints)
        except StallError:
            stuck = robot.observe().joints
            robot.limiter.start_move(stuck)
            x, y, _ = apply(
                base_from_hand(robot.spec.arm, stuck), np.array([robot.spec.gripper.palm, 0, 0])
            )
            senses.finish()
            senses.world.note_bump(senses.pose.then(Pose(x, y)).ahead(0.1))
            self.steering.shift(Pose(-_STEP_BACK, 0))
            robot.command(joints)  # a second stall is a fault

    def raise_arm(self) -> None:
        if self._robot.limiter.last_goal != self.arm_pose():
            self.move_arm(self.arm_pose())
        if not self._senses.perceiver.is_carrying:
            open_jaw(self._robot)

    def glance_down(self, pan: float = 0.0) -> None:
        """Look at the floor next to the base, unless a load or an obstacle is in the way."""
        senses = self._senses
        hand = senses.pose.turned(pan).ahead(_GLANCE_REACH)
        is_crowded = senses.world.is_fixed_near(hand, _GLANCE_ROOM)
        is_free = not (senses.perceiver.is_carrying or is_crowded)
        self.move_arm(looking_down(self._robot.spec, pan) if is_free else self.arm_pose(pan))
        self._senses.look()

    def _follow(self, path: Floats, interrupt: Callable[[], bool]) -> Ending | Literal["stuck"]:
        senses, steering = self._senses, self.steering
        self.raise_arm()
        observed_at, glances, has_set_off = self._robot.odometry, 0, False
        try:
            while True:
                pose, now = senses.pose, self._robot.clock.now()
                pace = _WARY_PACE if now - senses.world.intruded_at < _WARY_SECONDS else 1.0
                path = path[int(np.hypot(*(path[:12] - pose[:2]).T).argmin()) :]
                carrot, ahead = (_along(path, d).seen_from(pose) for d in (_CARROT, _LOOKAHEAD))
                left = _length(path[1:]) + math.dist(pose[:2], path[min(1, len(path) - 1)])
                bearing = math.atan2(ahead.y, ahead.x) * (left > _SIDESTEP)
                if left < _ARRIVED:
                    return "arrived"
                if abs(bearing) > _SMALL_TURN:
                    steering.stop()
                    self.turn_to(pose.heading + bearing)
                    observed_at, has_set_off = self._robot.odometry, False
                elif self._is_fresh(path, left, has_set_off):
                    has_set_off, glances = True, 0
                    speed = min(
                        approach_speed(left), steering.speed * min(math.cos(2 * bearing), pace)
                    )
                    along = np.array(carrot[:2]) * speed / (math.hypot(*carrot[:2]) + 1e-9)
                    steering.send(np.append(along, np.clip(2 * bearing, -_CURVE_RATE, _CURVE_RATE)))
                elif senses.is_busy:
                    steering.send(np.zeros(3))
                elif (glances := glances + 1) > _MAX_GLANCES:
                    senses.world.mark(_along(path, _LOOKAHEAD), CELL, "blocked")
                    return "blocked"
                else:
                    steering.stop()
                    steering.shift(Pose(0, 0, bearing))
                    self.glance_down() if glances > 1 or not has_set_off else senses.look()
                    self.raise_arm()
                    observed_at, has_set_off = self._robot.odometry, True
                    if self._is_blocked(path):
                        return "blocked"
                moved = self._robot.odometry.seen_from(observed_at)
                is_due = (
                    math.hypot(*moved[:2]) > _FRAME_LENGTH * pace
                    or abs(moved.heading) > _FRAME_ANGLE
                )
                if is_due and not senses.is_busy:
                    senses.observe(COARSE)
                    observed_at = self._robot.odometry
                elif senses.wait(PERIOD):
                    if senses.world.has_slipped:
                        return "stuck"
                    if self._is_blocked(path):
                        return "blocked"
                    if interrupt():
                        return "interrupted"
                if self._is_pushed():
                    return "stuck"
                if senses.perceiver.is_carrying and interrupt():  # a fallen load is in the way
                    return "interrupted"
                self._robot.read_odometry()
        finally:
            if self._robot.limiter.stopped_by is None:
                steering.stop()

    def _is_fresh(self, path: Floats, left: float, has_set_off: bool) -> bool:
        """Whether the floor about to be driven over has been seen lately."""
        grid, now = self._senses.world.grid, self._robot.clock.now()

        def age(distance: float) -> float:
            spots = disc_of_spots(_along(path, distance), 1.6 * CELL)
            return now - float(grid.seen_at[grid.cells(spots)].max())

        if (
            not (has_set_off or self._senses.perceiver.is_carrying)
            and age(_SIDESTEP) > _NEAR_SECONDS
        ):
            return False
        # A load hides the near floor, so what was seen of it from further back must do.
        limit = (
            _NEAR_SECONDS if self._senses.perceiver.is_carrying and has_set_off else _FRESH_SECONDS
        )
        return left < _LOOKAHEAD - 0.1 or min(age(_LOOKAHEAD), age(_LOOKAHEAD + 0.1)) < limit

    def _is_pushed(self) -> bool:
        """Whether the arm has been forced from its pose, by something that the cameras missed."""
        limiter = self._robot.limiter
        pairs = zip(limiter.joints(), limiter.last_goal or (), strict=False)
        return any(abs(angle - goal) > _PUSHED for angle, goal in pairs)

    def _is_blocked(self, path: Floats) -> bool:
        now, ahead = Costmap(self._senses.world, self._senses.pose), path[2 : int(_CHECKED / CELL)]
        here, *gaps = now.gaps(np.vstack([now.pose[:2], ahead])).tolist()
        # A path that was just clear enough must not be dropped for the flicker of one cell.
        return min(gaps, default=math.inf) < min(now.radius - 0.7 * CELL, here - CELL / 2)

    def step_back(self) -> None:
        """Make room to see and reach what lies just ahead, if the floor behind is clear."""
        self._senses.finish()
        planned = Costmap(self._senses.world, self._senses.pose)
        way = placed(planned.pose, np.linspace([0, 0], [-_STEP_BACK, 0], 5))
        if planned.is_clear[planned.grid.cells(way)].all():
            self.steering.shift(Pose(-_STEP_BACK, 0))

    def _back_off(self) -> None:
        senses = self._senses
        senses.finish()
        senses.world.note_bump(senses.pose.ahead(1.3 * senses.world.footprint.radius))
        self.steering.shift(Pose(-_STEP_BACK, 0))


def _length(path: Floats) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())


def _along(path: Floats, distance: float) -> Pose:
    """The point so far along the path, or its end."""
    lengths = np.append(0, np.cumsum(np.hypot(*np.diff(path[:30], axis=0).T)))
    return Pose(*(float(np.interp(distance, lengths, axis)) for axis in path[:30].T))
