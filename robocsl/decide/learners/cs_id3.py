"""CS-ID3: cost-sensitive induction of decision trees (Tan and Schlimmer 1990).

Each node tests the feature with the highest

    I² / C

where I is the information gain, and C is the feature's cost after the tests above the node. Only
the tested features are measured. After an error, the cheapest others are measured too, until one
split can separate the new example from those of other labels in its leaf.

>>> from robocsl import new_model
>>> prices = {"height": {"price": 1}, "weight": {"price": 20}}
>>> model = new_model(prices, labels=["cup", "can"], error_cost=500, learner="cs-id3")
>>> cup, can = {"height": 8, "weight": 30}, {"height": 17, "weight": 60}
>>> for values, label in [(cup, "cup"), (can, "can")] * 5:
...     cost = model.teach(model.decide(values.get), label)
>>> outcome = model.decide(can.get)
>>> outcome.decision, outcome.measurements
('can', ('height',))
"""

from dataclasses import dataclass, replace
from functools import cached_property

from robocsl.decide.case import Case, Value
from robocsl.decide.learners.example_store import ExampleStore
from robocsl.decide.learners.feature_costs import FeatureCostCache, cheapest
from robocsl.decide.learners.picture_names import PictureNames
from robocsl.decide.learners.splits import Split, Splitter
from robocsl.decide.learners.trees import Node, Tree, grow
from robocsl.decide.loop import Decision, Example
from robocsl.decide.task import START, Measurement


@dataclass(frozen=True)
class _Position:
    """The point in the tree that a case has reached."""

    node: Node
    case: Case
    """The case as it was on reaching the node, which sets the costs there."""
    next_split: Split | None = None


class CsId3:
    """The tree is rebuilt for every case, at that case's costs, along the path that it takes."""

    def __init__(self) -> None:
        self._store = ExampleStore()
        self._splitter = Splitter(self._store)
        self._cost_cache = FeatureCostCache()
        self._last_position: _Position | None = None
        self._pictures = PictureNames()

    @cached_property
    def _root(self) -> Node:
        return Node.root(self._splitter)

    def act(self, case: Case) -> Measurement | Decision:
        position = self._descend(case)
        if position.next_split is None:
            return Decision(position.node.label)
        return case.task.by_feature[position.next_split.feature]

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        """After an error, measure the next cheapest until one split separates the example."""
        if example.decision == example.label:
            return None
        leaf = self._descend(case).node
        label = self._store.label_numbers.get(example.label, -1)
        others = leaf.where(self._store.labels[leaf.rows] != label)
        if not len(others.rows):
            return None
        for feature, value in self._pictures.named(case).values.items():
            if feature not in leaf.split_on and _is_separable(value, others.values(feature)):
                return None
        return cheapest(case)

    def learn(self, example: Example) -> None:
        self._store.add(self._pictures.learn(example))
        vars(self).pop("_root", None)
        self._last_position = None

    def tree(self, case: Case) -> Tree:
        """The whole tree, at the costs of a case that is about to start."""
        return grow(self._root, case)

    def beliefs(self, case: Case) -> dict[str, float]:
        """The labels' shares in the part of the tree that the case has reached."""
        return self._store.label_shares(self._node_of(case).rows, case.task.labels)

    def _node_of(self, case: Case) -> Node:
        return self._descend(case).node

    def _descend(self, case: Case) -> _Position:
        """Replay the case's readings down the tree, resuming from the last call if possible."""
        case, position = self._pictures.named(case), self._last_position
        if position is None or not _continues(case, position.case):
            position = self._follow_known_values(self._root, _at_start(case))
        while (split := position.next_split) and len(position.case.readings) < len(case.readings):
            later = _after_measuring(split.feature, position.case, case)
            # If the measurement failed, the node chooses again without it.
            chosen = split if split.feature in later.values else None
            position = self._follow_known_values(position.node, later, chosen)
        self._last_position = position
        return position

    def _follow_known_values(
        self, node: Node, case: Case, chosen: Split | None = None
    ) -> _Position:
        costs = self._cost_cache.costs(case, self._store.features)
        split = chosen or node.choose(costs)
        while split is not None and split.feature in case.values:
            child = node.child(split, split.branch(case.values[split.feature]))
            if not len(child.rows):  # no example here has had this value
                return _Position(node.holding(split.feature), case)
            node, split = child, child.choose(costs)
        return _Position(node, case, split)


def _is_separable(value: Value, others: list[Value]) -> bool:
    """Whether one split puts the value in a branch without any of the others."""
    if not isinstance(value, float | int):
        return value not in others
    numbers = [other for other in others if isinstance(other, float | int)]
    return not numbers or not min(numbers) <= value <= max(numbers)


def _continues(case: Case, earlier: Case) -> bool:
    """Whether `case` is `earlier` with the same or further readings."""
    return (
        0 < len(earlier.readings) <= len(case.readings)
        and earlier.task.measurements is case.task.measurements
        and earlier.task.travel is case.task.travel
        and all(a is b for a, b in zip(earlier.readings, case.readings, strict=False))
    )


def _at_start(case: Case) -> Case:
    if not case.readings:
        return case
    waited = max(0.0, case.elapsed - sum(reading.seconds for reading in case.readings))
    return replace(case, readings=(), place=START, elapsed=waited)


def _after_measuring(feature: str, earlier: Case, case: Case) -> Case:
    """The case as it was just after the attempt to measure the feature."""
    for reading in case.readings[len(earlier.readings) : -1]:
        earlier = earlier.after(reading)
        if reading.failure is not None or feature in reading.values:
            return earlier
    return case
