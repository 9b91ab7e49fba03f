"""Estimates the clusters' parameters, once the examples have been assigned to clusters."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri, digamma, gammaln, polygamma, softmax

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.likelihood import student_log_density
from robocsl.decide.models.mixture.clusters import Clusters
from robocsl.decide.models.mixture.moments import PooledStatistics, moments, pooled_statistics
from robocsl.decide.models.mixture.samples import Samples
from robocsl.decide.models.mixture.whitening import whiten

_LOG_NOISE_PRIOR = 0.6, 1.5
"""The variance between clusters of their log noise, and its weight as a number of clusters."""
_MIN_NOISE_SHARE = 1 / 30
"""Readings that happen to agree count as having this share of the pooled variance."""
_DEGREES_OF_FREEDOM = np.array([4.0, 8.0, 16.0, 32.0])
_DEGREES_PRIOR = np.array([0.1, 0.4, 0.4, 0.1])
"""The candidates for Student's degrees of freedom, and their prior probabilities."""
_OUTLIER_P_VALUE = 1e-4
_MIN_OUTLIER_READINGS = 3
"""An outlier has a lower chi-squared p-value, in a cluster with at least this many readings."""
_OUTLIER_RATE_PRIOR = 0.01, 30
_REPEAT_SHARE_PRIOR = 0.4, 2
"""Each of these two is a prior mean, and its weight as a number of readings."""
_MIN_REPEAT_SHARE = 0.01
_BORROWING_LOG_ODDS = -20, 4.0
"""The range of the log odds that two clusters give the same readings."""


def fit(readings: Samples, cluster_of: Ints, measurements: int) -> Clusters:
    """`cluster_of` gives each example's cluster. Outliers affect only the outlier rate."""
    samples = readings.without_repeats
    clusters, outliers = _fit(samples, readings, cluster_of, measurements)
    if not outliers.any():
        return clusters
    robust, _ = _fit(samples.take(np.flatnonzero(~outliers)), readings, cluster_of, measurements)
    return replace(robust, outlier_rate=clusters.outlier_rate)


def _fit(
    samples: Samples, with_repeats: Samples, cluster_of: Ints, measurements: int
) -> tuple[Clusters, Bools]:
    """The parameters from all of `samples`, and which of them are outliers."""
    shape = measurements + 1, int(cluster_of.max(initial=-1)) + 2
    cells = samples.measurement, cluster_of[samples.example]
    raw = moments(samples.values, *cells, shape)
    pooled = pooled_statistics(raw)
    centre, constant = pooled.centre, pooled.constant
    active = (raw.count.sum(axis=1, keepdims=True) > 0) & ~constant
    active[-1, :, :2] = True

    repeat_share = _repeat_noise_share(with_repeats, pooled.noise)
    values = samples.values - centre[samples.measurement, 0]
    summary, pooled = replace(raw, mean=raw.mean - centre), replace(pooled, centre=0 * centre)
    values, whitening = whiten(values, summary.mean, cells, pooled.noise, active)
    if (whitening != whitening[-1]).any():
        summary = moments(values, *cells, shape)
        pooled = pooled_statistics(summary)

    count, freedom = summary.count, np.maximum(summary.count - 1, 0)
    noise = _noise_by_cluster(summary.scatter, freedom, pooled)
    mean_variance = 1 / (1 / pooled.between + count / noise)
    mean = mean_variance * (pooled.centre / pooled.between + count * summary.mean / noise)
    counts = count.max(axis=2)
    borrowing = _borrowing_weights(mean, noise + mean_variance, pooled.between, counts > 0, active)

    # Squared z-scores, corrected for each reading's pull on its own cluster's mean.
    z2 = (values - summary.mean[cells]) ** 2 * (count / np.maximum(freedom, 1) / noise)[cells]
    z2[(count[cells] < _MIN_OUTLIER_READINGS) | ~active[samples.measurement, 0]] = np.nan
    columns, distance = (~np.isnan(z2)).sum(axis=1), np.nansum(z2, axis=1)
    degrees = _degrees_of_freedom(columns, distance, samples.measurement, shape[0])
    outliers = distance > chdtri(np.arange(values.shape[1] + 1).clip(1), _OUTLIER_P_VALUE)[columns]
    counted = np.where(columns, outliers, np.nan)[:, None]
    outlier_rate = _shrunk_mean(counted, samples.measurement, shape[0], *_OUTLIER_RATE_PRIOR)
    # The noise between repeats is the sensor's, so it is the same in every cluster.
    repeat_share = np.minimum(repeat_share * pooled.noise / noise, 1)
    parts = mean, noise, mean_variance, counts, active, centre, constant, whitening, borrowing
    return Clusters(*parts, degrees, outlier_rate, repeat_share), outliers


