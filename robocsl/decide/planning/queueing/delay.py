"""What a delay costs the cases that wait through it, and those that arrive during it."""

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.task import Task

_ARRIVAL_FRACTIONS = (np.arange(16) + 0.5) / 16  # when, within a delay, arrivals are sampled
_MAX_LOAD = 0.9  # a cap on the server's utilisation, which keeps overload finite
_MAX_SAMPLED_CASES = 8  # how many waiting cases stand for a longer queue


def queue_cost(task: Task, length: Floats | float, wait: Floats | float, delay: Floats) -> Floats:
    """Return length * (C(wait + delay) - C(wait)), where C is the weighted time cost.

    This is the paper's equation 3 with every case at the mean wait, which is exact for C = t^2.
    """
    return task.weights.time * length * (task.time_cost(wait + delay) - task.time_cost(wait))


def arrivals_cost(task: Task, delays: Floats) -> Floats:
    """Return rate * d * E[C(u) - C(0)] for each delay d, where u is uniform from 0 to d."""
    each = queue_cost(task, 1, 0.0, delays[:, None] * _ARRIVAL_FRACTIONS).mean(axis=1)
    return np.asarray(task.arrival_rate * delays * each)


def time_cost(case: Case, delays: Floats) -> Floats:
    """What each delay would cost this case and, if there is a queue, the others."""
    own = queue_cost(case.task, 1, case.elapsed, delays)
    return own + delay_cost(case, delays) if case.task.arrival_rate else own


def delay_cost(case: Case, delays: Floats) -> Floats:
    """Estimate each delay's opportunity cost, for a decider that plans one case at a time.

    It is (waiting + arriving) / (1 - load): the cost to the waiting cases and to those that arrive
    before this one has been handled, scaled up for the rest of the busy period. The load is the
    arrival rate times the handling time.
    """
    task, queue = case.task, case.queue
    handling, rate = task.handling_seconds, task.arrival_rate
    # Each sampled case starts later by the handling time of those ahead of it.
    sampled = min(queue.length, _MAX_SAMPLED_CASES)
    stands_for = queue.length / max(sampled, 1)
    starts = queue.mean_wait + handling * ((np.arange(sampled) + 0.5) * stands_for + 0.5)
    waiting = queue_cost(task, stands_for, starts[:, None], delays).sum(axis=0)
    arriving = arrivals_cost(task, delays + handling) - arrivals_cost(task, np.full(1, handling))
    return np.asarray((waiting + arriving) / (1 - min(rate * handling, _MAX_LOAD)))
