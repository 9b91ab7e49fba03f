"""What each measurement would cost next, for all of a task's measurements at once."""

import numpy as np

from robocsl.arrays import Bools, Floats
from robocsl.decide.case import Case
from robocsl.decide.planning.queueing.delay import delay_cost
from robocsl.decide.task import Task


class Prices:
    """Weighted prices: `full`, or `reduced` once a measurement of the same group is taken."""

    def __init__(self, task: Task) -> None:
        measurements, weight = task.measurements, task.weights.price
        self.full: Floats = weight * np.array([m.price for m in measurements], float)
        self.reduced: Floats = weight * np.array([m.price_after([m]) for m in measurements], float)
        groups = np.array([m.group for m in measurements], object)
        grouped = np.array([m.group is not None for m in measurements], bool)
        self.same_group: Bools = (groups[:, None] == groups) & grouped
        self._same_group = self.same_group.astype(np.float32)

    def discounted(self, taken: Bools) -> Bools:
        return np.asarray(taken.astype(np.float32) @ self._same_group > 0)

    def __call__(self, taken: Bools) -> Floats:
        """Return each measurement's price after those `taken`. Axes: case, measurement."""
        return np.where(self.discounted(taken), self.reduced, self.full)


class StepCosts:
    """`Case.cost` of every measurement, plus the delay to the cases that wait."""

    def __init__(self, task: Task) -> None:
        self.task, self._prices, measurements = task, Prices(task), task.measurements
        self._index = {name: index for index, name in enumerate(task.by_name)}
        outcomes = [m.duration.outcomes for m in measurements]
        self._seconds, self._chances = np.hstack([np.zeros((2, 0)), *outcomes])
        self._owner = np.arange(len(outcomes)).repeat([len(seconds) for seconds, _ in outcomes])
        self._expected = np.array([m.duration.expected for m in measurements])
        self._special = [
            index for index, m in enumerate(measurements) if m.requires or m.place or m.repeatable
        ]

    def __call__(self, case: Case) -> Floats:
        task, tried = self.task, np.zeros(len(self._index), bool)
        tried[[self._index[reading.measurement] for reading in case.readings]] = True
        costs: Floats = self._prices(tried[None])[0]
        if task.time_cost.is_linear:
            costs += task.weights.time * task.time_cost.scale * self._expected
        else:
            rises = task.time_cost(case.elapsed + self._seconds) - task.time_cost(case.elapsed)
            costs += task.weights.time * np.bincount(self._owner, rises * self._chances)
        costs[tried] = np.inf
        seconds = self._expected.copy()
        for index in self._special:
            costs[index] = case.cost(task.measurements[index])
            seconds[index] += task.travel_seconds(case.place, task.measurements[index])
        if task.arrival_rate:
            costs += delay_cost(case, np.where(np.isfinite(costs), seconds, 0))
        return costs
