"""The prices of a task's measurements, for many cases at once."""

import numpy as np

from robocsl.arrays import Bools, Floats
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
