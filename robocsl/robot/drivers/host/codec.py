"""The messages of LeRobot's LeKiwi host, and the units of their arm values. It does no I/O."""

import base64
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from robocsl.robot.interfaces import Twist

_MOTORS = "shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"
_KEYS = (*(f"arm_{motor}.pos" for motor in _MOTORS), "x.vel", "y.vel", "theta.vel")
_TICKS_A_DEGREE = 4095 / 360
_WHOLE = 1e-3  # Ticks, by which a value that came from an encoder may miss a whole number.
_LARGEST = 1e4

Units = Literal["degrees", "percent"]
Range = tuple[int, int]
"""The ticks at the low end of LeRobot's scale, and at the high end."""


class Message(NamedTuple):
    values: tuple[float, ...]
    """Of the five joints and the jaw, in the host's units."""
    twist: Twist
    jpegs: dict[str, bytes]


def encode(values: Sequence[float], twist: Twist) -> bytes:
    numbers = *values, twist.ahead, twist.left, math.degrees(twist.turn)
    return json.dumps(dict(zip(_KEYS, numbers, strict=True))).encode()


def decode(parts: Sequence[bytes], cameras: Sequence[str]) -> Message | None:
    """Read one JSON frame (LeRobot up to 0.6.0), or JSON and then JPEGs. None if it is neither."""
    try:
        fields = json.loads(parts[0])
        *values, ahead, left, turn = numbers = [float(fields[key]) for key in _KEYS]
        if "_cams" in fields:
            jpegs = dict(zip(fields["_cams"], parts[1:], strict=True))
        else:
            jpegs = {name: base64.b64decode(fields.get(name, "")) for name in cameras}
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return None
    if not all(abs(number) < _LARGEST for number in numbers):  # refuses NaN too
        return None
    return Message(tuple(values), Twist(ahead, left, math.radians(turn)), jpegs)


@dataclass(frozen=True)
class Scale:
    """Converts between the host's values and the servos' ticks, as LeRobot's calibration does.

    A joint is in degrees from the middle of its range, or runs from -100 to 100 across it. The jaw
    runs from 0 to 100 in either case.
    """

    ranges: Sequence[Range]
    units: Units

    def ticks(self, values: Sequence[float]) -> list[float]:
        return [zero + v * slope for v, (zero, slope) in zip(values, self._lines(), strict=True)]

    def values(self, ticks: Sequence[float]) -> list[float]:
        """The host rounds down, so each value is half a tick high."""
        pairs = zip(ticks, self._lines(), strict=True)
        return [(round(goal) + 0.5 - zero) / slope for goal, (zero, slope) in pairs]

    def explains(self, values: Sequence[float]) -> bool:
        """Encoders count whole ticks, so only the right units and ranges give whole numbers.

        >>> ranges = [(900, 3200)] * 5 + [(2000, 3300)]
        >>> values = [(1234 - 2050) * 360 / 4095] * 5 + [10.0]
        >>> Scale(ranges, "degrees").explains(values), Scale(ranges, "percent").explains(values)
        (True, False)
        """
        return all(abs(ticks - round(ticks)) < _WHOLE for ticks in self.ticks(values))

    def _lines(self) -> list[tuple[float, float]]:
        *joints, (shut, wide) = self.ranges
        lines = [
            ((low + high) / 2, _TICKS_A_DEGREE if self.units == "degrees" else (high - low) / 200)
            for low, high in joints
        ]
        return [*lines, (shut, (wide - shut) / 100)]
