"""Divisive clustering: splits a cluster where that raises the marginal likelihood (evidence)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.mixture.moments import Moments, pooled_statistics

NEW_CLUSTER_WEIGHT = 0.1
"""The prior weight of a new cluster, as a number of examples (a Chinese restaurant process)."""
_PRIOR_READINGS = 3.0
"""The weight of the prior noise variance, as a number of readings."""
_NOISE_SCALES = np.array([[1.0], [0.1]])
"""Two noise levels are tried, since the clusters may be mixtures that overstate it."""
_SAME_COLUMN_PRIOR = 0.5
"""The probability that two clusters of one label have the same mean in a column."""
_MAX_DEPTH = 4
_CUT_SLACK = 0.12
"""A cut may lose this much log evidence per example and still be explored. Many merged clusters
look like one wide cluster until they have been cut several times.
"""


def splitter_of(table: Floats, assigned: Ints, summary: Moments) -> "ClusterSplitter":
    """Axes of `table`: example, measurement, column."""
    pooled = pooled_statistics(summary)
    residuals = (table - summary.mean.transpose(1, 0, 2)[assigned]).reshape(len(table), -1)
    table = (table - pooled.centre[:, 0]).reshape(len(table), -1)
    used = ~pooled.constant.ravel() & ((~np.isnan(table)).sum(axis=0) > 1)
    table, weights = table[:, used], _column_weights(residuals[:, used])
    between = np.maximum(pooled.between.ravel()[used], np.nanvar(table, axis=0))
    min_variance = (np.array([_resolution(column) for column in table.T]) / 2) ** 2
    min_variance = np.maximum(min_variance, 2 * pooled.min_noise.ravel()[used])
    noises = np.maximum(_NOISE_SCALES * pooled.noise.ravel()[used], min_variance)
    return ClusterSplitter(table, weights, between, noises, min_variance)


def _column_weights(residuals: Floats) -> Floats:
    """Correlated columns share one weight, or an error in the robot's pose would make clusters."""
    present, filled = (~np.isnan(residuals)).astype(float), np.nan_to_num(residuals)
    squares, together = (filled**2).T @ present, present.T @ present
    r2 = (filled.T @ filled) ** 2 / (squares * squares.T + 1e-300)
    r2 = np.maximum(r2 - 2 / np.maximum(together, 1), 0)  # subtract the chance level
    np.fill_diagonal(r2, 1)
    # Cubing keeps only near duplicates, since merged clusters also correlate the columns.
    return np.asarray(together.diagonal() / (r2**3 * together).sum(axis=1))


def _resolution(column: Floats) -> float:
    """The step size of a rounded column, or 0. Adjacent steps must not become two clusters."""
    gaps = np.diff(np.unique(column[~np.isnan(column)]))
    gaps = gaps[gaps > 1e-9]
    if np.sum(gaps < 1.2 * gaps.min(initial=np.inf)) > 1:
        return float(gaps.min())
    return float(len(gaps) > 0 and np.allclose(gaps, gaps.round()))


@dataclass(frozen=True)
class _Partition:
    parts: list[Ints]
    columns: Floats
    """The log probability of each column."""
    prior: float


