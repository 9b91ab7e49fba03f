"""Fills in the scores that were not measured, by EM for Gaussians with one shared covariance."""

from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Bools, Floats, Ints

_ITERATIONS = 3
_PRIOR_ROWS = 4.0
"""The weight of the prior, under which the columns are uncorrelated, in rows."""
_RIDGE = 0.02
_MAX_WORK = 2e9
"""In multiplications. With more than this to do, a gap is filled with its label's mean."""


@dataclass(frozen=True)
class Completed:
    scores: Floats
    labels: Ints
    doubt: Floats
    """The mean covariance of the true scores about the ones that were filled in."""


def complete(scores: Floats, labels: Ints) -> Completed:
    """`scores` has NaN where a value is missing. Axes: row, column."""
    known, width = ~np.isnan(scores), scores.shape[1]
    if known.all():
        return Completed(scores, labels, np.zeros((width, width)))
    members = np.eye(labels.max() + 1)[labels].T
    means = members @ np.where(known, scores, 0) / (members @ known + 0.5)
    residuals = np.where(known, scores - means[labels], 0)
    covariance = _pairwise_covariance(residuals, known)
    filled, doubt = (
        means[labels] + residuals,
        np.diag(covariance.diagonal() * (~known).mean(axis=0)),
    )
    work = (known.sum(axis=1)[~known.all(axis=1)] ** 3.0).sum()
    for _ in range(_ITERATIONS if work < _MAX_WORK else 0):
        covariance += _RIDGE * np.eye(width)
        residuals, doubt = _conditional(
            np.where(known, scores - means[labels], 0), known, covariance
        )
        filled = means[labels] + residuals
        means = members @ filled / (members.sum(axis=1, keepdims=True) + 0.5)
        residuals = filled - means[labels]
        covariance = residuals.T @ residuals / len(scores) + doubt
    return Completed(filled, labels, doubt)


def _pairwise_covariance(residuals: Floats, known: Bools) -> Floats:
    """Each entry comes from the rows that have both columns. EM converges sooner from here."""
    together = known.T.astype(float) @ known
    covariance = (residuals.T @ residuals + np.eye(len(together))) / (together + _PRIOR_ROWS)
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray((axes * np.maximum(variances, _RIDGE)) @ axes.T)


def _conditional(residuals: Floats, known: Bools, covariance: Floats) -> tuple[Floats, Floats]:
    """The E step. Rows with equally many known columns are solved together."""
    width, counts = len(covariance), known.sum(axis=1)
    weights, precision = np.zeros(residuals.shape), np.zeros(width * width)
    for count in np.unique(counts[(counts > 0) & (counts < width)]).tolist():
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // 2_000_000):
            columns = np.nonzero(known[rows])[1].reshape(len(rows), count)
            cells = columns[:, :, None] * width + columns[:, None]
            inverses = np.linalg.inv(covariance.ravel()[cells])
            at = rows[:, None], columns
            weights[at] = (inverses @ residuals[at][:, :, None])[:, :, 0]
            precision += np.bincount(cells.ravel(), inverses.ravel(), width * width)
    explained = covariance @ precision.reshape(width, width) @ covariance
    doubt = ((counts < width).sum() * covariance - explained) / len(residuals)
    return np.where(known, residuals, weights @ covariance), doubt
