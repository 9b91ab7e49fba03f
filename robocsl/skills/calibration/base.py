"""Calibrates how far the base really drives and turns, from marks on the floor."""

import math
from collections.abc import Sequence

import numpy as np

from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.skills.calibration.procedure import (
    CalibrationProcedure,
    CalibrationResult,
    PoorFitError,
    deg_text,
    mm_text,
)

DEFAULT_LENGTH = 2.5
"""Metres driven each way in a round trip."""
_MIN_TRIPS, _MAX_TRIPS = 3, 6
_TARGET_STANDARD_ERROR = 0.0025
"""Round trips end once the drive scale's standard error is this small."""
_TURNS = 4
_MAX_STOP_RESIDUAL, _MAX_HEADING_RESIDUAL = 0.06, 10 * DEGREE
"""A fit is refused if any stop (metres) or heading is further than this from the fitted line."""
_MAX_SCALE_ERROR = 0.25
"""A fit is refused if a scale is further than this from 1."""


def calibrate(procedure: CalibrationProcedure, length: float = DEFAULT_LENGTH) -> CalibrationResult:
    """Fit each scale as the slope of a line through all the stops, to average out their noise."""
    spec = procedure.spec({"deviations": {"drive_scale": 1, "turn_scale": 1}})
    operator = procedure.operator
    if spec.base is None:
        raise InputError(f"{spec.name} has no base to calibrate")
    with procedure.connections.for_motion(spec) as connection:

        def drive() -> list[float]:
            operator.do(
                f"Clear {1.2 * length:g} m ahead, and mark the floor under the base's centre. "
                f"It will drive there and back {_MIN_TRIPS} to {_MAX_TRIPS} times.",
                "mark",
            )
            stops = [0.0]
            for trip in range(1, _MAX_TRIPS + 1):
                for distance in (length, -length):
                    connection.limiter.drive(distance)
                    text = "How far ahead of the mark is the base's centre?"
                    stops.append(operator.read(text, "mm", "travelled"))
                if trip >= _MIN_TRIPS and _standard_error(stops) < _TARGET_STANDARD_ERROR * length:
                    break
            return stops

        def turn() -> list[float]:
            operator.do(
                f"Tape a line on the floor, the way the base faces. It will turn {_TURNS} times.",
                "mark",
            )
            headings = [0.0]
            for _ in range(_TURNS):
                connection.limiter.turn(math.tau)
                seen = operator.read("How far left of the line does it face?", "deg", "turned")
                overshoot = math.remainder(seen - headings[-1], math.tau)
                headings.append(headings[-1] + math.tau + overshoot)
            return headings

        stops = procedure.step(f"drive {length:g}", drive)
        commanded = [length * (stop % 2) for stop in range(len(stops))]
        drive_scale, stop_error = _fit_line(commanded, stops)
        _check_fit("drives", drive_scale, stop_error > _MAX_STOP_RESIDUAL, mm_text(stop_error))
        headings = procedure.step("turn", turn)
        turn_scale, turn_error = _fit_line([n * math.tau for n in range(_TURNS + 1)], headings)
        _check_fit("turns", turn_scale, turn_error > _MAX_HEADING_RESIDUAL, deg_text(turn_error))
    return CalibrationResult(
        {"deviations": {"drive_scale": round(drive_scale, 4), "turn_scale": round(turn_scale, 4)}},
        {
            "worst stop": mm_text(stop_error),
            "worst heading": deg_text(turn_error),
            "standard error of drive_scale": f"{_standard_error(stops) / length:.2%}",
        },
    )


def _standard_error(stops: Sequence[float]) -> float:
    """Return the standard error of the distance between near and far stops, which alternate."""
    near, far = np.array(stops[::2]), np.array(stops[1::2])
    variance = (len(near) * near.var() + len(far) * far.var()) / (len(stops) - 2)
    return math.sqrt(variance * (1 / len(near) + 1 / len(far)))


def _fit_line(commanded: Sequence[float], measured: Sequence[float]) -> tuple[float, float]:
    """Return the slope of the least-squares line, and the largest residual."""
    line = np.polyfit(commanded, measured, 1)
    return float(line[0]), float(np.abs(np.polyval(line, commanded) - measured).max())


def _check_fit(motions: str, scale: float, is_scattered: bool, residual: str) -> None:
    if is_scattered or abs(scale - 1) > _MAX_SCALE_ERROR:
        raise PoorFitError(
            f"the {motions} came to {scale:.0%} of what was commanded, with a residual of "
            f"{residual}; check the answers' units, and that the wheels grip"
        )
