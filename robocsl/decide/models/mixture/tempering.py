"""Likelihood tempering: posterior ∝ prior * likelihood ** β, with β ≤ 1.

The model treats measurements as independent. Where they are not, β = 1 makes it overconfident.
"""

import numpy as np
from scipy.special import softmax

from robocsl.arrays import Ints
from robocsl.decide.models.mixture.clustering import evidence_by_example
from robocsl.decide.models.mixture.fitting import fit
from robocsl.decide.models.mixture.samples import Samples

_EXPONENTS = 0.8 ** np.arange(9)
"""The candidates for β."""
_STEP_PENALTY = 1.0
"""The prior log odds against each step down in β."""
_FOLDS = 4
_MIN_EXAMPLES = 12
"""With fewer examples, β is 1."""
_MIN_PROBABILITY = 1e-3
"""This bounds the log loss, so that one wrong label cannot decide β."""


def fit_tempering(readings: Samples, cluster_of: Ints, labels: Ints, measurements: int) -> float:
    """The exponent β with the least cross-validated log loss on the labels."""
    if len(labels) < _MIN_EXAMPLES:
        return 1.0
    samples, fold_of = readings.without_repeats, np.arange(len(labels)) % _FOLDS
    label_of = labels[np.unique(cluster_of, return_index=True)[1]]
    scores = -_STEP_PENALTY * np.arange(len(_EXPONENTS))
    for fold in range(_FOLDS):
        held_out = fold_of[samples.example] == fold
        fitted = fit(samples.take(np.flatnonzero(~held_out)), cluster_of, measurements)
        evidence = evidence_by_example(fitted, samples.take(np.flatnonzero(held_out)), len(labels))
        counts = np.bincount(cluster_of, fold_of != fold)
        # Nearly new clusters are left out, because the prior accounts for them.
        scored = (fold_of == fold) & (counts[cluster_of] > 1)
        joint = _EXPONENTS[:, None, None] * evidence[scored] + np.log(counts + 1e-9)
        right = (softmax(joint, axis=2) * (labels[scored, None] == label_of)).sum(axis=2)
        scores += np.log(right + _MIN_PROBABILITY).sum(axis=1)
    return float(_EXPONENTS[scores.argmax()])
