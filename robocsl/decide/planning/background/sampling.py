"""Simulates the results that are still to come, since their combinations are too many to list."""

from copy import copy
from functools import cache
from typing import Self

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.interface import Forecast
from robocsl.decide.planning.online import information

_SAMPLES = 32


class SampledResults:
    """Samples of a forecast's results, each with the belief that it would lead to."""

    def __init__(self, forecast: Forecast, measurements: Ints) -> None:
        self._forecast = forecast
        weights = forecast.weights / forecast.weights.sum()
        # A rare label may hold most of the risk, so it is sampled more often, and weighted less.
        of_label = forecast.labels @ (weights @ forecast.labels)
        proposal = weights / np.sqrt(of_label + 1e-30)
        order = np.argsort(forecast.labels.argmax(axis=1), kind="stable")
        places = (np.arange(_SAMPLES) + 0.5) / _SAMPLES * proposal.sum()
        self._sources = order[proposal[order].cumsum().searchsorted(places)]
        self._weights, self._proposal = weights, proposal / proposal.sum()
        self._likelihood = np.ones((1, len(weights)))
        """Of each sample's results. Axes: sample, component."""
        for index in measurements.tolist():
            self._likelihood = self._after(index)

    def with_result(self, index: int) -> Self:
        results = copy(self)
        results._likelihood = self._after(index)
        return results

    def risk(self, loss: Floats) -> float:
        """The expected error cost of deciding once the results have come."""
        return float((self._joint @ self._forecast.labels @ loss).min(axis=1).sum())

    def worth(self, likelihood: Floats, loss: Floats) -> Floats:
        """What each measurement would be worth then, as `online.step` defines it."""
        components, count, outcomes = likelihood.shape
        by_label = (self._forecast.labels.T[:, None] * self._joint).astype(np.float32)
        joint = (by_label @ likelihood.reshape(components, -1)).astype(float)
        joint = joint.reshape(len(joint), -1, outcomes)  # label, sample and measurement, outcome
        risks = (by_label.sum(axis=2).T @ loss).min(axis=1, keepdims=True)
        saved = (1 - 1e-5) * risks - information.risk_left(joint, loss).reshape(-1, count)
        shares = information.entropy_removed(joint * information.stakes(loss)[:, None, None])
        return np.asarray(np.maximum(risks * shares.reshape(-1, count), saved).sum(axis=0))

    def as_one_measurement(self) -> tuple[Floats, Floats]:
        """The components' weights, and their likelihoods of the samples as outcomes."""
        joint = self._joint.T + 1e-200
        return joint.sum(axis=1), joint / joint.sum(axis=1, keepdims=True)

    @property
    def _joint(self) -> Floats:
        """P(sample, component), by importance weighting."""
        joint = self._likelihood * self._weights / (self._likelihood @ self._proposal)[:, None]
        return np.asarray(joint / joint.sum())

    def _after(self, index: int) -> Floats:
        table = self._forecast.likelihood[:, index]
        below = table[self._sources].cumsum(axis=1)
        outcomes = (below < _uniform(index)[:, None] * below[:, -1:]).sum(axis=1)
        likelihood = self._likelihood * (table[:, outcomes].T + 1e-30)
        return np.asarray(likelihood / likelihood.max(axis=1, keepdims=True))


@cache
def _uniform(seed: int) -> Floats:
    """Stratified, and the same for every case, so that a policy has no randomness of its own."""
    return (np.random.default_rng(seed).permutation(_SAMPLES) + 0.5) / _SAMPLES
