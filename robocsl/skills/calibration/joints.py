"""Calibrates each joint's direction, range and zero.

With the motors off, the operator moves each joint to both ends. That gives its direction, its range
and a rough zero. The arm then takes four poses, whose measured angles correct the zero. A robot
with cameras skips those, since the board gives its zeros.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from robocsl.config.presets import Document
from robocsl.config.robot import JointSpec, RobotSpec
from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN
from robocsl.robot.drivers.links import Connection
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import slopes
from robocsl.skills.calibration.procedure import (
    CalibrationProcedure,
    CalibrationResult,
    PoorFitError,
    deg_text,
    mm_text,
)

NO_JOINT_DEVIATIONS: Document = {
    "deviations": {"joint_offsets": [0] * 5, "joints_flipped": [False] * 5}
}

_MIN_TRAVEL = 0.6
"""The fraction of its nominal range through which a joint must be moved."""
MAX_STOPPED_TRAVEL = 350 * DEGREE
"""A joint's end stops take up the rest of the turn. The SO-101's roll travels up to 340 deg."""
_MAX_HALF_TRAVEL = 215 * DEGREE
"""How far an end may be from the middle pose, which is set by eye."""
_MIN_MIDDLE_GAP = 10 * DEGREE
"""A middle pose that is nearer than this to an end does not show which way the joint went."""
_MIN_JAW_TRAVEL = 5 * DEGREE
_MAX_RESIDUAL = 1.5 * DEGREE
"""A fit is refused if a joint's error in one pose is further than this from its mean."""
_MAX_ZERO_ERROR = 25 * DEGREE
"""A fit is refused if the rough zero is out by more than this."""
_MARGIN_TICKS = 40
"""The gap to keep between a joint's travel and the point where its encoder wraps around."""
_SWING = 20 * DEGREE
_POSES = ((0, 0, 0, 0, 0), (1, 1, -1, 1, 1), (0, 1, 0, -1, 0), (-1, -1, 1, -1, -1))
"""Each joint's angle in each measured pose, in swings from the middle of its range."""

_TO_MIDDLE = "Put every joint near the middle of its travel"
_END_INSTRUCTIONS = (
    ("turn the torso to the robot's left", "to its right"),
    ("raise the upper arm and lean it back", "the other way"),
    ("raise the forearm", "the other way"),
    ("tilt the hand up", "the other way"),
    ("roll the hand so that its left side rises", "the other way"),
)
_ANGLE_QUESTIONS = (
    "How far left of straight ahead does the arm point?",
    "How far above level is the line from the shoulder's axle to the elbow's?",
    "How far above level is the line from the elbow's axle to the wrist's?",
    "How far above level does the hand point?",
    "How far is the hand rolled, left side up? At 0, the jaw closes sideways.",
)


@dataclass(frozen=True)
class JointRange:
    """A joint's readings at its two ends, in radians, and the reading at which it is at zero."""

    low: float
    high: float
    zero: float
    is_flipped: bool = False

    def shifted(self, error: float) -> "JointRange":
        """Return this range with its zero moved so that every angle is greater by `error`."""
        return replace(self, zero=self.zero + (error if self.is_flipped else -error))

    def range_within(self, joint: JointSpec) -> dict[str, str]:
        """Return the joint's `min` and `max` keys. They can only narrow its nominal range."""
        sign = -1 if self.is_flipped else 1
        lowest, highest = sorted(sign * (end - self.zero) for end in (self.low, self.high))
        return {"min": deg_text(max(lowest, joint.min)), "max": deg_text(min(highest, joint.max))}


