"""How long each action takes: the travel to a measurement, plus the measuring."""

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.durations import Rounding, whole_steps
from robocsl.decide.task import START, Task

BLOCKED = -1


class ActionDurations:
    """The distinct duration distributions of a task's actions, numbered by a `duration_id`.

    `ids` has the id from each place to each measurement, or BLOCKED. Place 0 is the start.
    `destination` has the place where each measurement leaves the sensor, or -1 if it stays put.
    `expected` and `longest` have the seconds of each id.
    """

    def __init__(self, task: Task, start: str = START) -> None:
        measurements = task.measurements
        places = list(dict.fromkeys([start, *(m.place for m in measurements if m.place)]))
        self.measuring = list(dict.fromkeys(m.duration for m in measurements))
        number = {duration: index for index, duration in enumerate(self.measuring)}
        own = np.array([number[m.duration] for m in measurements], int)
        travel = np.array([[task.travel_seconds(p, m) for m in measurements] for p in places])
        routed = np.isfinite(travel)
        # A complex number holds the pair, which makes finding the distinct ones quick.
        pairs = (np.broadcast_to(own, travel.shape) + 1j * np.where(routed, travel, 0))[routed]
        distinct, ids = np.unique(pairs, return_inverse=True)

        self._measuring_index: Ints = distinct.real.astype(int)
        self._travel: Floats = distinct.imag
        self.ids: Ints = np.full(travel.shape, BLOCKED)
        self.ids[routed] = ids
        self.destination: Ints = np.array(
            [places.index(m.place) if m.place else -1 for m in measurements], int
        )
        means = np.array([duration.expected for duration in self.measuring])
        maxima = np.array([duration.outcomes[0].max() for duration in self.measuring])
        self.expected: Floats = self._travel + means[self._measuring_index]
        self.longest: Floats = self._travel + maxima[self._measuring_index]

    def on_grid(self, step: float, rounding: Rounding) -> Floats:
        """Return the probability of taking 0, 1, 2... time steps. Axes: duration id, steps."""
        grids = [duration.on_grid(step, rounding) for duration in self.measuring]
        travel = whole_steps(self._travel, step, rounding)
        steps = np.zeros((len(travel), max(map(len, grids), default=1) + travel.max(initial=0)))
        for index, grid in enumerate(grids):
            ids = np.flatnonzero(self._measuring_index == index)[:, None]
            steps[ids, travel[ids] + np.arange(len(grid))] = grid
        return steps
