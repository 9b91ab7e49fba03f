"""Calibrates the mixture on held-out examples, in two ways.

The model treats measurements as independent, so the likelihood is tempered. Where kinds overlap, a
cluster holds several of them, so its first few readings of a measurement do not speak for it.
With n readings, its mean is given a further standard deviation of `spread` / n times the noise's.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from robocsl.arrays import Ints
from robocsl.decide.models.likelihood import EXPONENTS, MIN_PROBABILITY, best_tempering
from robocsl.decide.models.mixture.fitting import fit
from robocsl.decide.models.mixture.samples import Samples

_SPREADS = (0.0, 2.0, 4.0, 8.0)
_FOLDS = 4
_MIN_EXAMPLES = 8
"""With fewer examples, there is no tempering."""


class Tempering(NamedTuple):
    exponent: float = 1.0
    spread: float = 0.0


def fit_tempering(
    readings: Samples, cluster_of: Ints, labels: Ints, measurements: int
) -> Tempering:
    """The tempering with the least cross-validated log loss on the labels."""
    if len(labels) < _MIN_EXAMPLES:
        return Tempering()
    samples, fold_of = readings.without_repeats, np.arange(len(labels)) % _FOLDS
    is_right = labels[:, None] == labels[np.unique(cluster_of, return_index=True)[1]]
    scores = np.zeros((len(EXPONENTS), len(_SPREADS)))
    for fold in range(_FOLDS):
        is_held, counts = fold_of[samples.example] == fold, np.bincount(cluster_of, fold_of != fold)
        train, test = (samples.take(np.flatnonzero(rows)) for rows in (~is_held, is_held))
        clusters = fit(train, cluster_of, measurements)
        # A cluster that this fold has not met is new, and the prior accounts for that.
        scored = (fold_of == fold) & (counts[cluster_of] > 0)
        for column, spread in enumerate(_SPREADS):
            evidence = clusters.widened(spread).evidence_by_example(test, len(labels))[scored]
            joint = EXPONENTS[:, None, None] * evidence + np.log(counts + 1e-9)
            right = (softmax(joint, axis=2) * is_right[scored]).sum(axis=2)
            scores[:, column] += np.log(right + MIN_PROBABILITY).sum(axis=1)
    row, column = best_tempering(scores)
    return Tempering(float(EXPONENTS[row]), _SPREADS[column])
