"""Components within which the columns are independent, each with its own histogram."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.ensemble.encoding import UNKNOWN

_SMOOTHING_ROWS = 12.0
"""The weight of a label's smoothed histogram beside its counted one, in rows."""


@dataclass(frozen=True, eq=False)
class Histograms:
    components: Components
    probabilities: Floats
    """P(bin | component), in single precision. Axes: component, column, bin."""

    @classmethod
    def joined(cls, parts: "list[Histograms]") -> "Histograms":
        probabilities: Any = np.concatenate([p.probabilities for p in parts], dtype=np.float32)
        return cls(Components.joined([part.components for part in parts]), probabilities)

    def take(self, kept: Bools) -> "Histograms":
        return Histograms(self.components.take(kept), self.probabilities[kept])

    def evidence(self, columns: Ints, codes: Ints) -> Floats:
        """Each component's log likelihood of one case, whose `columns` fell in these bins."""
        known = codes != UNKNOWN
        logs = _log(self.probabilities[:, columns[known], codes[known]])
        return np.asarray(logs.sum(axis=1), float)

    def column_evidence(self, column: int, codes: Ints) -> Floats:
        """The log likelihoods of many rows' bins in one column. Axes: row, component."""
        logs = _log(self.probabilities[:, column].T)
        return np.asarray(np.vstack([logs, 0 * logs[0]])[codes])  # the last row serves UNKNOWN


def _log(probabilities: Floats) -> Floats:
    return np.log(probabilities + np.float32(1e-9))


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """The training rows of the histograms."""

    codes: Ints
    """Each row's bins, or UNKNOWN. Axes: row, column."""
    labels: Ints
    bins: Ints
    """How many bins each column has."""
    ordered: Ints
    """How many of those are ranges of a number, and so resemble their neighbours."""

    def counts(self, rows: Ints, groups: Ints, count: int, columns: Ints | None = None) -> Floats:
        """Count the `rows` in each of `count` groups. Axes: group, column, bin."""
        codes = self._shifted[rows] if columns is None else self._shifted[rows[:, None], columns]
        width, span = codes.shape[1], self.bins.max() + 1
        cells = codes + (groups[:, None] * width + np.arange(width)) * span
        counts = np.bincount(cells.ravel(), minlength=count * width * span)
        return counts.reshape(count, width, span)[:, :, 1:].astype(float)

    @cached_property
    def _shifted(self) -> Ints:
        return self.codes - UNKNOWN

    @cached_property
    def by_label(self) -> Floats:
        """Each label's histograms, shrunk toward a smoothed copy. Axes: label, column, bin."""
        counts = self.counts(np.arange(len(self.codes)), self.labels, self.labels.max() + 1)
        bins = np.arange(counts.shape[2])
        overall = normalised(counts.sum(axis=0) + 0.5 * (bins < self.bins[:, None]))
        # The ratio to the overall histogram is smoothed, so that a common value stays common.
        ranges = bins < self.ordered[:, None]
        width = np.maximum(self.ordered, 1)[:, None, None] / 12
        kernel = np.exp(-(((bins[:, None] - bins) / width) ** 2) / 2)
        kernel = np.where(ranges[:, :, None] & ranges[:, None], kernel, np.eye(len(bins)))
        expected = counts.sum(axis=2, keepdims=True) * overall
        near, usual = ((part.swapaxes(0, 1) @ kernel).swapaxes(0, 1) for part in (counts, expected))
        smooth = normalised(overall * (near + 1) / (usual + 1))
        return shrunk(counts, smooth, _SMOOTHING_ROWS)


def normalised(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-30))


def shrunk(counts: Floats, prior: Floats, rows: float) -> Floats:
    """The posterior mean under a Dirichlet prior that weighs as much as `rows`."""
    return normalised(counts + rows * prior)
