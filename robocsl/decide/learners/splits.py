"""Finds the best split of a set of examples on each feature, by information gain."""

import math
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Value
from robocsl.decide.learners.example_store import UNMEASURED, ExampleStore

GAIN_DIGITS = 9
"""Gains are rounded, so that equal ones tie whatever the order of the sums."""
_SPARSE_RATIO = 8
"""Sorting beats counting where there are this many times more bins than values."""
_SORT_OVERHEAD = 1000
"""The fixed cost of sorting, as a number of values."""


class ThresholdSide(Enum):
    """The two branches of a numeric test. A value on the threshold goes low."""

    LOW = "low"
    HIGH = "high"


Branch = ThresholdSide | str | None


@dataclass(frozen=True)
class Split:
    """A node's test. Numbers go by the threshold; each category, and None, has its own branch."""

    feature: str
    threshold: float = math.inf
    """Infinite while the examples hold too few numbers to tell apart."""

    def branch(self, value: Value) -> Branch:
        assert not isinstance(value, tuple), "a tree sees a picture only as `PictureNames` names it"
        if value is None or isinstance(value, str):
            return value
        return ThresholdSide.LOW if value <= self.threshold else ThresholdSide.HIGH

    def rows(self, store: ExampleStore, rows: Ints, branch: Branch) -> Ints:
        """The rows that take `branch`. A row that lacks the feature takes no branch."""
        codes = store.column(self.feature).take(rows)
        if branch is ThresholdSide.LOW:
            return rows.compress(store.numbers[codes] <= self.threshold)
        if branch is ThresholdSide.HIGH:
            return rows.compress(store.numbers[codes] > self.threshold)
        return rows.compress(codes == store.code(self.feature, branch))


@dataclass(frozen=True)
class ExampleSubset:
    """Some rows of the example store, with a flat list of every value that they hold."""

    rows: Ints
    value_rows: Ints
    """The row of each value."""
    keys: Ints
    """For each value, its example's label and its rank in `Splitter`'s order, as one integer."""

    def only(self, rows: Ints) -> "ExampleSubset":
        kept = np.zeros(self.rows[-1] + 1 if len(self.rows) else 0, bool)
        kept[rows] = True
        values = kept.take(self.value_rows).nonzero()[0]
        return ExampleSubset(rows, self.value_rows.take(values), self.keys.take(values))


