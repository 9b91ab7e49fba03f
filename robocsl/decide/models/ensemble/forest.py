"""Fits a random forest as a generative model (Correia, Peharz and de Campos 2020).

Each tree is a mixture, with a component for each leaf and label. Its histograms are shrunk toward
its parent's and cut to the leaf's box, so that it can follow sharp thresholds.
"""

import heapq
from dataclasses import dataclass, field

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.binning import total_entropy
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.ensemble.encoding import UNKNOWN
from robocsl.decide.models.ensemble.histograms import BinnedRows, Histograms, normalised, shrunk

_PARENT_ROWS = 20.0
"""The weight of the parent's histograms in a node's, in rows."""
_LEAK = 0.01
"""The share of a component that ignores its box, so that no reading rules a label out."""
_MIN_LEAF_ROWS = 4
_MIN_GAIN = 2.0  # nats over all of a node's rows
_COLUMN_SHARE = 0.5  # of the columns, tried at each node


@dataclass(order=True)
class _Node:
    priority: float
    rows: Ints = field(compare=False)
    labels: Ints = field(compare=False)
    histograms: Floats = field(compare=False)
    costs: Floats = field(compare=False)
    split: tuple[int, int] = field(compare=False, default=(0, 0))


def fit_tree(
    data: BinnedRows,
    costs: Floats,
    measurement_of: Ints,
    max_components: int,
    expert: int,
    rng: np.random.Generator,
) -> Histograms:
    """Grow best first, by information gain for cost. `costs` are those of each column."""
    # The structure sees a bootstrap sample, and the histograms all the rows.
    copies = rng.poisson(size=len(data.codes))
    floor = float(costs.mean()) or 1.0

    def node(rows: Ints, labels: Ints, prior: Floats, costs: Floats) -> _Node:
        present, groups = np.unique(data.labels[rows], return_inverse=True)
        histograms = prior[np.searchsorted(labels, present)]
        if len(rows) < len(data.codes):
            counts = data.counts(rows, groups, len(present))
            histograms = shrunk(counts, histograms, _PARENT_ROWS)
        sample = rows.repeat(copies[rows]), groups.repeat(copies[rows])
        gain, split = _best_split(data, *sample, len(present), costs + floor, rng)
        return _Node(-gain, rows, present, histograms, costs, split)

    leaves = [node(np.arange(len(data.codes)), np.arange(len(data.by_label)), data.by_label, costs)]
    size = len(leaves[0].labels)
    while leaves[0].priority < -_MIN_GAIN and size + len(leaves[0].labels) <= max_components:
        parent = heapq.heappop(leaves)
        column, last = parent.split
        below = _goes_below(data, parent, rng)
        paid = np.where(measurement_of == measurement_of[column], 0, parent.costs)
        box = np.arange(data.by_label.shape[2]) <= last
        for rows, inside in ((parent.rows[below], box), (parent.rows[~below], ~box)):
            prior = parent.histograms.copy()
            prior[:, column] = normalised(prior[:, column] * inside)
            heapq.heappush(leaves, child := node(rows, parent.labels, prior, paid))
            size += len(child.labels)
        size -= len(parent.labels)

    labels = np.concatenate([leaf.labels for leaf in leaves])
    sizes = np.concatenate([np.bincount(data.labels[leaf.rows])[leaf.labels] for leaf in leaves])
    histograms = np.concatenate([leaf.histograms for leaf in leaves])
    histograms = (1 - _LEAK) * histograms + _LEAK * data.by_label[labels]
    return Histograms(Components.of_mixture(labels, sizes.astype(float), expert), histograms)


def _best_split(
    data: BinnedRows, rows: Ints, groups: Ints, count: int, costs: Floats, rng: np.random.Generator
) -> tuple[float, tuple[int, int]]:
    """The gain of the best split, with its column and the last bin below it."""
    if count < 2 or len(rows) < 2 * _MIN_LEAF_ROWS:
        return 0.0, (0, 0)
    tried = max(int(_COLUMN_SHARE * len(costs)), min(len(costs), 3))
    columns = rng.permutation(len(costs))[:tried]
    below = data.counts(rows, groups, count, columns).cumsum(axis=2)
    above = below[:, :, -1:] - below
    entropy = total_entropy(below)
    gains = entropy[:, -1:] - entropy - total_entropy(above)
    gains[np.minimum(below.sum(axis=0), above.sum(axis=0)) < _MIN_LEAF_ROWS] = 0
    scores = np.where(gains > _MIN_GAIN, gains / costs[columns, None], 0)
    column, last = np.unravel_index(scores.argmax(), scores.shape)
    return float(gains[column, last]), (int(columns[column]), int(last))


def _goes_below(data: BinnedRows, parent: _Node, rng: np.random.Generator) -> Bools:
    """A row that lacks the column goes to either side, as often as others of its label do."""
    column, last = parent.split
    codes = data.codes[parent.rows, column]
    shares = parent.histograms[:, column, : last + 1].sum(axis=1)
    chance = shares[np.searchsorted(parent.labels, data.labels[parent.rows])]
    return np.asarray(np.where(codes == UNKNOWN, rng.random(len(codes)) < chance, codes <= last))
