"""Fits latent class models by expectation maximisation (EM), each on a Bayesian bootstrap.

    P(bins | label) = Σ_k P(k | label) Π_i P(bin_i | k)

One component k for each label is naive Bayes. More find how columns depend on each other within a
label, even where no column alone tells the labels apart, which a tree would need.
"""

from collections.abc import Sequence

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.ensemble.histograms import BinnedRows, Histograms, shrunk

_LABEL_ROWS = 10.0
"""The weight of a label's own histograms in each of its components, in rows."""
_ITERATIONS = 20
_MAX_ROWS = 1000
"""The most rows that are used for one label. More would change the fit little."""


def fit_latent_classes(
    data: BinnedRows, sizes: Sequence[int], expert: int, rng: np.random.Generator
) -> list[Histograms]:
    """One mixture for each of `sizes`, with that many components for each label."""
    fit_of = np.arange(len(sizes)).repeat(sizes)
    labels = np.unique(data.labels)
    fits = [_fit_label(data, label, fit_of, rng) for label in labels.tolist()]
    counts, tables = (np.stack(part) for part in zip(*fits, strict=True))
    return [
        Histograms(
            Components.of_mixture(labels.repeat(size), counts[:, fit_of == fit].ravel(), expert),
            np.concatenate(tables[:, fit_of == fit]),
        )
        for fit, size in enumerate(sizes)
    ]


def _fit_label(
    data: BinnedRows, label: int, fit_of: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """One label's component sizes and histograms. All the fits run at once."""
    members, prior = np.flatnonzero(data.labels == label), data.by_label[label]
    rows = rng.permutation(members)[:_MAX_ROWS]
    one_hot = (data.codes[rows, :, None] == np.arange(prior.shape[1])).reshape(len(rows), -1)
    one_hot, firsts = one_hot.astype(np.float32), np.flatnonzero(np.diff(fit_of, prepend=-1))
    row_weights = rng.exponential(size=(len(firsts), len(rows)))
    row_weights = (row_weights / row_weights.mean(axis=1, keepdims=True))[fit_of]
    responsibility = rng.gamma(0.5, size=row_weights.shape) + 1e-9
    for _ in range(_ITERATIONS):
        responsibility *= row_weights / np.add.reduceat(responsibility, firsts)[fit_of]
        size = responsibility.sum(axis=1) + 0.1
        counts = (responsibility.astype(np.float32) @ one_hot).reshape(-1, *prior.shape)
        table = shrunk(counts, prior, _LABEL_ROWS)
        logs = np.log(table + 1e-30, dtype=np.float32).reshape(len(table), -1)
        score = logs @ one_hot.T + np.log(size)[:, None]
        responsibility = np.exp(np.maximum(score - np.maximum.reduceat(score, firsts)[fit_of], -30))
    return size / np.add.reduceat(size, firsts)[fit_of] * len(members), table
