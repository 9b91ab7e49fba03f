"""Sort examples into prototypes. One label may cover several kinds, such as boxes up and down."""

import numpy as np
from scipy.special import digamma, gammaln

from robocsl.core.arrays import Bools, Floats, Ints
from robocsl.learn.tcsc import prototypes
from robocsl.learn.tcsc.moments import Moments, Scales, moments, scales
from robocsl.learn.tcsc.samples import Samples

MOST_EXTRA_PROTOTYPES = 16
_NEW_KIND = 0.1
"""A label's taste for one more prototype, against one example of a prototype that it has."""
_ROUNDS = 5
_LEAST_CONTRAST = 10.0
_PRIOR_READINGS = 3.0


def cluster(readings: Samples, labels: Ints, measurements: int) -> Ints:
    """Start from one prototype for each label, and split while the evidence favours it."""
    samples = readings.without_repeats
    _, assigned = np.unique(labels, return_inverse=True)
    most = assigned.max() + 1 + MOST_EXTRA_PROTOTYPES
    table = np.full((len(labels), measurements, samples.values.shape[1]), np.nan)
    table[samples.example, samples.measurement] = samples.values
    for _ in range(_ROUNDS):
        count = before = int(assigned.max()) + 1
        where = samples.measurement, assigned[samples.example], (measurements, count)
        splitter = _Splitter(table, moments(samples.values, *where))
        for prototype in range(before):
            members = np.flatnonzero(assigned == prototype)
            leaving = splitter.split(prototype, members) if count < most else None
            if leaving is not None:
                assigned[members[leaving]] = count
                count += 1
        if count == before:
            break
        assigned = _reassign(samples, labels, assigned, measurements)
    return assigned


def place(evidence: Floats, counts: Floats, same_label: Bools, may_be_new: bool) -> int:
    """The likeliest prototype for one more example. The last of `evidence` is for a new one."""
    if not same_label.any():
        return len(counts)
    prior = np.append(np.log(counts), np.log(_NEW_KIND))
    return int(np.where(np.append(same_label, may_be_new), evidence + prior, -np.inf).argmax())


def _reassign(samples: Samples, labels: Ints, assigned: Ints, measurements: int) -> Ints:
    counts = np.bincount(assigned)
    label_of = np.zeros(len(counts), int)
    label_of[assigned] = labels
    evidence = prototypes.fit(samples, assigned, measurements).evidence(samples)
    scores = np.stack([np.bincount(samples.example, e, len(labels)) for e in evidence.T[:-1]], 1)
    scores = np.where(label_of == labels[:, None], scores + np.log(counts), -np.inf)
    return np.unique(scores.argmax(axis=1), return_inverse=True)[1]


def _noise_of_the_others(summary: Moments, shared: Scales) -> Floats:
    """For each prototype, a geometric mean of the other ones' variances.

    Its own holds the very differences that are sought, and so may some of the others'.
    """
    freedom = np.maximum(summary.count - 1, 0)
    variance = np.maximum(summary.scatter / np.maximum(freedom, 1), shared.noise / 100)
    # The mean log of a sample variance falls short of the true one by this much.
    bias = digamma(np.maximum(freedom, 1) / 2) - np.log(np.maximum(freedom, 1) / 2)
    weight = np.minimum(freedom, 4)
    logs = weight * (np.log(variance) - bias)
    guess = np.log(shared.between / max(shared.contrast, _LEAST_CONTRAST))
    total = logs.sum(axis=1, keepdims=True) - logs + guess
    noise = np.exp(total / (weight.sum(axis=1, keepdims=True) - weight + 1))
    return np.asarray(noise.transpose(1, 0, 2))


