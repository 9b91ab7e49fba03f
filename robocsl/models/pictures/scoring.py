"""Scores how much a picture resembles each kind, from the pictures that were taught.

Vectors are first whitened by their covariance S within kinds, which plays down pose, light and
background (within-class covariance normalisation; Hatch et al. 2006):

    z = unit((S + mean(diag S) I)^(-1/2) x)

A kind then has two scores. The cosine of z to the kind's mean is absolute, so it shows an object
of no taught kind. Kernel ridge regression on the kinds' indicators Y separates similar kinds:

    k(z, Z) (k(Z, Z) + λ I)^-1 Y,  where k(a, b) = exp(a·b - 1)
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.core.arrays import Floats, Ints

_RIDGE = 0.02
_RIDGE_OFFSET = 0.25
"""Added to the ridge score, so that both scores part known from new at about the same value."""


class Scorer:
    def __init__(self, vectors: NDArray[Any], kinds: Ints, count: int) -> None:
        """`kinds` has each vector's kind, from 0 to `count` - 1."""
        from scipy import linalg  # slow to import

        self.vectors, self.kinds = vectors, kinds
        points, members = unit(vectors), np.eye(count, dtype=np.float32)[kinds]
        means = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
        residuals = points - means[kinds]
        scatter = residuals.T @ residuals
        scatter[np.diag_indices_from(scatter)] += scatter.diagonal().mean() + 1e-9
        self._whitening = linalg.lapack.strtri(linalg.cholesky(scatter))[0]
        self._points = unit(points @ self._whitening)
        self._means = unit(members.T @ self._points)
        gram = np.exp(self._points @ self._points.T - 1)
        gram[np.diag_indices_from(gram)] += _RIDGE
        self._coefficients = linalg.cho_solve(linalg.cho_factor(gram), members)

    def __call__(self, vectors: NDArray[Any]) -> Floats:
        """The two scores. Axes: vector, kind, score."""
        points = unit(unit(vectors) @ self._whitening)
        ridge = np.exp(points @ self._points.T - 1) @ self._coefficients
        return np.stack([points @ self._means.T, ridge + _RIDGE_OFFSET], axis=-1, dtype=float)


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    """The vectors at length 1. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-30), np.float32)
