"""Lower bounds on the expected error cost that any measuring can reach, under smoothed counts.

Smoothed frequencies belong to no joint distribution, so perfect information is no bound.
"""

import numpy as np

from robocsl.arrays import Floats, Ints

_TABLE_SIZE = 256
"""How many combinations of the labels' counts get a bound of their own."""
_MAX_OUTCOMES = 8
"""With a measurement of more outcomes, the table would be slow to make."""


class RiskBound:
    """Bounds a set of rows by its count of each label. `loss` is by (label, decision)."""

    def __init__(self, loss: Floats, smoothing: float, outcomes: Ints) -> None:
        self._loss, self._smoothing, self._outcomes = loss, smoothing, set(outcomes.tolist())
        is_cheap = max(self._outcomes, default=1) <= _MAX_OUTCOMES
        self._side = int(_TABLE_SIZE ** (1 / len(loss))) if is_cheap else 1
        self._radix = self._side ** np.arange(len(loss))
        self._tables = self._after_best_splits(len(outcomes))

    def __call__(self, counts: Floats, left: int) -> Floats:
        """The first axis of `counts` is the label. `left` measurements remain to be taken."""
        is_small = counts.max(axis=0) < self._side
        bound = self._tables[max(left, 0)].take((self._radix @ counts).astype(int), mode="clip")
        bound[~is_small] = self._of_best_subset(counts[:, ~is_small])
        return np.asarray(bound)

    def _of_best_subset(self, counts: Floats) -> Floats:
        """A decision's risk is a weighted mean over the smoothing, the rows of its best label and
        other rows. So it cannot be below all of these: no rows, all the best rows, one other row.
        """
        bound = np.full(counts.shape[1], np.inf)
        for losses in self._loss.T:
            best, *others = np.argsort(losses)
            total = counts[best] * losses[best] + self._smoothing * losses.sum()
            pure = total / (counts[best] + self._smoothing * len(losses))
            bound = np.minimum(bound, np.minimum(pure, min([losses.mean(), *losses[others]])))
        return bound

    def _after_best_splits(self, measurements: int) -> list[Floats]:
        """Each small set's risk after 0, 1, 2... measurements that split it as well as any could.

        Each step is f(n) = min(f(n), Σ_i P(part i) f(n_i)), over all the splits n = Σ_i n_i.
        Most states of a search have only a few rows, and for them this is the tighter bound.
        """
        counts = np.arange(self._side ** len(self._radix))[:, None] // self._radix % self._side
        rows, smoothed = counts.sum(axis=1), counts + self._smoothing
        risks = (smoothed @ self._loss).min(axis=1) / smoothed.sum(axis=1)
        whole, part = np.nonzero((counts[:, None] >= counts).all(axis=2))
        firsts = whole.searchsorted(np.arange(len(counts)))
        tables = [risks]
        for _ in range(measurements):
            bound = tables[-1]
            sums = weighted = (rows + self._smoothing) * bound
            for parts in range(2, min(max(self._outcomes), _MAX_OUTCOMES) + 1):
                sums = np.minimum.reduceat(weighted[part] + sums[whole - part], firsts)
                if parts in self._outcomes:
                    bound = np.minimum(bound, sums / (rows + self._smoothing * parts))
            tables.append(bound)
        return tables
