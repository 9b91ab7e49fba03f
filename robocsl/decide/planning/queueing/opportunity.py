"""The opportunity cost of delaying the queue by d seconds (Arnt and Zilberstein 2005, section 4.2).

Let C be the time cost, w_i the wait of case i so far, and s_i its random wait when its turn comes
(equation 4). Let J(s) be the whole expected cost of a case whose turn comes after s seconds.

    a = sum of C(w_i + d) - C(w_i)             equation 3, which is `QueueDynamics.waiting_cost`
    b = sum of E[ C(s_i + d) - C(s_i) ]        equation 5
    c = sum of E[ J(s_i') ] - E[ J(s_i) ]      equation 6; s_i' is s_i if the queue starts d later

Each is averaged over an action's durations d. Axes: duration id, point.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.planning.queueing.delay import queue_cost
from robocsl.decide.planning.queueing.dynamics import QueueDynamics
from robocsl.decide.planning.queueing.grid import longest_wait
from robocsl.decide.planning.time.transitions import transition_matrix


@dataclass(frozen=True)
class ServiceTimes:
    """How a policy treats a case that has waited 0, 1, 2... time steps."""

    steps: Floats
    """For each wait, the probability that the case takes 0, 1, 2... more steps."""
    cost_to_go: Floats


ServiceModel = Callable[[int], ServiceTimes]
"""Maps the number of cases waiting behind a case to how that case is served."""


def delayed_start_cost(dynamics: QueueDynamics, service: ServiceModel) -> Floats:
    """Estimate b: the increase in each case's time cost, from when it would have begun."""
    queue = _EvenlySpacedQueue(dynamics, service)
    increases = dynamics.steps @ queue_cost(
        dynamics.task, 1, queue.seconds, dynamics.delays[:, None]
    )
    behind = range(dynamics.grid.lengths[-1])
    return np.array(
        [queue.at_points(queue.totals([increase for _ in behind])) for increase in increases]
    )


def delayed_total_cost(dynamics: QueueDynamics, service: ServiceModel) -> Floats:
    """Estimate c: the increase in each case's whole cost, including errors from hurrying."""
    queue, task = _EvenlySpacedQueue(dynamics, service), dynamics.task
    so_far = task.weights.time * task.time_cost(queue.seconds)
    behind = range(dynamics.grid.lengths[-1])
    totals = queue.totals([so_far + queue.extended(service(n).cost_to_go) for n in behind])
    later = np.array([queue.at_points(totals, delay) for delay in dynamics.delays])
    return np.asarray(dynamics.steps @ (later - later[0]))


class _EvenlySpacedQueue:
    """A queue whose cases arrived evenly spaced, served in turn."""

    def __init__(self, dynamics: QueueDynamics, service: ServiceModel) -> None:
        self._grid, self._service = dynamics.grid, service
        time = dynamics.grid.time
        self._waits = np.arange(2 * time.cells + 2 * len(dynamics.delays))
        self.seconds: Floats = self._waits.astype(float) * time.step

    def extended(self, by_wait: Floats) -> Floats:
        return by_wait[np.minimum(self._waits, len(by_wait) - 1)]

    def totals(self, each: list[Floats]) -> Floats:
        """Return the expected sum over the queue of `each[cases behind][wait at the start]`.

        Axes: the queue's length, its spacing, and its first case's wait.
        """
        waits = self._waits
        spacings = np.arange(self._grid.time.cells // 2 + 2)[:, None]
        totals = [np.zeros((len(spacings), len(waits)))]
        for behind, own in enumerate(each):
            steps = self.extended(self._service(behind).steps)
            wait, taken = np.nonzero(steps)
            ends = np.minimum(wait + taken, waits[-1])
            serve = transition_matrix(wait, ends, steps[wait, taken], len(waits))
            rest = np.take_along_axis(totals[-1], np.maximum(waits - spacings, 0), axis=1)
            totals.append(own + rest @ serve.T)
        return np.array(totals)

    def at_points(self, totals: Floats, delay: float = 0.0) -> Floats:
        from scipy.ndimage import map_coordinates  # slow to import, and seldom needed

        time, length, wait = self._grid.points
        head, step = longest_wait(time, length, wait), self._grid.time.step
        spacing = 2 * (head - wait) / np.maximum(length - 1, 1)
        where = length, spacing / step, (head + delay) / step
        return np.asarray(map_coordinates(totals, where, order=1, mode="nearest"))
