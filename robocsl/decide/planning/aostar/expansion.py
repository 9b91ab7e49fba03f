"""One step of the AND/OR graph below a batch of states, and the Bellman backup of their bounds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from robocsl.arrays import Floats, Ints
from robocsl.decide.planning.aostar.bounds import LOWER, UNKNOWN, UPPER, Bounds, StateKeys
from robocsl.decide.planning.time.transitions import SampledTransitions

DECIDE = -1

# Up to this many multiplications, a dense product is quicker than a sparse one.
_MAX_DENSE_PRODUCT = 5e5


@dataclass(frozen=True)
class Arcs:
    """The actions of each state. Axes: arc, state. A state with fewer is padded with DECIDE."""

    action: Ints
    duration_id: Ints
    cost: Floats
    """The expected cost of taking the action and then deciding, without its duration's cost."""


@dataclass(frozen=True)
class Edges:
    """The outcomes of the arcs. One after which no action could pay may be left out."""

    arc: Ints
    """A flat index into the arcs."""
    probability: Floats
    key: StateKeys
    """The state that it leads to."""
    lower: Floats
    upper: Floats
    """Its bounds until it is expanded. The upper one is the risk of deciding there."""
    effort: Floats
    """The work of expanding that state."""


@dataclass(eq=False)
class Expansion(ABC):
    """A decision process fills this in. The search needs to know nothing else of its states."""

    keys: StateKeys
    risk: Floats
    arcs: Arcs
    edges: Edges
    tolerance: float

    @abstractmethod
    def follow(self, edges: Ints) -> "Expansion":
        """Expand the states that these edges lead to."""

    @abstractmethod
    def promise(self) -> Floats:
        """A score for each arc, which steers the search to actions that pay only with others."""

    def arc_bounds(self, known: Bounds, sampled: SampledTransitions) -> Floats:
        """Bound each arc's cost, given the next layer's bounds. Axes: arc, state, bound, cell.

        These arrays are the largest of the search, so they are written only once: by one sparse
        product that adds up the constant part, the time cost and the expanded children.
        """
        edges, shape, size = self.edges, self.arcs.action.shape, self.arcs.action.size
        slots, duration_ids = known.find(edges.key), self.arcs.duration_id.ravel()
        gaps = edges.probability * (edges.upper - edges.lower)
        gap = np.bincount(edges.arc, gaps * (slots == UNKNOWN), size)
        expanded, acting = np.flatnonzero(slots != UNKNOWN), self.arcs.action != DECIDE
        if not len(expanded):  # the same, in far fewer operations
            time_cost = sampled.cost[self.arcs.duration_id] * acting[:, :, None]
            upper = self.arcs.cost[:, :, None] + time_cost
            return np.stack([upper - gap.reshape(*shape, 1), upper], axis=2)
        arcs, probability = edges.arc[expanded], edges.probability[expanded]
        replaced = np.bincount(arcs, probability * edges.upper[expanded], size)
        pairs, pair = np.unique(
            duration_ids[arcs] * len(known) + slots[expanded], return_inverse=True
        )
        pair_duration, pair_slot = np.divmod(pairs, len(known))

        # The rows: one for both bounds, one for the lower alone, the time costs, and the children.
        first_pair = 2 + len(sampled.cost)
        terms = np.empty((first_pair + len(pairs), 2, sampled.count))
        terms[0], terms[1, LOWER], terms[1, UPPER] = 1, -1, 0
        terms[2:first_pair] = sampled.cost[:, None]
        sampled.expect(known.values, pair_slot, pair_duration, out=terms[first_pair:])
        timed, with_gap = np.flatnonzero(acting), np.flatnonzero(gap)
        parts = [
            (self.arcs.cost.ravel() - replaced, np.zeros(size, int), np.arange(size)),
            (gap[with_gap], np.ones(len(with_gap), int), with_gap),
            (np.ones(len(timed)), 2 + duration_ids[timed], timed),
            (probability, first_pair + pair, arcs),
        ]
        weights, term, total = map(np.concatenate, zip(*parts, strict=True))
        costs = weighted_sums(terms.reshape(len(terms), -1), weights, term, total, size)
        return costs.reshape(*shape, 2, sampled.count)

    def state_bounds(self, costs: Floats) -> Floats:
        """Take the least of each state's arc bounds and its risk. Axes: state, bound, cell."""
        best: Floats = costs.min(axis=0)
        return np.minimum(best, self.risk[:, None, None], out=best)

    def best_actions(self, costs: Floats) -> Ints:
        """Find the action that gives each upper bound. Ties go to deciding, then to the first."""
        enough = costs[:, :, UPPER].min(axis=0) + self.tolerance
        arc = (costs[:, :, UPPER] <= enough).argmax(axis=0)
        actions = np.take_along_axis(self.arcs.action.T, arc, axis=1)
        return np.where(self.risk[:, None] <= enough, DECIDE, actions)


def weighted_sums(terms: Floats, weights: Floats, term: Ints, total: Ints, totals: int) -> Floats:
    """Add `weights[i] * terms[term[i]]` to row `total[i]` of a result with `totals` rows."""
    if terms.shape[1] <= 2:  # too little work to repay building a matrix
        return np.stack([np.bincount(total, weights * c[term], totals) for c in terms.T], axis=1)
    shape = totals, len(terms)
    if totals * terms.size <= _MAX_DENSE_PRODUCT:
        matrix = np.bincount(total * len(terms) + term, weights, totals * len(terms)).reshape(shape)
    else:
        order, starts = np.argsort(total, kind="stable"), np.bincount(total + 1, None, totals + 1)
        matrix = sparse.csr_array((weights[order], term[order], starts.cumsum()), shape)
    sums: Floats = matrix @ terms
    return sums
