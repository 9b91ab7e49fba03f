"""Scores how much a picture resembles each kind, from the pictures that were taught.

Kernel ridge regression on the kinds' indicators Y tells the kinds apart:

    k(z, Z) (k(Z, Z) + Λ)^-1 Y,  where k(a, b) = exp(a·b - 1)

The diagonal penalty Λ is in proportion to a kind's number of pictures, so that all kinds count
alike. That says only which kind is nearest. Where a case may be of a new kind, most of the score is
instead the cosine of z to the kind's mean. Vectors are then first whitened by their covariance S
within kinds, which plays down pose, light and background (Hatch et al. 2006):

    z = unit((S + mean(diag S) I)^(-1/2) x)

With no new kinds to notice, less fitting to the taught objects serves a category's new members
better: there is no whitening, and the penalty is higher.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats, Ints, unit

_OPEN_PENALTY, _CLOSED_PENALTY = 0.1, 1.0
_COSINE_SHARE = 0.75
_SHORTFALL = 0.16
"""With n lessons, a kind's cosine is about this much over n too low: they show only some poses."""


class Scorer:
    def __init__(self, vectors: NDArray[Any], kinds: Ints, lessons: Ints, is_open: bool) -> None:
        """`kinds` has each vector's kind, and `lessons` how many each kind has had."""
        from scipy import linalg  # slow to import

        self.vectors, self.kinds, self.lessons = vectors, kinds, lessons
        points, members = unit(vectors), np.eye(len(lessons), dtype=np.float32)[kinds]
        counts = members.sum(axis=0)
        self._whitening = None
        if is_open:
            residuals = points - (members.T @ points)[kinds] / counts[kinds, None]
            scatter = residuals.T @ residuals
            scatter[np.diag_indices_from(scatter)] += scatter.diagonal().mean() + 1e-9
            self._whitening = linalg.lapack.strtri(linalg.cholesky(scatter))[0]
        self._points = self._projected(vectors)
        self._means = unit(members.T @ self._points)
        gram = np.exp(self._points @ self._points.T - 1)
        shares = counts[kinds] / counts[counts > 0].mean()
        gram[np.diag_indices_from(gram)] += (_OPEN_PENALTY if is_open else _CLOSED_PENALTY) * shares
        self._coefficients = linalg.cho_solve(linalg.cho_factor(gram), members)

    def __call__(self, vectors: NDArray[Any]) -> Floats:
        """The scores. Axes: vector, kind."""
        points = self._projected(vectors)
        scores = np.exp(points @ self._points.T - 1) @ self._coefficients
        if self._whitening is not None:
            cosines = points @ self._means.T + _SHORTFALL / np.maximum(self.lessons, 1)
            scores += _COSINE_SHARE * (cosines - scores)
        return np.asarray(scores, float)

    def _projected(self, vectors: NDArray[Any]) -> NDArray[np.float32]:
        return unit(vectors if self._whitening is None else unit(vectors) @ self._whitening)
