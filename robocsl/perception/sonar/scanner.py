"""Aims the sonar with the arm, pings, and detects a sonar that is stuck, deaf or blocked."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import product

from robocsl.config.robot import RobotSpec
from robocsl.decide.case import MeasuredPose
from robocsl.perception.procedures.view import View, extended_by
from robocsl.robot.interfaces import Joints, SonarError
from robocsl.robot.kinematics.arm import Aim, rest_joints, sonar_aim, sonar_joints
from robocsl.robot.kinematics.caching import memoised
from robocsl.robot.kinematics.frames import PolarOffset, Pose
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.robot.robot import Range

_SUSPICIOUS_REPEATS = 4  # This many equal ranges in a row start a test for a stuck sonar.
_STUCK_TEST_YAW = math.radians(45)  # How far that test turns the sonar away.
_POSE_DECIMALS = 4  # The journal keeps a pose as it was used, so a replay gives the same features.
_OWN_ECHO_SHARE = 0.75  # This share of pings from within the hand's reach starts a test too.
_LOAD_RANGES = 1.6  # In the hand's range. The far end of a load is no further off.
_TEST_PINGS = 3  # Pings in each pose of a test, as some are lost.
# The poses from which to try to hear the floor. The first that the arm can take is used.
_FLOOR_PITCHES = -math.radians(90), -math.radians(75)
_FLOOR_HEIGHTS = 1.2, 1.0, 1.5  # As shares of the hand's range.
_FLOOR_REACHES = 1.0, 0.8, 0.6  # As shares of the resting reach, so that the hand meets nothing.


def hand_range(spec: RobotSpec) -> float:
    """Return the farthest range at which the sonar could hear the robot's own fingers."""
    pose = spec.sonar.pose
    fingertips = math.dist((spec.gripper.tip, 0, 0), (pose.ahead, pose.left, pose.up))
    return max(fingertips, spec.sonar.min_range) + 2 * spec.sonar.tolerance


