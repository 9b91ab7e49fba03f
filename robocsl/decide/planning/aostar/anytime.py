"""Runs a search until it proves the optimum or meets a limit."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from robocsl.decide.planning.aostar import descent
from robocsl.decide.planning.aostar.bounds import StateKeys
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.errors import InputError

_MIN_WIDTH = 2e5  # the effort on each layer in the first thorough sweep
_WIDTH_GROWTH = 5  # each thorough sweep is this many times as wide as the last
_UNLIMITED_GROWTH = 50  # the same if only the proof matters, since each sweep repeats the last
_FIRST_SWEEP_SHARE = 1 / 8  # of the effort limit, for each layer of the very first sweep
_INFORMATIVE_SWEEP = 5  # which sweep is the informative one; small problems are proved before it
_LATE_START_EFFORT = 2e7  # the least effort for other start times, once time 0 is proved
_BYTES_PER_WIDTH = 100  # a sweep's memory for each unit of its width, over all its layers
_BOUNDS_MEMORY_SHARE = 1 / 3  # of the memory limit, for the stored bounds
_KEPT_BYTES = 30 << 20
_MAX_DEPTH = 200  # actions
_BACKUP_TIME_RATIO = 0.7  # the time of a sweep's backup, over that of its descent
_RESERVE_MARGIN = 1.2  # another sweep needs this many times the reserved seconds


@dataclass
class SearchLimits:
    """When to stop searching. One instance serves all the searches of a plan."""

    seconds: float = math.inf
    bytes: float = 1 << 30
    effort: float = math.inf
    """Counted work. Unlike seconds, it gives the same policy on every machine."""
    interrupted: Callable[[], bool] = lambda: False
    report: Callable[[float, float], None] = lambda lower, upper: None
    """Called after each sweep with the bounds on the cost to go."""
    began: float = field(default_factory=time.perf_counter)

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    @property
    def left(self) -> float:
        return 0.0 if self.interrupted() else self.seconds - self.elapsed


def seconds_allowed(name: str, limit: float | None) -> float:
    """Check a user's time limit. None means no limit."""
    if limit is not None and not limit >= 0:
        raise InputError(f"{name} must be 0 or more seconds, not {limit}")
    return math.inf if limit is None else limit


def run(
    search: AOStarSearch[Any], limits: SearchLimits, warm_start: StateKeys | None = None
) -> None:
    """Make ever wider sweeps. The first follows the arcs `warm_start`, or else is greedy."""
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Getting the pages of
    # each temporary array afresh would take a third of the search's time.
    np.empty(_KEPT_BYTES, np.uint8)
    max_width = max(limits.bytes / _BYTES_PER_WIDTH, _MIN_WIDTH)
    sweep_seconds: list[float] = []
    reserve = 0.0  # seconds kept back for turning the bounds into a policy

    def sweep(heuristic: descent.Heuristic, width: float) -> None:
        began = limits.elapsed

        def stop() -> bool:
            spent = limits.elapsed - began
            return limits.left < spent * _BACKUP_TIME_RATIO + (reserve or spent)

        search.sweep(heuristic, width, _MAX_DEPTH, stop)
        sweep_seconds.append(limits.elapsed - began)
        limits.report(float(search.lower[0]), float(search.upper[0]))

    first = descent.greedy if warm_start is None else descent.following(warm_start)
    sweep(first, min(max_width, limits.effort * _FIRST_SWEEP_SHARE))
    reserve, width, max_effort = sweep_seconds[0], _MIN_WIDTH, limits.effort
    growth = _UNLIMITED_GROWTH if limits.seconds == limits.effort == math.inf else _WIDTH_GROWTH
    while (
        not search.proved[search.start_weights > 0].all()
        and limits.left > _RESERVE_MARGIN * reserve
        and search.effort < max_effort
        and search.bytes < limits.bytes * _BOUNDS_MEMORY_SHARE
    ):
        if search.proved[0]:  # other start times get as much work again as the first took
            max_effort = min(max_effort, 2 * search.effort + _LATE_START_EFFORT)
        # A sweep is narrowed so that it can get to the last layer within the limits.
        effort_per_second = search.effort / sum(sweep_seconds)
        left = min(max_effort - search.effort, effort_per_second * (limits.left - reserve))
        affordable = max(left / search.depth, _MIN_WIDTH)
        if len(sweep_seconds) == _INFORMATIVE_SWEEP:
            sweep(descent.informative, min(max_width, affordable))
            reserve = max(reserve, sweep_seconds[-1])
        else:
            sweep(descent.thorough, min(width, affordable))
            width = min(width * growth, max_width)
    limits.effort -= search.effort
