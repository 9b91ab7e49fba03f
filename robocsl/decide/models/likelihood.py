"""What the models' likelihoods share: Student's t density, and tempering.

A model that takes dependent readings for independent ones is overconfident. Tempering raises its
likelihood to a power β ≤ 1, which is chosen by the log loss on held-out labels.
"""

import numpy as np

from robocsl.arrays import Floats, Ints

EXPONENTS = 0.7 ** np.arange(5)
"""The candidates for β."""
MIN_PROBABILITY = 2e-3
"""It is added to each held-out probability, so that one wrong label cannot settle a choice."""

_STEP_PENALTY = 0.3
"""The prior log odds against each step from no tempering."""


def student_log_density(
    distance: Floats, dimensions: Floats | Ints | int, freedom: Floats | float
) -> Floats:
    """-(v + d) / 2 log(1 + Δ / v) at squared Mahalanobis distance Δ, without the normaliser."""
    return np.asarray(-(freedom + dimensions) / 2 * np.log1p(distance / freedom))


def best_tempering(log_likelihoods: Floats) -> tuple[int, ...]:
    """The most probable cell of a grid of candidates. Each axis begins with no tempering."""
    scores = log_likelihoods - _STEP_PENALTY * np.indices(log_likelihoods.shape).sum(axis=0)
    return tuple(map(int, np.unravel_index(scores.argmax(), scores.shape)))
