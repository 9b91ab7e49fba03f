"""Finds an object's top and sides by bisection, from any distance and any height.

The beam is a wide cone, so what is bisected is the angle at which its boundary leaves the object.
The last echo then gives the range of the point on that boundary.
"""

import math
from statistics import fmean
from typing import NamedTuple

from robocsl.perception.procedures.view import Echo, View
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Pose

MARGIN = 0.05
"""How far the object may be from where it is expected, in metres."""
_AGREEMENT_TOLERANCES = 1.5  # Two ranges agree if they are within this many sonar tolerances.


class Sides(NamedTuple):
    width: float
    centre: Pose
    """From the torso's axis, for a yaw of zero."""


def find_top(view: View, tallest: float, resolution: float) -> float | None:
    """Return the height of the object's top, or None if nothing echoes."""
    rest, half_angle = view.rest, view.sonar.half_angle
    low, high, ahead = 0.0, tallest, view.distance
    echo: Echo | None = None
    miss: Aim | None = None

    def boundary(aim: Aim) -> float:
        return aim.height + ahead * math.tan(aim.pitch - half_angle)

    for _ in range(math.ceil(math.log2(max(tallest, resolution) / resolution))):
        pitch = math.atan2((low + high) / 2 - rest.height, ahead) + half_angle
        aim, distance = _ping_object(view, rest._replace(pitch=pitch), echo)
        if distance is None:
            miss = aim
        else:
            echo, ahead = Echo(aim, distance), distance * math.cos(aim.pitch - half_angle)
        low, high = boundary(echo.aim) if echo else 0.0, boundary(miss) if miss else tallest
    return (low + high) / 2 if echo else None


def find_sides(view: View, halvings: int) -> Sides | None:
    """Return the object's width and centre, or None if nothing echoes.

    The beam's axis is on the object's foot, which is the one edge whose height is known.
    """
    ends = [_find_side(view, sign, halvings, 0.0) for sign in (1, -1)]
    if ends.count(None) == 1:  # it stands well off to the other side
        guess = (1 if ends[0] else -1) * 2 * MARGIN / view.centre
        ends = [_find_side(view, sign, halvings, guess) for sign in (1, -1)]
    left, right = ends
    if left is None or right is None:
        return None
    centre = Pose((left.x + right.x) / 2, (left.y + right.y) / 2)
    line_of_sight = Pose(0, 0).facing(centre)
    return Sides(
        max(left.seen_from(line_of_sight).y - right.seen_from(line_of_sight).y, 0.0), centre
    )


def _find_side(view: View, sign: int, halvings: int, guess: float) -> Pose | None:
    """Return the point at which the beam leaves the object as it turns left (+1) or right (-1)."""
    mount, at_foot = view.sonar.pose, -math.atan2(view.rest.height, view.distance)
    half_angle = _half_width(view, at_foot, at_foot)
    if_thin = guess + sign * math.asin(view.distance * math.sin(half_angle) / view.centre)
    inside = if_thin - sign * MARGIN / view.centre
    outside = if_thin + sign * (view.object_radius + MARGIN) / view.centre
    echo, missed_yaw = None, outside
    for _ in range(halvings):
        middle = (inside + outside) / 2
        aim, distance = _ping_object(view, view.rest._replace(pitch=at_foot, yaw=middle), echo)
        if distance is None:
            outside, missed_yaw = middle, aim.yaw
        else:
            inside, echo = middle, Echo(aim, distance)
    if echo is None:
        return None
    at_foot = -math.asin(min(echo.aim.height / echo.range, 1.0))
    half_angle = _half_width(view, echo.aim.pitch, at_foot)
    sonar = Pose(0, 0, (echo.aim.yaw + missed_yaw) / 2).then(Pose(echo.aim.reach, mount.left))
    return sonar.turned(mount.yaw - sign * half_angle).ahead(echo.range * math.cos(at_foot))


def _half_width(view: View, pitch: float, elevation: float) -> float:
    """Return the half angle that the beam spans at this elevation, as seen from above."""
    cosine = math.cos(view.sonar.half_angle) - math.sin(pitch) * math.sin(elevation)
    return math.acos(min(cosine / (math.cos(pitch) * math.cos(elevation)), 1.0))


def _ping_object(view: View, aim: Aim, last: Echo | None) -> tuple[Aim, float | None]:
    """Return the true aim, and the object's range or None.

    A ping may be lost or spurious. So silence needs a second ping, and so does an echo unless it
    agrees with the `last` one. If those two differ, a third decides.
    """
    slack = view.object_radius + MARGIN
    nearest, farthest = view.distance - slack, math.hypot(view.distance + slack, view.rest.height)
    echoes: list[float] = []
    misses = 0
    while len(echoes) < 2 and misses < 2:
        distance = view.ping(aim)
        if distance is None or not nearest <= distance <= farthest:
            misses += 1
        elif last and abs(distance - last.range) <= _AGREEMENT_TOLERANCES * view.sonar.tolerance:
            return view.measured(aim), distance
        else:
            echoes.append(distance)
    return view.measured(aim), fmean(echoes) if len(echoes) == 2 else None
