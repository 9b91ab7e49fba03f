"""IBL: instance-based learning, a nearest-neighbour classifier (Aha and Kibler 1989).

This is the baseline of Tan and Schlimmer (1990). It takes every measurement, and stores only the
examples that it got wrong. A case x gets the label of the stored example y with the least

    d(x, y)² = Σ_f ((x_f - y_f) / range_f)²

where range_f is the range of feature f so far. Categories differ by 0 or 1, and a feature that y
lacks differs by 1. Two pictures add one minus the cosine of their vectors, up to 1.

>>> from robocsl import new_model
>>> prices = {"height": {"price": 1}, "weight": {"price": 20}}
>>> model = new_model(prices, labels=["cup", "can"], error_cost=500, learner="ibl")
>>> cup, can = {"height": 8, "weight": 30}, {"height": 17, "weight": 60}
>>> for values, label in [(cup, "cup"), (can, "can")] * 5:
...     cost = model.teach(model.decide(values.get), label)
>>> outcome = model.decide(can.get)
>>> outcome.decision, outcome.measurements
('can', ('height', 'weight'))
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats, unit
from robocsl.decide.case import Case, Value
from robocsl.decide.learners.example_store import UNMEASURED, ExampleStore, as_number
from robocsl.decide.learners.feature_costs import next_on_tour
from robocsl.decide.loop import ASK, Decision, Example
from robocsl.decide.task import Measurement

_MAX_CACHE_ENTRIES = 1000


class Ibl:
    """A nearest-neighbour learner that measures everything."""

    def __init__(self) -> None:
        self._store = ExampleStore()
        self._lowest: dict[str, float] = {}
        self._highest: dict[str, float] = {}
        # Each step of a case needs the same differences, which are valid until the next example.
        self._difference_cache: dict[tuple[str, Value], Floats] = {}

    @property
    def stored(self) -> tuple[Example, ...]:
        return tuple(self._store.examples)

    def act(self, case: Case) -> Measurement | Decision:
        if not self._store:
            return ASK
        return next_on_tour(case) or Decision(self._nearest_label(case.values))

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        return next_on_tour(case)

    def learn(self, example: Example) -> None:
        # The decision may be another learner's, so this one's own answer is checked too.
        if not example.label == example.decision == self._nearest_label(example.values):
            self._store.add(example)
        for feature, value in example.values.items():
            if not math.isnan(number := as_number(value)):
                self._lowest[feature] = min(number, self._lowest.get(feature, number))
                self._highest[feature] = max(number, self._highest.get(feature, number))
        self._difference_cache.clear()

    def beliefs(self, case: Case) -> dict[str, float]:
        """The labels' shares among the stored examples that are nearest to the case."""
        distances = self._distances(case.values)
        nearest = np.flatnonzero(distances == distances.min(initial=math.inf))
        return self._store.label_shares(nearest, case.task.labels)

    def _nearest_label(self, values: Mapping[str, Value]) -> str | None:
        """Of equally near examples, the one that shares most features wins, then the latest."""
        store = self._store
        if not store:
            return None
        distances = self._distances(values)
        nearest = np.flatnonzero(distances == distances.min())
        if len(nearest) > 1:
            columns = [store.features[name] for name in values if name in store.features]
            shared = (store.codes[nearest][:, columns] != UNMEASURED).sum(axis=1)
            nearest = nearest[shared == shared.max()]
        return store.examples[int(nearest[-1])].label

    def _distances(self, values: Mapping[str, Value]) -> Floats:
        """The squared distance to each stored example, over the features in `values`."""
        if len(self._difference_cache) > _MAX_CACHE_ENTRIES:
            self._difference_cache.clear()
        distances = np.zeros(len(self._store))
        for pair in values.items():
            if pair not in self._difference_cache:
                self._difference_cache[pair] = self._squared_differences(*pair)
            distances += self._difference_cache[pair]
        return distances

    def _squared_differences(self, feature: str, value: Value) -> Floats:
        store, number = self._store, as_number(value)
        if feature not in store.features:
            return np.ones(len(store))
        codes = store.column(feature)
        if isinstance(value, tuple):
            direction, others = unit(np.array(value)), map(store.directions.get, codes.tolist())
            return np.array([_picture_difference(direction, other) for other in others])
        if math.isnan(number):
            return np.where(codes == store.code(feature, value), 0.0, 1.0)
        lowest = min(number, self._lowest.get(feature, number))
        span = max(number, self._highest.get(feature, number)) - lowest or 1.0
        differences: Floats = np.fmin(((store.numbers[codes] - number) / span) ** 2, 1.0)
        return differences


def _picture_difference(one: NDArray[np.float32], other: NDArray[np.float32] | None) -> float:
    if other is None or len(other) != len(one):
        return 1.0
    return min(float((one - other) @ (one - other)) / 2, 1.0)
