"""The sonar's built-in procedures. Each moves the sonar, pings, and returns its features.

The sweeps and scans are those of Tan and Schlimmer (1990). The other two bisect.

The beam is wide, so an object seems larger than it is. At the first and last echo of a pass, the
object lies on the edge of the beam. Each procedure uses that to subtract the beam's width.
"""

import math
from collections.abc import Sequence
from statistics import fmean, median
from typing import Annotated

from pydantic import Field

from robocsl.config.units import DEGREE, INCH, Length
from robocsl.perception.procedures.view import Echo, View
from robocsl.perception.sonar import outline
from robocsl.robot.kinematics.arm import Aim

Features = dict[str, float | None]
Pings = Annotated[int, Field(ge=5, le=1000)]
Halvings = Annotated[int, Field(ge=3, le=12)]


def v_sweep(view: View, pings: Pings, tallest: Length) -> Features:
    """Tilt the sonar in place, from the object's foot to above its top."""
    rest, half_angle = view.rest, view.sonar.half_angle
    near = max(view.distance - view.object_radius / 2, view.sonar.min_range)
    low = -math.atan2(rest.height, near) - half_angle
    high = math.atan2(tallest - rest.height, near) + half_angle
    pitches, step = _steps(low, high, pings)
    echoes = view.scan(rest._replace(pitch=pitch) for pitch in pitches)
    if not echoes:
        return {"height-deg": None, "depth-in": None}
    extent = echoes[-1].aim.pitch - echoes[0].aim.pitch + step - 2 * half_angle
    return {"height-deg": max(extent, 0) / DEGREE, "depth-in": _depth(view, echoes) / INCH}


def h_sweep(view: View, pings: Pings, margin: Length) -> Features:
    """Swing the torso from left to right, with the sonar level. `margin` allows for poor aim."""
    half_angle = view.sonar.half_angle
    half_width = view.object_radius + margin + view.distance * math.tan(half_angle)
    widest = math.atan2(half_width, view.centre)
    yaws, step = _steps(widest, -widest, pings)
    echoes = view.scan(view.rest._replace(yaw=yaw) for yaw in yaws)
    if not echoes:
        return {"width-in": None, "depth-in": None}

    def side(end: Sequence[Echo], sign: int) -> float:
        yaw = end[0].aim.yaw - sign * step / 2
        beam_edge = yaw - sign * half_angle
        return view.rest.reach * math.sin(yaw) + _first_range(end) * math.sin(beam_edge)

    width = side(echoes, 1) - side(echoes[::-1], -1)
    return {"width-in": max(width, 0) / INCH, "depth-in": _depth(view, echoes) / INCH}


def h_scan(view: View, pings: Pings, lowest: Length, tallest: Length) -> Features:
    """Raise the sonar straight up, facing forward, until the beam has cleared the object."""
    half_angle = view.sonar.half_angle
    heights, step = _steps(lowest, tallest + view.distance * math.tan(half_angle), pings)
    echoes = view.scan(view.rest._replace(height=height) for height in heights)
    if not echoes:
        return {"height-in": None, "depth-in": None}
    last = echoes[-1].aim
    top = last.height + step / 2 - _first_range(echoes[::-1]) * math.sin(half_angle - last.pitch)
    return {"height-in": max(top, 0) / INCH, "depth-in": _depth(view, echoes) / INCH}


def d_scan(view: View, pings: Pings, height: Length) -> Features:
    """Carry the sonar out over the object, facing down."""
    half_angle = view.sonar.half_angle
    span = view.object_radius + height * math.tan(half_angle) / 2
    reaches, step = _steps(view.centre - span, view.centre + span, pings)
    echoes = view.scan(Aim(reach, height, -math.pi / 2) for reach in reaches)
    if not echoes:
        return {"height-in": None, "length-in": None}
    beam = (_first_range(echoes) + _first_range(echoes[::-1])) * math.sin(half_angle)
    length = echoes[-1].aim.reach - echoes[0].aim.reach + step - beam
    return {"height-in": (height - _nearest(echoes)) / INCH, "length-in": max(length, 0) / INCH}


def top_edge(view: View, tallest: Length, resolution: Length) -> Features:
    """Tilt the sonar in place, to bisect for the object's height."""
    height = outline.find_top(view, tallest, resolution)
    return {"height-in": height and height / INCH}


def side_edges(view: View, halvings: Halvings) -> Features:
    """Swing the torso, to bisect for each side of the object at its foot."""
    sides = outline.find_sides(view, halvings)
    return {"width-in": None if sides is None else sides.width / INCH}


def _steps(first: float, last: float, count: int) -> tuple[list[float], float]:
    step = (last - first) / (count - 1)
    return [first + i * step for i in range(count)], step


def _first_range(echoes: Sequence[Echo]) -> float:
    """Return the range at the start of a pass, as the median of three echoes."""
    return median(echo.range for echo in echoes[:3])


def _nearest(echoes: Sequence[Echo]) -> float:
    """Average the nearer half of the ranges, leaving out the nearest in case it is spurious."""
    ranges = sorted(echo.range for echo in echoes)
    return fmean(ranges[1 : len(ranges) // 2 + 1] or ranges)


def _depth(view: View, echoes: Sequence[Echo]) -> float:
    """Return the distance from the object's centre to its near side."""
    return view.distance - _nearest(echoes)


BUILT_IN = {f.__name__: f for f in (v_sweep, h_sweep, h_scan, d_scan, top_edge, side_edges)}
