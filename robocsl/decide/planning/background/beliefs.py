"""The beliefs after a set of results: one for each combination of their outcomes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.counts import RowSets
from robocsl.decide.models.interface import Branches, ProbabilityModel


@dataclass(frozen=True, eq=False)
class Beliefs:
    """A batch of beliefs, in the order of their keys."""

    outcomes: Ints
    """Axes: belief, measurement. It is 0 for a measurement that has no result."""
    keys: Ints
    decision: Ints
    risk: Floats
    floor: Floats
    """No further measuring brings the expected error cost below this."""
    batch: Callable[[], Any]
    """Gives the model's own form of them, which only a belief that is expanded needs."""


@dataclass(frozen=True)
class Observation:
    """How some more results lead from one batch of beliefs to another."""

    parent: Ints
    chance: Floats
    """For each later belief, the earlier one that leads to it, and the probability of that."""
    risk: Floats
    """For each earlier belief, the expected error cost of deciding after the results."""


class BeliefTable:
    """Makes each set's beliefs on first use. A set of measurements is given as bits."""

    def __init__(self, model: ProbabilityModel[Any], ended: int = 0) -> None:
        """The model already includes the results of those that have `ended`."""
        self._model, self.bytes = model, 0
        self._first = (np.cumsum(model.outcomes) - model.outcomes).tolist()
        # A key is a sum of random numbers (Zobrist hashing), so it is the same in any order.
        self._hashes = np.random.default_rng(0).integers(2**63, size=model.outcomes.sum())
        batch, risks = model.start()
        outcomes, keys = np.zeros((1, len(self._first)), int), np.zeros(1, int)
        start = Beliefs(outcomes, keys, *_decided(risks[:, None]), np.zeros(1), lambda: batch)
        self._beliefs = {ended: start}
        self.observe, self._branches = cache(self._observe), cache(self._branch)

    def __getitem__(self, ended: int) -> Beliefs:
        """The beliefs of a set that `observe` has led to."""
        return self._beliefs[ended]

    def _branch(self, ended: int) -> Branches:
        branches = self._model.branch(self[ended].batch())
        self.bytes += branches.risks.nbytes + 3 * branches.probability.nbytes
        return branches

    def _observe(self, ended: int, come: int) -> Observation:
        """The results that have `come` are read in the task's order."""
        risk, bit = self[ended].risk, come & -come
        if not come:
            return Observation(np.arange(len(risk)), np.ones(len(risk)), risk)
        if come == bit:
            return self._observe_one(ended, bit.bit_length() - 1)
        first = self.observe(ended, bit)
        rest = self.observe(ended | bit, come ^ bit)
        saved = first.chance * (self[ended | bit].risk - rest.risk)
        risk = first.risk - np.bincount(first.parent, saved, len(risk))
        return Observation(first.parent[rest.parent], first.chance[rest.parent] * rest.chance, risk)

    def _observe_one(self, ended: int, index: int) -> Observation:
        before, branches, first = self[ended], self._branches(ended), self._first[index]
        span = slice(first, first + self._model.outcomes[index])
        if (later := ended | 1 << index) not in self._beliefs:
            self._beliefs[later] = self._extended(before, branches, index, span)
        outcomes = self[later].outcomes[:, index] + first
        parent = before.keys.searchsorted(self[later].keys - self._hashes[outcomes])
        risk = np.vecdot(branches.probability[:, span], branches.risks[:, :, span].min(axis=0))
        self.bytes += 3 * parent.nbytes
        return Observation(parent, branches.probability[parent, outcomes], risk)

    def _extended(self, before: Beliefs, branches: Branches, index: int, span: slice) -> Beliefs:
        parents, columns = np.mgrid[: len(before.keys), span].reshape(2, -1)
        if isinstance(batch := before.batch(), RowSets):
            # Smoothing gives a chance to outcomes that no row has, but nothing more can be
            # learned there. Leaving them out keeps each batch no larger than the table.
            occurs = self._model.follow(batch, parents, columns).sizes > 0
            parents, columns = parents[occurs], columns[occurs]
        keys = before.keys[parents] + self._hashes[columns]
        order = keys.argsort()
        parents, columns = parents[order], columns[order]
        outcomes = before.outcomes[parents]
        outcomes[:, index] = columns - span.start
        self.bytes += 3 * outcomes.nbytes
        decision, risk = _decided(branches.risks[:, parents, columns])
        floor = np.minimum(branches.risk_lower_bound[parents, columns], risk)
        follow = cache(lambda: self._model.follow(batch, parents, columns))
        return Beliefs(outcomes, keys[order], decision, risk, floor, follow)


def _decided(risks: Floats) -> tuple[Ints, Floats]:
    """The best decisions, with the first among equals despite rounding errors, and their risks."""
    least = risks.min(axis=0)
    return (risks <= least * (1 + 1e-11)).argmax(axis=0), least
