"""Notices a camera that has moved since it was calibrated against the board."""

import logging

from robocsl.config.cameras import FRONT, is_board_calibrated
from robocsl.config.units import DEGREE
from robocsl.robot.robot import Robot

KNOCKED = "a camera has been knocked since it was calibrated; straighten it, and calibrate again"

_MOST_TURN = 2 * DEGREE
_LOG = logging.getLogger(__name__)


def warn_if_knocked(robot: Robot, *, is_aligned: bool) -> None:
    """Call this after aligning the front camera on a tag that the wrist camera has placed.

    The two agreed when they were calibrated, so a large correction means that one has moved.
    """
    stored, now = robot.spec.cameras[FRONT].mount, robot.calibration.mounts[FRONT]
    turn = max(abs(getattr(now, key) - getattr(stored, key)) for key in ("pitch", "yaw", "roll"))
    if is_board_calibrated(robot.spec.cameras) and (turn > _MOST_TURN or not is_aligned):
        _LOG.warning("Warning: %s", KNOCKED)
