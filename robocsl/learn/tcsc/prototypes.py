"""What each prototype reads: noisy, heavy-tailed, and independent between measurements."""

from dataclasses import dataclass, fields, replace

import numpy as np

from robocsl.core.arrays import Bools, Floats, Ints
from robocsl.learn.tcsc.moments import Scales, moments, scales
from robocsl.learn.tcsc.samples import Samples

_TAIL = 6.0
"""Student's degrees of freedom."""
_STRAY = 0.01
"""The share of readings that could be of anything."""
_LOOKALIKE = 0.5
"""The chance that something unknown reads like something known."""
_SHARED_NOISE = 6.0
"""How many of a prototype's own readings the pooled noise is worth."""
_OPTIMISM = 1.5
"""Means never read are imagined this much further apart, so that each look gets its chance."""
_FIRST_FRESHNESS = 0.4
_LEAST_CORRELATED = 5
"""With this many columns, a measurement's are decorrelated, unless gaps are common."""
_RARE_GAPS = 0.02


@dataclass(frozen=True)
class Prototypes:
    """Axes: measurement, prototype, column. The last of the measurements and the last of the
    prototypes stand for any that has not been met.
    """

    mean: Floats
    noise: Floats
    doubt: Floats
    """The variance of `mean`."""
    seen: Floats
    """How many readings each prototype has of each measurement."""
    active: Bools
    centre: Floats
    constant: Bools
    rotation: Floats
    """Turns centred readings into uncorrelated ones."""
    freshness: Floats
    """The share of each measurement's noise that is drawn afresh in a repeat. The rest belongs to
    the case: its size, say, or where the robot stopped.
    """

    def of(self, measurements: Ints) -> "Prototypes":
        return Prototypes(*(getattr(self, field.name)[measurements] for field in fields(self)))

    def imagined(self, rng: np.random.Generator) -> "Prototypes":
        """One way that things could turn out once every mean is known."""
        known = np.arange(self.seen.shape[1]) < self.seen.shape[1] - 1
        boldness = np.where(self.seen > 0, 1, _OPTIMISM)[:, :, None]
        shift = boldness * np.sqrt(self.doubt) * rng.standard_normal(self.mean.shape)
        return replace(
            self,
            mean=self.mean + shift * known[:, None],
            doubt=self.doubt * ~known[:, None],
            seen=np.maximum(self.seen, known),
        )

    def evidence(self, samples: Samples) -> Floats:
        """The log likelihood of each reading under each prototype. Repeats count for less."""
        own = self.of(samples.measurement)
        centred = samples.values[:, None] - own.centre
        odd = samples.odd | (own.constant & (np.abs(centred) > 1e-9)).any(axis=(1, 2))
        points = np.where(np.isnan(centred), np.nan, np.nan_to_num(centred) @ own.rotation)
        likelihood = own.likelihood(points)[:, 0]
        stray = _STRAY * likelihood[:, -1:]
        likelihood[odd, :-1] = np.where(own.seen[odd, :-1] > 0, stray[odd], likelihood[odd, -1:])
        repeats = np.bincount(samples.first)[samples.first] - 1
        return np.asarray(np.log(likelihood) / (1 + repeats * (1 - own.freshness))[:, None])

    def likelihood(self, points: Floats) -> Floats:
        """Up to a factor for each point. Axes: measurement, point, prototype."""
        present = (~np.isnan(points) & self.active).astype(float)
        points = np.nan_to_num(points) * present
        variance = self.noise + self.doubt
        mean, precision = self.mean.mT, 1 / variance.mT
        distance = (points**2) @ precision - 2 * points @ (mean * precision)
        distance = np.maximum(distance + present @ (mean**2 * precision), 0)
        columns = present.sum(axis=2, keepdims=True)
        log = present @ np.log(precision) / 2 - (_TAIL + columns) / 2 * np.log1p(distance / _TAIL)
        density = np.exp(log - log.max(axis=2, keepdims=True))

        known = self.seen[:, None] > 0
        familiar = (density * known).sum(axis=2, keepdims=True) / np.maximum(_count(known), 1)
        anything = _LOOKALIKE * familiar + (1 - _LOOKALIKE) * density[:, :, -1:] + 1e-300
        mixed: Floats = np.where(known, (1 - _STRAY) * density + _STRAY * anything, anything)
        return mixed


