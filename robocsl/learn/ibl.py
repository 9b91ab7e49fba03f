"""IBL (Aha and Kibler 1989) by brute force: measure everything, and store only the errors."""

import math
from collections.abc import Mapping

import numpy as np

from robocsl.core.arrays import Floats
from robocsl.core.case import Case, Value
from robocsl.core.loop import ASK, Decision, Example
from robocsl.core.task import Measurement
from robocsl.learn.memory import UNMEASURED, Memory, as_number
from robocsl.learn.shopping import next_on_tour


class Ibl:
    def __init__(self) -> None:
        self._memory = Memory()
        self._lowest: dict[str, float] = {}
        self._highest: dict[str, float] = {}

    @property
    def stored(self) -> tuple[Example, ...]:
        return tuple(self._memory.examples)

    def act(self, case: Case) -> Measurement | Decision:
        if not self._memory:
            return ASK
        return next_on_tour(case) or Decision(self._nearest_label(case.values))

    def study(self, case: Case, example: Example) -> Measurement | None:
        return next_on_tour(case)

    def learn(self, example: Example) -> None:
        # The decision may be another learner's, so this one's own answer is checked too.
        if not example.label == example.decision == self._nearest_label(example.values):
            self._memory.add(example)
        for feature, value in example.values.items():
            if not math.isnan(number := as_number(value)):
                self._lowest[feature] = min(number, self._lowest.get(feature, number))
                self._highest[feature] = max(number, self._highest.get(feature, number))

    def _nearest_label(self, values: Mapping[str, Value]) -> str | None:
        """Of equally near examples, the one that shares most features wins, then the latest."""
        memory = self._memory
        if not memory:
            return None
        distances = self._distances(values)
        nearest = np.flatnonzero(distances == distances.min())
        columns = [memory.features[feature] for feature in values if feature in memory.features]
        shared = (memory.codes[nearest][:, columns] != UNMEASURED).sum(axis=1)
        return memory.examples[int(nearest[shared == shared.max()][-1])].label

    def _distances(self, values: Mapping[str, Value]) -> Floats:
        """The squared distance to each stored example, over the features in `values`.

        Numbers are scaled by the range seen so far. Anything else differs by 0 or 1, and a
        feature that the stored example lacks differs by 1.
        """
        memory = self._memory
        features = [feature for feature in values if feature in memory.features]
        codes = memory.codes[:, [memory.features[feature] for feature in features]]
        own = np.array([as_number(values[feature]) for feature in features])
        lowest = np.fmin(own, [self._lowest.get(feature, math.nan) for feature in features])
        highest = np.fmax(own, [self._highest.get(feature, math.nan) for feature in features])
        spans = np.where(highest > lowest, highest - lowest, 1.0)
        differences = np.fmin(((memory.numbers[codes] - own) / spans) ** 2, 1.0)
        differences *= codes != [memory.code(feature, values[feature]) for feature in features]
        distances: Floats = differences.sum(axis=1) + (len(values) - len(features))
        return distances
