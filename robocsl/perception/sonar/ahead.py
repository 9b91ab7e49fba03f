"""What a sonar adds to cameras: glass, shelves and pale walls in the way, and objects' heights."""

import math
from dataclasses import replace
from statistics import median

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.errors import MeasurementError
from robocsl.perception.percepts import Percept
from robocsl.perception.sonar.scanner import SonarScanner, hand_range
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim, sonar_joints
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Range, Robot

PINGS = 3
"""For a height, since one may be lost or wild."""

_NEAR = 0.55  # Within this range, all of the beam is in the base's way.
_AGREEMENT, _LOAD_RANGES = 0.06, 1.3  # Metres between two pings; and in the hand's range.
_STEEPEST, _OVERHANG_TRUST = 20 * DEGREE, 0.6
_ABOVE, _PITCH = 0.28, -62 * DEGREE  # Of the sonar. Any higher, and it would meet the forearm.


def echo_ahead(robot: Robot) -> Range | None:
    """A near echo of a level beam, which a second ping has confirmed."""
    scanner, least = SonarScanner(robot.spec, robot.limiter), _LOAD_RANGES * hand_range(robot.spec)
    aim = scanner.measured_aim()
    if (
        abs(aim.pitch) > _STEEPEST
        or not least < (first := robot.limiter.ping() or math.inf) < _NEAR
    ):
        return None
    second = robot.limiter.ping() or math.inf
    return scanner.placed(aim, first) if abs(first - second) < _AGREEMENT else None


def with_echo(percept: Percept, echo: Range) -> Percept:
    """The floor beneath it may be clear, so it counts as an overhang too."""
    x, y, _ = Pose(echo.x, echo.y, echo.yaw).ahead(echo.range or 0.0)
    return replace(
        percept,
        occupied=np.vstack([percept.occupied, [x, y, 1.0]]),
        overhangs=np.vstack([percept.overhangs, [x, y, _OVERHANG_TRUST]]),
    )


def sounding(spec: RobotSpec, ahead: float) -> Joints:
    """The pose that aims the sonar down at the floor so far ahead of the base's centre."""
    reach, along = ahead - spec.arm.torso_ahead, _ABOVE / math.tan(-_PITCH)
    yaw = -math.atan2(spec.sonar.pose.beam_left(along), reach)
    return sonar_joints(spec, Aim(reach - along, _ABOVE, _PITCH, yaw))


def height(robot: Robot) -> float:
    """Of the nearest point that echoes, from the pose of `sounding`."""
    aim = SonarScanner(robot.spec, robot.limiter).measured_aim()
    if not (ranges := list(filter(None, (robot.limiter.ping() for _ in range(PINGS))))):
        raise MeasurementError("the sonar heard no echo")
    return round(aim.height + median(ranges) * math.sin(aim.pitch), 4)
