"""Simple rules that the learner has to beat, and the learner with parts switched off."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from robocsl.decide.learners.oracle import Oracle
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import ASK, Decision


class AlwaysAsk:
    def act(self, case):
        return ASK

    beliefs, extra_measurement, learn = Oracle.beliefs, Oracle.extra_measurement, Oracle.learn


class NearestNeighbours(AlwaysAsk):
    """Always takes both bisections, follows the three nearest examples, and asks when far.

    Both features are lengths, so they need no scaling. An example counts if it is within `far`
    inches, and it asks unless most of those agree. `far` was chosen on seeds below 100.
    """

    measurements = ("top-edge", "side-edges")

    def __init__(self, far=0.6):
        self._far, self._points, self._labels = far, [], []

    def act(self, case):
        tried = case.taken | case.failed
        if name := next((name for name in self.measurements if name not in tried), None):
            return case.task.by_name[name]
        if not self._points:
            return ASK
        distances = np.linalg.norm(np.subtract(self._points, self._point(case)), axis=1)
        near = [self._labels[i] for i in np.argsort(distances)[:3] if distances[i] <= self._far]
        best = max(near, key=near.count, default=None)
        return Decision(best) if 2 * near.count(best) > len(near) else ASK

    def learn(self, example):
        self._points.append(self._point(example))
        self._labels.append(example.label)

    @staticmethod
    def _point(case):
        return [
            case.values.get(name) or 0.0 for name in ("top-edge.height-in", "side-edges.width-in")
        ]


class Greedy(Tcsc):
    """Looks one measurement ahead."""

    def policy(self, case):
        policy = super().policy(case)
        return policy and replace(policy, search_ratio=math.inf)


DECIDERS = {
    "tcsc": Tcsc,
    "depth 1": Greedy,
    "trivial rule": NearestNeighbours,
    "always ask": AlwaysAsk,
    "oracle": Oracle,
    **{name: partial(make_learner, name) for name in ("cs-id3", "cs-ibl")},
}