class Splitter:
    """Scores every threshold of every feature in one sweep over the sorted values."""

    def __init__(self, store: ExampleStore) -> None:
        self.store = store
        self._order: Ints = np.zeros(0, np.int64)
        """The codes by rank: by feature, and within one, categories and then rising numbers."""
        self._rank = self._value_rows = self._codes = self._order
        self._n_log_n: Floats = np.zeros(0)
        self._rows_indexed = 0

    def all_examples(self) -> ExampleSubset:
        """All the examples. The subset is valid until the store next grows."""
        self._update_index()
        labels = self.store.labels.take(self._value_rows) + 1
        keys = labels * len(self._order) + self._rank.take(self._codes)
        return ExampleSubset(np.arange(len(self.store)), self._value_rows, keys)

    def splits(self, subset: ExampleSubset) -> "Splits":
        store, rows = self.store, subset.rows
        if not len(subset.keys):
            return Splits({}, {}, [], np.zeros(0), np.zeros(0))
        label, rank, count = self._count_pairs(subset.keys)
        codes = self._order[rank]
        numbers, columns = store.numbers[codes], store.columns[codes]
        starts, run = _runs(label * len(store.features) + columns)
        totals = np.add.reduceat(count, starts)
        steps = self._sweep(count, ~np.isnan(numbers), starts, run, totals)

        # n times a set's entropy is n log n, less the same for each label's count.
        # The entries for all labels together come first.
        pooled = int(label.searchsorted(1))
        steps[:pooled] *= -1
        by_value = np.bincount(rank, steps)[rank[:pooled]]
        starts = starts[: run[pooled]]
        bits = _running_sums(by_value, starts, run[:pooled])
        gains = (bits / len(rows)).round(GAIN_DIGITS)

        names, edges = list(store.features), [*starts.tolist(), pooled]
        best, holder_counts = np.maximum.reduceat(gains, starts).tolist(), totals.tolist()
        best_gains, runs = {}, {}
        for i, column in enumerate(columns[starts].tolist()):
            if edges[i + 1] - edges[i] > 1 or holder_counts[i] < len(rows):
                best_gains[names[column]], runs[names[column]] = best[i], i
        return Splits(best_gains, runs, edges, numbers, gains)

    def _count_pairs(self, keys: Ints) -> tuple[Ints, Ints, Ints]:
        """Each label and rank that occur together, in order, with their count.

        Label 0 stands for all labels together, and the real ones count from 1.
        """
        ranks = len(self._order)
        size = ranks * (len(self.store.label_numbers) + 1)
        if size > _SPARSE_RATIO * (len(keys) + _SORT_OVERHEAD):
            pairs, count = np.unique(np.append(keys % ranks, keys), return_counts=True)
        else:
            counts = np.bincount(keys, minlength=size)
            counts[:ranks] = counts.reshape(-1, ranks).sum(axis=0)
            pairs = (counts > 0).nonzero()[0]
            count = counts.take(pairs)
        label, rank = np.divmod(pairs, ranks)
        return label, rank, count

    def _sweep(
        self, count: Ints, is_number: Bools, starts: Ints, run: Ints, totals: Ints
    ) -> Floats:
        """How the branches' sum of n log n changes as each value in turn leaves the high branch.

        A category leaves for a branch of its own, and a number for the low one.
        """
        high = totals.cumsum()[run] - count.cumsum()
        joined = np.maximum(_running_sums(count * is_number, starts, run), count)
        bits = self._n_log_n
        steps: Floats = bits[joined] - bits[joined - count] + bits[high] - bits[high + count]
        return steps

    def _update_index(self) -> None:
        store = self.store
        new = store.codes[self._rows_indexed :]
        rows, columns = (new != UNMEASURED).nonzero()
        self._value_rows = np.append(self._value_rows, rows + self._rows_indexed)
        self._codes = np.append(self._codes, new[rows, columns])
        self._rows_indexed = len(store)
        if len(self._n_log_n) <= len(store):
            n = np.arange(2 * len(store) + 1, dtype=np.float64)
            self._n_log_n = np.log2(np.maximum(n, 1.0)) * n
        if len(self._order) < len(store.values):
            order = np.append(self._order, range(len(self._order), len(store.values)))
            # Complex numbers sort by real part, then imaginary; a stable sort is linear here.
            keys = store.columns[order].astype(complex)
            keys.imag = np.nan_to_num(store.numbers[order], nan=-math.inf)
            self._order = order[keys.argsort(kind="stable")]
            self._rank = np.empty_like(order)
            self._rank[self._order] = np.arange(len(order))


def _runs(keys: Ints) -> tuple[Ints, Ints]:
    """Where each run of equal keys starts, and the run that each key is in."""
    is_first = np.empty(len(keys), bool)
    is_first[0], is_first[1:] = True, keys[1:] != keys[:-1]
    return is_first.nonzero()[0], is_first.cumsum() - 1


def _running_sums(amounts: NDArray[Any], starts: Ints, run: Ints) -> NDArray[Any]:
    """Cumulative sums that restart at each run."""
    sums = amounts.cumsum()
    sums -= (sums - amounts)[starts][run]
    return sums


@dataclass(frozen=True)
class Splits:
    """The information gain of every candidate split at one node."""

    gains: dict[str, float]
    """Bits gained by each feature that would divide the rows, or leave some behind."""
    _runs: dict[str, int]
    _edges: list[int]
    _numbers: Floats
    _gain_after_value: Floats

    def on(self, feature: str) -> Split:
        """The feature's best split, halfway between two of its values."""
        start, stop = self._edges[self._runs[feature] :][:2]
        first = start + np.count_nonzero(np.isnan(self._numbers[start:stop]))
        if stop - first < 2:
            return Split(feature)
        best = first + self._gain_after_value[first : stop - 1].argmax()
        low, high = self._numbers[best : best + 2].tolist()
        middle = low / 2 + high / 2
        return Split(feature, middle if low <= middle < high else low)
