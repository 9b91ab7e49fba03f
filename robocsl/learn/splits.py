"""The best split of a set of examples on each feature, by information gain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from robocsl.core.arrays import Bools, Floats, Ints
from robocsl.core.case import Value
from robocsl.learn.memory import UNMEASURED, Memory

GAIN_DIGITS = 10
"""Gains are rounded, so that equal ones tie whatever the order of the sums."""


class Side(Enum):
    LOW = "low"
    HIGH = "high"


Branch = Side | str | None


@dataclass(frozen=True)
class Split:
    """Numbers go low or high of the threshold; each category, and None, has its own branch."""

    feature: str
    threshold: float = math.inf
    """Infinite while the examples hold too few numbers to tell apart."""

    def branch(self, value: Value) -> Branch:
        if value is None or isinstance(value, str):
            return value
        return Side.LOW if value <= self.threshold else Side.HIGH

    def rows(self, memory: Memory, rows: Ints, branch: Branch) -> Ints:
        """Those of the rows that take a branch. One that lacks the feature takes none."""
        codes = memory.codes[:, memory.features[self.feature]].take(rows)
        if branch is Side.LOW:
            return rows.compress(memory.numbers[codes] <= self.threshold)
        if branch is Side.HIGH:
            return rows.compress(memory.numbers[codes] > self.threshold)
        return rows.compress(codes == memory.code(self.feature, branch))


class Splitter:
    """Scores every threshold of every feature in one pass over the values that the rows hold."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._order: Ints = np.zeros(0, np.int64)
        """The codes, by feature and then by value."""
        self._rank: Ints = np.zeros(0, np.int64)
        self._n_log_n: Floats = np.zeros(0)

    def splits(self, rows: Ints, features: Sequence[str]) -> "Splits":
        memory = self.memory
        self._catch_up()
        label, rank, count = self._tally(rows, [memory.features[name] for name in features])
        if not len(count):
            return Splits(memory, rank, np.zeros(0), {})
        present = np.bincount(rank) > 0
        held, value = self._order[present.nonzero()[0]], (present.cumsum() - 1)[rank]
        columns = memory.columns[held]
        starts, feature = _runs(columns)
        is_number = ~np.isnan(memory.numbers[held])

        # n times the entropy of a set is n log n less the same of each label's count.
        n_log_n = self._n_log_n
        in_all = np.bincount(value, count).astype(np.int64)
        holders, whole, parts = _sweep(n_log_n, in_all, is_number, starts, feature)
        by_label = _runs(label * len(starts) + feature[value])
        _, label_whole, label_parts = _sweep(n_log_n, count, is_number[value], *by_label)
        saved = whole - np.bincount(feature[value[by_label[0]]], label_whole)
        changes = (np.bincount(value, label_parts) - parts).cumsum()
        gains = ((saved[feature] + changes) / len(rows)).round(GAIN_DIGITS)

        divides = (np.bincount(feature) > 1) | (holders < len(rows))
        best = np.maximum.reduceat(gains, starts)[divides].tolist()
        names = list(memory.features)
        useful = [names[column] for column in columns[starts[divides]].tolist()]
        return Splits(memory, held, gains, dict(zip(useful, best, strict=True)))

    def _tally(self, rows: Ints, columns: list[int]) -> tuple[Ints, Ints, Ints]:
        """Each pair of a label and a value's rank that occurs, in order, with its count."""
        memory, ranks = self.memory, len(self._order)
        codes = memory.codes.T[columns].take(rows, axis=1)
        keys = (self._rank.take(codes) + ranks * memory.labels[rows]).ravel()
        if len(keys) < ranks * len(memory.label_numbers):
            pairs, counts = np.unique(keys, return_counts=True)
        else:
            counts = np.bincount(keys)
            pairs = counts.nonzero()[0]
            counts = counts[pairs]
        label, rank = np.divmod(pairs, ranks)
        measured = rank != self._rank[UNMEASURED]
        return label[measured], rank[measured], counts[measured]

    def _catch_up(self) -> None:
        memory = self.memory
        if len(self._n_log_n) <= len(memory):
            n = np.arange(2 * len(memory) + 1, dtype=np.float64)
            self._n_log_n = np.log2(np.maximum(n, 1.0)) * n
        if len(self._order) < len(memory.values):
            order = np.append(self._order, range(len(self._order), len(memory.values)))
            # Complex numbers sort by real part, then imaginary; a stable sort is linear here.
            keys = memory.columns[order].astype(complex)
            keys.imag = np.nan_to_num(memory.numbers[order], nan=math.inf)
            self._order = order[keys.argsort(kind="stable")]
            self._rank = np.empty_like(order)
            self._rank[self._order] = np.arange(len(order))


def _runs(keys: Ints) -> tuple[Ints, Ints]:
    """Where each run of equal keys starts, and the run that each key is in."""
    is_first = np.concatenate(([True], keys[1:] != keys[:-1]))
    return is_first.nonzero()[0], is_first.cumsum() - 1


def _sweep(
    n_log_n: Floats, counts: Ints, is_number: Bools, starts: Ints, run: Ints
) -> tuple[Ints, Floats, Floats]:
    """Move a threshold up through each run of counts.

    Gives each run's total; how much the sum of n log n falls when its categories are set apart
    from its numbers; and how that sum changes as the threshold passes each count.
    """
    numeric = counts * is_number
    low = numeric.cumsum()
    low -= (low - numeric)[starts][run]
    numbers = np.add.reduceat(numeric, starts)
    high = numbers[run] - low
    totals = np.add.reduceat(counts, starts)
    apart = n_log_n[numbers] + np.add.reduceat(n_log_n[counts - numeric], starts)
    steps = n_log_n[low] - n_log_n[low - numeric] + n_log_n[high] - n_log_n[high + numeric]
    return totals, n_log_n[totals] - apart, steps


@dataclass(frozen=True)
class Splits:
    _memory: Memory
    _codes: Ints
    _gain_after_code: Floats
    gains: dict[str, float]
    """Bits gained by each feature that would divide the rows, or leave some behind."""

    def on(self, feature: str) -> Split:
        """The feature's best split, halfway between two of its values."""
        own = self._memory.columns[self._codes] == self._memory.features[feature]
        numbers = self._memory.numbers[self._codes[own]]
        numbers = numbers[~np.isnan(numbers)]
        if len(numbers) < 2:
            return Split(feature)
        best = self._gain_after_code[own][: len(numbers) - 1].argmax()
        low, high = numbers[best : best + 2].tolist()
        middle = low / 2 + high / 2
        return Split(feature, middle if low <= middle < high else low)
