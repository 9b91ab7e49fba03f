"""Fits the bins of numeric columns, by minimum label entropy or by equal frequency."""

from collections.abc import Callable

import numpy as np
from scipy.special import xlogy

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.discretisation import Bins, Discretiser
from robocsl.decide.table import Column, Table, distinct, numbered
from robocsl.decide.task import Task
from robocsl.errors import InputError

_MAX_OUTCOMES = 2000
"""The most outcomes that one measurement may have."""
_CANDIDATE_BUDGET = 2e6
"""Divided by the number of rows, this is how many cuts are tried. A small table tries all."""
_MIN_CANDIDATES, _MAX_CANDIDATES = 64, 1000
_MAX_THRESHOLDS, _THRESHOLD_CANDIDATES = 4, 128
_MAX_SUPERVISED_LABELS = 8
"""With more labels than this, thresholds are everywhere, and slow to find."""

Cutter = Callable[[Floats, Ints], Floats]
"""Chooses a column's cut points from its values and their labels."""


def fit_discretisers(task: Task, table: Table, cut: Cutter) -> tuple[Discretiser, ...]:
    _, labels = numbered(table.labels)
    discretisers = tuple(
        _combine(tuple(_fit_bins(f, table.columns[f], labels, cut) for f in m.features), table)
        for m in task.measurements
    )
    for measurement, discretiser in zip(task.measurements, discretisers, strict=True):
        _refuse_too_many(measurement.name, discretiser.count)
    return discretisers


def refuse_identifiers(task: Task, table: Table) -> None:
    """Refuse a measurement that is one column of very many different texts."""
    for measurement in task.measurements:
        column = table.columns[measurement.features[0]]
        if len(measurement.features) == 1 and column.dtype == object:
            _refuse_too_many(measurement.name, len(distinct(column)))


def _refuse_too_many(measurement: str, outcomes: int) -> None:
    if outcomes > _MAX_OUTCOMES:
        raise InputError(
            f"measurements.{measurement}: {outcomes:,} distinct outcomes are "
            f"more than the limit of {_MAX_OUTCOMES:,}; leave it out, or group its values"
        )


def _combine(bins: tuple[Bins, ...], table: Table) -> Discretiser:
    """Several features give an outcome for each combination of bins that the rows hold."""
    if len(bins) == 1:
        return Discretiser(bins)
    rows = np.column_stack([b.of_column(table.columns[b.feature]) for b in bins])
    return Discretiser(bins, tuple(map(tuple, np.unique(rows, axis=0).tolist())))


def _fit_bins(feature: str, column: Column, labels: Ints, cut: Cutter) -> Bins:
    if column.dtype == object:
        return Bins(feature, None, distinct(column), None in column.tolist())
    present = ~np.isnan(column)
    if not present.any():
        return Bins(feature, has_gaps=True)
    cuts = cut(column[present], labels[present])
    return Bins(feature, tuple(cuts.tolist()), has_gaps=not present.all())


def min_entropy_cuts(
    values: Floats,
    labels: Ints,
    bins: int,
    min_bins: int | None = None,
    candidates: int | None = None,
) -> Floats:
    """The cuts into `bins` non-empty ranges with the least entropy, by dynamic programming.

    With `min_bins`, each range beyond that many must lower the total description length (MDL).

    >>> min_entropy_cuts(np.array([1.0, 2, 3, 4, 5, 6]), np.array([0, 0, 1, 1, 1, 0]), 3)
    array([2.5, 5.5])
    """
    levels, rank = np.unique(values, return_inverse=True)
    between = _midpoints(levels)
    if len(levels) <= (min_bins or bins):
        return between
    classes = labels.max() + 1
    counts = np.bincount(rank * classes + labels, minlength=len(levels) * classes)
    below = np.vstack([np.zeros(classes), counts.reshape(-1, classes).cumsum(axis=0)])
    edges = _candidate_edges(below.sum(axis=1), bins, candidates)
    below = below[edges]

    inside = np.maximum(below.sum(axis=1) - below.sum(axis=1)[:, None], 0)
    entropy = xlogy(inside, inside)
    for of_class in below.T:
        inside = np.maximum(of_class - of_class[:, None], 0)
        entropy -= xlogy(inside, inside)
    # Rounding makes ties exact, so that they fall the same way whatever the labels' order.
    entropy = np.where(edges[:, None] < edges, entropy.round(7), np.inf)
    best, previous = entropy[0], []
    mdl_penalty = np.log(len(levels)) + (classes - 1) * np.log(len(values)) / 2
    for count in range(2, bins + 1):
        totals = best[:, None] + entropy
        if count > (min_bins or bins) and not totals[:, -1].min() + mdl_penalty < best[-1]:
            break
        previous.append(totals.argmin(axis=0))
        best = totals.min(axis=0)
    chosen = [len(edges) - 1]
    for step in reversed(previous):
        chosen.append(step[chosen[-1]])
    return between[edges[chosen[:0:-1]] - 1]


