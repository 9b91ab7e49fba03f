"""How `tcsc` learns a robot's task: with the mixture, which knows sides, repeats and new kinds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from robocsl.arrays import Bools, Floats
from robocsl.decide.case import Case
from robocsl.decide.learners.tcsc.durations import LearnedDurations
from robocsl.decide.learners.tcsc.extra_readings import value_of_extra_readings
from robocsl.decide.loop import Example
from robocsl.decide.models.mixture import sides
from robocsl.decide.models.mixture.fitted import ExampleOrMiss, FittedMixture, last_reclustering
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.task import Task, grasp_place

_MAX_READINGS = 3
"""The most readings of one measurement in one case."""
_MAX_VALUATIONS = 2
"""The most times that extra readings are valued for one case."""
_VALUATIONS_PER_CLUSTER = 4
"""A cluster of n examples that is decided correctly is valued at every (n / 4)th example."""


class RobotLearner:
    """Its state follows from the durations and `examples`, a list that may only grow."""

    def __init__(self, examples: Sequence[ExampleOrMiss], durations: LearnedDurations) -> None:
        self._examples, self._durations = examples, durations
        self._mixture = FittedMixture.of([])
        self._valuations: list[tuple[int, Floats]] = []
        """For the current case: a number of readings, and each extra reading's value by then."""

    @property
    def mixture(self) -> FittedMixture:
        """The model of all the examples so far, fitted on demand."""
        checkpoint = last_reclustering(len(self._examples))
        if len(self._mixture.examples) < checkpoint:
            self._mixture = FittedMixture.of(self._examples[:checkpoint])
        for example in self._examples[len(self._mixture.examples) :]:
            self._mixture = self._mixture.including(example)
        return self._mixture

    def begin_case(self) -> None:
        self._valuations = []

    def prepare(self, task: Task) -> None:
        _ = self.mixture.outcomes

    def policy(self, case: Case) -> OnlinePolicy[FittedMixture] | None:
        if not self._examples:
            return None
        task = _restricted(case, self.mixture.measurement_indices(case) >= 0)
        task = net_of_finishing(task, self.mixture.belief(case).probabilities)
        return OnlinePolicy(self._durations.corrected(task), self.mixture)

    def reading_values(self, case: Case, example: Example, task: Task, costs: Floats) -> Floats:
        allowed = ~np.isin(list(case.task.by_name), list(sides.barred_as_first(case)))
        # Value the readings again only after taking all those whose value exceeded their cost.
        if not self._valuations or not (allowed * self._valuations[-1][1] > costs).any():
            has_new_readings = not self._valuations or self._valuations[-1][0] < len(case.readings)
            if has_new_readings and len(self._valuations) < _MAX_VALUATIONS:
                self._valuations.append((len(case.readings), self._values(case, example, task)))
        return np.asarray(allowed * self._valuations[-1][1])

    def _values(self, case: Case, example: Example, task: Task) -> Floats:
        mixture = self.mixture.including(example)
        # Valuing takes processor time, so it is mostly skipped where decisions are right.
        size = int(mixture.counts[mixture.cluster_of[-1]])
        if example.decision == example.label and size % max(1, size // _VALUATIONS_PER_CLUSTER):
            return np.zeros(len(case.task.measurements))
        return value_of_extra_readings(self.mixture, example, case, task)


def net_of_finishing(task: Task, probabilities: Floats) -> Task:
    """The task with each journey charged only for what it adds to the whole cycle.

    With F(p) the expected time from p to the grasp, a journey from p to q costs t + F(q) - F(p).
    So one toward an object that will surely be grasped is free. A deadline needs the real times.
    """
    if not task.time_cost.is_linear:
        return task
    finish: defaultdict[str, float] = defaultdict(float)
    chances = dict(zip(map(grasp_place, task.labels), probabilities.tolist(), strict=True))
    for (origin, end), seconds in task.travel.items():
        finish[origin] += chances.get(end, 0.0) * seconds
    travel = {
        (origin, end): max(seconds + finish[end] - finish[origin], 0.0)
        for (origin, end), seconds in task.travel.items()
        if end not in chances
    }
    return replace(task, travel=travel)


def _restricted(case: Case, is_known: Bools) -> Task:
    """The task with a limit on repeats, and with other sides waiting for the nearest one.

    A measurement of which the model has no reading could tell it nothing, and is left out.
    """
    task, barred = case.task, sides.barred_as_first(case)
    counts = Counter(reading.measurement for reading in case.readings)
    nearest = [m for m in task.measurements if barred and m.side and m.name not in barred]
    first = sorted(nearest, key=case.cost)[:1]
    wanted = [*compress(task.measurements, is_known), *first]
    kept = {step.name for m in wanted for step in Case(task).steps_to(m)} | set(counts)
    measurements = tuple(
        replace(
            m,
            requires=m.requires + tuple(each.name for each in first if m.name in barred),
            repeatable=m.repeatable and counts[m.name] < _MAX_READINGS,
        )
        for m in task.measurements
        if m.name in kept
    )
    return replace(task, measurements=measurements)
