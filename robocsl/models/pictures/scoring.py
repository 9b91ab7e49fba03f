"""Scores how much a picture resembles each kind, from the pictures that were taught.

Vectors are first whitened by their covariance S within kinds, which plays down pose, light and
background (within-class covariance normalisation; Hatch et al. 2006):

    z = unit((S + mean(diag S) I)^(-1/2) x)

Kernel ridge regression on the kinds' indicators Y then tells the kinds apart:

    k(z, Z) (k(Z, Z) + λ I)^-1 Y,  where k(a, b) = exp(a·b - 1)

That says only which kind is nearest. So where a case may be of a new kind, most of the score is
instead the cosine of z to the kind's mean.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.core.arrays import Floats, Ints

_RIDGE = 0.1
_COSINE_SHARE = 0.75
_SHORTFALL = 0.16
"""With n lessons, a kind's cosine is about this much over n too low: they show only some poses."""


class Scorer:
    def __init__(self, vectors: NDArray[Any], kinds: Ints, lessons: Ints, is_open: bool) -> None:
        """`kinds` has each vector's kind, and `lessons` how many each kind has had."""
        from scipy import linalg  # slow to import

        self.vectors, self.kinds, self.lessons = vectors, kinds, lessons
        self._cosine_share = _COSINE_SHARE * is_open
        points, members = unit(vectors), np.eye(len(lessons), dtype=np.float32)[kinds]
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
        """The scores. Axes: vector, kind."""
        points = unit(unit(vectors) @ self._whitening)
        ridge = np.exp(points @ self._points.T - 1) @ self._coefficients
        cosines = points @ self._means.T + _SHORTFALL / np.maximum(self.lessons, 1)
        return np.asarray(ridge + self._cosine_share * (cosines - ridge))


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    """The vectors at length 1. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-30), np.float32)
