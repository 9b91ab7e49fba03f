"""ID3: induction of decision trees (Quinlan 1986).

This is the baseline of Tan and Schlimmer (1990). It takes every measurement, and rebuilds its tree
after each example. A node with examples S tests the feature with the highest information gain

    I = H(S) - Σ_b H(S_b) |S_b| / |S|

where H is the entropy of the labels, and S_b holds the examples that take branch b.

>>> from robocsl import new_model
>>> prices = {"height": {"price": 1}, "weight": {"price": 20}}
>>> model = new_model(prices, labels=["cup", "can"], error_cost=500, learner="id3")
>>> cup, can = {"height": 8, "weight": 30}, {"height": 17, "weight": 60}
>>> for values, label in [(cup, "cup"), (can, "can")] * 5:
...     cost = model.teach(model.decide(values.get), label)
>>> outcome = model.decide(can.get)
>>> outcome.decision, outcome.measurements
('can', ('height', 'weight'))
"""

from dataclasses import replace

from robocsl.decide.case import Case, Reading
from robocsl.decide.learners.cs_id3 import CsId3
from robocsl.decide.learners.feature_costs import next_on_tour
from robocsl.decide.learners.trees import Node, Tree
from robocsl.decide.loop import ASK, Decision, Example
from robocsl.decide.task import Measurement


class Id3(CsId3):
    """CS-ID3 with everything measured first. All features are then free, so gain alone decides."""

    def act(self, case: Case) -> Measurement | Decision:
        if not len(self._root.rows):
            return ASK
        return next_on_tour(case) or Decision(self._node_of(case).label)

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        return next_on_tour(case)

    def tree(self, case: Case) -> Tree:
        everything = tuple(Reading(m.name, {}) for m in case.task.measurements)
        return super().tree(replace(case, readings=everything))

    def _node_of(self, case: Case) -> Node:
        return self._follow_known_values(self._root, self._pictures.named(case)).node
