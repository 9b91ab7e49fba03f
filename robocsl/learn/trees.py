"""Decision trees on partly measured examples, grown only where a case goes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from robocsl.core.arrays import Ints
from robocsl.core.case import Case, Value
from robocsl.learn.memory import UNMEASURED
from robocsl.learn.shopping import feature_costs
from robocsl.learn.splits import Branch, Split, Splits, Splitter


@dataclass(frozen=True, eq=False)
class Node:
    """The examples that reach one point of the tree."""

    splitter: Splitter
    rows: Ints
    split_on: frozenset[str] = frozenset()
    """The features on which a threshold above has divided the examples."""

    @classmethod
    def root(cls, splitter: Splitter) -> "Node":
        return cls(splitter, np.arange(len(splitter.memory)))

    @property
    def label(self) -> str | None:
        """The commonest label; of several, the one met last."""
        if not len(self.rows):
            return None
        memory = self.splitter.memory
        labels = memory.labels[self.rows]
        votes = np.bincount(labels)[labels]
        return memory.examples[self.rows[votes == votes.max()][-1]].label

    @cached_property
    def _splits(self) -> Splits | None:
        labels = self.splitter.memory.labels[self.rows]
        return self.splitter.splits(self.rows) if (labels != labels[:1]).any() else None

    def choose(self, case: Case) -> Split | None:
        """The test with the highest I²/C, at this case's costs. None makes this node a leaf.

        A free feature that gains anything comes first. If none gains, the cheapest is tested.
        Ties go to the feature that the task lists first.
        """
        if self._splits is None:
            return None
        gains = self._splits.gains
        features = [feature for feature in case.task.by_feature if feature in gains]
        gaining = [feature for feature in features if gains[feature] > 0]
        for candidates in (gaining, features):
            costs = zip(candidates, feature_costs(case, candidates), strict=True)
            merits = {f: _merit(gains[f], cost) for f, cost in costs if cost < math.inf}
            if merits:
                return self._splits.on(max(merits, key=merits.__getitem__))
        return None

    def child(self, split: Split, branch: Branch) -> "Node":
        rows = split.rows(self.splitter.memory, self.rows, branch)
        divided = {split.feature} if split.threshold < math.inf else set()
        return Node(self.splitter, rows, self.split_on | divided)

    def holding(self, feature: str) -> "Node":
        memory = self.splitter.memory
        held = memory.codes[self.rows, memory.features[feature]] != UNMEASURED
        return replace(self, rows=self.rows[held])

    def values(self, feature: str) -> list[Value]:
        """The feature's distinct values among the examples here."""
        memory = self.splitter.memory
        if feature not in memory.features:
            return []
        codes = np.unique(memory.codes[self.rows, memory.features[feature]])
        return [memory.values[code] for code in codes if code != UNMEASURED]


def _merit(gain: float, cost: float) -> tuple[float, float]:
    if gain <= 0:
        return 0.0, -cost
    return (gain**2 / cost if cost else math.inf), gain


@dataclass(frozen=True)
class Tree:
    """A whole tree, for showing. `label` is a leaf's answer, and the answer to an unseen value."""

    label: str | None
    examples: int
    split: Split | None = None
    cost: float = 0.0
    """What the split's feature costs, given the tests above it."""
    branches: Mapping[Branch, "Tree"] = field(default_factory=dict)


def grow(node: Node, case: Case) -> Tree:
    """Every branch below a node, each measurement taking its expected time."""
    split = node.choose(case)
    if split is None:
        return Tree(node.label, len(node.rows))
    [cost] = feature_costs(case, [split.feature])
    if split.feature not in case.values:
        case = pretend_measured(case.imagine(case.task.by_feature[split.feature]))
    branches = dict.fromkeys(split.branch(value) for value in node.values(split.feature))
    below = {branch: grow(node.child(split, branch), case) for branch in branches}
    return Tree(node.holding(split.feature).label, len(node.rows), split, cost, below)


def pretend_measured(case: Case) -> Case:
    """Fill in imagined readings, so that their features count as known."""
    readings = (
        replace(r, values=dict.fromkeys(case.task.by_name[r.measurement].features))
        if not r.values and r.failure is None
        else r
        for r in case.readings
    )
    return replace(case, readings=tuple(readings))
