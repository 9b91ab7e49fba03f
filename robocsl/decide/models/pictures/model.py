"""The model of a task with pictures. Any other measurements have a model of their own.

P(label | pictures, others) ∝ P(label | others) P(pictures | label)
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Case, Value
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.interface import Belief, Forecast, Model
from robocsl.decide.models.pictures.forecasts import MAX_HYPOTHESES, outcome_likelihood
from robocsl.decide.models.pictures.recogniser import Recogniser, prior
from robocsl.decide.table import Table
from robocsl.decide.task import Task


@dataclass(frozen=True, eq=False)
class PictureModel:
    task: Task
    recogniser: Recogniser
    others: Model | None = None
    """The model of `task.without_pictures`."""

    def belief(self, case: Case) -> "PictureBelief":
        others = self.others.belief(without_pictures(case, self.task)) if self.others else None
        probabilities, seen = self._posterior(case.values, others.probabilities if others else None)
        return PictureBelief(self, probabilities, seen, others)

    def table_probabilities(self, table: Table) -> Floats:
        """Each label's probability with every column read. Axes: row, label."""
        views = self.recogniser.views
        rows = ({view: table.value(view, row) for view in views} for row in range(len(table)))
        others = (
            self.others.table_probabilities(table)
            if isinstance(self.others, Ensemble)
            else [None] * len(table)
        )
        return np.array([self._posterior(*row)[0] for row in zip(rows, others, strict=True)])

    def _posterior(
        self, values: Mapping[str, Value], others: Floats | None
    ) -> tuple[Floats, Bools]:
        """The labels' probabilities, given the other model's; and which views were seen."""
        before = self._prior.copy()
        if others is not None:
            before[: len(others)] = (others + 1e-12) * before[: len(others)].sum()
        evidence, seen = self.recogniser.evidence(values)
        # A label without lessons is like a new kind.
        logs = np.where(before > 0, np.append(evidence, 0)[self._kind_of], -np.inf)
        odds = before * np.exp(logs - logs.max())
        return odds / odds.sum(), seen

    @cached_property
    def _kind_of(self) -> Ints:
        """The recogniser's index of each label, and then of any new kind. It is -1 for none."""
        index = {kind: number for number, kind in enumerate(self.recogniser.kinds)}
        new = [-1] * (self.task.ask_cost is not None)
        return np.array([index.get(label, -1) for label in self.task.labels] + new)

    @cached_property
    def _prior(self) -> Floats:
        lessons = np.append(self.recogniser.scorer.lessons, 0)
        lessons = lessons[self._kind_of[: len(self.task.labels)]]
        return prior(lessons, self.task.ask_cost is not None)[: len(self._kind_of)]

    @cached_property
    def views_of(self) -> Bools:
        """Which views each measurement reveals. Axes: measurement, view."""
        return np.array(
            [np.isin(self.recogniser.views, m.features) for m in self.task.measurements]
        )


@dataclass(frozen=True, eq=False)
class PictureBelief:
    model: PictureModel
    probabilities: Floats
    seen: Bools
    others: Belief | None

    def forecast(self, measurements: Ints) -> Forecast:
        is_other = np.array([not m.is_picture for m in self.model.task.measurements])
        chosen, views = is_other[measurements], self.model.views_of[measurements]
        information = self.model.recogniser.calibration.information
        gains = np.maximum(information(self.seen | views) - information(self.seen), 0)
        if self.others is None or not chosen.any():
            likely = np.argsort(-self.probabilities, kind="stable")[:MAX_HYPOTHESES]
            weights = self.probabilities[likely] / self.probabilities[likely].sum()
            labels = np.eye(len(self.probabilities))[likely]
            return Forecast(weights, labels, outcome_likelihood(weights, gains), is_ordered=False)

        inner = self._reweighted(self.others.forecast(is_other.cumsum()[measurements[chosen]] - 1))
        if chosen.all():
            return inner
        pictures = outcome_likelihood(self.probabilities, gains[~chosen])
        widths = inner.likelihood.shape[2], pictures.shape[2]
        likelihood = np.zeros((len(inner.weights), len(measurements), max(widths)))
        likelihood[:, chosen, : widths[0]] = inner.likelihood
        likelihood[:, ~chosen, : widths[1]] = np.tensordot(inner.labels, pictures, 1)
        return replace(inner, likelihood=likelihood, is_ordered=False)

    def _reweighted(self, inner: Forecast) -> Forecast:
        """The other model's forecast, with this belief's probabilities of the labels."""
        joint = inner.weights[:, None] * inner.labels + 1e-30
        # A new kind may read like any component.
        joint = np.column_stack([joint, inner.weights])[:, : len(self.probabilities)]
        joint *= (self.probabilities + 1e-30) / joint.sum(axis=0)
        weights = joint.sum(axis=1)
        return replace(inner, weights=weights, labels=joint / weights[:, None])


def without_pictures(case: Case, task: Task) -> Case:
    """The case as the model of `task`'s other measurements sees it."""
    rest = task.without_pictures
    readings = tuple(reading for reading in case.readings if reading.measurement in rest.by_name)
    return replace(case, task=rest, readings=readings, started=())
