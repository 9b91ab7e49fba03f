"""Moves the base and aims the cameras, for the skills that every robot shares."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.errors import HardwareError
from robocsl.perception.camera.segmentation import COARSE
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.chain import base_from_hand
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.robot.kinematics.transforms import apply
from robocsl.skills.camera.following import LOOKAHEAD, SMALL_TURN, Following
from robocsl.skills.camera.look import open_jaw
from robocsl.skills.camera.senses import Senses
from robocsl.skills.camera.steering import Steering
from robocsl.skills.camera.viewpoints import STANDOFF, carrying, looking_down, lookout
from robocsl.skills.senses import Berth, Ending, Sight
from robocsl.world.costmap import Costmap
from robocsl.world.grid import placed
from robocsl.world.objects import Track

MAX_PAN = 100 * DEGREE

_WAIT_SECONDS = 1.5  # For someone to step out of the way.
_STEP_BACK = 0.25
_MOST_BUMPS, _BUMPS_SECONDS = 4, 90.0
_FREEINGS, _FREEING_STEP = 2, 0.12
_HIDDEN_BY_BASE, _HIDDEN_BY_LOAD = 0.26, 0.57  # No floor is seen any nearer.
_GLANCE_REACH, _GLANCE_ROOM = 0.2, 0.09
_CRUISE_SHARE = 0.85
_OVERLAP = 5 * DEGREE
_HAND = np.array([[0.36, 0.0], [0.3, 0.12], [0.3, -0.12], [0.2, 0.15], [0.2, -0.15]])


class CameraDriver:
    sight = Sight(nearest=0.3, farthest=1.3, seconds=7.0, least_gain=0.1, least_rate=0.005, looks=4)
    berth = Berth(STANDOFF, (0.46, 0.36), _HAND, own_radius=0.0, slack=0.2, passes_over=True)

    def __init__(self, senses: Senses) -> None:
        self._senses, self._robot = senses, senses.robot
        self.steering = Steering(senses.robot)
        self._forgiven: list[Pose] = []
        """Where a stray overhang has been forgotten once. If it comes back, it is believed."""
        self._bumped_at: list[float] = []
        self.speed = _CRUISE_SHARE * self.steering.speed

    def follow(self, path: Floats, interrupt: Callable[[], bool]) -> Ending:
        ending = Following(self._senses, self, path).run(interrupt)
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
        self.turn_to(self._senses.pose.facing(place).heading)
        self._robot.clock.sleep(_WAIT_SECONDS * again)
        if again and all(place.distance_to(old) > _STEP_BACK for old in self._forgiven):
            self._forgiven.append(place)
            self._senses.world.forget_stray_overhangs(place, _STEP_BACK / 2)
        hidden_within = _HIDDEN_BY_LOAD if self._senses.perceiver.is_carrying else _HIDDEN_BY_BASE
        if again and self._senses.pose.distance_to(place) < hidden_within:
            self.step_back()
        pose = self._senses.pose
        if pose.distance_to(place) < LOOKAHEAD:
            self.glance_down(insists=again)
        else:
            self._senses.look()

    def pinpoint(self, track: Track) -> bool:
        senses = self._senses
        for _ in range(2):
            self.glance_down()
            if senses.world.objects.find(track, senses.world.graph.last, senses.latest.detections):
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
        while abs(angle := wrap(heading - senses.pose.heading)) > SMALL_TURN:
            angle /= math.ceil(abs(angle) / MAX_PAN)
            self.move_arm(self.arm_pose(angle))
            senses.observe(COARSE, with_front=False)
            try:
                with robot.limiter.moving(self.arm_pose()):
                    self.steering.shift(Pose(0, 0, angle))
            except StallError:
                self.free_arm()
            self.raise_arm()
            senses.observe(COARSE if senses.perceiver.is_blinded else None)
        self.steering.shift(Pose(0, 0, angle))

    def arm_pose(self, pan: float = 0.0) -> Joints:
        return (carrying if self._senses.perceiver.is_carrying else lookout)(self._robot.spec, pan)

    def move_arm(self, joints: Joints) -> None:
        """If the arm meets something unseen, that is mapped, and the base backs away."""
        for _ in range(_FREEINGS):
            try:
                return self._robot.command(joints)
            except StallError:
                self.free_arm()
        return self._robot.command(joints)  # one more stall is a fault

    def raise_arm(self) -> None:
        if self._robot.limiter.last_goal != self.arm_pose():
            self.move_arm(self.arm_pose())
        if not self._senses.perceiver.is_carrying:
            open_jaw(self._robot)

    def glance_down(self, pan: float = 0.0, *, insists: bool = False) -> None:
        """Look at the floor next to the base, unless a load or an obstacle is in the way.

        If it `insists`, a doubtful obstacle does not count, since no other look can clear that.
        """
        senses = self._senses
        hand = senses.pose.turned(pan).ahead(_GLANCE_REACH)
        is_crowded = senses.world.is_fixed_near(hand, _GLANCE_ROOM, if_sure=insists)
        is_free = not (senses.perceiver.is_carrying or is_crowded)
        self.move_arm(looking_down(self._robot.spec, pan) if is_free else self.arm_pose(pan))
        self._senses.look()

    def step_back(self) -> None:
        """Make room to see and reach what lies just ahead, if the floor behind is clear."""
        self._senses.finish()
        planned = Costmap(self._senses.world, self._senses.pose)
        way = placed(planned.pose, np.linspace([0, 0], [-_STEP_BACK, 0], 5))
        if planned.is_clear[planned.grid.cells(way)].all():
            self.steering.shift(Pose(-_STEP_BACK, 0))

    def free_arm(self) -> None:
        """Stop pressing, and move the base away from what the hand has met."""
        robot, senses = self._robot, self._senses
        stuck = robot.observe().joints
        robot.limiter.give_way()
        tip = np.array([robot.spec.gripper.tip, 0, 0])
        x, y, _ = apply(base_from_hand(robot.spec.arm, stuck), tip)
        hand = Pose(0, 0).facing(Pose(x, y))
        senses.finish()
        self._note_bump(senses.pose.then(hand.ahead(math.hypot(x, y) + 0.1)), is_high=True)
        self.steering.shift(hand.ahead(-_FREEING_STEP)._replace(heading=0.0))

    def _back_off(self) -> None:
        senses = self._senses
        senses.finish()
        ahead = senses.pose.ahead(1.3 * senses.world.footprint.radius)
        if not senses.latest.has_loomed:  # that was seen in time, and is on the map
            self._note_bump(ahead, is_high=not senses.world.has_slipped)
        self.steering.shift(Pose(-_STEP_BACK, 0))

    def _note_bump(self, place: Pose, is_high: bool) -> None:
        self._senses.world.note_bump(place, is_high=is_high)
        self._bumped_at.append(now := self._robot.clock.now())
        if sum(now - time < _BUMPS_SECONDS for time in self._bumped_at) > _MOST_BUMPS:
            raise HardwareError(
                "the robot keeps meeting things that its cameras miss; clean the lenses, put a "
                "light on, or give that place a no-go zone"
            )
