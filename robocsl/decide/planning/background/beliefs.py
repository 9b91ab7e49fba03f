"""The beliefs after a set of results: one for each combination of their outcomes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.counts import RowSets
from robocsl.decide.models.interface import ProbabilityModel


@dataclass(frozen=True, eq=False)
class Beliefs:
    """A batch of beliefs, in the order of their keys."""

    outcomes: Ints
    """Axes: belief, measurement. It is 0 for a measurement that has no result."""
    keys: Ints
    risks: Floats
    """The expected error cost of each decision, on the leading axis."""
    floor: Floats
    """No further measuring brings the expected error cost below this."""
    batch: Callable[[], Any]
    """Gives the model's own form of them, which only a belief that is expanded needs."""

    @cached_property
    def bounds(self) -> Floats:
        """The lower and upper bound on the cost to go, before any search."""
        risk = self.risks.min(axis=0)
        return np.stack([np.minimum(self.floor, risk), risk])


@dataclass(frozen=True)
class Observation:
    """How one more result moves each belief. Axes: belief, outcome."""

    chance: Floats
    child: Ints
    rest: Floats
    """The expected error cost from the outcomes that no row has, where the case is decided."""
    children: int

    def expected(self, values: Floats) -> Floats:
        """The expectation of the children's values, which are on the last axis."""
        return np.asarray(np.vecdot(values[..., self.child], self.chance) + self.rest)

    def spread(self, visits: Floats) -> Floats:
        """How often each child is visited, if the beliefs are visited this often."""
        weights = (self.chance * visits[:, None]).ravel()
        return np.bincount(self.child.ravel(), weights, self.children).astype(float)


class BeliefTable:
    """Makes each set's beliefs on first use. A set of measurements is given as bits."""

    def __init__(self, model: ProbabilityModel[Any], ended: int = 0) -> None:
        """The model already includes the results of those that have `ended`."""
        self._model, self.bytes = model, 0
        self._first = (np.cumsum(model.outcomes) - model.outcomes).tolist()
        # A key is a sum of random numbers (Zobrist hashing), so it is the same in any order.
        self._hashes = np.random.default_rng(0).integers(2**63, size=model.outcomes.sum())
        batch, risks = model.start()
        outcomes = np.zeros((1, len(self._first)), int)
        start = Beliefs(outcomes, np.zeros(1, int), risks[:, None], np.zeros(1), lambda: batch)
        self._beliefs, self._observations = {ended: start}, dict[tuple[int, int], Observation]()
        self._branches: dict[int, Any] = {}

    def __getitem__(self, ended: int) -> Beliefs:
        """The beliefs of a set that `observations` has led to."""
        return self._beliefs[ended]

    def observations(self, ended: int, come: int) -> list[Observation]:
        """The steps to the beliefs after the results that have `come`, in the task's order."""
        steps = []
        while come:
            bit = come & -come
            if (ended, bit) not in self._observations:
                self._observations[ended, bit] = self._observe(ended, bit)
            steps.append(self._observations[ended, bit])
            ended, come = ended | bit, come ^ bit
        return steps

    def _observe(self, ended: int, bit: int) -> Observation:
        index, before = bit.bit_length() - 1, self._beliefs[ended]
        if ended not in self._branches:
            branches = self._branches[ended] = self._model.branch(before.batch())
            self.bytes += branches.risks.nbytes + 3 * branches.probability.nbytes
        branches = self._branches[ended]
        span = slice(self._first[index], self._first[index] + self._model.outcomes[index])
        chance, keys = branches.probability[:, span], before.keys[:, None] + self._hashes[span]
        if ended | bit not in self._beliefs:
            parents, outcomes = np.nonzero(self._occurs(before, chance, span.start))
            order = keys[parents, outcomes].argsort()
            parents, outcomes = parents[order], outcomes[order]
            combinations, columns = before.outcomes[parents], outcomes + span.start
            combinations[:, index] = outcomes
            self._beliefs[ended | bit] = Beliefs(
                combinations,
                keys[parents, outcomes],
                branches.risks[:, parents, columns],
                branches.risk_lower_bound[parents, columns],
                cache(lambda: self._model.follow(before.batch(), parents, columns)),
            )
            self.bytes += 3 * combinations.nbytes
        after = self._beliefs[ended | bit].keys
        child = np.minimum(after.searchsorted(keys), len(after) - 1)
        is_found = after[child] == keys
        rest = np.vecdot(chance * ~is_found, branches.risks[:, :, span].min(axis=0))
        self.bytes += 2 * child.nbytes
        return Observation(chance * is_found, child, rest, len(after))

    def _occurs(self, before: Beliefs, chance: Floats, first: int) -> Any:
        """Smoothing gives a chance to outcomes that no row has, but nothing more can be learned
        there. Leaving them out keeps each batch no larger than the table.
        """
        if not isinstance(batch := before.batch(), RowSets):
            return chance > 0
        parents, outcomes = np.indices(chance.shape).reshape(2, -1)
        return self._model.follow(batch, parents, outcomes + first).sizes.reshape(chance.shape) > 0
