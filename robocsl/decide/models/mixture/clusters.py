"""The distribution of readings in each cluster: Student's t, mixed with a share of outliers."""

from dataclasses import dataclass, fields, replace

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.likelihood import student_log_density
from robocsl.decide.models.mixture.samples import Samples

_DEGREES_OF_FREEDOM, _OUTLIER_RATE = 10.0, 0.01
_RESEMBLANCE = 0.5
"""The probability that a cluster reads like a known one, in a measurement that it lacks."""
_MAX_RESIDUAL = 3.0
"""In standard deviations. A reading is clipped to this when it is used to predict its repeat."""
_BATCH_ELEMENTS = 2_000_000
"""Limits memory, since each reading that is scored needs a copy of its measurement's arrays."""


@dataclass(frozen=True)
class Clusters:
    """The parameters of every cluster. Axes: measurement, cluster, column.

    The last measurement and the last cluster stand for any that has not been seen.
    """

    mean: Floats
    noise: Floats
    """The variance of a reading about `mean`. It is the same in every cluster."""
    mean_variance: Floats
    """The posterior variance of `mean`."""
    counts: Floats
    """The number of readings. Axes: measurement, cluster."""
    active: Bools
    """The columns that have been read, and that vary."""
    centre: Floats
    constant: Bools
    whitening: Floats
    """Multiplying centred readings by this matrix makes their noise uncorrelated."""
    repeat_noise_share: Floats
    """The share of `noise` that is independent between repeats. The rest is fixed for a case,
    such as the object's size or where the robot stopped.
    """

    def take(self, measurements: Ints) -> "Clusters":
        return Clusters(*(getattr(self, field.name)[measurements] for field in fields(self)))

    def evidence(self, samples: Samples) -> Floats:
        """Log likelihoods, with a repeat conditioned on earlier ones. Axes: reading, cluster."""
        own = self.take(samples.measurement)
        moved = np.abs(samples.values[:, None] - own.centre) > 1e-9
        unseen = samples.unseen | (own.constant & moved).any(axis=(1, 2))
        points = own._whiten(samples.values)
        if (samples.first < np.arange(len(points))).any():
            own = own._conditioned(points, np.tril(samples.first[:, None] == samples.first, -1))
        likelihood = own.likelihood(points)[:, 0]
        outlier = _OUTLIER_RATE * likelihood[:, -1:]
        # A value that was never seen is an outlier for every cluster that has data.
        has_data = own.counts[unseen, :-1] > 0
        likelihood[unseen, :-1] = np.where(has_data, outlier[unseen], likelihood[unseen, -1:])
        return np.asarray(np.log(likelihood))

    def evidence_by_example(self, samples: Samples, examples: int) -> Floats:
        """Log likelihoods under the known clusters, without repeats. Axes: example, cluster."""
        rows, elements = np.arange(len(samples.example)), sum(self.mean.shape[1:]) ** 2
        batches = np.array_split(rows, 1 + len(rows) * elements // _BATCH_ELEMENTS)
        evidence = np.concatenate([self.evidence(samples.take(batch)) for batch in batches])
        return np.stack(
            [np.bincount(samples.example, e, examples) for e in evidence.T[:-1]], axis=1
        )

    def widened(self, spread: float) -> "Clusters":
        """Less sure of the means that rest on few readings, but never less than with none."""
        more = self.noise * (spread / np.maximum(self.counts, 1)[:, :, None]) ** 2
        limit = self.mean_variance[:, -1:]
        return replace(self, mean_variance=np.minimum(self.mean_variance + more, limit))

    def for_repeats(self, measurements: Ints, samples: Samples) -> "Clusters":
        """The distributions for repeating `measurements`, given one case's `samples`."""
        points = self.take(samples.measurement)._whiten(samples.values)
        earlier = measurements[:, None] == samples.measurement
        return self.take(measurements)._conditioned(points, earlier)

    def likelihood(self, points: Floats) -> Floats:
        """Densities, up to a factor for each point. Axes: measurement, point, cluster."""
        present = (~np.isnan(points) & self.active).astype(float)
        points = np.nan_to_num(points) * present
        mean, precision = self.mean.mT, 1 / (self.noise + self.mean_variance).mT
        distance = (points**2) @ precision - 2 * points @ (mean * precision)
        distance = np.maximum(distance + present @ (mean**2 * precision), 0)
        log = student_log_density(distance, present.sum(axis=2, keepdims=True), _DEGREES_OF_FREEDOM)
        log += present @ np.log(precision) / 2
        density = np.exp(log - log.max(axis=2, keepdims=True))

        # A cluster with no readings, such as a new one, may read like any that has some, or none.
        known = self.counts[:, None] > 0
        alike = density @ (known / np.maximum(known.sum(axis=2, keepdims=True), 1)).mT
        unknown = _RESEMBLANCE * alike + (1 - _RESEMBLANCE) * density[:, :, -1:] + 1e-300
        own = (1 - _OUTLIER_RATE) * density + _OUTLIER_RATE * unknown
        return np.asarray(np.where(known, own, unknown))

    def _whiten(self, values: Floats) -> Floats:
        centred = values[:, None] - self.centre
        return np.where(np.isnan(centred), np.nan, np.nan_to_num(centred) @ self.whitening)

    def _conditioned(self, points: Floats, earlier: Bools) -> "Clusters":
        """A Kalman update for repeats. `earlier` marks the `points` of each measurement."""
        count = (earlier @ (~np.isnan(points[:, 0])).astype(float))[:, None]
        average = (earlier @ np.nan_to_num(points[:, 0]))[:, None] / np.maximum(count, 1)
        independent = self.noise * self.repeat_noise_share
        persistent = self.mean_variance + self.noise - independent
        gain = count * persistent / (count * persistent + independent)
        limit = _MAX_RESIDUAL * np.sqrt(self.noise + self.mean_variance)
        mean = self.mean + gain * np.clip(average - self.mean, -limit, limit)
        return replace(
            self,
            mean=mean,
            noise=independent,
            mean_variance=persistent * (1 - gain),
            counts=self.counts + earlier.sum(axis=1, keepdims=True),
        )
