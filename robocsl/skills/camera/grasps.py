"""Chooses the likeliest grasp that the arm can reach, and the path down to it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.cameras import WRIST
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.perception.camera.hull import Hull
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.chain import base_from_hand, reach_for
from robocsl.robot.limiter import LimitError
from robocsl.skills.camera.grip_lines import SIDE_ROOM, Line, grip_lines, log_odds, turned

SECONDS = 0.1
"""Measured."""

_GAP, _SWING_ROOM = 0.009, 0.022  # Between the object and the fixed finger; and the moving one.
_FINGER_ROOM, _HAND_ROOM = 0.02, 0.035  # Outside each finger's inner face: low down, and higher.
_HOVER_GAP, _STEP = 0.018, 0.04
_TILTS = tuple(degrees * DEGREE for degrees in (0, 18, 36))
_ROLL_MARGIN = 4 * DEGREE
_MOST_TRIED = 1500
_REPEAT_PENALTY, _HOPELESS = 3.0, -1.5  # In log odds.


@dataclass(frozen=True)
class Grasp:
    line: Line
    tilt: float
    """Of the hand, outward from pointing straight down."""
    opening: float
    path: tuple[Joints, ...]
    """From hovering over the object, down to where the jaw closes."""

    @property
    def name(self) -> str:
        return "tilted" if self.tilt else "top-down"


def ranked_grasps(
    spec: RobotSpec, hull: Hull, failed: Sequence[Grasp], check: Callable[[Joints], None]
) -> Iterator[Grasp]:
    """The best first. One that is like a grasp that has `failed` counts as worse.

    `check` raises LimitError for a pose that the arm may not take.
    """
    options = [
        (log_odds(line, tilt) - _REPEAT_PENALTY * _likeness(line, tilt, failed), line, tilt)
        for line in grip_lines(spec, hull)
        for tilt in _TILTS
        if log_odds(line, tilt) > _HOPELESS
    ]
    for _, line, tilt in sorted(options, key=lambda option: -option[0])[:_MOST_TRIED]:
        if grasp := _reach(spec, hull, line, tilt):
            with suppress(LimitError):
                for joints in grasp.path:
                    check(joints)
                yield grasp


def _likeness(line: Line, tilt: float, failed: Sequence[Grasp]) -> float:
    """The object has often shifted since, so places are taken from its centroid."""

    def unlikeness(grasp: Grasp) -> float:
        turn = math.remainder(line.direction - grasp.line.direction, math.tau)
        shift = math.dist(line.from_centroid, grasp.line.from_centroid)
        return (turn / 0.7) ** 2 + (shift / 0.02) ** 2 + ((tilt - grasp.tilt) / 0.7) ** 2

    return sum(math.exp(-unlikeness(grasp)) for grasp in failed)


def _reach(spec: RobotSpec, hull: Hull, line: Line, tilt: float) -> Grasp | None:
    gripper = spec.gripper
    gap = min(_GAP, (gripper.opening - line.width) / 3)
    opening = min(line.width + gap + _SWING_ROOM, gripper.opening)
    closing = np.array([math.cos(line.direction), math.sin(line.direction), 0.0])
    fixed = np.array([*line.middle, line.tip_height]) - closing * (line.width / 2 + gap)
    others = turned(hull.neighbours - fixed, line.direction)
    is_between = (others[:, 0] > -_FINGER_ROOM) & (others[:, 0] < opening + _FINGER_ROOM)
    if (is_between & (np.abs(others[:, 1]) < SIDE_ROOM) & (others[:, 2] > 0)).any():
        return None
    along, across, _ = turned(hull.walls - fixed, line.direction).T
    is_beside = (across > -spec.cameras[WRIST].mount.up - _HAND_ROOM) & (across < _HAND_ROOM)
    if (is_beside & (along > -_HAND_ROOM) & (along < opening + _HAND_ROOM)).any():
        return None
    if (last := _joints_at(spec, fixed, closing, tilt)) is None:
        return None
    hand = base_from_hand(spec.arm, last)
    fixed[2] += max(-hand[2, 1] * line.width, 0)  # so that the moving finger clears the floor
    rise = max(line.top, hull.height) + _HOVER_GAP - line.tip_height
    heights = np.linspace(rise, 0, math.ceil(rise / _STEP) + 1)
    path = [_joints_at(spec, fixed + np.array([0, 0, height]), closing, tilt) for height in heights]
    reachable = tuple(joints for joints in path if joints is not None)
    return Grasp(line, tilt, opening, reachable) if len(reachable) == len(path) else None


def _joints_at(spec: RobotSpec, fingertip: Floats, closing: Floats, tilt: float) -> Joints | None:
    """The joints that put the fixed fingertip there, with the jaw closing that way."""
    arm, hinge, pitch = spec.arm, spec.gripper.hinge, tilt - math.pi / 2
    to_axis, across = -hinge.fixed_finger if hinge else 0.0, closing
    joints = None
    for _ in range(2):  # the torso's yaw and the hand's roll each depend a little on the other
        point = fingertip + to_axis * across
        turn = math.atan2(closing[1], closing[0]) - math.atan2(point[1], point[0] - arm.torso_ahead)
        roll = math.atan2(math.cos(turn), math.sin(turn) * math.cos(tilt))
        roll += math.tau * (roll < arm.roll.zero - arm.roll.max + _ROLL_MARGIN)
        if (joints := reach_for(arm, point, spec.gripper.tip, pitch, roll)) is None:
            return None
        across = base_from_hand(arm, joints)[:3, 1]
    return joints
