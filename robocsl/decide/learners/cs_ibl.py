"""CS-IBL: cost-sensitive instance-based learning (Tan and Schlimmer 1990).

At each step, one of the closest stored examples serves as a template for what to measure. Let P be
the share of stored examples that have the template's value of a feature, and C the feature's cost.
With the unmeasured features in falling order of P/C, the template maximises the paper's equation 1,

    Π_j P_j / Σ_j (C_j Π_{k<j} (1 - P_k))

and its first feature is measured. Measuring stops when the upper bound on one example's distance
is below the lower bound for every example of another label.

>>> from robocsl import new_model
>>> prices = {"height": {"price": 1}, "weight": {"price": 20}}
>>> model = new_model(prices, labels=["cup", "can"], error_cost=500, learner="cs-ibl")
>>> cup, can = {"height": 8, "weight": 30}, {"height": 17, "weight": 60}
>>> for values, label in [(cup, "cup"), (can, "can")] * 5:
...     cost = model.teach(model.decide(values.get), label)
>>> outcome = model.decide(can.get)
>>> outcome.decision, outcome.measurements
('can', ('height',))
"""

import math

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Case
from robocsl.decide.learners.example_store import UNMEASURED
from robocsl.decide.learners.feature_costs import FeatureCostCache, cheapest
from robocsl.decide.learners.ibl import Ibl
from robocsl.decide.loop import ASK, Decision, Example
from robocsl.decide.task import Measurement


class CsIbl(Ibl):
    """A nearest-neighbour learner that measures only until the nearest label is certain."""

    def __init__(self) -> None:
        super().__init__()
        self._cost_cache = FeatureCostCache()
        self._first_feature: tuple[object, str] | None = None
        """A cache key and the first feature to measure, which depends only on store and costs."""

    def act(self, case: Case) -> Measurement | Decision:
        if not self._store:
            return ASK
        labels = self._store.labels
        costs, remaining = self._remaining_features(case)
        lower = self._distances(case.values)
        upper = lower + remaining.sum(axis=1)
        best = upper.argmin()
        settled = (upper[best] < lower[labels != labels[best]]).all()
        candidates = (upper > lower) & (lower <= upper[best])
        if settled or not candidates.any():
            return Decision(self._nearest_label(case.values))
        # Only the closest of them may be the template.
        candidates &= lower == lower[candidates].min()
        rows = np.flatnonzero(candidates)
        if case.values:
            return case.task.by_feature[self._follow_template(case, rows, costs, remaining)]
        key = (len(self._store), costs.tobytes(), case.task.measurements)
        if self._first_feature is None or self._first_feature[0] != key:
            self._first_feature = key, self._follow_template(case, rows, costs, remaining)
        return case.task.by_feature[self._first_feature[1]]

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        """After an error, measure until the case differs from every example of another label."""
        store = self._store
        if example.decision == example.label or not store:
            return None
        other_label = store.labels != store.label_numbers.get(example.label, -1)
        identical = other_label & (self._distances(case.values) == 0)
        if not identical.any():
            return None
        costs, remaining = self._remaining_features(case)
        templates = np.flatnonzero(identical & remaining.any(axis=1))
        if len(templates):
            return case.task.by_feature[self._follow_template(case, templates, costs, remaining)]
        return cheapest(case)

    def _remaining_features(self, case: Case) -> tuple[Floats, Bools]:
        """Each feature's cost, and a mask (example, feature) of the values left to compare."""
        features = self._store.features
        available = self._cost_cache.costs(case, features)
        costs = np.array([available.get(feature, math.inf) for feature in features])
        unknown = np.array([feature not in case.values for feature in features], bool)
        return costs, (self._store.codes != UNMEASURED) & (unknown & (costs < math.inf))

    def _follow_template(self, case: Case, rows: Ints, costs: Floats, remaining: Bools) -> str:
        """The feature to measure next, taken from the best template among `rows`."""
        store = self._store
        columns = np.flatnonzero(remaining[rows].any(axis=0))
        names = list(store.features)
        if len(columns) == 1:
            return names[int(columns[0])]
        codes = store.codes[:, columns]
        frequencies = np.bincount(codes.ravel("K"))[codes[rows]] / len(store)
        frequencies[codes[rows] == UNMEASURED] = math.nan
        numbers: dict[str, int] = {}
        measurements = (case.task.by_feature[names[column]].name for column in columns)
        measurement_of = np.array([numbers.setdefault(name, len(numbers)) for name in measurements])
        order, scores = rank_templates(frequencies, costs[columns], measurement_of)
        return names[int(columns[order[np.lexsort(scores[::-1])[-1], 0]])]


def rank_templates(frequencies: Floats, costs: Floats, measurement_of: Ints) -> tuple[Ints, Floats]:
    """Each example's features by falling P/C, and the logs of equation 1 and of its numerator.

    `frequencies` holds P (axes: example, feature), or NaN where a feature is not left to measure.
    Features of one measurement are paid for once. A zero cost gives an infinite ratio.
    """
    with np.errstate(divide="ignore"):
        order = np.lexsort((-frequencies, -frequencies / costs))  # NaN sorts last
        rows = np.arange(len(order))[:, None]
        p = frequencies[rows, order]
        paid = costs[order] * ~np.isnan(p)
        if measurement_of.max() + 1 < len(measurement_of):
            first = np.full((len(order), measurement_of.max() + 1), len(costs))
            steps = np.arange(len(costs))
            np.minimum.at(first, (rows, measurement_of[order]), steps)
            paid *= first[rows, measurement_of[order]] == steps
        reached = np.fmin(1 - p[:, :-1], 1).cumprod(axis=1)
        expected_cost = paid[:, 0] + (paid[:, 1:] * reached).sum(axis=1)
        match = np.log(np.fmin(p, 1)).sum(axis=1)
        return order, np.array([match - np.log(expected_cost), match]).round(10)
