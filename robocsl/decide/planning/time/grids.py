"""Chooses time grids: how long they must be, and which steps to try."""

import math
from collections.abc import Iterator

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.durations import Discrete, Rounding, common_step
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.transitions import (
    SINGLE_CELL,
    TimeGrid,
    TimeTransitions,
    constant_transitions,
    grid_transitions,
)
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Task
from robocsl.errors import InputError

_MAX_CELLS = 20_000  # the most steps in a grid or in a duration
_FIRST_CELLS, _FINEST_CELLS = 64, 1024  # roughly the sizes of the first and last automatic grids
_MAX_GRIDS = 6  # how many automatic grids are tried
_LATE_START_STEPS = 256  # if the time always matters, the grid serves starts this many steps late
_QUEUE_LATE_START_STEPS = 64  # the same, when the queue is part of the state


def grids_to_try(
    task: Task, durations: ActionDurations, settings: PlanSettings
) -> Iterator[TimeGrid]:
    """Yield the grid that the settings give, or else finer and finer ones."""
    rounding = settings.rounding
    if is_time_independent(task, durations):
        yield SINGLE_CELL
    elif settings.time_step is not None:
        yield grid_for(task, durations, settings.time_step, rounding)
    elif (exact := _exact_step(task, durations)) is not None:
        yield grid_for(task, durations, exact, rounding)
    else:
        timed = durations.expected[durations.expected > 0]
        span = _span(task, durations)
        step = 2.0 ** math.floor(math.log2(max(timed.min() / 2, span / _FIRST_CELLS)))
        finest = max(durations.longest.max() / _MAX_CELLS, span / _FINEST_CELLS)
        while step < finest:  # one measurement takes far longer than the rest
            step *= 2
        for _ in range(_MAX_GRIDS):
            yield grid_for(task, durations, step, rounding)
            step /= 2
            if step < finest:
                return


def is_time_independent(task: Task, durations: ActionDurations) -> bool:
    return task.time_cost.is_linear or not task.weights.time or not durations.longest.any()


def transitions_for(
    task: Task, durations: ActionDurations, grid: TimeGrid, settings: PlanSettings
) -> TimeTransitions:
    if grid is not SINGLE_CELL:
        steps = durations.on_grid(grid.step, grid.rounding)
        return grid_transitions(steps, grid, lambda t: task.weights.time * task.time_cost(t))
    seconds = durations.expected
    if (step := settings.time_step) is not None and task.time_cost.scale and task.weights.time:
        _refuse_too_fine(durations.longest.max(initial=0), step)
        steps = durations.on_grid(step, settings.rounding)
        seconds = steps @ np.arange(steps.shape[1]) * step
    return constant_transitions(task.weights.time * task.time_cost.scale * seconds)


def grid_for(
    task: Task, durations: ActionDurations, step: float, rounding: Rounding, queue: bool = False
) -> TimeGrid:
    """Make a grid that ends once the best action no longer depends on the time.

    If that never happens, it outlasts all the measurements, so a search from time 0 is still exact.
    With a `queue`, the same must hold for the waiting cases, which have waited half as long.
    """
    _refuse_too_fine(max(durations.longest.max(), _span(task, durations)), step)
    steps = durations.on_grid(step, rounding)
    longest = steps.shape[1] - 1 - (steps[:, ::-1] > 0).argmax(axis=1)
    late_start = _QUEUE_LATE_START_STEPS if queue else _LATE_START_STEPS
    max_cells = int(longest[durations.ids[0]].sum()) + 1 + late_start
    horizon = _horizon(task, steps[longest > 0] @ np.arange(steps.shape[1]) * step)
    if queue and not (task.time_cost.scale and task.time_cost.exponent > 1):
        horizon *= 2
    return TimeGrid(step, rounding, int(min(horizon / step + 2 + 1e-9, max_cells)))


def largest_risk(task: Task) -> float:
    """Bound the risk under any belief, and so what measuring can save.

    The bound is the worst-case cost of a random decision, or of the best fixed one if that is less.
    """
    loss = task.loss(task.labels)
    worst = loss.max(axis=0)
    weights = 1 / np.maximum(worst, 1e-300)
    return float(min(worst.min(), (loss @ (weights / weights.sum())).max()))


def _horizon(task: Task, action_seconds: Floats) -> float:
    """The seconds after which the best action no longer depends on the time."""
    cost = task.time_cost
    last_point = cost.points[-1][0] if cost.points else 0.0
    if not len(action_seconds):
        return 0.0
    if cost.exponent == 1 or not cost.scale:
        return max(last_point, cost.deadline if cost.penalty else 0.0)
    if cost.exponent < 1:
        return math.inf
    # A convex cost gets so steep that nothing which takes time can pay. Its tangent shows when.
    slope = largest_risk(task) / (task.weights.time * action_seconds.min())
    with np.errstate(over="ignore"):
        steep = np.float64(slope / (cost.scale * cost.exponent)) ** (1 / (cost.exponent - 1))
    return max(last_point, float(steep))


def _span(task: Task, durations: ActionDurations) -> float:
    """Roughly how many seconds a grid must cover."""
    horizon = _horizon(task, durations.expected[durations.expected > 0])
    return min(horizon, float(durations.longest[durations.ids[0]].sum()))


def _exact_step(task: Task, durations: ActionDurations) -> float | None:
    """Find a step that divides every duration, if it is coarse enough. No finer one is better."""
    if not all(isinstance(duration, Discrete) for duration in durations.measuring):
        return None
    seconds = np.concatenate([duration.outcomes[0] for duration in durations.measuring])
    step, span = common_step(seconds.tolist()), _span(task, durations)
    exact = step and np.allclose((seconds / step).round() * step, seconds, rtol=1e-12, atol=0)
    if not exact or span / step > _FINEST_CELLS or seconds.max() / step > _MAX_CELLS:
        return None
    # Finer cells still serve a case that starts between two steps.
    while 0 < span / step < _FIRST_CELLS / 2 and seconds.max() / step < _FINEST_CELLS:
        step /= 2
    return step


def _refuse_too_fine(seconds: float, step: float) -> None:
    if seconds / step > _MAX_CELLS:
        raise InputError(
            f"time_step: {step:g} s cuts {seconds:g} s into more than the limit of {_MAX_CELLS:,} "
            f"steps; use at least {1.01 * seconds / _MAX_CELLS:.3g}, or auto"
        )
