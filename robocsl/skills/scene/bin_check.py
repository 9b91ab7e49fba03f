"""Checks by sonar that a bin is where the hand is to let go."""

import math
from itertools import product

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin
from robocsl.config.units import DEGREE
from robocsl.perception.sonar.bins import locate_bin
from robocsl.perception.sonar.scanner import SonarScanner, hand_range
from robocsl.robot.interfaces import StallError
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.arm import Aim, forward, rest_joints, sonar_joints
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.robot.robot import Range

_ROUNDS = (
    (-1.0, 0.0, 1.0),
    (1.5, 0.5, -0.5, -1.5),
    (-2.0, -1.25, -0.75, 0.75, 1.25, 2.0),
    (1.1, 0.9, 0.6, 0.25, -0.25, -0.6, -0.9, -1.1),
)
"""Yaws, in units of that at which the beam's edge is on the rim's flank. Most need one round."""
_SURE, _INSIDE = 0.99, 0.8  # A chance; and the share of the radius that counts as in the bin.
_WELL_INSIDE = 0.6  # An object that has fallen on the floor echoes like a rim a little further off.
_STEEPEST = 52 * DEGREE


class BinCheck:
    def __init__(self, spec: RobotSpec, limiter: SafetyLimiter, scanner: SonarScanner) -> None:
        self._spec, self._limiter, self._scanner = spec, limiter, scanner
        self._aims: dict[tuple[Bin, float], Aim | None] = {}

    def aim(self, bin: Bin, reach: float) -> Aim | None:
        """From where to ping a bin at this reach. None if the robot has no way to hear it."""
        key = bin, round(reach, 2)
        if key not in self._aims:
            self._aims[key] = self._find_aim(*key) if self._spec.has_sonar else None
        return self._aims[key]

    def locate(self, bin: Bin, guess: Pose, drop: Pose | None = None) -> Pose | None:
        """A place that is surely inside the rim, in the base's frame. Given `drop`, only that."""
        spec, pings = self._spec, list[Range]()
        torso = Pose(spec.arm.torso_ahead, 0).facing(guess)
        reach = torso.distance_to(guess)
        if (aim := self.aim(bin, reach)) is None:
            return None
        middle = torso.heading - math.atan2(spec.sonar.pose.beam_left(reach - aim.reach), reach)
        flank, before = self.flank(bin, reach), self._limiter.last_goal
        for shares in _ROUNDS:
            for share in shares:
                try:
                    pings.append(self._scanner.range(aim._replace(yaw=middle + share * flank)))
                except LimitError:  # the torso turns no further
                    continue
                except StallError:  # the load has met what stands in the bin
                    self._limiter.move(before or self._limiter.joints_as_goal())
            found = locate_bin(spec.sonar, bin, guess, pings)
            within = bin.radius * (_WELL_INSIDE if drop else _INSIDE)
            if found and found.chance_within(drop or found.mean, within) > _SURE:
                return drop or found.mean
        return None

    def flank(self, bin: Bin, reach: float) -> float:
        return 0.6 * math.asin(min(bin.radius / reach, 1)) + self._spec.sonar.half_angle

    def _find_aim(self, bin: Bin, reach: float) -> Aim | None:
        """The searching place, which clears all objects; or else the nearest that will do."""
        spec, rim, least = self._spec, reach - bin.radius, hand_range(self._spec)
        searching = [spec.sonar.searching] if spec.sonar.searching else []
        tiers = (
            [(place.reach, place.height) for place in searching],
            product(
                rim - least * np.arange(1, 3.1, 0.25), bin.height + least * np.arange(1, 2.1, 0.25)
            ),
        )
        for places in tiers:
            aims = [
                aim
                for ahead, height in places
                if (pitch := math.atan2(height - bin.height, rim - ahead)) < _STEEPEST
                and self._is_possible(
                    aim := Aim(ahead, height, spec.sonar.half_angle / 3 - pitch), bin
                )
            ]
            if aims:
                rest = rest_joints(spec)
                return min(
                    aims, key=lambda a: timing.move_seconds(spec, rest, sonar_joints(spec, a))
                )
        return None

    def _is_possible(self, aim: Aim, bin: Bin) -> bool:
        spec = self._spec
        try:
            self._limiter.check_move(joints := sonar_joints(spec, aim))
        except LimitError:
            return False
        return (
            forward(spec.arm, joints, spec.gripper.tip).height > bin.height + spec.gripper.tip / 2
        )
