"""Continuous readings as the few outcomes that a planner can branch on."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri

from robocsl.core.arrays import Floats, Ints
from robocsl.core.task import Task
from robocsl.learn.mixture import Mixture
from robocsl.learn.tcsc.prototypes import Prototypes

_POINTS = 128
"""Imagined readings of each measurement, shared among the prototypes."""
_LEAST_POINTS = 8
_MOST_OUTCOMES = 24


@dataclass(frozen=True)
class Outlook:
    """An outcome is the prototype that a reading resembles most, and how clearly."""

    likelihood: Floats
    outcomes: Ints

    def model(self, belief: Floats, task: Task, labels: list[str]) -> Mixture:
        return Mixture(belief, self.likelihood, self.outcomes, losses(task, labels))


def losses(task: Task, labels: list[str]) -> Floats:
    """Of each decision, asking last, for each prototype and for a new kind with any label."""
    loss = np.vstack([task.loss(labels), task.loss(task.labels).mean(axis=0)])
    if task.ask_cost is None:
        return loss
    return np.column_stack([loss, np.full(len(loss), task.weights.error * task.ask_cost)])


def outlook(prototypes: Prototypes) -> Outlook:
    measurements, kinds, width = prototypes.mean.shape
    each = max(_LEAST_POINTS, _POINTS // kinds)
    deviation = np.sqrt(prototypes.noise + prototypes.doubt)[:, :, None]
    points = prototypes.mean[:, :, None] + deviation * _scores(kinds, each, width)
    likelihood = prototypes.likelihood(points.reshape(measurements, kinds * each, width))
    # The points come from all prototypes alike, so each counts for its share of the density.
    share = likelihood / likelihood.sum(axis=2, keepdims=True)

    grades = max(1, _MOST_OUTCOMES // (2 * kinds))
    top = share.max(axis=2)
    doubt = np.floor(-np.log2(np.maximum(1 - top, 1e-9)) * grades / 6)
    outcome = share.argmax(axis=2) * grades + np.minimum(doubt, grades - 1).astype(int)
    table = (outcome[:, None] == np.arange(kinds * grades)[:, None]).astype(float) @ share
    table /= table.sum(axis=1, keepdims=True)
    occurs = table.any(axis=2)
    return Outlook(table[occurs].T, occurs.sum(axis=1))


@cache
def _scores(kinds: int, each: int, width: int) -> Floats:
    """Standard normal points, evenly spread along every axis."""
    quantiles = np.tile(ndtri((np.arange(each) + 0.5) / each)[:, None], (kinds, 1, width))
    return np.random.default_rng(0).permuted(quantiles / max(quantiles.std(), 1e-9), axis=1)
