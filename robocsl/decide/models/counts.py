"""Empirical frequencies with Laplace smoothing, the model of Arnt and Zilberstein (2005).

    P(outcome | readings) = (n_outcome + a) / (n + a K)

Here n counts the training rows that match the readings, a is the smoothing, and K is the number of
outcomes. Labels are estimated in the same way.
"""

from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Reading
from robocsl.decide.models.discretisation import Discretiser, discretise
from robocsl.decide.models.interface import Branches
from robocsl.decide.models.risk_bounds import RiskBound
from robocsl.decide.table import Table
from robocsl.decide.task import Task


@dataclass(frozen=True)
class RowSets:
    """A batch of beliefs: each one's matching rows, concatenated, and how many each has."""

    rows: Ints
    sizes: Ints
    taken: int = 0
    """How many measurements have led to each."""


class CountModel:
    """A belief is the set of training rows that match the readings so far."""

    def __init__(
        self, codes: Ints, outcomes: Ints, labels: Ints, loss: Floats, smoothing: float
    ) -> None:
        """`codes` holds outcomes by (row, measurement), and `loss` is by (label, decision)."""
        self.outcomes, self._loss, self._smoothing = outcomes, loss, smoothing
        self._measurement_of = np.repeat(np.arange(len(outcomes)), outcomes)
        self._codes = codes + np.cumsum(outcomes) - outcomes
        self._labels = labels
        if smoothing:
            self._bound = RiskBound(loss, smoothing, outcomes)
        else:
            self._unavoidable = _unavoidable_losses(codes, labels, loss)

    def start(self) -> tuple[RowSets, Floats]:
        counts = np.bincount(self._labels, minlength=len(self._loss)) + self._smoothing
        everything = RowSets(np.arange(len(self._labels)), np.array([len(self._labels)]))
        return everything, counts @ self._loss / counts.sum()

    def branch(self, beliefs: RowSets) -> Branches:
        labels, shape = len(self._loss), (len(beliefs.sizes), len(self._measurement_of))
        size = shape[0] * shape[1]
        offset = (np.arange(shape[0]) * shape[1]).repeat(beliefs.sizes)
        offset += self._labels.take(beliefs.rows) * size
        cells = self._codes.take(beliefs.rows, axis=0)
        cells += offset[:, None]
        counts = np.bincount(cells.ravel(), minlength=labels * size).astype(float)
        counts = counts.reshape(labels, size)
        rows = counts.sum(axis=0)

        smoothing = self._smoothing
        total = np.maximum(rows + smoothing * labels, 1e-300)
        risks = self._loss.T @ (counts + smoothing) / total
        if smoothing:
            bound = self._bound(counts, len(self.outcomes) - beliefs.taken - 1)
        else:
            losses = self._unavoidable[beliefs.rows].repeat(len(self.outcomes))
            bound = (
                np.bincount(cells.ravel(), losses, labels * size).reshape(labels, -1).sum(0) / total
            )
        matching = beliefs.sizes[:, None] + smoothing * self.outcomes[self._measurement_of]
        return Branches(
            (rows.reshape(shape) + smoothing) / np.maximum(matching, 1e-300),
            risks.reshape(-1, *shape),
            bound.reshape(shape),
            rows.reshape(shape) * 3.0 * len(self.outcomes) + 3.0 * labels * shape[1],
        )

    def follow(self, beliefs: RowSets, parents: Ints, outcomes: Ints) -> RowSets:
        sizes = beliefs.sizes[parents]
        starts = np.cumsum(sizes) - sizes
        shift = (np.cumsum(beliefs.sizes) - beliefs.sizes)[parents] - starts
        rows = beliefs.rows.take(np.arange(sizes.sum()) + shift.repeat(sizes))
        entries = rows * len(self.outcomes) + self._measurement_of[outcomes].repeat(sizes)
        matches = np.flatnonzero(self._codes.take(entries) == outcomes.repeat(sizes))
        sizes = np.diff(matches.searchsorted(starts), append=len(matches))
        return RowSets(rows.take(matches), sizes, beliefs.taken + 1)


@dataclass(frozen=True, eq=False)
class CountedRows:
    """The training rows, from which a graph policy gives the probabilities of the labels."""

    discretisers: tuple[Discretiser, ...]
    codes: Ints
    """The outcomes. Axes: row, measurement."""
    labels: Ints
    """Each row's index among the task's labels."""
    label_count: int
    smoothing: float

    @classmethod
    def of(
        cls, task: Task, table: Table, discretisers: tuple[Discretiser, ...], smoothing: float
    ) -> "CountedRows":
        codes = discretise(discretisers, table)
        return cls(
            discretisers, codes, task.label_indices(table.labels), len(task.labels), smoothing
        )

    def probabilities(self, readings: tuple[Reading, ...]) -> Floats:
        values = {name: value for r in readings for name, value in r.values.items()}
        order = {name: place for place, name in enumerate(values)}
        read = [i for i, d in enumerate(self.discretisers) if d.bins[0].feature in values]
        read.sort(key=lambda index: order[self.discretisers[index].bins[0].feature])
        return self._given([(index, self.discretisers[index].of(values)) for index in read])

    def table_probabilities(self, table: Table) -> Floats:
        rows = discretise(self.discretisers, table).tolist()
        return np.array([self._given(list(enumerate(row))) for row in rows])

    def _given(self, outcomes: list[tuple[int, int]]) -> Floats:
        """An outcome that would leave no matching row is ignored."""
        rows = np.arange(len(self.labels))
        for measurement, outcome in outcomes:
            matching = rows[self.codes[rows, measurement] == outcome]
            rows = matching if len(matching) else rows
        counts = np.bincount(self.labels[rows], minlength=self.label_count) + self.smoothing
        return np.asarray(counts / counts.sum())


def _unavoidable_losses(codes: Ints, labels: Ints, loss: Floats) -> Floats:
    """Each row's error cost with everything measured, when only identical rows are confused."""
    hash_weights = np.random.default_rng(0).integers(2**63, size=codes.shape[1])
    _, pattern = np.unique(codes @ hash_weights, return_inverse=True)
    totals = np.zeros((pattern.max() + 1, loss.shape[1]))
    np.add.at(totals, pattern, loss[labels])
    return np.asarray(loss[labels, totals.argmin(axis=1)[pattern]])
