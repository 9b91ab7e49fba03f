"""Simulates a stream of a table's rows, served first in, first out."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from robocsl.decide.arrivals import ArrivalQueue, Arrivals
from robocsl.decide.background import SimulatedBackground
from robocsl.decide.case import Case, Queue, Reading
from robocsl.decide.loop import Decider, Source, cost_at_decision, decide
from robocsl.decide.planning.evaluation import draw_seconds
from robocsl.decide.table import Table
from robocsl.decide.task import Measurement, Task

_BATCH = 1000  # the cases whose durations are drawn at once


def simulate_stream(
    decider: Decider,
    task: Task,
    table: Table,
    arrivals: Arrivals,
    count: int,
    seed: int,
    step: Callable[[], object] = lambda: None,
) -> dict[str, float]:
    """Return the mean costs and waits. The seed alone fixes each arrival's row and durations.

    `step` is called after each case. A true result ends the stream there.
    """
    queue, now = ArrivalQueue(arrivals), -math.inf
    sums, served, longest = np.zeros(6), 0, 0.0

    def advance(seconds: float) -> None:
        nonlocal now
        now += seconds

    def measure(source: Source, measurement: Measurement) -> Reading:
        reading = source(measurement)
        advance(reading.seconds)
        return reading

    def waiting() -> Queue:
        return queue.waiting(now)

    for row, seconds in _cases(task, len(table), count, seed):
        arrival = queue.serve()
        if arrival == math.inf:
            break
        now = max(now, arrival)
        wait, label = now - arrival, table.labels[row]
        source, case = table.timed_source(row, seconds), Case(task, elapsed=wait)
        background = SimulatedBackground(source, advance)
        case, decision = decide(decider, partial(measure, source), case, waiting, background)
        paid = cost_at_decision(case, decision, label)
        sums += paid.error, paid.price, paid.time, decision != label, wait, case.elapsed - wait
        served, longest = served + 1, max(longest, wait)
        if step():
            break
    error, price, time, error_rate, wait, service = (sums / served).tolist()
    return {
        "arrivals": served,
        "mean_cost": error + price + time,
        "mean_error_cost": error,
        "mean_price": price,
        "mean_time_cost": time,
        "error_rate": error_rate,
        "mean_wait": wait,
        "longest_wait": longest,
        "mean_service_seconds": service,
    }


def _cases(task: Task, rows: int, count: int, seed: int) -> Iterator[tuple[int, dict[str, float]]]:
    """Yield rows with their durations, in shuffled rounds so that each row counts equally."""
    shuffling, timing = np.random.default_rng([seed, 1]), np.random.default_rng([seed, 2])
    for number in range(count):
        if number % rows == 0:
            order = shuffling.permutation(rows).tolist()
        if number % _BATCH == 0:
            seconds = draw_seconds(task, _BATCH, timing).tolist()
        yield order[number % rows], dict(zip(task.by_name, seconds[number % _BATCH], strict=True))
