"""Stacking: fits the experts' weights and tempering exponents to held-out rows, by log loss."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Reading, Value
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.ensemble.model import Blend, Ensemble
from robocsl.decide.models.likelihood import EXPONENTS, MIN_PROBABILITY, best_tempering

_PRIOR_ROWS = 3.0
"""The weight of the default blend, in rows."""
_ITERATIONS = 60
_MAX_STUDENTS, _MIN_WEIGHT = 3, 0.05
"""More Student-t experts, or any lighter expert, would slow each step for little gain."""


class Stacking:
    """Gathers the probability that each expert gave to the true labels, at each exponent."""

    def __init__(self) -> None:
        self._scores: list[Floats] = []

    def add(
        self, model: Ensemble, columns: Ints, codes: Ints, scores: Floats, labels: Ints
    ) -> None:
        """Add rows that `model` was not fitted to, as seen through `columns` alone."""
        if len(columns):
            self._add(model, model.evidence(columns, codes, scores), labels)

    def add_cases(
        self, model: Ensemble, cases: Sequence[Mapping[str, Value]], labels: Ints
    ) -> None:
        """Add cases that `model` was not fitted to, each with the values that were read."""
        if beliefs := [model.given((Reading("", values),)) for values in cases]:
            students = np.array([belief.students.evidence for belief in beliefs])
            self._add(model, (students, np.array([b.histogram_evidence for b in beliefs])), labels)

    @classmethod
    def joined(cls, parts: Iterable["Stacking"]) -> "Stacking":
        whole = cls()
        whole._scores = [scores for part in parts for scores in part._scores]
        return whole

    def _add(self, model: Ensemble, evidence: tuple[Floats, Floats], labels: Ints) -> None:
        kinds = zip((model.students.components, model.histograms.components), evidence, strict=True)
        experts = len(model.blend.weights)
        self._scores.append(np.array([_of_truth(k, logs, labels, experts) for k, logs in kinds]))

    def blend(self, model: Ensemble, rows: int) -> Blend:
        """The best blend of the experts. What was added counts as `rows` independent rows."""
        if not self._scores:
            return model.blend
        students, histograms = np.concatenate(self._scores, axis=2)
        scores = students[:, None] + histograms + MIN_PROBABILITY
        weights = _mixture_weights(scores, rows, model.blend.weights, _ITERATIONS // 4)
        first, second = best_tempering(rows * np.log(scores @ weights[..., None]).mean(axis=(2, 3)))
        weights = _pruned_weights(model, scores[first, second], rows)
        return Blend(weights, float(EXPONENTS[first]), float(EXPONENTS[second]))


def _pruned_weights(model: Ensemble, scores: Floats, rows: int) -> Floats:
    """Backward elimination. One Student-t expert stays, to simulate wide measurements."""
    prior = model.blend.weights.copy()
    while True:
        weights = _mixture_weights(scores, rows, prior / prior.sum(), _ITERATIONS)
        students = np.intersect1d(model.students.components.expert, np.flatnonzero(prior))
        candidates = np.flatnonzero((prior > 0) & (weights < _MIN_WEIGHT))
        if len(students) > _MAX_STUDENTS:
            candidates = students
        elif len(students) == 1:
            candidates = np.setdiff1d(candidates, students)
        if not len(candidates):
            return weights
        prior[candidates[weights[candidates].argmin()]] = 0


def _of_truth(components: Components, evidence: Floats, labels: Ints, experts: int) -> Floats:
    """Axes: exponent, row, expert."""
    right, members = components.label == labels[:, None], np.eye(experts)[components.expert]
    return np.array([(components.posterior(b * evidence) * right) @ members for b in EXPONENTS])


def _mixture_weights(scores: Floats, rows: int, prior: Floats, iterations: int) -> Floats:
    """EM for the weights of a mixture, from likelihoods whose last axes are row and part."""
    weights, scale = prior[:, None], rows / scores.shape[-2] / (rows + _PRIOR_ROWS)
    floor = weights * _PRIOR_ROWS / (rows + _PRIOR_ROWS)
    for _ in range(iterations):
        weights = weights * (scores.mT @ (scale / (scores @ weights))) + floor
    return weights[..., 0]
