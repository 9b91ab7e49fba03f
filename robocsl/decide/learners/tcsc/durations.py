"""Estimates the real durations of measurements and travel from recent readings."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from robocsl.decide.case import Reading
from robocsl.decide.durations import Duration, Normal
from robocsl.decide.task import Measurement, Task

_WINDOW = 40
"""Only this many of the latest readings count, so that a change is followed."""
_PRIOR_READINGS = 2.0
"""The weight of the task's stated durations, as a number of readings."""
_TOLERANCE = 0.01
"""A measured duration within this fraction of the stated one always agrees with it."""


class LearnedDurations:
    """Running estimates in seconds, shrunk toward the durations that the task states."""

    def __init__(self) -> None:
        self._trips: deque[Reading] = deque(maxlen=_WINDOW)
        self._readings: defaultdict[str, deque[Reading]] = defaultdict(
            lambda: deque(maxlen=_WINDOW)
        )
        self._corrected: tuple[Task, Task] | None = None
        """The latest task and its correction, which every step of a case needs."""

    def observe(self, readings: Sequence[Reading]) -> None:
        self._corrected = None
        for reading in readings:
            if reading.failure is None:
                self._readings[reading.measurement].append(reading)
                if reading.planned_travel and reading.travel_seconds:
                    self._trips.append(reading)

    @property
    def travel_scale(self) -> float:
        """The ratio of actual to planned travel time."""
        planned = sum(trip.planned_travel for trip in self._trips)
        actual = sum(trip.travel_seconds for trip in self._trips)
        prior = _PRIOR_READINGS * planned / max(len(self._trips), 1)
        return (actual + prior) / (planned + prior) if planned else 1.0

    def corrected(self, task: Task) -> Task:
        """The task with the estimated durations."""
        if self._corrected is None or self._corrected[0] is not task:
            scale = self.travel_scale
            timed = tuple(
                replace(m, duration=self._duration(m, scale)) if m.name in self._readings else m
                for m in task.measurements
            )
            travel = {route: scale * seconds for route, seconds in task.travel.items()}
            self._corrected = task, replace(task, measurements=timed, travel=travel)
        return self._corrected[1]

    def _duration(self, measurement: Measurement, travel_scale: float) -> Duration:
        """Includes the variance of the travel, because the planner treats travel as certain."""
        stated, readings = measurement.duration, self._readings.get(measurement.name, ())
        seconds = [
            r.seconds - (travel_scale * r.planned_travel or r.travel_seconds) for r in readings
        ]
        values, probabilities = stated.outcomes
        variance = float(probabilities @ (values - stated.expected) ** 2)
        count = len(seconds) + _PRIOR_READINGS
        mean = (sum(seconds) + _PRIOR_READINGS * stated.expected) / count
        posterior_variance = (
            sum((s - mean) ** 2 for s in seconds) + _PRIOR_READINGS * variance
        ) / count
        # The stated distribution is more informative than a normal one, so keep it if it fits.
        agrees = abs(mean - stated.expected) <= 2 * math.sqrt(variance / count) + _TOLERANCE * mean
        if agrees and posterior_variance <= 2 * variance + (_TOLERANCE * mean) ** 2:
            return stated
        return Normal(max(mean, 0.0), math.sqrt(posterior_variance))