@dataclass(frozen=True)
class ClusterSplitter:
    """Partitions one cluster. `table` is by (example, column), and the rest are by column."""

    table: Floats
    weights: Floats
    between: Floats
    noises: Floats
    min_variance: Floats

    def parts(self, members: Ints) -> list[Ints]:
        return self._best(members, _MAX_DEPTH).parts

    def _best(self, members: Ints, depth: int) -> _Partition:
        """Cut recursively, and keep the cuts whose subtrees raise the evidence."""
        rows = self.table[members]
        prior = np.log(NEW_CLUSTER_WEIGHT) + gammaln(len(rows))
        whole = _Partition([members], self._evidence(rows), prior)
        above = self._cut(rows) if depth and len(rows) > 1 and rows.shape[1] else None
        if above is None:
            return whole
        first, second = (self._best(members[side], depth - 1) for side in (above, ~above))
        # Two clusters may differ in only a few columns, as one box does from two sides.
        same = np.log(_SAME_COLUMN_PRIOR) + whole.columns
        different = np.log(1 - _SAME_COLUMN_PRIOR) + first.columns + second.columns
        columns = np.logaddexp(same, different)
        cut = _Partition(first.parts + second.parts, columns, first.prior + second.prior)
        gain = (cut.columns - whole.columns) @ self.weights + cut.prior - whole.prior
        return cut if gain > 0 else whole

    def _cut(self, rows: Floats) -> Bools | None:
        """The rows above the best threshold on one column. Rows without it join the nearer side."""
        ordered = np.sort(rows, axis=0)
        count = (~np.isnan(rows)).sum(axis=0)
        sums, squares = np.nancumsum(ordered, axis=0), np.nancumsum(ordered**2, axis=0)
        left = np.arange(1, len(rows))[:, None]
        right, total = np.maximum(count - left, 1), np.maximum(count, 1)
        within = squares[-1] - sums[:-1] ** 2 / left - (sums[-1] - sums[:-1]) ** 2 / right
        whole = squares[-1] - sums[-1] ** 2 / total
        noise = self.noises[-1]
        ratio = self._variance(whole, count, noise) / self._variance(within, count, noise)
        gain = (
            count / 2 * np.log(ratio) + left * np.log(left / total) + right * np.log(right / total)
        )
        # Of two cuts that are as good, the one in the less noisy column is likelier to be real.
        gain += np.log(np.maximum(whole / total / self.noises[0], 1e-9)) + _CUT_SLACK * count
        gain = np.where(ordered[1:] > ordered[:-1], gain, -np.inf)
        row, column = np.unravel_index(gain.argmax(), gain.shape)
        if gain[row, column] <= 0:
            return None
        threshold = ordered[row, column]
        above, below = rows[:, column] > threshold, rows[:, column] <= threshold
        nearer = self._membership_score(rows, rows[above]) > self._membership_score(
            rows, rows[below]
        )
        return np.asarray(above | (~below & nearer))

    def _variance(self, scatter: Floats, count: Ints, noise: Floats) -> Floats:
        total = np.maximum(scatter, 0) + _PRIOR_READINGS * noise
        variance = total / (np.maximum(count - 1, 0) + _PRIOR_READINGS)
        return np.asarray(np.maximum(variance, self.min_variance))

    def _evidence(self, rows: Floats) -> Floats:
        """Each column's log marginal likelihood, if the rows are one cluster with unknown means."""
        count, mean, scatter = _summary(rows)
        variance = self._variance(scatter, count, self.noises)
        of_mean = self.between + variance / np.maximum(count, 1)
        cost = (count - 1) * np.log(variance) + scatter / variance + np.log(np.maximum(count, 1))
        cost += np.log(of_mean) + 4 * np.log1p(mean**2 / of_mean / 3)
        excess = self.noises / variance
        cost += _PRIOR_READINGS * (excess - 1 - np.log(excess))
        either = np.logaddexp.reduce(-cost / 2) - np.log(len(cost))
        return np.where(count > 0, either, 0)

    def _membership_score(self, rows: Floats, group: Floats) -> Floats:
        count, mean, scatter = _summary(group)
        variance = self._variance(scatter, count, self.noises[0])
        variance = variance + np.where(count > 0, variance / np.maximum(count, 1), self.between)
        deviance = np.nansum((rows - mean) ** 2 / variance + np.log(variance), axis=1)
        return np.asarray(np.log(len(group)) - deviance / 2)


def _summary(rows: Floats) -> tuple[Ints, Floats, Floats]:
    count = (~np.isnan(rows)).sum(axis=0)
    mean = np.nansum(rows, axis=0) / np.maximum(count, 1)
    return count, mean, np.nansum((rows - mean) ** 2, axis=0)
