"""Predicts a case's next readings from the ensemble's belief.

The outcomes of a measurement of one column are its bins. Those of a wide measurement, one of
several columns, are readings that are simulated from the Student-t components.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.ensemble.histograms import normalised
from robocsl.decide.models.interface import Forecast

if TYPE_CHECKING:
    from robocsl.decide.models.ensemble.model import EnsembleBelief

_HISTOGRAMS, _STUDENTS = 200, 32
"""A forecast keeps about this many components of each kind, and one more for each label."""
_WIDE_STUDENTS, _READINGS = 14, 32
"""Simulating is slow, so it uses fewer Student-t components, and this many readings."""


def forecast(belief: "EnsembleBelief", measurements: Ints) -> Forecast:
    model = belief.model
    students, histograms, weights = _likely_components(belief)
    labels = model.label_of[np.concatenate([students, histograms + len(model.students.means)])]
    members = (labels[:, None] == np.arange(model.labels)).astype(np.float32)
    first = np.searchsorted(model.measurement_of, measurements)
    widths = np.searchsorted(model.measurement_of, measurements, "right") - first
    single, count = widths == 1, len(students)
    if single.all():
        return Forecast(weights, members, _binned(belief, students, histograms, first))

    bins = model.edges.shape[1] - 1
    likelihood = np.zeros((len(weights), len(widths), max(bins, _READINGS)), np.float32)
    if single.any():
        likelihood[:, single, :bins] = _binned(belief, students, histograms, first[single])
    likelihood[:, widths == 0, 0] = 1
    # P(Student-t component | label). A histogram component borrows its label's predictions.
    within = normalised(members[:count].T * (weights[:count] + 1e-25))
    own = normalised(belief.probabilities @ within)
    proposal = normalised(np.sqrt(belief.probabilities) @ within)
    sources = np.searchsorted(proposal.cumsum(), (np.arange(_READINGS) + 0.5) / _READINGS)
    for width in sorted(set(widths[widths > 1].tolist())):
        alike = np.flatnonzero(widths == width)
        columns = first[alike, None] + np.arange(width)
        logs = belief.students.simulate(students, columns, sources, _noise(width))
        tables = _importance_weights(logs, own, proposal, model.blend.student_exponent)
        by_label = within @ tables
        # Sorting by the chance of the likeliest label puts alike readings side by side.
        leading = by_label[:, belief.probabilities.argmax()] / (own @ tables)
        tables = np.concatenate([tables, normalised(by_label + 1e-12)], axis=1).swapaxes(0, 1)
        tables = tables[:, np.arange(len(alike))[:, None], np.argsort(leading, kind="stable")]
        likelihood[:count, alike, :_READINGS] = tables[:count]
        likelihood[count:, alike, :_READINGS] = tables[count + labels[count:]]
    return Forecast(weights, members, likelihood)


def _binned(belief: "EnsembleBelief", students: Ints, histograms: Ints, columns: Ints) -> Floats:
    """P(bin | component). Axes: component, column, bin."""
    model = belief.model
    smooth = belief.students.bin_probabilities(students, columns, model.edges[columns])
    counted = model.histograms.probabilities.take(histograms, axis=0).take(columns, axis=1)
    return np.concatenate([smooth, counted])


def _likely_components(belief: "EnsembleBelief") -> tuple[Ints, Ints, Floats]:
    """Thin the components of each kind by systematic sampling. A label keeps its probability."""
    model, kept, chances = belief.model, [], []
    labels, count = model.label_of, len(model.students.means)
    if (
        count <= _STUDENTS
        and len(labels) - count <= _HISTOGRAMS
        and not model.has_wide_measurements
    ):
        return np.arange(count), np.arange(len(labels) - count), belief.weights
    students = _WIDE_STUDENTS if model.has_wide_measurements else _STUDENTS
    for part, size in ((slice(0, count), students), (slice(count, None), _HISTOGRAMS)):
        weights = belief.weights[part] + 1e-200
        within = weights / np.bincount(labels[part], weights)[labels[part]]
        # Unlikely labels are sampled more than in proportion, since they make up the risk.
        share = normalised(within * np.sqrt(belief.probabilities[labels[part]]))
        size += model.labels
        chance = np.minimum(share * (size if len(share) > size else 1e4), 1)
        reached = chance.cumsum() + 0.5
        kept.append(np.flatnonzero(np.floor(reached) > reached - chance))
        chances.append(chance[kept[-1]])
    both = np.concatenate([kept[0], kept[1] + count])
    weights = belief.weights[both] / np.concatenate(chances)
    totals = np.bincount(labels[both], weights, model.labels)
    weights *= belief.probabilities[labels[both]] / np.maximum(totals[labels[both]], 1e-300)
    return kept[0], kept[1], weights / weights.sum()


def _importance_weights(logs: Floats, belief: Floats, proposal: Floats, exponent: float) -> Floats:
    """P(reading | component), over readings that were drawn from the mixture `proposal`.

    Axes of `logs` and of the result: measurement, component, reading.
    """
    logs = logs - logs.max(axis=1, keepdims=True)
    density, tempered = np.exp(logs), np.exp(exponent * logs)
    chance = (belief @ density) / (proposal @ density + 1e-300)
    return normalised((tempered / (belief @ tempered + 1e-300)[:, None] + 1e-9) * chance[:, None])


@cache
def _noise(width: int) -> Floats:
    """A Latin hypercube of standard normal points. Axes: reading, column."""
    quantiles = ndtri((np.arange(_READINGS) + 0.5) / _READINGS).astype(np.float32)
    return np.random.default_rng(0).permuted(np.tile(quantiles[:, None], width), axis=0)
