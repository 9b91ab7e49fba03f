"""Turns continuous readings into the few discrete outcomes that a planner can branch on."""

from functools import cache

import numpy as np
from scipy.special import ndtri

from robocsl.arrays import Floats
from robocsl.decide.models.mixture.clusters import Clusters

_POINTS = 128
"""The number of simulated readings of each measurement, divided among the clusters."""
_MIN_POINTS_PER_CLUSTER = 8
_OUTCOME_BUDGET = 36
"""A measurement has at most this many outcomes, unless there are more clusters than that."""
_CONFIDENCE_BITS = 6
"""The confidence levels divide -log2(1 - posterior) evenly, from 0 to this."""


def outcome_likelihood(clusters: Clusters, exponent: float) -> Floats:
    """P(outcome | cluster), tempered as a reading will be. Axes: measurement, outcome, cluster.

    An outcome is the cluster that a reading resembles most, with a level of confidence.
    """
    measurements, n_clusters, width = clusters.mean.shape
    per_cluster = max(_MIN_POINTS_PER_CLUSTER, _POINTS // n_clusters)
    deviation = np.sqrt(clusters.noise + clusters.mean_variance)[:, :, None]
    points = clusters.mean[:, :, None] + deviation * _latin_hypercube(
        n_clusters, per_cluster, width
    )
    likelihood = clusters.likelihood(points.reshape(measurements, n_clusters * per_cluster, width))
    # Importance sampling: the points come from all clusters equally, so these are their weights.
    likelihood **= exponent
    share = likelihood / likelihood.sum(axis=2, keepdims=True)

    levels = max(1, _OUTCOME_BUDGET // n_clusters)
    bits = -np.log2(np.maximum(1 - share.max(axis=2), 1e-9))
    confidence = np.floor(bits * levels / _CONFIDENCE_BITS)
    outcome = share.argmax(axis=2) * levels + np.minimum(confidence, levels - 1).astype(int)
    table = (outcome[:, None] == np.arange(n_clusters * levels)[:, None]).astype(float) @ share
    return np.asarray(table / table.sum(axis=1, keepdims=True))


@cache
def _latin_hypercube(n_clusters: int, count: int, width: int) -> Floats:
    """Standard normal points, evenly spread along every axis."""
    quantiles = np.tile(ndtri((np.arange(count) + 0.5) / count)[:, None], (n_clusters, 1, width))
    return np.random.default_rng(0).permuted(quantiles / quantiles.std(), axis=1)