def calibrate(procedure: CalibrationProcedure) -> CalibrationResult:
    nominal = procedure.spec(NO_JOINT_DEVIATIONS)
    with procedure.connections.for_motion(nominal) as connection:
        ranges, jaw = _measure_ranges(procedure, connection)
        homing = _avoid_encoder_wrap(connection, [*ranges, *jaw])
    if nominal.cameras:
        return CalibrationResult(changes_for(nominal, ranges, jaw, homing), {})
    rough = procedure.spec(changes_for(nominal, ranges, jaw, homing))
    with procedure.connections.for_motion(rough) as connection:
        stand_clear = cache(
            lambda: procedure.operator.do(
                f"{_TO_MIDDLE} again. The motors will then take the arm over: let go as they do.",
                "middle",
            )
        )

        def measure(pose: Sequence[int]) -> list[float]:
            stand_clear()
            return _measure_pose(procedure, connection, pose)

        errors = np.array([procedure.step(f"pose {p}", partial(measure, p)) for p in _POSES])
    means = errors.mean(axis=0)
    spreads = np.abs(errors - means).max(axis=0)
    for name, mean, spread in zip(Joints._fields, means, spreads, strict=True):
        if spread > _MAX_RESIDUAL or abs(mean) > _MAX_ZERO_ERROR:
            raise PoorFitError(
                f"the {name} joint's angles are out by {deg_text(mean)}, give or take "
                f"{deg_text(spread)}; check the answers' signs, which way the joint was "
                "moved first, and that its horn is tight"
            )
    ranges = [each.shifted(error) for each, error in zip(ranges, means.tolist(), strict=True)]
    residuals = dict(zip(Joints._fields, map(deg_text, spreads), strict=True))
    return CalibrationResult(changes_for(nominal, ranges, jaw, homing), residuals)


def changes_for(
    nominal: RobotSpec,
    ranges: Sequence[JointRange],
    jaw: Sequence[JointRange],
    homing: Sequence[int],
) -> Document:
    """Return the robot-file keys that describe these joint ranges.

    `jaw` and the `homing` offsets are empty unless the robot has servos. `jaw[0].low` is closed.
    """
    joints = zip(Joints._fields, ranges, nominal.arm.joints, strict=True)
    offsets = [each.zero if each.is_flipped else -each.zero for each in ranges]
    if homing:  # a servo's zero goes in `servos.centres` instead
        offsets = [0.0] * len(ranges)
    changes: Document = {
        "arm": {name: joint_range.range_within(joint) for name, joint_range, joint in joints},
        "deviations": {
            "joint_offsets": [deg_text(offset) for offset in offsets],
            "joints_flipped": [joint_range.is_flipped for joint_range in ranges],
        },
    }
    if homing:
        changes["servos"] = {
            "centres": [_ticks(r.zero, at) for r, at in zip(ranges, homing, strict=False)],
            "jaw_closed": _ticks(jaw[0].low, homing[-1]),
            "jaw_open": _ticks(jaw[0].high, homing[-1]),
            "homing_offsets": list(homing),
        }
    return changes


def _measure_ranges(
    procedure: CalibrationProcedure, connection: Connection
) -> tuple[list[JointRange], list[JointRange]]:
    """Have the operator move each joint to both ends. Return the arm's ranges, and the jaw's."""
    servos, operator, joints = connection.servos, procedure.operator, connection.spec.arm.joints

    @cache
    def release_motors() -> None:
        operator.do("Hold the arm: its motors will be switched off.", "hold")
        connection.limiter.relax()

    def reading(text: str, job: str, *values: float) -> list[float]:
        release_motors()
        operator.do(text, job, *values)
        if servos:
            return [ticks * TICK for ticks in servos.encoders()]
        return list(connection.limiter.joints())

    def ends(index: int) -> list[float]:
        there, back = _END_INSTRUCTIONS[index]
        first = reading(f"As far as it goes, {there}.", "end", index, 1)[index]
        second = reading(f"Now as far as it goes {back}.", "end", index, -1)[index]
        name = Joints._fields[index]
        problem = None
        if servos:  # an encoder may wrap on the way
            first, second = _ends_around(middle[index], first, second)
            if min(abs(end - middle[index]) for end in (first, second)) < _MIN_MIDDLE_GAP:
                problem = "has an end at its middle pose"
        if problem := too_little_travel(abs(first - second), joints[index]) or problem:
            procedure.forget("middle")  # which may be the cause
            raise InputError(
                f"the {name} joint {problem}; try again, pose the joint near the "
                "middle of its travel, and take it to both ends"
            )
        return [first, second]

    def jaw_ends() -> list[float]:
        width = connection.spec.gripper.opening
        shut = reading("Close the jaw.", "jaw", 0)[-1]
        is_hinged = connection.spec.gripper.hinge is not None  # then only its direction is needed
        how_far = "wide" if is_hinged else f"until the fingertips are {mm_text(width)} apart"
        wide = reading(f"Open it {how_far}.", "jaw", width)
        if abs(_unwrap(wide[-1], shut) - shut) < _MIN_JAW_TRAVEL:
            raise InputError("the jaw was not moved; try again, and open it")
        return [shut, _unwrap(wide[-1], shut)]

    middle = procedure.step("middle", lambda: reading(f"{_TO_MIDDLE}.", "middle"))
    ranges = []
    for index, (name, joint) in enumerate(zip(Joints._fields, joints, strict=True)):
        up, down = procedure.step(name, partial(ends, index))
        is_flipped = (up > down) == joint.reversed
        joint_range = JointRange(min(up, down), max(up, down), (up + down) / 2, is_flipped)
        ranges.append(joint_range.shifted(joint.middle))
    if not servos:
        return ranges, []
    shut, wide = procedure.step("jaw", jaw_ends)
    return ranges, [JointRange(shut, wide, shut)]


