"""Assigns examples to clusters. A label may have several, such as upright and flat boxes."""

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.mixture.fitting import fit
from robocsl.decide.models.mixture.moments import moments
from robocsl.decide.models.mixture.samples import Samples
from robocsl.decide.models.mixture.splitting import NEW_CLUSTER_WEIGHT, splitter_of

MAX_EXTRA_CLUSTERS = 24
"""The most clusters beyond one for each label."""
_MAX_SPLIT_ROUNDS = 4


def assign_clusters(readings: Samples, labels: Ints, measurements: int) -> Ints:
    """Each example's cluster. Starts from one for each label, and splits while evidence rises."""
    samples = readings.without_repeats
    _, assigned = np.unique(labels, return_inverse=True)
    max_clusters = assigned.max() + 1 + MAX_EXTRA_CLUSTERS
    table = np.full((len(labels), measurements, samples.values.shape[1]), np.nan)
    table[samples.example, samples.measurement] = samples.values
    for _ in range(_MAX_SPLIT_ROUNDS):
        count = before = int(assigned.max()) + 1
        where = samples.measurement, assigned[samples.example], (measurements, count)
        splitter = splitter_of(table, assigned, moments(samples.values, *where))
        for cluster in range(before):
            _, *others = splitter.parts(np.flatnonzero(assigned == cluster))
            for part in others[: max_clusters - count]:
                assigned[part] = count
                count += 1
        if count == before:
            break
        assigned = _reassign(samples, labels, assigned, measurements)
    return assigned


def likeliest_cluster(evidence: Floats, counts: Floats, same_label: Bools, may_be_new: bool) -> int:
    """The cluster for one more example. The last entry of `evidence` is for a new cluster."""
    if not same_label.any():
        return len(counts)
    prior = np.append(np.log(counts), np.log(NEW_CLUSTER_WEIGHT))
    return int(np.where(np.append(same_label, may_be_new), evidence + prior, -np.inf).argmax())


def _reassign(samples: Samples, labels: Ints, assigned: Ints, measurements: int) -> Ints:
    """Move each example to the likeliest cluster of its label, as in one step of hard EM."""
    counts = np.bincount(assigned)
    label_of = np.zeros(len(counts), int)
    label_of[assigned] = labels
    scores = fit(samples, assigned, measurements).evidence_by_example(samples, len(labels))
    scores = np.where(label_of == labels[:, None], scores + np.log(counts), -np.inf)
    return np.unique(scores.argmax(axis=1), return_inverse=True)[1]