def equal_frequency_cuts(values: Floats, bins: int) -> Floats:
    """Cuts into at most `bins` ranges of about as many rows each. A common value gets its own.

    >>> equal_frequency_cuts(np.array([0.0] * 8 + [1, 2, 3, 4]), 3)
    array([0.5, 2.5])
    """
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= bins:
        return _midpoints(levels)
    # No value may weigh more than a bin, or the bins that it spans would be lost.
    weights = counts.astype(float)
    for _ in range(4 * bins):
        if weights.max() <= (limit := weights.sum() / bins):
            break
        weights = np.minimum(weights, limit)
    below = weights.cumsum()[:-1] / weights.sum()
    nearest = np.abs(below - np.arange(1, bins)[:, None] / bins).argmin(axis=1)
    return np.asarray(_midpoints(levels)[np.unique(nearest)])


def mixed_cuts(values: Floats, labels: Ints, bins: int, supervised: bool = True) -> Floats:
    """Equal-frequency cuts, with the nearest moved to each threshold at which the labels change.

    >>> mixed_cuts(np.arange(100.0), (np.arange(100) > 89).astype(int), 4)
    array([24.5, 49.5, 74.5, 89.5])
    """
    cuts = equal_frequency_cuts(values, bins)
    has_every_cut = len(cuts) + 1 == len(np.unique(values))
    if not supervised or has_every_cut or labels.max() >= _MAX_SUPERVISED_LABELS:
        return cuts
    sharp = min_entropy_cuts(values, labels, _MAX_THRESHOLDS + 1, 1, _THRESHOLD_CANDIDATES)
    ordered, sharp = np.sort(values), _refined(sharp, values, labels)
    apart = np.abs(ordered.searchsorted(cuts)[:, None] - ordered.searchsorted(sharp))
    return np.union1d(cuts[(apart > len(values) / bins / 2).all(axis=1)], sharp)


def _refined(cuts: Floats, values: Floats, labels: Ints) -> Floats:
    """Move each cut to the best place between its neighbours, which may have been no candidate."""
    levels, level = np.unique(values, return_inverse=True)
    classes = labels.max() + 1
    counts = np.bincount((level + 1) * classes + labels, None, (len(levels) + 1) * classes)
    below = counts.reshape(-1, classes).cumsum(axis=0).T
    edges = [0, *levels.searchsorted(cuts, "right").tolist(), len(levels)]
    for index in range(1, len(edges) - 1):
        low, high = edges[index - 1], edges[index + 1]
        inner = below[:, low + 1 : high]
        entropy = total_entropy(inner - below[:, [low]]) + total_entropy(below[:, [high]] - inner)
        edges[index] = low + 1 + int(entropy.argmin())
    return np.asarray(_midpoints(levels)[np.array(edges[1:-1], int) - 1])


def total_entropy(counts: Floats | Ints) -> Floats:
    """The entropy of the labels on the first axis, times their number."""
    total = counts.sum(axis=0)
    return np.asarray(xlogy(total, total) - xlogy(counts, counts).sum(axis=0))


def _midpoints(levels: Floats) -> Floats:
    """A cut between each pair of neighbours, even if no number lies strictly between them."""
    middle = levels[:-1] / 2 + levels[1:] / 2
    return np.where(middle < levels[1:], middle, levels[:-1])


def _candidate_edges(rows_below: Floats, bins: int, candidates: int | None) -> Ints:
    """The bin edges to try, spread over both rows and distinct values so that tails get some."""
    budget = np.clip(_CANDIDATE_BUDGET / rows_below[-1], _MIN_CANDIDATES, _MAX_CANDIDATES)
    limit = max(candidates or int(budget), 2 * bins + 2)
    if len(rows_below) <= limit:
        return np.arange(len(rows_below))
    by_rows = np.searchsorted(rows_below, np.linspace(0, rows_below[-1], limit // 2))
    return np.union1d(by_rows, np.linspace(0, len(rows_below) - 1, limit // 2).astype(int))
