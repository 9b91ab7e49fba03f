"""The arm's poses in a room. It stays above the objects, except at a place known to be clear."""

import math
from collections.abc import Sequence
from contextlib import suppress

from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.perception.sonar.floor import without_lost_pings
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.kinematics.arm import Aim, forward, slopes, sonar_aim, sonar_joints
from robocsl.robot.limiter import LimitError
from robocsl.robot.robot import Range, Robot

_LIMIT_MARGIN = 2 * DEGREE
_MIN_TURN = 0.5 * DEGREE  # A torso that turns less than this during a ping has stalled.


class RoomArm:
    def __init__(self, robot: Robot, scanner: SonarScanner) -> None:
        spec, sonar = robot.spec, robot.spec.sonar
        if spec.base is None or sonar.raised is None or sonar.searching is None:
            raise InputError(
                f"{spec.name} cannot work in a room; that needs a `base`, and the places "
                "`sonar.raised` and `sonar.searching` in its robot file"
            )
        self._spec, self._limiter, self._scanner = spec, robot.limiter, scanner
        self.raised = Aim(sonar.raised.reach, sonar.raised.height, sonar.half_angle / 2)
        """Its beam passes over the objects."""
        self.searching = Aim(sonar.searching.reach, sonar.searching.height, -2 * sonar.half_angle)
        try:
            for aim in (self.raised, self.searching):
                robot.limiter.check_move(sonar_joints(spec, aim))
        except LimitError as refusal:
            raise InputError(f"sonar.raised or sonar.searching: {refusal}") from None

    @property
    def yaw(self) -> float:
        return slopes(self._spec.arm, self._limiter.last_goal or self._limiter.joints())[0]

    def hand_reach(self, aim: Aim) -> float:
        """From the torso's axis to the fingertips."""
        spec = self._spec
        return forward(spec.arm, sonar_joints(spec, aim), spec.gripper.tip).reach

    def can_face(self, yaw: float) -> bool:
        torso = self._spec.arm.torso
        return torso.allows((torso.zero - yaw) * (1 if torso.reversed else -1), -_LIMIT_MARGIN)

    def lift(self) -> None:
        """Draw the arm up and in, without turning it. A low hand rises first, to hit nothing."""
        now = sonar_aim(self._spec, self._limiter.last_goal or self._limiter.joints())
        yaw = now.yaw - math.copysign(2 * _LIMIT_MARGIN, now.yaw) * (not self.can_face(now.yaw))
        if now.height < self.searching.height / 2:
            with suppress(LimitError):
                height = (now.height + self.searching.height) / 2
                self._scanner.point(Aim(now.reach, height, yaw=yaw))
        if math.dist(now[:3], self.raised[:3]) > 1e-3:
            self._scanner.point(self.raised._replace(yaw=yaw))

    def sweep(self, aim: Aim, yaws: Sequence[float]) -> list[Range]:
        """Ping from the first yaw to the last, without stopping at each if the hardware allows."""
        scanner = self._scanner
        scanner.point(aim._replace(yaw=yaws[0]))
        if not self._limiter.can_overlap:
            return without_lost_pings([scanner.range(aim._replace(yaw=yaw)) for yaw in yaws])
        pings, before = list[Range](), scanner.measured_aim()
        with scanner.pointing(aim._replace(yaw=yaws[-1])):
            has_turned = True
            while has_turned and abs(before.yaw - yaws[-1]) > _LIMIT_MARGIN:
                distance, after = scanner.ping_as_aimed(), scanner.measured_aim()
                middle = after._replace(yaw=(before.yaw + after.yaw) / 2)
                turn = abs(after.yaw - before.yaw)
                pings.append(scanner.placed(middle, distance)._replace(turn=turn))
                has_turned, before = turn > _MIN_TURN or len(pings) == 1, after
        return without_lost_pings(pings) if pings else []