class _Splitter:
    def __init__(self, table: Floats, summary: Moments) -> None:
        shared = scales(summary)
        table = (table - shared.centre[:, 0]).reshape(len(table), -1)
        used = ~shared.constant.ravel() & ~np.isnan(table).all(axis=0)
        self._table = table[:, used]
        self._between = np.maximum(shared.between.ravel()[used], np.nanvar(self._table, axis=0))
        self._noises = _noise_of_the_others(summary, shared).reshape(-1, len(used))[:, used]
        # Whole numbers are rounded: two neighbouring values do not make two kinds.
        steps = np.nan_to_num(self._table - np.nanmin(self._table, axis=0))
        self._least = 0.25 * (np.abs(steps - steps.round()) < 1e-6).all(axis=0)

    def split(self, prototype: int, members: Ints) -> Bools | None:
        """Which of a prototype's members should leave it, if any."""
        if len(members) < 2 or not self._table.shape[1]:
            return None
        rows, self._noise = self._table[members], self._noises[prototype]
        gain, column, cut = self._best_cut(rows)
        if gain <= 0:
            return None
        above, below = rows[:, column] > cut, rows[:, column] <= cut
        scores = self._fit_of(rows, rows[above]) - self._fit_of(rows, rows[below])
        above |= ~below & (scores > 0)
        sizes = above.sum(), (~above).sum()
        prior = np.log(_NEW_KIND) + gammaln(sizes).sum() - gammaln(len(rows))
        apart = self._evidence(rows[above]) + self._evidence(rows[~above])
        return above if apart + prior > self._evidence(rows) else None

    def _best_cut(self, rows: Floats) -> tuple[float, int, float]:
        """The threshold on one column that gains the most likelihood."""
        ordered = np.sort(rows, axis=0)
        count = (~np.isnan(rows)).sum(axis=0)
        sums, squares = np.nancumsum(ordered, axis=0), np.nancumsum(ordered**2, axis=0)
        left = np.arange(1, len(rows))[:, None]
        right, total = np.maximum(count - left, 1), np.maximum(count, 1)
        within = squares[-1] - sums[:-1] ** 2 / left - (sums[-1] - sums[:-1]) ** 2 / right
        whole = squares[-1] - sums[-1] ** 2 / total
        ratio = self._variance(whole, count) / self._variance(within, count)
        gain = count / 2 * np.log(ratio) + left * np.log(left / total)
        gain = np.where(ordered[1:] > ordered[:-1], gain + right * np.log(right / total), -np.inf)
        row, column = np.unravel_index(gain.argmax(), gain.shape)
        return float(gain[row, column]) + 2, int(column), float(ordered[row, column])

    def _variance(self, scatter: Floats, count: Ints) -> Floats:
        pooled = (np.maximum(scatter, 0) + _PRIOR_READINGS * self._noise) / (
            np.maximum(count - 1, 0) + _PRIOR_READINGS
        )
        return np.asarray(np.maximum(pooled, self._least))

    def _summary(self, rows: Floats) -> tuple[Ints, Floats, Floats]:
        count = (~np.isnan(rows)).sum(axis=0)
        mean = np.nansum(rows, axis=0) / np.maximum(count, 1)
        return count, mean, np.nansum((rows - mean) ** 2, axis=0)

    def _evidence(self, rows: Floats) -> float:
        """The log likelihood of some rows as one prototype, its mean unknown."""
        count, mean, scatter = self._summary(rows)
        variance = self._variance(scatter, count)
        of_mean = self._between + variance / np.maximum(count, 1)
        cost = (count - 1) * np.log(variance) + scatter / variance + np.log(np.maximum(count, 1))
        cost += np.log(of_mean) + 4 * np.log1p(mean**2 / of_mean / 3)
        # The price of a variance that strays from the pooled one.
        excess = np.maximum(self._noise, self._least) / variance
        cost += _PRIOR_READINGS * (excess - 1 - np.log(excess))
        return float(-cost[count > 0].sum() / 2)

    def _fit_of(self, rows: Floats, group: Floats) -> Floats:
        count, mean, scatter = self._summary(group)
        variance = self._variance(scatter, count)
        variance = variance + np.where(count > 0, variance / np.maximum(count, 1), self._between)
        misfit = np.nansum((rows - mean) ** 2 / variance + np.log(variance), axis=1)
        return np.asarray(np.log(len(group)) - misfit / 2)
