"""Orders the waiting jobs when there is not time for all: the orienteering problem.

A plan is worth its jobs, plus `rate` for each second that it leaves over, since that time can go
to cases which have not arrived yet. That is Arnt and Zilberstein's opportunity cost. The quickest
order of each set of jobs comes from Held and Karp's dynamic programme.
"""

from collections.abc import Sequence

import numpy as np

from robocsl.arrays import Floats

_MOST_JOBS = 7  # The work doubles with each, so only the most rewarding are ordered.
_LEAST_RATE = 1e-6  # Of two plans that are worth the same, the quicker wins.


def best_order(
    worths: Sequence[float], seconds: Floats, seconds_left: float, rate: float = 0.0
) -> list[int]:
    """The jobs to do, in order. The last may be finished after the time is up.

    `seconds[i, j]` is the time of job j when it follows job i. One more row is for the first job.

    >>> seconds = np.array([[0, 40, 90], [40, 0, 90], [90, 90, 0], [50, 60, 45]])
    >>> best_order([1, 1, 1], seconds, 40), best_order([1, 1, 1], seconds, 100)
    ([2], [0, 1, 2])
    """
    rewards = np.asarray(worths) / seconds[-1]
    jobs = [job for job in np.argsort(-rewards)[:_MOST_JOBS].tolist() if rewards[job] > 0]
    times, rate = seconds.tolist(), max(rate, _LEAST_RATE)
    best: tuple[float, list[int]] = 0.0, []
    plans: list[tuple[float, list[int]]] = [(0.0, [])]
    while plans:
        quickest: dict[tuple[frozenset[int], int], tuple[float, list[int]]] = {}
        for spent, order in (plan for plan in plans if plan[0] < seconds_left):
            for job in set(jobs).difference(order):
                longer = spent + times[order[-1] if order else -1][job], [*order, job]
                key = frozenset(longer[1]), job
                quickest[key] = min(longer, quickest.get(key, longer))
        plans = list(quickest.values())
        best = max([best, *((sum(worths[j] for j in o) - rate * s, o) for s, o in plans)])
    return best[1]
