"""Calibrates the sonar's scale, offset and noise on a board, and its beam and tilt on a rod."""

import math
from functools import partial
from statistics import fmean, median, stdev

import numpy as np

from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.perception.sonar.centring import find_edge
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.drivers.links import Connection
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim, sonar_aim
from robocsl.skills.calibration.procedure import (
    CalibrationProcedure,
    CalibrationResult,
    PoorFitError,
    deg_text,
    mm_text,
)

_BOARD_DISTANCES = (0.2, 0.4, 0.7, 1.0, 1.5)
_ROD_DISTANCES = (0.4, 0.6)
_ROD_RADIUS = 0.005
"""These three are in metres."""
_POSITIONS, _PINGS = 8, 10
"""A board is pinged from positions spread over one range step, to average out the rounding."""
_OUTSIDE_BEAM = 35 * DEGREE
"""The search for the beam's edge starts from this pitch, at which the rod must not be heard."""
_BISECTIONS = 9
_ROD_TOLERANCE = 0.04
"""An echo within this many metres of the rod's expected range is taken to be the rod."""
_MAX_RANGE_RESIDUAL, _MAX_ANGLE_RESIDUAL = 0.01, 1 * DEGREE
_MAX_SCALE_ERROR, _MAX_OFFSET = 0.2, 0.1
"""A fit that exceeds any of these four is refused. Lengths are in metres."""
_NO_DEVIATIONS = {"deviations": {"sonar_scale": 1, "sonar_offset": 0, "sonar_tilt": 0}}


def calibrate(procedure: CalibrationProcedure) -> CalibrationResult:
    spec = procedure.spec(_NO_DEVIATIONS)
    spec.require_sonar("this calibration")
    middle = Joints(*(joint.middle for joint in spec.arm.joints))
    level = Aim(*sonar_aim(spec, middle)[:2])
    with procedure.connections.for_motion(spec, needs_sonar=True) as connection:
        procedure.operator.do(
            "Clear 2 m ahead of the robot. The arm will rise and look level.", "clear"
        )
        boards = [
            procedure.step(f"board {d}", partial(_measure_board, procedure, connection, level, d))
            for d in _BOARD_DISTANCES
        ]
        means, noises = np.array(boards).T
        scale, offset = np.polyfit(_BOARD_DISTANCES, means, 1).tolist()
        errors = means - offset - scale * np.array(_BOARD_DISTANCES)
        is_plausible = abs(scale - 1) <= _MAX_SCALE_ERROR and abs(offset) <= _MAX_OFFSET
        if np.abs(errors).max() > _MAX_RANGE_RESIDUAL or not is_plausible:
            heard = ", ".join(map(mm_text, means))
            raise PoorFitError(
                f"the board read {heard}, which no working sonar gives at those distances; measure "
                "from the sonar's face, and clear whatever else is in its beam"
            )
        rods = [
            procedure.step(
                f"rod {d}",
                partial(_measure_rod, procedure, connection, level, d, offset + scale * d),
            )
            for d in _ROD_DISTANCES
        ]
        procedure.operator.do("Take the targets away.", "clear")
    (tilt, half_angle), spreads = np.mean(rods, axis=0).tolist(), np.ptp(rods, axis=0) / 2
    if spreads.max() > _MAX_ANGLE_RESIDUAL or half_angle < DEGREE:
        raise PoorFitError(
            f"the rod's positions disagree by {deg_text(2 * spreads.max())}, for a beam of "
            f"{deg_text(2 * half_angle)}; hold it still, at the height of the sonar's middle"
        )
    noise = math.sqrt(fmean(noises[:3] ** 2)) / scale  # at the ranges at which objects are sensed
    changes = {
        "deviations": {
            "sonar_scale": round(scale, 4),
            "sonar_offset": mm_text(offset),
            "sonar_tilt": deg_text(tilt),
        },
        "sonar": {
            "half_angle": deg_text(half_angle),
            "accuracy": mm_text(max(2 * noise, spec.sonar.tolerance)),
        },
    }
    residuals = {
        f"board at {mm_text(d)}": mm_text(m) for d, m in zip(_BOARD_DISTANCES, errors, strict=True)
    }
    residuals |= {"tilt": deg_text(spreads[0]), "half angle": deg_text(spreads[1])}
    return CalibrationResult(changes, residuals | {"noise of one ping": mm_text(noise)})


def _measure_board(
    procedure: CalibrationProcedure, connection: Connection, level: Aim, distance: float
) -> list[float]:
    """Return the mean and standard deviation of a board's range, leaving out outliers."""
    scanner = SonarScanner(connection.spec, connection.limiter)
    sonar, ranges = connection.spec.sonar, []
    scanner.ping(level)
    text = f"Stand a flat board upright, facing the sonar, {mm_text(distance)} from its face."
    procedure.operator.do(text, "board", distance)
    for position in range(_POSITIONS):
        back = sonar.step * position / _POSITIONS
        aim = level._replace(reach=level.reach - back)
        heard = [scanner.ping(aim) for _ in range(_PINGS)]
        ranges += [each - back for each in heard if each is not None]
    middle = median(ranges or [0])
    kept = [each for each in ranges if abs(each - middle) <= 3 * sonar.tolerance]
    if len(kept) < _POSITIONS * _PINGS / 2:
        raise InputError(
            f"the board at {mm_text(distance)} gave {len(kept)} steady echoes in "
            f"{_POSITIONS * _PINGS} pings; set it square to the sonar, and run the command again"
        )
    return [fmean(kept), stdev(kept)]


def _measure_rod(
    procedure: CalibrationProcedure,
    connection: Connection,
    level: Aim,
    distance: float,
    expected: float,
) -> list[float]:
    """Return the beam's tilt and half angle, from the two pitches at which it loses the rod."""
    scanner = SonarScanner(connection.spec, connection.limiter)

    def hears(pitch: float) -> bool:
        pings = (scanner.ping(level._replace(pitch=pitch)) for _ in range(3))
        return any(heard is not None and abs(heard - expected) < _ROD_TOLERANCE for heard in pings)

    def edge(outside: float) -> float:
        if hears(outside) or not hears(0.0):
            raise InputError(
                f"the rod at {mm_text(distance)} is not heard, or something else is; "
                "clear the space around it, and run the command again"
            )
        return find_edge(hears, 0.0, outside, _BISECTIONS)

    scanner.ping(level)
    procedure.operator.do(
        f"Remove the board. Fix a {mm_text(2 * _ROD_RADIUS)} rod level across the beam, "
        f"{mm_text(distance)} from the sonar and at the height of its middle.",
        "rod",
        distance,
        _ROD_RADIUS,
    )
    top, bottom = edge(_OUTSIDE_BEAM), edge(-_OUTSIDE_BEAM)
    return [-(top + bottom) / 2, (top - bottom) / 2 - math.atan2(_ROD_RADIUS, distance)]