class SonarScanner:
    """The sonar on the hand, together with the arm that aims it."""

    def __init__(self, spec: RobotSpec, limiter: SafetyLimiter) -> None:
        self._spec, self._limiter = spec, limiter
        self._joints_for = memoised(self._solve)
        self._recent: deque[float | None] = deque(maxlen=_SUSPICIOUS_REPEATS)
        self.turn_away: Callable[[PolarOffset], None] = self._swing_aside
        """Points the sonar elsewhere from a resting pose, to test it."""
        self._hand_range = hand_range(spec)
        self.is_blind = False
        """Whether it hears only the object that the hand carries."""
        self._pings = self._near_echoes = 0  # since the last check

    def rest(self, offset: PolarOffset) -> None:
        self._limiter.move(rest_joints(self._spec, offset))

    def ping(self, aim: Aim, yaw: float = 0.0) -> float | None:
        """Move to `aim`, turned left by `yaw`, and return the range or None."""
        self.point(aim._replace(yaw=aim.yaw + yaw) if yaw else aim)
        return self.ping_as_aimed()

    def range(self, aim: Aim) -> Range:
        """As `ping`, but a ping with no echo is repeated, in case it was lost."""
        distance = self.ping(aim) or self.ping_as_aimed()
        return self.placed(self.measured_aim() if self._spec.arm.sags else aim, distance)

    def placed(self, aim: Aim, distance: float | None) -> Range:
        mount = self._spec.sonar.pose
        at = Pose(self._spec.arm.torso_ahead, 0, aim.yaw).then(
            Pose(aim.reach, mount.left, mount.yaw)
        )
        return Range(at.x, at.y, aim.height, at.heading, aim.pitch, distance)

    def measured_aim(self) -> Aim:
        return Aim(*self.measured_pose(0.0)[:4])

    def check_for_load(self) -> bool:
        """Find out whether the sonar is blind, as one on the hand's axis is with a full jaw."""
        self.is_blind = self._spec.has_sonar and self._limiter.is_holding()
        if self.is_blind:
            ranges = (self._limiter.ping() or math.inf for _ in range(3))  # one may be lost or wild
            self.is_blind = any(each < _LOAD_RANGES * self._hand_range for each in ranges)
        return self.is_blind

    def point(self, aim: Aim) -> None:
        if (joints := self._joints_for(aim)) != self._limiter.last_goal:
            self._limiter.move(joints)

    def pointing(self, aim: Aim) -> AbstractContextManager[None]:
        """Move to `aim` during the `with` block, if the hardware allows, or else before it."""
        return self._limiter.moving(self._joints_for(aim))

    def measured_pose(self, yaw: float) -> MeasuredPose:
        """Read the joints, and work out the sonar's aim as seen when turned left by `yaw`."""
        joints = self._limiter.joints()
        aim = sonar_aim(self._spec, joints)
        pitch = aim.pitch + self._spec.deviations.sonar_tilt
        values = (aim.reach, aim.height, pitch, aim.yaw - yaw, *joints)
        return tuple(round(value, _POSE_DECIMALS) + 0.0 for value in values)

    def yaw_to_face(self, distance: float, offset: PolarOffset) -> float:
        """Return the yaw that puts the beam on a point in line with the arm, this far ahead."""
        sonar = self._spec.sonar
        reach = sonar.rest_reach + offset.reach + distance
        return offset.yaw - math.atan2(sonar.pose.beam_left(distance), reach)

    def view(self, distance: float, object_radius: float, offset: PolarOffset) -> View:
        """Return a view for centring, from the offset rest pose."""
        yaw, sonar = self.yaw_to_face(distance, offset), self._spec.sonar

        def measured(aim: Aim) -> Aim:
            return Aim(*self.measured_pose(yaw)[:4]) if self._spec.arm.sags else aim

        view = View(distance, object_radius, sonar, partial(self.ping, yaw=yaw), measured)
        return extended_by(view, offset.reach, offset.rise)

    def check_not_stuck(self, offset: PolarOffset) -> None:
        """Raise SonarError if a range persists when the sonar turns away. Call at rest."""
        repeated = self._recent[-1] if self._recent else None
        is_repeating = repeated is not None and self._recent.count(repeated) == _SUSPICIOUS_REPEATS
        is_mostly_near = self._near_echoes >= max(_OWN_ECHO_SHARE * self._pings, 1)
        is_mostly_near |= sum(map(self._is_near, self._recent)) == _SUSPICIOUS_REPEATS
        try:
            if is_mostly_near and self._persists(self._hears_something_near, offset):
                raise SonarError(
                    "the sonar hears the robot's own fingers, or something else that moves with "
                    "the hand; clear its beam, or mount it where the beam misses the fingers"
                )
            if is_repeating and self._persists(lambda: self.ping_as_aimed() == repeated, offset):
                raise SonarError(
                    f"the sonar is stuck at {(repeated or 0) * 1000:.0f} mm; "
                    "check that nothing covers it, and switch it off and on"
                )
        finally:
            self._pings = self._near_echoes = 0

    def check_not_deaf(self, offset: PolarOffset) -> None:
        """Raise SonarError if even the floor gives no echo. Call at rest."""
        sonar = self._spec.sonar
        lowest = max(sonar.rest_height, self._hand_range)
        for pitch, height, reach in product(_FLOOR_PITCHES, _FLOOR_HEIGHTS, _FLOOR_REACHES):
            aim = Aim(reach * sonar.rest_reach, height * lowest, pitch, offset.yaw)
            with suppress(LimitError):
                is_heard = any(self.ping(aim) is not None for _ in range(_TEST_PINGS))
                self.rest(offset)
                if is_heard:
                    return
                raise SonarError(
                    "the sonar hears no echo, even from the floor; something may be too near it, "
                    "so uncover it, and run `robocsl doctor`"
                )

    def _persists(self, is_heard: Callable[[], bool], offset: PolarOffset) -> bool:
        """Return whether an echo is heard at rest, and still after the sonar turns away."""
        if not is_heard():
            return False
        self.turn_away(offset)
        persists = is_heard()
        self.rest(offset)
        return persists

    def _swing_aside(self, offset: PolarOffset) -> None:
        self.rest(offset._replace(yaw=offset.yaw - math.copysign(_STUCK_TEST_YAW, offset.yaw)))

    def _hears_something_near(self) -> bool:
        return sum(self._is_near(self.ping_as_aimed()) for _ in range(_TEST_PINGS)) > 1

    def _is_near(self, distance: float | None) -> bool:
        return distance is not None and distance <= self._hand_range

    def _solve(self, aim: Aim) -> Joints:
        """Return the joint angles that aim the beam, allowing for the sonar's tilt on the hand."""
        tilt = self._spec.deviations.sonar_tilt
        return sonar_joints(self._spec, aim._replace(pitch=aim.pitch - tilt))

    def ping_as_aimed(self) -> float | None:
        self._recent.append(self._limiter.ping())
        self._pings += 1
        self._near_echoes += self._is_near(self._recent[-1])
        return self._recent[-1]
