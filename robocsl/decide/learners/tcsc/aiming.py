"""Aims each step of a bisection where it best separates the labels that are still in doubt.

The next threshold is the one with most mutual information about the label, with "a new kind"
counted as one more label. The bisection stops once even the exact value would save less than a
step costs.
"""

from dataclasses import replace

import numpy as np
from scipy.special import entr

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.models.mixture.fitted import FittedMixture
from robocsl.decide.task import Measurement

_CELLS = 32
"""The thresholds that are compared divide the present bounds into this many."""
_STEPS = 7
"""A whole bisection takes about this many."""


def aimed(measurement: Measurement, case: Case, mixture: FittedMixture) -> Measurement:
    """The measurement with a guide, if it is of one number that the mixture has learned."""
    name, task = measurement.name, case.task
    if name in case.taken or measurement.side or mixture.mass_between(name, np.zeros(2)) is None:
        return measurement
    weights, step_cost = mixture.belief(case).weights, case.cost(measurement) / _STEPS
    labels = mixture.label_probabilities(task.labels)
    loss = labels @ task.decision_loss
    classes = np.pad(labels, ((0, 0), (0, 1)))
    classes[-1] = np.eye(len(task.labels) + 1)[-1]

    def guide(low: float, high: float) -> float | None:
        edges = np.linspace(low, high, _CELLS + 1)
        mass = mixture.mass_between(name, edges)
        assert mass is not None
        total = mass.sum(axis=0)
        joint = mass / total * weights * total**mixture.tempering_exponent
        joint /= joint.sum()
        risks = joint @ loss
        if risks.sum(axis=0).min() - risks.min(axis=1).sum() < step_cost:
            return None
        below = np.cumsum(joint @ classes, axis=0)
        left = _entropy(below[:-1]) + _entropy(np.maximum(below[-1] - below[:-1], 0))
        return float(edges[1 + left.argmin()])

    return replace(measurement, guide=guide)


def _entropy(joint: Floats) -> Floats:
    """The entropy of each row, times the row's total."""
    return np.asarray(entr(joint).sum(axis=1) - entr(joint.sum(axis=1)))
