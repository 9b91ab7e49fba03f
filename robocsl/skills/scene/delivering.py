"""Takes what the hand holds to its bin, and lets go only over a rim that the sonar has heard."""

import logging
import math
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Literal, Protocol

from robocsl.config.scene import Bin, GraspSpec, Scene
from robocsl.errors import HardwareError
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.arm import forward
from robocsl.robot.kinematics.frames import PolarOffset, Pose
from robocsl.robot.limiter import LimitError
from robocsl.robot.robot import Robot
from robocsl.skills.scene.bin_check import BinCheck
from robocsl.skills.scene.grasping import hand_pose, plan_grasp
from robocsl.skills.scene.travel import Travel
from robocsl.world.routes import Segment

Outcome = Literal["binned", "unchecked", "no bin", "dropped", "blocked"]
"""After `unchecked` and `no bin`, the hand has let go where the bin should be."""

_OVERHEAD = 0.05  # Above where it lets go, so that the load is clear of what is in the bin.
_LOG = logging.getLogger(__name__)


class Courier(Protocol):
    """How the base gets about in a room."""

    def carry_to(self, bin: Bin, distance: float) -> Pose: ...

    def note_moved(self, bin: Bin, place: Pose) -> Bin: ...

    def raise_arm(self) -> None: ...

    def clear_side(self, distance: float) -> float | None: ...

    def note_set_down(self, place: Pose) -> None: ...


