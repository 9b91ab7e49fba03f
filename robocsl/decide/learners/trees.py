"""Decision trees over partly measured examples. Nodes are built only when they are visited."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from robocsl.arrays import Bools, Ints
from robocsl.decide.case import Case, Value
from robocsl.decide.learners.example_store import UNMEASURED
from robocsl.decide.learners.feature_costs import feature_costs
from robocsl.decide.learners.splits import Branch, ExampleSubset, Split, Splitter


@dataclass(frozen=True, eq=False)
class Node:
    """The examples that reach one point of the tree."""

    splitter: Splitter
    subset: ExampleSubset
    split_on: frozenset[str] = frozenset()
    """The features on which a threshold above has divided the examples."""

    @classmethod
    def root(cls, splitter: Splitter) -> "Node":
        return cls(splitter, splitter.all_examples())

    @property
    def rows(self) -> Ints:
        return self.subset.rows

    @property
    def label(self) -> str | None:
        """The commonest label; of several, the one taught last."""
        if not len(self.rows):
            return None
        store = self.splitter.store
        labels = store.labels[self.rows]
        votes = np.bincount(labels)[labels]
        return store.examples[int(self.rows[votes == votes.max()][-1])].label

    def choose(self, costs: Mapping[str, float]) -> Split | None:
        """The test with the highest I²/C, or None at a leaf. A tie goes to the first feature.

        A free feature with any gain beats every paid one. If none gains, the cheapest is tested.
        """
        labels = self.splitter.store.labels[self.rows]
        if not costs or (labels == labels[:1]).all():
            return None
        splits = self.splitter.splits(self.subset)
        scores = {f: _score(splits.gains[f], c) for f, c in costs.items() if f in splits.gains}
        return splits.on(max(scores, key=scores.__getitem__)) if scores else None

    def child(self, split: Split, branch: Branch) -> "Node":
        rows = split.rows(self.splitter.store, self.rows, branch)
        divided = {split.feature} if split.threshold < math.inf else set()
        return Node(self.splitter, self.subset.only(rows), self.split_on | divided)

    def holding(self, feature: str) -> "Node":
        """This node, with only the examples in which the feature was measured."""
        return self.where(self.splitter.store.column(feature)[self.rows] != UNMEASURED)

    def where(self, kept: Bools) -> "Node":
        return replace(self, subset=self.subset.only(self.rows[kept]))

    def values(self, feature: str) -> list[Value]:
        """The feature's distinct values among the examples here."""
        store = self.splitter.store
        if feature not in store.features:
            return []
        codes = np.unique(store.column(feature)[self.rows])
        return [store.values[code] for code in codes if code != UNMEASURED]


def _score(gain: float, cost: float) -> tuple[float, float]:
    if gain <= 0:
        return 0.0, -cost
    return (gain**2 / cost if cost else math.inf), gain


@dataclass(frozen=True)
class Tree:
    """A complete tree, for display. `label` is the decision at a leaf, or for an unseen value."""

    label: str | None
    examples: int
    split: Split | None = None
    cost: float = 0.0
    """What the split's feature costs, given the tests above it."""
    branches: Mapping[Branch, "Tree"] = field(default_factory=dict)


def grow(node: Node, case: Case) -> Tree:
    """Build the whole tree below a node, assuming that measurements take their expected time."""
    features = node.splitter.store.features
    taken = [f for f, m in case.task.by_feature.items() if m.name in case.taken and f in features]
    costs = feature_costs(case, features) | dict.fromkeys(taken, 0.0)
    split = node.choose({f: costs[f] for f in case.task.by_feature if f in costs})
    if split is None:
        return Tree(node.label, len(node.rows))
    if split.feature not in taken:
        case = case.after_expected(case.task.by_feature[split.feature])
    branches = dict.fromkeys(split.branch(value) for value in node.values(split.feature))
    below = {branch: grow(node.child(split, branch), case) for branch in branches}
    label = node.holding(split.feature).label
    return Tree(label, len(node.rows), split, costs[split.feature], below)
