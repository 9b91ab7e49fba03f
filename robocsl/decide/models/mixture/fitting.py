"""Estimates the clusters' parameters, once the examples have been assigned to clusters."""

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.mixture.clusters import Clusters
from robocsl.decide.models.mixture.moments import moments, pooled_statistics
from robocsl.decide.models.mixture.samples import Samples

_REPEAT_SHARE_PRIOR, _PRIOR_REPEATS, _MIN_REPEAT_SHARE = 0.4, 2, 0.01
_MIN_WHITENED_READINGS, _MAX_MISSING_SHARE = 8, 0.02
"""A measurement with fewer readings, or with more of its values missing, is not whitened."""


def fit(readings: Samples, cluster_of: Ints, measurements: int) -> Clusters:
    """`cluster_of` gives each example's cluster. Means are shrunk toward the overall one."""
    samples = readings.without_repeats
    shape = measurements + 1, int(cluster_of.max(initial=-1)) + 2
    cells = samples.measurement, cluster_of[samples.example]
    raw = moments(samples.values, *cells, shape)
    plain = pooled_statistics(raw)
    active = (raw.count.sum(axis=1, keepdims=True) > 0) & ~plain.constant
    active[-1, :, :2] = True
    values = samples.values - plain.centre[samples.measurement, 0]
    values, whitening = _whitened(values, raw.mean - plain.centre, cells, plain.noise, active)
    summary = moments(values, *cells, shape)
    pooled = pooled_statistics(summary) if (whitening != whitening[-1]).any() else plain
    mean_variance = 1 / (1 / pooled.between + summary.count / pooled.noise)
    return Clusters(
        mean=mean_variance * summary.count * summary.mean / pooled.noise,
        noise=pooled.noise,
        mean_variance=mean_variance,
        counts=summary.count.max(axis=2),
        active=active,
        centre=plain.centre,
        constant=plain.constant,
        whitening=whitening,
        repeat_noise_share=_repeat_noise_share(readings, plain.noise),
    )


def _repeat_noise_share(readings: Samples, noise: Floats) -> Floats:
    """Estimated from the differences between repeats and first readings."""
    rows = np.flatnonzero(readings.first != np.arange(len(readings.first)))
    measurement = readings.measurement[rows]
    change = readings.values[rows] - readings.values[readings.first[rows]]
    shares = np.minimum(change**2 / (2 * noise[measurement, 0]), 4)
    seen = moments(shares, measurement, 0 * measurement, (len(noise), 1))
    total = seen.count * seen.mean + _PRIOR_REPEATS * _REPEAT_SHARE_PRIOR
    return np.asarray(np.clip(total / (seen.count + _PRIOR_REPEATS), _MIN_REPEAT_SHARE, 1))


def _whitened(
    values: Floats, means: Floats, cells: tuple[Ints, Ints], noise: Floats, active: Bools
) -> tuple[Floats, Floats]:
    """The values after ZCA whitening, and each measurement's whitening matrix.

    It removes the correlation of the noise within a measurement: a cup that stands nearer also
    looks taller. `cells` gives each row's measurement and cluster.
    """
    (measurement, cluster), whitened = cells, values.copy()
    matrices = np.tile(np.eye(values.shape[1]), (len(active), 1, 1))
    has_enough = np.bincount(measurement, minlength=len(active)) >= _MIN_WHITENED_READINGS
    for index in np.flatnonzero(has_enough & (active.sum(axis=(1, 2)) > 1)):
        rows, columns = measurement == index, np.flatnonzero(active[index, 0])
        block = values[np.ix_(rows, columns)]
        if np.isnan(block).mean() < _MAX_MISSING_SHARE:
            residuals = np.nan_to_num(block - means[index, cluster[rows]][:, columns])
            n_clusters = len(np.unique(cluster[rows]))
            matrix = _whitening_matrix(residuals, noise[index, 0, columns], n_clusters)
            matrices[index][np.ix_(columns, columns)] = matrix
            whitened[np.ix_(rows, columns)] = np.nan_to_num(block) @ matrix + 0 * block  # keeps NaN
    return whitened, matrices


def _whitening_matrix(residuals: Floats, noise: Floats, n_clusters: int) -> Floats:
    """Uses the noise's correlation matrix, shrunk toward the identity while readings are few."""
    scaled = residuals / np.sqrt(noise)
    width = len(noise)
    correlation = (scaled.T @ scaled + width * np.eye(width)) / (len(scaled) - n_clusters + width)
    eigenvalues, eigenvectors = np.linalg.eigh(correlation)
    root: Floats = (eigenvectors / np.sqrt(eigenvalues)) @ eigenvectors.T
    return root / np.sqrt(noise)[:, None]