def _noise_by_cluster(scatter: Floats, freedom: Floats, pooled: PooledStatistics) -> Floats:
    """Each cluster's variance, shrunk in log space toward the pooled one (empirical Bayes).

    How far depends on how much the clusters differ. Heights vary alike in all of them, but a box's
    width varies with its heading, by far more than a cup's does.
    """
    half = np.maximum(freedom, 1) / 2
    ratio = np.maximum(scatter / (2 * half) / pooled.noise, _MIN_NOISE_SHARE)
    # The bias and the variance of the log of a sample variance.
    log, sampling = np.log(ratio) - digamma(half) + np.log(half), polygamma(1, half)
    weight, (prior, prior_weight) = (freedom > 1) / (1 + sampling) ** 2, _LOG_NOISE_PRIOR
    excess = (weight * (log**2 - sampling)).sum(axis=1, keepdims=True).clip(0)
    spread = (excess + prior * prior_weight) / (weight.sum(axis=1, keepdims=True) + prior_weight)
    noise = pooled.noise * np.exp((freedom > 0) * log * spread / (spread + sampling))
    return np.asarray(np.maximum(noise, pooled.min_noise))


def _repeat_noise_share(readings: Samples, noise: Floats) -> Floats:
    """Estimated from the differences between repeats and first readings."""
    rows = np.flatnonzero(readings.first != np.arange(len(readings.first)))
    measurement = readings.measurement[rows]
    change = readings.values[rows] - readings.values[readings.first[rows]]
    shares = np.minimum(change**2 / (2 * noise[measurement, 0]), 4)
    share = _shrunk_mean(shares, measurement, len(noise), *_REPEAT_SHARE_PRIOR)
    return share.clip(_MIN_REPEAT_SHARE, 1)


def _shrunk_mean(
    values: Floats, measurement: Ints, size: int, prior: float, weight: float
) -> Floats:
    """For each measurement and column, the mean of its values and `weight` copies of `prior`."""
    data = moments(values, measurement, np.zeros(len(values), int), (size, 1))
    return (data.count * data.mean + weight * prior) / (data.count + weight)


def _borrowing_weights(
    mean: Floats, variance: Floats, between: Floats, known: Bools, active: Bools
) -> Floats:
    """Clusters that agree on the measurements they share are likely to agree on the others.

    A new cluster is as likely to resemble some known cluster as to resemble none.
    """
    measurement, column = np.nonzero(active[:, 0])
    mean, variance = mean[measurement, :, column], variance[measurement, :, column]
    one, other = np.triu_indices(known.shape[1], 1)
    # The variance of the gap between two clusters' means, under each hypothesis.
    if_same = variance[:, one] + variance[:, other]
    if_unrelated = if_same + 2 * between[measurement, :, column]
    gap2 = (mean[:, one] - mean[:, other]) ** 2
    # The log odds of equal means (with Student's tails) against unrelated ones.
    log_odds = (np.log(if_unrelated / if_same) + gap2 / if_unrelated) / 2
    log_odds += student_log_density(gap2 / if_same, 1, 6)
    both = (known[:, one] & known[:, other])[measurement]
    agreement = np.zeros((known.shape[1],) * 2)
    # Halved, because columns are partly redundant.
    agreement[one, other] = agreement[other, one] = (log_odds * both).sum(axis=0) / 2
    odds = np.exp(np.clip(agreement, *_BORROWING_LOG_ODDS)) * known[:, :, None]
    odds[:, -1] = np.maximum(known.sum(axis=1, keepdims=True), 1) / 2
    odds[:, -1, -1] *= 2
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _degrees_of_freedom(columns: Ints, distance: Floats, measurement: Ints, size: int) -> Floats:
    """Each measurement's posterior estimate, from its readings' squared Mahalanobis distances."""
    half = _DEGREES_OF_FREEDOM[:, None] / 2
    fits = gammaln(half + columns / 2) - gammaln(half) - columns / 2 * np.log(half)
    fits += student_log_density(distance, columns, 2 * half)
    evidence = np.array([np.bincount(measurement, row, size) for row in fits]).T
    degrees = 1 / (softmax(evidence + np.log(_DEGREES_PRIOR), axis=1) @ (1 / _DEGREES_OF_FREEDOM))
    return np.asarray(degrees[:, None, None])
