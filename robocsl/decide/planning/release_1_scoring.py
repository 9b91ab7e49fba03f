"""Runs the greedy scoring policies that release 1 stored. Nothing makes new ones.

Each measurement's reading x has a multivariate Student-t likelihood under each label y, and

    P(y | readings) is proportional to P(y) * product of P(x | y) ^ temper
    gain(m) = risk now - E[ risk after measuring m ]

where the risk is the expected error cost of the best decision. The gain is the one-step value of
information. Among measurements whose gain exceeds their cost, the policy takes the one with the
highest gain / cost. If there is none, it decides.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from robocsl.arrays import Floats
from robocsl.decide.case import Case, Value
from robocsl.decide.loop import Decision
from robocsl.decide.models.likelihood import student_log_density
from robocsl.decide.planning.queueing.delay import delay_cost
from robocsl.decide.task import Measurement, Task

_DEGREES_OF_FREEDOM = 6.0  # of the Student-t likelihood


@dataclass(frozen=True)
class Input:
    """One coordinate of a reading: the arcsinh of a scaled number, or a category's indicator."""

    feature: str
    centre: float = 0.0
    scale: float = 1.0
    category: str | None = None

    def of(self, value: Value) -> float:
        if self.category is not None:
            return float(value == self.category)
        if value is None or isinstance(value, str | tuple) or value != value:
            return 0.0
        return float(np.arcsinh((value - self.centre) / self.scale))


@dataclass(frozen=True, eq=False)
class Scorer:
    """One measurement's likelihood, with a mean for each label and a shared covariance."""

    inputs: tuple[Input, ...]
    whitening: Floats
    means: Floats

    def point(self, values: Mapping[str, Value]) -> Floats:
        return np.array([entry.of(values.get(entry.feature)) for entry in self.inputs], float)

    def evidence(self, points: Floats) -> Floats:
        """Return the log likelihood of each label, on a new last axis."""
        distance = (((points @ self.whitening)[..., None, :] - self.means) ** 2).sum(axis=-1)
        return student_log_density(distance, len(self.inputs), _DEGREES_OF_FREEDOM)


@dataclass(frozen=True, eq=False)
class ScoringPolicy:
    """Takes the measurement with the best one-step value of information for its cost."""

    task: Task
    labels: tuple[str, ...]
    prior: Floats
    scorers: tuple[Scorer, ...]
    temper: float
    """The exponent of likelihood tempering, which allows for correlated measurements."""
    outlooks: Floats
    """The probability of sample readings under each label. Axes: measurement, reading, label."""

    def act(self, case: Case) -> Measurement | Decision:
        losses = self._posterior(case)[:, None] * self._loss
        risks = losses.sum(axis=0)
        gains = risks.min() - (losses.T @ self.outlooks.mT).min(axis=1).sum(axis=1)
        costs = np.array([case.cost(m) for m in self.task.measurements])
        if case.task.arrival_rate:
            seconds = np.array([m.duration.expected for m in self.task.measurements])
            costs += delay_cost(case, seconds)
        tolerance = 1e-9 * risks.min()
        value = np.where(gains > costs + tolerance, gains / (costs + tolerance + 1e-300), 0)
        if value.any():
            return self.task.measurements[int(value.argmax())]
        return Decision(self.task.labels[int(risks.argmin())])

    def probabilities(self, case: Case) -> Floats:
        known = dict(zip(self.labels, self._posterior(case).tolist(), strict=True))
        return np.array([known.get(label, 0.0) for label in self.task.labels])

    def _posterior(self, case: Case) -> Floats:
        evidence = np.zeros(len(self.prior))
        for reading in case.readings:
            if any(value is not None for value in reading.values.values()):
                scorer = self._scorer_of[reading.measurement]
                evidence += scorer.evidence(scorer.point(reading.values))
        return np.asarray(softmax(np.log(self.prior) + self.temper * evidence))

    @cached_property
    def _loss(self) -> Floats:
        return self.task.loss(self.labels)

    @cached_property
    def _scorer_of(self) -> dict[str, Scorer]:
        return dict(zip(self.task.by_name, self.scorers, strict=True))
