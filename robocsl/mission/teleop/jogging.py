"""Jogging: short steps of the base, a joint, the hand or the jaw."""

import math

from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import forward, inverse
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.world.routes import Segment

SPEEDS = {"slow": 0.15, "medium": 0.4, "fast": 1.0}
"""The size of a step at each speed setting, as a fraction of a full step."""
_MIN_STEP_SECONDS = 0.25
"""A full step lasts this long at top speed, or the robot's settling time if that is longer."""
_HAND_SPEED = 0.06
"""The fingertips' top speed, in metres a second."""
_MAX_JOINT_CHANGE = 20 * DEGREE
"""A step of the hand is refused if it would turn any joint further than this."""
_LIMIT_TOLERANCE = 5 * DEGREE
"""A joint that reads up to this far past a limit is taken to be at the limit."""


class ArmJogger:
    """Moves the robot one short step for each key press. Directions are -1, 0 or 1.

    Motion therefore ends within one step, plus the settling time, of the last key.
    """

    def __init__(self, spec: RobotSpec, limiter: SafetyLimiter) -> None:
        self.speed = "medium"
        self.opening: float | None = None
        """The jaw's last commanded opening, in metres. No driver reads it back."""
        self._spec, self._limiter = spec, limiter
        self._last_goal: Joints | None = None

    def forget_goal(self) -> None:
        """Call this when something else moves the arm, so that the next step starts from there."""
        self._last_goal = None

    def change_speed(self, direction: int) -> None:
        names = list(SPEEDS)
        self.speed = names[min(max(names.index(self.speed) + direction, 0), len(names) - 1)]

    def joint(self, index: int, direction: int) -> None:
        angles, joint = list(self._start()), self._spec.arm.joints[index]
        goal = angles[index] + direction * self._step(joint.speed)
        if joint.min < angles[index] < joint.max:  # the last step is short; one more is refused
            goal = joint.clamp(goal)
        angles[index] = goal
        self._move(Joints(*angles))

    def hand(self, ahead: int, left: int, up: int) -> None:
        """Move the fingertips in a straight line, keeping the hand's pitch."""
        arm, tip, step = self._spec.arm, self._spec.gripper.tip, self._step(_HAND_SPEED)
        start = self._start()
        aim = forward(arm, start, tip)
        x = aim.reach * math.cos(aim.yaw) + ahead * step
        y = aim.reach * math.sin(aim.yaw) + left * step
        height = aim.height + up * step
        goal = inverse(
            arm, aim._replace(reach=math.hypot(x, y), yaw=math.atan2(y, x), height=height), tip
        )
        if max(abs(a - b) for a, b in zip(goal, start, strict=True)) > _MAX_JOINT_CHANGE:
            raise LimitError("a joint would turn too far; jog the joints, or press r to rest")
        self._move(goal)

    def jaw(self, direction: int) -> None:
        """Open or close the jaw. The first step goes all the way, as the opening is unknown."""
        gripper = self._spec.gripper
        goal = direction * gripper.opening
        if self.opening is not None:
            goal = self.opening + direction * self._step(gripper.speed)
        goal = min(max(goal, 0.0), gripper.opening)
        self._limiter.set_jaw(goal)
        self.opening = goal

    def _step(self, speed: float) -> float:
        return SPEEDS[self.speed] * speed * max(_MIN_STEP_SECONDS, self._spec.settle_time)

    def _start(self) -> Joints:
        """Steps start from the last goal. From its measured angle, a sagging joint would sink."""
        pairs = zip(self._last_goal or self._limiter.joints(), self._spec.arm.joints, strict=True)
        return Joints(*(j.clamp(a) if j.allows(a, _LIMIT_TOLERANCE) else a for a, j in pairs))

    def _move(self, goal: Joints) -> None:
        self._limiter.move(goal, may_detour=False)
        self._last_goal = goal


class Jogger(ArmJogger):
    """It also steps the base, and keeps the scene's odometry up to date."""

    def __init__(self, robot: Manipulator) -> None:
        super().__init__(robot.spec, robot.limiter)
        self._robot = robot

    def base(self, drive: int, turn: int) -> None:
        base, travel = self._spec.base, self._robot.travel
        if base is None:
            raise LimitError(f"{self._spec.name} has no base")
        travel.follow([Segment(turn * self._step(base.turn_speed), drive * self._step(base.speed))])
