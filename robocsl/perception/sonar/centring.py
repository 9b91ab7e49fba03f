"""Locates the object by sonar, so that the arm can correct for the error in the base's position."""

import math
from collections.abc import Callable
from statistics import fmean, median

from robocsl.perception.procedures.view import View
from robocsl.robot.kinematics.arm import Aim

QUICK_HALVINGS = 3  # Bisection steps per edge before a measurement: good to about half a degree.
THOROUGH_HALVINGS = 6  # Bisection steps per edge before a grasp, and in a search.
_MARGIN = 0.05
"""How far beyond its radius the object may be displaced and still be found, in metres."""
_RANGE_PINGS = 8  # Pings that are averaged for one range.


def find_bearing(view: View, halvings: int, guess: float = 0.0) -> float | None:
    """Return the yaw midway between the object's two edges, or None if nothing echoes."""
    if (edges := find_edges(view, halvings, guess)) is not None:
        return fmean(edges)
    at_foot = view.rest._replace(pitch=-math.atan2(view.rest.height, 2 * view.distance))
    return guess if _echoes_from(view, at_foot) else None  # it may be too low for a level beam


def find_edges(view: View, halvings: int, guess: float = 0.0) -> tuple[float, float] | None:
    """Return the yaws, left and right, at which the object leaves a level beam."""
    any_echo = False

    def has_echo(yaw: float) -> bool:
        nonlocal any_echo
        found = _echoes_from(view, view.rest._replace(yaw=yaw))
        any_echo |= found
        return found

    span = _search_half_width(view)
    left, right = (find_edge(has_echo, guess, guess + side * span, halvings) for side in (1, -1))
    # An edge that stays at the guess shows that the beam missed the object there.
    if any_echo and min(left - guess, guess - right) < span / 2**halvings:
        guess = (left + right) / 2
        left, right = (find_edge(has_echo, guess, guess + s * span, halvings) for s in (1, -1))
    return (left, right) if any_echo else None


def find_range(view: View, yaw: float) -> float | None:
    """Return the range of the object's near side, or None if nothing echoes.

    A sonar whose steps are coarser than its noise advances through one step as it pings, so that
    the mean is finer than a step.
    """
    ranges, step = [], view.sonar.step if view.sonar.step >= view.sonar.tolerance else 0.0
    for i in range(_RANGE_PINGS):
        ahead = step * i / _RANGE_PINGS
        echo = _object_range(view, view.rest._replace(reach=view.rest.reach + ahead, yaw=yaw))
        if echo is not None:
            ranges.append(echo + ahead)
    if not ranges:
        return None
    middle = median(ranges)
    return fmean([r for r in ranges if abs(r - middle) <= 2 * view.sonar.tolerance] or [middle])


def find_edge(
    has_echo: Callable[[float], bool], inside: float, outside: float, halvings: int
) -> float:
    """Bisect for the angle at which the echo ends. `inside` has an echo, and `outside` has none."""
    for _ in range(halvings):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if has_echo(middle) else (inside, middle)
    return (inside + outside) / 2


def typical_pings(view: View) -> list[Aim]:
    """Return the aims of a quick centring on an object that fills about half of the search span."""
    aims: list[Aim] = []

    def ping(aim: Aim) -> float | None:
        aims.append(aim)
        return view.distance if abs(aim.yaw) < 0.55 * _search_half_width(view) else None

    find_bearing(View(view.distance, view.object_radius, view.sonar, ping), QUICK_HALVINGS)
    return aims


def _search_half_width(view: View) -> float:
    beam = view.distance * math.tan(view.sonar.half_angle)
    return math.atan2(view.object_radius + _MARGIN + beam, view.centre)


def _echoes_from(view: View, aim: Aim) -> bool:
    """Ping up to twice: one ping may be lost, and a second needs no motion."""
    return any(_object_range(view, aim) is not None for _ in range(2))


def _object_range(view: View, aim: Aim) -> float | None:
    echo = view.ping(aim)
    is_near = echo is not None and abs(echo - view.distance) <= view.object_radius + _MARGIN
    return echo if is_near else None
