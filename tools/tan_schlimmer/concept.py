"""The synthetic domain: (A and B) or (C and D), with irrelevant features."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Reading, Value
from robocsl.decide.learners.cs_ibl import CsIbl
from robocsl.decide.learners.example_store import UNMEASURED
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.task import Measurement, Task
from tools.tan_schlimmer.trials import Run, converge

CONDITIONS = {1: (10, 10, 10, 10), 2: (1, 13, 13, 13), 3: (1, 1, 19, 19), 4: (1, 1, 1, 37)}
"""What A, B, C and D cost."""
COMBINATIONS = tuple(product((0.0, 1.0), repeat=4))
MAX_ROUNDS = 100
HALF_DIFFERENCE = "half-difference"


class Setting(NamedTuple):
    condition: int
    irrelevant: int
    relevant_first: bool = False
    """Whether A to D are listed first, and so win ties in cost. Otherwise the list is shuffled."""


class HalfDifferenceCsIbl(CsIbl):
    """Another reading of the paper: a feature that a stored example lacks adds 0.5, not 1."""

    def _squared_differences(self, feature: str, value: Value) -> Floats:
        if feature not in self._store.features:
            return np.full(len(self._store), 0.5)
        lacking = self._store.column(feature) == UNMEASURED
        return np.where(lacking, 0.5, super()._squared_differences(feature, value))


def concept(values) -> str:
    a, b, c, d = values
    return "yes" if (a and b) or (c and d) else "no"


def prices(condition: int, irrelevant: int) -> dict[str, float]:
    """Irrelevant features take the prices of A, C, B and D in turn, to mix cheap and costly."""
    costs = CONDITIONS[condition]
    extra = {f"x{i}": costs[(0, 2, 1, 3)[i % 4]] for i in range(irrelevant)}
    return dict(zip("ABCD", costs, strict=True)) | extra


def optimum(costs) -> float:
    """The least expected cost of being sure of the label, by trying every tree."""

    def best(cases) -> float:
        if len({concept(case) for case in cases}) == 1:
            return 0.0
        halves = {i: [[c for c in cases if c[i] == v] for v in (0, 1)] for i in range(4)}
        return min(costs[i] + sum(map(best, two)) / 2 for i, two in halves.items() if all(two))

    return best(COMBINATIONS)


@cache
def run(name: str, setting: Setting, seed: int) -> Run:
    """A round is the 16 combinations, shuffled, with the irrelevant features drawn afresh."""
    rng = np.random.default_rng(seed)
    costs = prices(setting.condition, setting.irrelevant)
    shuffled = rng.permutation(list(costs)).tolist()  # always drawn, so both orders see one stream
    order = costs if setting.relevant_first else shuffled
    listed = tuple(Measurement(feature, price=costs[feature]) for feature in order)

    def case(relevant):
        drawn = rng.integers(2, size=setting.irrelevant).astype(float).tolist()
        values = dict(zip(costs, [*relevant, *drawn], strict=True))
        return lambda m: Reading(m.name, {m.name: values[m.name]}), concept(relevant)

    rounds = ([case(COMBINATIONS[i]) for i in rng.permutation(16)] for _ in range(MAX_ROUNDS))
    learner = HalfDifferenceCsIbl() if name == HALF_DIFFERENCE else make_learner(name)
    return converge(learner, Task(listed, ("no", "yes")), rounds)
