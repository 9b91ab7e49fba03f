"""Predicts a case's next readings from the ensemble's belief.

The outcomes of a measurement of one column are its bins. Those of a wide measurement, one of
several columns, are readings that are simulated from the Student-t components.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtri

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.ensemble.histograms import Histograms, normalised
from robocsl.decide.models.ensemble.student import ConditionedStudents
from robocsl.decide.models.interface import Forecast

_HISTOGRAMS, _STUDENTS = 200, 32
"""A forecast keeps about this many components of each kind, and one more for each label."""
_WIDE_STUDENTS, _READINGS = 14, 32
"""Simulating is slow, so it uses fewer Student-t components, and this many readings."""


@dataclass(frozen=True, eq=False)
class Forecaster:
    """The parts of an ensemble that stay the same from case to case."""

    label_of: Ints
    measurement_of: Ints
    edges: Floats
    histograms: Histograms
    student_exponent: float

    def __call__(
        self, students: ConditionedStudents, weights: Floats, labels: Floats, measurements: Ints
    ) -> Forecast:
        """`weights` has the components' probabilities, and `labels` their sums by label."""
        smooth, counted, weights = self._likely_components(weights, labels)
        label_of = self.label_of[np.concatenate([smooth, counted + len(students.means)])]
        members = (label_of[:, None] == np.arange(len(labels))).astype(np.float32)
        first = np.searchsorted(self.measurement_of, measurements)
        widths = np.searchsorted(self.measurement_of, measurements, "right") - first
        single, count = widths == 1, len(smooth)
        binned = np.concatenate(
            [
                students.bin_probabilities(smooth, first[single], self.edges[first[single]]),
                self.histograms.probabilities.take(counted, axis=0).take(first[single], axis=1),
            ]
        )
        if single.all():
            return Forecast(weights, members, binned)

        bins = binned.shape[2]
        likelihood = np.zeros((len(weights), len(widths), max(bins, _READINGS)), binned.dtype)
        likelihood[:, single, :bins] = binned
        likelihood[:, widths == 0, 0] = 1
        # P(Student-t component | label). A histogram component borrows its label's predictions.
        within = normalised(members[:count].T * (weights[:count] + 1e-25))
        own, proposal = normalised(labels @ within), normalised(np.sqrt(labels) @ within)
        sources = np.searchsorted(proposal.cumsum(), (np.arange(_READINGS) + 0.5) / _READINGS)
        for width in sorted(set(widths[widths > 1].tolist())):
            alike = np.flatnonzero(widths == width)
            columns = first[alike, None] + np.arange(width)
            logs = students.simulate(smooth, columns, sources, _noise(width))
            tables = _importance_weights(logs, own, proposal, self.student_exponent)
            by_label = within @ tables
            # Sorting by the chance of the likeliest label puts alike readings side by side.
            leading = by_label[:, labels.argmax()] / (own @ tables)
            tables = np.concatenate([tables, normalised(by_label + 1e-12)], axis=1).swapaxes(0, 1)
            tables = tables[:, np.arange(len(alike))[:, None], np.argsort(leading, kind="stable")]
            likelihood[:count, alike, :_READINGS] = tables[:count]
            likelihood[count:, alike, :_READINGS] = tables[count + label_of[count:]]
        return Forecast(weights, members, likelihood)

    @cached_property
    def _has_wide_measurements(self) -> bool:
        return bool(np.bincount(self.measurement_of).max() > 1)

    def _likely_components(self, weights: Floats, labels: Floats) -> tuple[Ints, Ints, Floats]:
        """Thin each kind of component by systematic sampling. A label keeps its probability."""
        label_of, histograms = self.label_of, len(self.histograms.components)
        count, kept, chances = len(label_of) - histograms, [], []
        if count <= _STUDENTS and histograms <= _HISTOGRAMS and not self._has_wide_measurements:
            return np.arange(count), np.arange(histograms), weights
        students = _WIDE_STUDENTS if self._has_wide_measurements else _STUDENTS
        for part, size in ((slice(0, count), students), (slice(count, None), _HISTOGRAMS)):
            own = weights[part] + 1e-200
            within = own / np.bincount(label_of[part], own)[label_of[part]]
            # Unlikely labels are sampled more than in proportion, since they make up the risk.
            share = normalised(within * np.sqrt(labels[label_of[part]]))
            size += len(labels)
            chance = np.minimum(share * (size if len(share) > size else 1e4), 1)
            reached = chance.cumsum() + 0.5
            kept.append(np.flatnonzero(np.floor(reached) > reached - chance))
            chances.append(chance[kept[-1]])
        both = np.concatenate([kept[0], kept[1] + count])
        weights = weights[both] / np.concatenate(chances)
        totals = np.bincount(label_of[both], weights, len(labels))
        weights *= labels[label_of[both]] / np.maximum(totals[label_of[both]], 1e-300)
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
