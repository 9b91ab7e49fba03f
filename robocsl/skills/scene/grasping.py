"""Plans a grasp as arm poses: approach along the hand's axis, close the jaw, and lift."""

import math
from contextlib import suppress
from dataclasses import dataclass

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import GraspSpec, Scene
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.arm import Aim, inverse, rest_joints
from robocsl.robot.kinematics.frames import PolarOffset
from robocsl.robot.limiter import LimitError, SafetyLimiter

_WAYPOINTS = 5  # Joints move the hand in arcs, so a straight approach takes this many steps.
_FINGER_GAP = 0.012  # Metres between a fixed finger and the object, to allow for poor aim.
_BEST_GRIP, _HIGHEST_GRIP = 0.6, 0.9  # As shares of the height. Above its centre, a load hangs.


@dataclass(frozen=True)
class Grasp:
    """A planned grasp of the object at `offset`: the jaw's opening, and the arm's poses."""

    opening: float
    approach: tuple[Joints, ...]
    lifted: Joints
    offset: PolarOffset

    def reach_in(self, limiter: SafetyLimiter) -> bool:
        """Put the open hand round the object. If it is stopped, back away and return False."""
        limiter.set_jaw(self.opening)
        limiter.move(self.approach[0])
        for reached, joints in enumerate(self.approach[1:]):
            try:
                limiter.move(joints)
            except StallError:  # the hand has run into the object; a jam will stall again
                for earlier in self.approach[reached:0:-1]:
                    with suppress(StallError):  # it may have been touching there already
                        limiter.move(earlier)
                limiter.move(self.approach[0])
                return False
        return True

    def pick_up(self, limiter: SafetyLimiter) -> bool:
        """Grasp and lift. Return whether the object is then in the hand; if not, back away."""
        if not self.reach_in(limiter):
            return False
        limiter.set_jaw(0.0)
        try:
            limiter.move(self.lifted)
            is_held = limiter.is_holding()
        except StallError:  # it is too heavy
            is_held = False
        if not is_held:
            self.put_back(limiter)
        return is_held

    def put_back(self, limiter: SafetyLimiter) -> None:
        limiter.move(self.approach[-1])
        limiter.set_jaw(self.opening)
        for joints in self.approach[-2::-1]:
            limiter.move(joints)


def plan_grasp(
    spec: RobotSpec, grasp: GraspSpec, limiter: SafetyLimiter, offset: PolarOffset
) -> Grasp:
    """Plan the grasp of an object at `offset`. Raise LimitError if the arm cannot make it."""
    opening = grasp.opening or spec.gripper.opening
    limiter.check_jaw(opening)
    backs = [grasp.clearance * i / _WAYPOINTS for i in range(_WAYPOINTS, -1, -1)]
    approach = tuple(hand_pose(spec, grasp, limiter, offset, back=back) for back in backs)
    if grasp.approach == "above":  # rise first, or the hand's arc would graze the object
        rise = grasp.height + grasp.clearance - spec.sonar.rest_height
        risen = PolarOffset(offset.yaw, offset.reach - spec.sonar.draw_back, rise)
        with suppress(LimitError):
            limiter.check_move(rest_joints(spec, risen))
            approach = (rest_joints(spec, risen), *approach)
    lifted = hand_pose(spec, grasp, limiter, offset, up=grasp.lift)
    return Grasp(opening, approach, lifted, offset)


def hand_pose(
    spec: RobotSpec,
    grasp: GraspSpec,
    limiter: SafetyLimiter,
    offset: PolarOffset,
    back: float = 0,
    up: float = 0,
) -> Joints:
    """Return the grasp's joint angles, with the hand drawn `back` along its axis or raised `up`."""
    pitch = -grasp.tilt if grasp.approach == "front" else -math.pi / 2
    reach = spec.sonar.rest_reach + grasp.distance + grasp.beyond + offset.reach
    height = grasp.height + up - back * math.sin(pitch)
    roll, aside = _reachable_roll(spec, grasp.roll), _centre_of_grip(spec, grasp)
    yaw = offset.yaw - math.atan2(aside * math.cos(roll), reach - grasp.beyond)
    aim = Aim(reach - back * math.cos(pitch), height, pitch, yaw, roll)
    joints = inverse(spec.arm, aim, spec.gripper.tip, aside * math.sin(roll))
    limiter.check_move(joints)
    return joints


def widest_object(spec: RobotSpec, scene: Scene) -> float:
    """Return how wide an object can look and still fit a grasp.

    There is no limit if a grasp may take it by a rim, from above or from one side only.
    """
    grasps = scene.grasps.values()
    if not grasps or any(g.approach == "above" or g.orientations or g.roll for g in grasps):
        return math.inf
    return max(grasp.opening or spec.gripper.opening for grasp in grasps) - _FINGER_GAP


def suitable_grasp(
    spec: RobotSpec, scene: Scene, height: float | None, width: float | None
) -> str | None:
    """Return the grasp that best fits an object of this size, or None if none could hold it.

    If the height is unknown, the lowest grasp is best, as it suits the most objects.
    """

    def misfit(grasp: GraspSpec) -> float:
        is_too_wide = (width or 0) > (grasp.opening or spec.gripper.opening) - 2 * _FINGER_GAP
        if is_too_wide or grasp.height > _HIGHEST_GRIP * (height or math.inf):
            return math.inf
        across = abs(2 * grasp.near_side - width) if width and grasp.near_side else 0.0
        return abs(grasp.height - _BEST_GRIP * (height or 0)) + across

    misfits = {name: misfit(grasp) for name, grasp in scene.grasps.items()}
    return min((n for n in misfits if misfits[n] < math.inf), key=misfits.__getitem__, default=None)


def _centre_of_grip(spec: RobotSpec, grasp: GraspSpec) -> float:
    """Return how far toward the moving finger the object's centre belongs, from the hand's axis."""
    if (hinge := spec.gripper.hinge) is None:
        return 0.0
    half_opening = (grasp.opening or spec.gripper.opening) / 2
    beside_finger = half_opening if grasp.near_side is None else grasp.near_side + _FINGER_GAP
    return hinge.fixed_finger + min(beside_finger, half_opening)


def _reachable_roll(spec: RobotSpec, roll: float) -> float:
    """Half a turn swaps the fingers and closes them along the same line, so it serves as well."""
    joint = spec.arm.roll
    sign = -1 if joint.reversed else 1
    rolls = (roll, roll + math.pi, roll - math.pi)
    return next((r for r in rolls if joint.allows(sign * (r - joint.zero), 0.0)), roll)
