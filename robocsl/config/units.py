"""Quantities with units, such as `26 in`. A bare number is in metres, radians or seconds."""

import math
import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from robocsl.errors import describe_unknown

INCH = 0.0254
DEGREE = math.pi / 180

LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": INCH, "ft": 12 * INCH}
ANGLES = {"rad": 1.0, "deg": DEGREE}
_TIMES = {"s": 1.0, "ms": 0.001, "min": 60.0}
_MASSES = {"kg": 1.0, "g": 0.001, "oz": 0.028349523125, "lb": 0.45359237}
_MAX_LENGTH = 100.0
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([a-zA-Z/]*)\s*")


def _in(units: Mapping[str, float]) -> BeforeValidator:
    def convert(given: object) -> object:
        if not isinstance(given, str):
            return given
        match = _QUANTITY.fullmatch(given.replace("°", "deg"))
        if match is None:
            raise ValueError(
                f"expected a number and a unit ({', '.join(units)}), not {given!r:.40}"
            )
        number, unit = float(match[1]), match[2].lower()
        if unit and unit not in units:
            raise ValueError(describe_unknown("unit", unit, units))
        return number * units.get(unit, 1.0)

    return BeforeValidator(convert)


def _per_second(units: Mapping[str, float]) -> dict[str, float]:
    return {f"{name}/s": size for name, size in units.items()}


def _within_a_turn(radians: float) -> float:
    if abs(radians) > math.tau + 1e-9:
        raise ValueError("an angle may be one turn at most; a bare number is radians, so add `deg`")
    return radians


Offset = Annotated[float, Field(ge=-_MAX_LENGTH, le=_MAX_LENGTH), _in(LENGTHS)]
Length = Annotated[float, Field(gt=0, le=_MAX_LENGTH), _in(LENGTHS)]
Angle = Annotated[float, _in(ANGLES), AfterValidator(_within_a_turn)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False), _in(_TIMES)]
Speed = Annotated[float, Field(ge=0.001, le=10), _in(_per_second(LENGTHS))]
TurnSpeed = Annotated[float, Field(ge=0.01, le=20), _in(_per_second(ANGLES))]
Mass = Annotated[float, Field(gt=0, allow_inf_nan=False), _in(_MASSES)]
Pause = Annotated[Seconds, Field(le=10)]