def too_little_travel(travel: float, joint: JointSpec) -> str | None:
    """Describe the travel if it is too short to reach both of the joint's ends."""
    nominal = joint.max - joint.min
    if travel < _MIN_TRAVEL * nominal:
        return f"was moved through {deg_text(travel)} of its {deg_text(nominal)}"
    return None


def _ends_around(middle: float, first: float, second: float) -> tuple[float, float]:
    """Unwrap a joint's two ends, so that they lie on either side of its middle pose if they can."""
    near, far = sorted((_unwrap(end, middle) - middle for end in (first, second)), key=abs)
    if near * far > 0 and math.tau - abs(far) < _MAX_HALF_TRAVEL:
        far -= math.copysign(math.tau, far)  # it is over half a turn from the middle
        if abs(far - near) > MAX_STOPPED_TRAVEL:  # or else the joint has hardly moved
            far = near
    is_first_nearer = abs(_unwrap(first, middle) - middle) <= abs(_unwrap(second, middle) - middle)
    return (middle + near, middle + far) if is_first_nearer else (middle + far, middle + near)


def _avoid_encoder_wrap(connection: Connection, ranges: Sequence[JointRange]) -> list[int]:
    """Shift each encoder's wrap-around out of its joint's travel, as a servo cannot cross it.

    Returns the servos' homing offsets, some of which may have been rewritten.
    """
    if (servos := connection.servos) is None:
        return []
    for (id, offset), joint_range in zip(list(servos.homing_offsets.items()), ranges, strict=True):
        low, high = joint_range.low, joint_range.high
        middle, half = (low + high) / 2, abs(high - low) / 2 / TICK
        if abs(_ticks(middle, offset) - TICKS_A_TURN / 2) + half + _MARGIN_TICKS > TICKS_A_TURN / 2:
            servos.set_homing_offset(id, max(_ticks(middle, 0) - TICKS_A_TURN // 2, -2047))
    return list(servos.homing_offsets.values())


def _measure_pose(
    procedure: CalibrationProcedure, connection: Connection, pose: Sequence[int]
) -> list[float]:
    """Move to a pose, and return each joint's measured angle minus its reported angle."""
    arm = connection.spec.arm
    swings = [-n if joint.reversed else n for joint, n in zip(arm.joints, pose, strict=True)]
    pairs = zip(arm.joints, swings, strict=True)
    connection.limiter.move(Joints(*(j.middle + n * _SWING for j, n in pairs)))
    expected = slopes(arm, connection.limiter.joints())
    yaw, upper, fore, hand, roll = (
        procedure.operator.read(f"{text} (about {angle / DEGREE:.0f})", "deg", "slope", i) - angle
        for i, (text, angle) in enumerate(zip(_ANGLE_QUESTIONS, expected, strict=True))
    )
    errors = zip(arm.joints, (yaw, upper, fore - upper, hand - fore, roll), strict=True)
    return [-error if joint.reversed else error for joint, error in errors]


def _unwrap(angle: float, other: float) -> float:
    """Add whole turns to `angle`, to bring it as near as possible to `other`."""
    return other + math.remainder(angle - other, math.tau)


def _ticks(angle: float, homing_offset: int) -> int:
    return (round(angle / TICK) - homing_offset) % TICKS_A_TURN