def _count(flags: Bools) -> Floats:
    return np.asarray(flags.sum(axis=2, keepdims=True), float)


def fit(readings: Samples, prototype_of: Ints, measurements: int) -> Prototypes:
    """`prototype_of` assigns the examples."""
    samples = readings.without_repeats
    shape = measurements + 1, int(prototype_of.max(initial=-1)) + 2
    where = samples.measurement, prototype_of[samples.example], shape
    raw = moments(samples.values, *where)
    shared = scales(raw)
    centre, constant = shared.centre, shared.constant
    active = (raw.count.sum(axis=1, keepdims=True) > 0) & ~constant
    active[-1, :, :2] = True
    freshness = _freshness(readings, shared)

    values = samples.values - centre[samples.measurement, 0]
    rotation = np.tile(np.eye(values.shape[1]), (shape[0], 1, 1))
    summary = replace(raw, mean=raw.mean - centre)
    shared = replace(shared, centre=np.zeros_like(centre))
    wide = np.flatnonzero(active.sum(axis=(1, 2)) >= _LEAST_CORRELATED)
    for index in wide:
        rows, columns = samples.measurement == index, np.flatnonzero(active[index, 0])
        block = values[np.ix_(rows, columns)]
        if np.isnan(block).mean() < _RARE_GAPS:
            residuals = np.nan_to_num(block - summary.mean[index, where[1][rows]][:, columns])
            freedom = len(residuals) - len(np.unique(where[1][rows]))
            turn = _decorrelating(residuals, shared.noise[index, 0, columns], freedom)
            rotation[index][np.ix_(columns, columns)] = turn
            values[np.ix_(rows, columns)] = np.nan_to_num(block) @ turn + 0 * block
    if len(wide):
        summary = moments(values, *where)
        shared = scales(summary)

    count = summary.count
    noise = (summary.scatter + _SHARED_NOISE * shared.noise) / (
        np.maximum(count - 1, 0) + _SHARED_NOISE
    )
    noise = np.maximum(noise, shared.noise / 4)
    doubt = 1 / (1 / shared.between + count / noise)
    mean = doubt * (shared.centre / shared.between + count * summary.mean / noise)
    seen = count.max(axis=2)
    return Prototypes(mean, noise, doubt, seen, active, centre, constant, rotation, freshness)


def _freshness(samples: Samples, shared: Scales) -> Floats:
    """From how far repeats stray from first readings, in the columns that tell kinds apart."""
    rows = np.flatnonzero(samples.first != np.arange(len(samples.first)))
    measurement, size = samples.measurement[rows], len(shared.noise)
    noise, between = shared.noise[measurement, 0], shared.between[measurement, 0]
    stray = (samples.values[rows] - samples.values[samples.first[rows]]) ** 2 / (2 * noise)
    weights = np.where(np.isnan(stray), 0, between / noise) + 1e-300
    shares = np.average(np.nan_to_num(stray).clip(max=4), axis=1, weights=weights)
    usual = (shares.sum() + _SHARED_NOISE * _FIRST_FRESHNESS) / (len(rows) + _SHARED_NOISE)
    own = np.bincount(measurement, shares, size) + _SHARED_NOISE * usual
    counts = np.bincount(measurement, minlength=size) + _SHARED_NOISE
    return np.asarray(np.minimum(own / counts, 1))


def _decorrelating(residuals: Floats, noise: Floats, freedom: int) -> Floats:
    """The inverse root of the noise's correlation, shrunk while readings are few."""
    scaled = residuals / np.sqrt(noise)
    width = len(noise)
    correlation = (scaled.T @ scaled + width * np.eye(width)) / (freedom + width)
    sizes, axes = np.linalg.eigh(correlation)
    root: Floats = (axes / np.sqrt(sizes)) @ axes.T
    return root / np.sqrt(noise)[:, None]
