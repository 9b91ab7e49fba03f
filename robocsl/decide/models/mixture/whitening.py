"""ZCA whitening, which removes the correlation of the noise within one measurement.

For example, a cup that stands nearer also looks taller.
"""

import numpy as np

from robocsl.arrays import Bools, Floats, Ints

_MIN_READINGS = 8
_MAX_MISSING_SHARE = 0.02
"""A measurement with fewer readings, or with more of its values missing, is not whitened."""


def whiten(
    values: Floats, means: Floats, cells: tuple[Ints, Ints], noise: Floats, active: Bools
) -> tuple[Floats, Floats]:
    """The whitened values, and each measurement's whitening matrix.

    `cells` gives each row's measurement and cluster.
    """
    (measurement, cluster), whitened = cells, values.copy()
    matrices = np.tile(np.eye(values.shape[1]), (len(active), 1, 1))
    has_enough = np.bincount(measurement, minlength=len(active)) >= _MIN_READINGS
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
