"""The fitted ensemble, and its belief about one case."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Case, Reading
from robocsl.decide.models.ensemble.encoding import Encoder, encode, padded_edges
from robocsl.decide.models.ensemble.forecasts import Forecaster
from robocsl.decide.models.ensemble.histograms import Histograms
from robocsl.decide.models.ensemble.student import ConditionedStudents, Students
from robocsl.decide.models.interface import Forecast
from robocsl.decide.table import Table

_MAX_GAP_PATTERNS = 8
_FLOOR = 0.03
"""Each expert gets this share of the mean probability, so that none can rule a label out."""


@dataclass(frozen=True, eq=False)
class Blend:
    """How the experts are combined."""

    weights: Floats
    student_exponent: float = 1.0
    histogram_exponent: float = 1.0


@dataclass(frozen=True, eq=False)
class Ensemble:
    labels: int
    """How many labels the task has. Components name them by index."""
    encoders: tuple[Encoder, ...]
    measurement_of: Ints
    """For each encoder's column, the index of the measurement that reveals it."""
    students: Students
    histograms: Histograms
    blend: Blend
    _latest: list[tuple[tuple[Reading, ...], "EnsembleBelief"]] = field(
        default_factory=list, init=False
    )

    def belief(self, case: Case) -> "EnsembleBelief":
        return self.given(case.readings)

    def given(self, readings: tuple[Reading, ...]) -> "EnsembleBelief":
        """The latest belief is kept, since the next call usually adds one reading to it."""
        known, belief = next(iter(self._latest), ((), self._prior))
        if readings[: len(known)] != known:
            known, belief = (), self._prior
        belief = belief.after(readings[len(known) :])
        self._latest[:] = [(readings, belief)]
        return belief

    def probabilities(self, readings: tuple[Reading, ...]) -> Floats:
        return self.given(readings).probabilities

    def table_probabilities(self, table: Table) -> Floats:
        """Each label's probability with every column read. Axes: row, label."""
        evidence = self.evidence(np.arange(len(self.encoders)), *self.encode(table))
        weights = np.array([self.weights(*row) for row in zip(*evidence, strict=True)])
        return np.asarray(weights @ np.eye(self.labels)[self.label_of])

    def encode(self, table: Table) -> tuple[Ints, Floats]:
        return encode(self.encoders, table.columns)

    def evidence(self, columns: Ints, codes: Ints, scores: Floats) -> tuple[Floats, Floats]:
        """The log likelihoods of many rows' `columns`, for each kind. Axes: row, component.

        Rows with the same gaps are worked out together. Where few have, a gap counts as average.
        """
        scores, students = scores[:, columns], np.zeros((len(scores), len(self.students.means)))
        patterns, pattern = np.unique(np.isnan(scores), axis=0, return_inverse=True)
        common = np.argsort(-np.bincount(pattern.ravel()), kind="stable")[:_MAX_GAP_PATTERNS]
        groups = [(pattern.ravel() == index, ~patterns[index]) for index in common]
        if len(patterns) > len(common):
            groups.append((~np.isin(pattern.ravel(), common), np.ones(len(columns), bool)))
        for rows, known in groups:
            filled = np.nan_to_num(scores[rows][:, known])
            students[rows] = self.students.evidence(columns[known], filled)
        histograms = np.zeros((len(codes), len(self.histograms.components)))
        for column in columns.tolist():
            histograms += self.histograms.column_evidence(column, codes[:, column])
        return students, histograms

    def weights(self, students: Floats, histograms: Floats) -> Floats:
        """Each component's probability, from the two kinds' log likelihoods."""
        kinds = (
            (self.students.components, self.blend.student_exponent * students),
            (self.histograms.components, self.blend.histogram_exponent * histograms),
        )
        parts = [kind.posterior(logs) * self.blend.weights[kind.expert] for kind, logs in kinds]
        weights = np.concatenate(parts)
        # Each label's probability is a weighted geometric mean. In an arithmetic one, an expert
        # that is sure and wrong would keep its share of the risk, however much more was measured.
        shares = self.blend.weights[:, None]
        cells = np.bincount(self._cell_of, weights, len(shares) * self.labels)
        mean = cells.reshape(-1, self.labels).sum(axis=0) + 1e-300
        by_expert = cells.reshape(-1, self.labels) / np.maximum(shares, 1e-300)
        pooled = np.exp(self.blend.weights @ np.log(by_expert + _FLOOR * mean))
        return np.asarray(weights * (pooled / pooled.sum() / mean)[self.label_of])

    def blended(self, blend: Blend) -> "Ensemble":
        """The ensemble under another blend, without the experts of zero weight."""
        students, histograms = (
            blend.weights[kind.components.expert] > 0 for kind in (self.students, self.histograms)
        )
        return replace(
            self,
            students=self.students.take(students),
            histograms=self.histograms.take(histograms),
            blend=replace(
                blend, weights=blend.weights / blend.weights[np.unique(self._expert_of)].sum()
            ),
        )

    @cached_property
    def label_of(self) -> Ints:
        """Each component's label, with the Student-t components first."""
        return np.concatenate([self.students.components.label, self.histograms.components.label])

    @cached_property
    def _expert_of(self) -> Ints:
        return np.append(self.students.components.expert, self.histograms.components.expert)

    @cached_property
    def _cell_of(self) -> Ints:
        return self._expert_of * self.labels + self.label_of

    @cached_property
    def forecaster(self) -> Forecaster:
        edges, exponent = padded_edges(self.encoders), self.blend.student_exponent
        return Forecaster(self.label_of, self.measurement_of, edges, self.histograms, exponent)

    @cached_property
    def column_of(self) -> dict[str, int]:
        return {encoder.bins.feature: column for column, encoder in enumerate(self.encoders)}

    @cached_property
    def _prior(self) -> "EnsembleBelief":
        evidence = np.zeros(len(self.histograms.components))
        return EnsembleBelief(self, self.students.unconditioned(), evidence, frozenset())


@dataclass(frozen=True, eq=False)
class EnsembleBelief:
    model: Ensemble
    students: ConditionedStudents
    histogram_evidence: Floats
    seen: frozenset[int]

    def after(self, readings: Iterable[Reading]) -> "EnsembleBelief":
        belief, model = self, self.model
        for reading in readings:
            read = {
                column: model.encoders[column].of(value)
                for feature, value in reading.values.items()
                if (column := model.column_of.get(feature)) is not None
                and column not in belief.seen
            }
            if read:
                columns = np.array(list(read))
                codes, scores = map(np.array, zip(*read.values(), strict=True))
                scored = ~np.isnan(scores)
                belief = EnsembleBelief(
                    model,
                    belief.students.after(columns[scored], scores[scored]),
                    belief.histogram_evidence + model.histograms.evidence(columns, codes),
                    belief.seen.union(read),
                )
        return belief

    @cached_property
    def weights(self) -> Floats:
        """Each component's probability, with the Student-t components first."""
        return self.model.weights(self.students.evidence, self.histogram_evidence)

    @cached_property
    def probabilities(self) -> Floats:
        return np.bincount(self.model.label_of, self.weights, self.model.labels).astype(float)

    def forecast(self, measurements: Ints) -> Forecast:
        return self.model.forecaster(self.students, self.weights, self.probabilities, measurements)
