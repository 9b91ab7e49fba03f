"""Sufficient statistics of the readings by cluster, and the variances pooled over clusters."""

from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Bools, Floats, Ints

_PRIOR_READINGS = 2.0
"""The weight of the priors on both variances, as a number of readings."""
_PRIOR_SNR = 100.0
_MIN_SNR, _MAX_SNR = 0.05, 400.0
"""The signal-to-noise ratio (SNR) is the variance between clusters over that within them."""


@dataclass(frozen=True)
class Moments:
    """Counts, means and sums of squares. Axes: measurement, cluster, column."""

    count: Floats
    mean: Floats
    scatter: Floats
    """The sum of squares about the mean."""


def moments(values: Floats, measurement: Ints, cluster: Ints, shape: tuple[int, int]) -> Moments:
    width = values.shape[1]
    present = ~np.isnan(values)
    cells = (((measurement * shape[1] + cluster) * width)[:, None] + np.arange(width))[present]
    size, numbers = shape[0] * shape[1] * width, values[present]
    count = np.bincount(cells, minlength=size).astype(float)
    mean = np.bincount(cells, numbers, size) / np.maximum(count, 1)
    scatter = np.bincount(cells, (numbers - mean[cells]) ** 2, size).astype(float)
    return Moments(*(array.reshape(*shape, width) for array in (count, mean, scatter)))


@dataclass(frozen=True)
class PooledStatistics:
    """The statistics that all clusters share. Axes: measurement, 1, column."""

    centre: Floats
    between: Floats
    """The variance of clusters' means."""
    noise: Floats
    """The variance of readings about their cluster's mean."""
    constant: Bools
    """Columns that have one value in every cluster, and so carry no information."""

    @property
    def min_noise(self) -> Floats:
        """No cluster is taken to be narrower than this, however well its readings agree."""
        return self.between / _MAX_SNR / 4


def pooled_statistics(moments: Moments) -> PooledStatistics:
    """Estimate each column's two variances, shrunk toward the typical SNR where data is scarce."""
    count, mean = moments.count, moments.mean
    seen = count > 0
    clusters = _total(seen)
    centre = _total(mean * seen) / np.maximum(clusters, 1)
    repeats = np.maximum(count - 1, 0)
    freedom = _total(repeats)
    # Averaging deviations, not variances, limits the effect of one erratic cluster. The factor
    # in `noise` removes the bias that this causes.
    deviation = _total(np.sqrt(moments.scatter * repeats)) / np.maximum(freedom, 1)
    noise = deviation**2 * (1 + 0.5 * _total(repeats > 0) / np.maximum(freedom, 1))
    spread = _total(seen * (mean - centre) ** 2) / np.maximum(clusters - 1, 1)
    sampling = noise * _total(seen / np.maximum(count, 1)) / np.maximum(clusters, 1)
    between = np.maximum(spread - sampling, spread / 4)

    constant = noise + spread <= 1e-20 * centre**2
    informative = (clusters > 1) & (freedom > 0) & ~constant
    ratios = np.clip(between / np.maximum(noise, between / _MAX_SNR + 1e-300), _MIN_SNR, _MAX_SNR)
    # A measurement is as good as its best column.
    best = np.append(np.where(informative, ratios, _MIN_SNR).max(axis=(1, 2)), _PRIOR_SNR)
    weights = (np.minimum(freedom, clusters - 1) * informative).max(axis=(1, 2))
    snr = float(np.exp(np.average(np.log(best), weights=np.append(weights, _PRIOR_READINGS))))

    unscaled = np.where(centre == 0, 1.0, centre**2 / 4)
    prior = np.where(constant, unscaled, np.maximum(noise * snr, spread))
    between = _shrink(between, np.maximum(clusters - 1, 0), prior)
    # Columns differ in SNR by orders of magnitude, so this prior is blended in log space.
    prior = between / snr
    min_noise = prior / (4 * (1 + freedom))
    noise = np.exp(_shrink(np.log(np.maximum(noise, min_noise)), freedom, np.log(prior)))
    noise = np.maximum(noise, between / _MAX_SNR / 4)
    all_clusters = max(2, seen.any(axis=(0, 2)).sum())
    return PooledStatistics(centre, between, noise, constant & (clusters >= all_clusters))


def _total(values: Floats | Bools) -> Floats:
    return np.asarray(values.sum(axis=1, keepdims=True), float)


def _shrink(estimate: Floats, readings: Floats, prior: Floats) -> Floats:
    return (estimate * readings + prior * _PRIOR_READINGS) / (readings + _PRIOR_READINGS)