class Delivering:
    def __init__(self, robot: Robot, scene: Scene, scanner: SonarScanner, travel: Travel) -> None:
        self._spec, self._limiter, self._scene = robot.spec, robot.limiter, scene
        self._scanner, self._travel = scanner, travel
        self._check = BinCheck(robot.spec, robot.limiter, scanner)
        self.courier: Courier | None = None
        self.on_lifted: Callable[[], None] = lambda: None

    def check_limits(self, grasp: GraspSpec, bin: Bin) -> None:
        """Raise LimitError if the arm cannot hold an object over the bin."""
        self._over(grasp, bin, None if self._spec.base else Pose(bin.x, bin.y))

    def run(self, grasp: GraspSpec, bin: Bin, lifted: Joints) -> Outcome:
        """If the way is blocked, the arm ends at `lifted`."""
        limiter = self._limiter
        limiter.move(self._over(grasp, bin, None)._replace(torso=lifted.torso))
        is_blind = self._scanner.check_for_load()
        self.on_lifted()
        if (guess := self._carry(grasp, bin)) is None:
            _LOG.warning("Warning: there is no way to the bin")
            limiter.move(lifted)
            return "blocked"
        can_hear = self._check.aim(bin, self._torso.distance_to(guess)) is not None
        if can_hear and is_blind and self._clear_side(grasp) is None:
            outcome = self._let_go_and_listen(grasp, bin, guess)
        else:
            place = self._found(grasp, bin, guess) if can_hear else guess
            was_held = limiter.is_holding() and self._let_go(grasp, bin, place)
            outcome = "dropped" if not was_held else "binned" if can_hear else "unchecked"
        self._scanner.is_blind = False
        if outcome == "dropped":
            _LOG.warning("Warning: the object was dropped on the way to its bin")
        if self.courier:
            self.courier.raise_arm()
            self._travel.is_overhead = True
        else:
            self._travel.leave_bin()
        return outcome

    def hears_from_here(self, bin: Bin) -> bool:
        """Turn to the bin, and listen for it. Nothing else moves the base."""
        centre = Pose(bin.x, bin.y).seen_from(self._travel.odometry)
        reach = self._torso.distance_to(Pose(centre.distance_to(Pose(0, 0)), 0))
        if self._scanner.check_for_load() or (aim := self._check.aim(bin, reach)) is None:
            return False
        self._scanner.point(aim)
        self._travel.follow([Segment(math.atan2(centre.y, centre.x), 0.0)])
        return (
            self._check.locate(bin, Pose(bin.x, bin.y).seen_from(self._travel.odometry)) is not None
        )

    @property
    def _torso(self) -> Pose:
        return Pose(self._spec.arm.torso_ahead, 0)

    def _carry(self, grasp: GraspSpec, bin: Bin) -> Pose | None:
        reach = self._reach(grasp)
        if self.courier:
            return self.courier.carry_to(bin, self._torso.x + reach)
        with ExitStack() as stack:
            aim = self._check.aim(bin, reach)
            if aim and self._spec.base and not self._scanner.is_blind:
                first = aim._replace(yaw=-self._check.flank(bin, reach))
                stack.enter_context(self._scanner.pointing(first))
            return self._travel.go_to_bin(bin, self._torso.x + reach)

    def _found(self, grasp: GraspSpec, bin: Bin, guess: Pose) -> Pose:
        """Where to let go. Raises HardwareError, with the grip kept, if no bin is within reach."""
        place = self._locate(grasp, bin, guess)
        if not self._limiter.is_holding():
            return guess
        if self.courier and place is not None and not self._can_reach(grasp, bin, place):
            self.courier.raise_arm()
            moved = self.courier.note_moved(bin, place)
            place = self._locate(grasp, bin, guess := self._carry(grasp, moved) or guess)
        if place is not None and self._can_reach(grasp, bin, place):
            return place
        raise HardwareError(
            f"{missing_bin(bin, self.courier is not None)}, so the object is still in the jaw"
            if place is None
            else f"the bin at x = {bin.x:g} m, y = {bin.y:g} m has been moved by "
            f"{1000 * place.distance_to(guess):.0f} mm, so the object is still in the jaw; put the "
            "bin back, and run again"
        )

    def _locate(self, grasp: GraspSpec, bin: Bin, guess: Pose) -> Pose | None:
        """A load that covers the sonar is set down meanwhile, and then taken from the same spot."""
        courier, limiter = self.courier, self._limiter
        if not self._scanner.is_blind:
            return self._check.locate(bin, guess)
        if courier is None or (yaw := self._clear_side(grasp)) is None:
            return None
        aside = plan_grasp(self._spec, grasp, limiter, PolarOffset(yaw))
        carried = self._over(grasp, bin, None)._replace(torso=aside.lifted.torso)
        for joints in (carried, aside.lifted):
            limiter.move(joints)
        aside.put_back(limiter)
        self._scanner.is_blind = False
        courier.raise_arm()
        place = self._check.locate(bin, guess)
        courier.raise_arm()
        limiter.move(limiter.joints_as_goal()._replace(torso=aside.lifted.torso))
        if aside.pick_up(limiter):
            limiter.move(carried)
            self._scanner.is_blind = True
        else:
            courier.note_set_down(self._torso.turned(yaw).ahead(self._reach(grasp)))
        return place

    def _clear_side(self, grasp: GraspSpec) -> float | None:
        return self.courier.clear_side(self._reach(grasp)) if self.courier else None

    def _reach(self, grasp: GraspSpec) -> float:
        return self._spec.sonar.rest_reach + grasp.distance

    def _let_go_and_listen(self, grasp: GraspSpec, bin: Bin, guess: Pose) -> Outcome:
        """For a load that covers the sonar, with no floor that is known to be clear for it."""
        was_held, self._scanner.is_blind = self._let_go(grasp, bin, guess), False
        with suppress(LimitError):  # or the fingers would catch the rim on their way to listen
            self._limiter.move(self._over(grasp, bin, guess, 2 * _OVERHEAD))
        if self.courier:
            self.courier.raise_arm()
        if not was_held:
            return "dropped"
        return "binned" if self._check.locate(bin, guess, drop=guess) else "no bin"

    def _can_reach(self, grasp: GraspSpec, bin: Bin, place: Pose) -> bool:
        with suppress(LimitError):
            return bool(self._over(grasp, bin, place))
        return False

    def _let_go(self, grasp: GraspSpec, bin: Bin, place: Pose) -> bool:
        """Return whether the load was still in the hand once that was over the bin."""
        limiter, goal = self._limiter, self._over(grasp, bin, place)
        with suppress(LimitError):
            limiter.move(self._over(grasp, bin, place, _OVERHEAD))
        was_held = limiter.is_holding()
        try:
            limiter.move(goal)
        except StallError:  # the load has come down on what is in the bin already
            tip = partial(forward, self._spec.arm, along=self._spec.gripper.tip)
            here, there = (
                Pose(0, 0, a.yaw).ahead(a.reach) for a in (tip(limiter.joints()), tip(goal))
            )
            if here.distance_to(there) > bin.radius:
                raise
        limiter.set_jaw(self._spec.gripper.opening)
        return was_held

    def _over(self, grasp: GraspSpec, bin: Bin, place: Pose | None, more: float = 0.0) -> Joints:
        """The joints that hold the load over a place, or else straight ahead."""
        offset = PolarOffset()
        if place is not None:
            reach = self._torso.distance_to(place) - self._reach(grasp)
            offset = PolarOffset(self._torso.facing(place).heading, reach)
        return hand_pose(
            self._spec, grasp, self._limiter, offset, up=bin.height + grasp.lift + more
        )


def missing_bin(bin: Bin, is_in_room: bool) -> str:
    origin = "" if is_in_room else " from where the robot started"
    return f"the sonar finds no bin at x = {bin.x:g} m, y = {bin.y:g} m{origin}"
