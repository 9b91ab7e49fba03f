"""Fits a mixture of Student-t components: k-means within each label, then shrunk covariances."""

from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.ensemble.imputation import Completed
from robocsl.decide.models.ensemble.student import Students

_MIN_COMPONENT_ROWS = 10
_ITERATIONS = 8
_RIDGE = 1e-3  # added to every variance, in squared scores
_PRIOR_ROWS = 0.3  # the weight of the overall mean in a component's


@dataclass(frozen=True)
class MixtureShape:
    """One Student-t expert's hyperparameters."""

    size: int
    """The most components for each label."""
    pooled_rows: float
    """The weight of the pooled covariance in each component's, in rows. If infinite, all share it,
    as in linear discriminant analysis."""
    shrinkage: float
    """The least weight of its diagonal in the pooled covariance."""


def fit_students(
    data: Completed, shape: MixtureShape, expert: int, rng: np.random.Generator
) -> Students:
    members = []
    for label in np.unique(data.labels).tolist():
        rows = np.flatnonzero(data.labels == label)
        cluster = _k_means(
            data.scores[rows], min(shape.size, len(rows) // _MIN_COMPONENT_ROWS), rng
        )
        members += [rows[cluster == number] for number in np.unique(cluster)]
    counts = np.array([len(rows) for rows in members], float)
    means = np.array([data.scores[rows].sum(axis=0) for rows in members])
    means /= counts[:, None] + _PRIOR_ROWS
    residuals = [data.scores[rows] - mean for rows, mean in zip(members, means, strict=True)]

    every, identity = np.concatenate(residuals), np.eye(means.shape[1])
    freedom = max(len(every) - len(members), 0) + 1
    pooled = (every.T @ every + 0.5 * identity) / freedom + data.doubt
    shrinkage = max(shape.shrinkage, 4 / (4 + freedom))
    pooled = (1 - shrinkage) * pooled + shrinkage * pooled * identity
    covariances, covariance_of = pooled[None], np.zeros(len(members), int)
    if np.isfinite(shape.pooled_rows):
        scatter = np.array([own.T @ own + len(own) * data.doubt for own in residuals])
        total = counts[:, None, None] + shape.pooled_rows
        covariances = (scatter + shape.pooled_rows * pooled) / total
        covariance_of = np.arange(len(members))
    labels = data.labels[[rows[0] for rows in members]]
    components = Components.of_mixture(labels, counts, expert)
    return Students(components, means, covariances + _RIDGE * identity, covariance_of)


def _k_means(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    cluster = np.zeros(len(points), int)
    centres = points[rng.permutation(len(points))[:count]]
    for _ in range(_ITERATIONS if count > 1 else 0):
        cluster = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = np.eye(count)[cluster].T
        centres = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return cluster
