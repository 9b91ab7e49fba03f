"""Expands a batch of states, and computes the Bellman backup of their bounds."""

import numpy as np
from scipy import sparse

from robocsl.arrays import Floats, Ints
from robocsl.decide.planning.aostar.bounds import LOWER, UNKNOWN, UPPER, Bounds
from robocsl.decide.planning.aostar.mdp import DecisionProcess, States
from robocsl.decide.planning.time.transitions import SampledTransitions

DECIDE = -1
_MAX_DENSE_PRODUCT = (
    5e5  # multiplications; up to here, a dense product is quicker than a sparse one
)


class Expansion:
    """The AND/OR graph one step below a batch of states.

    An arc is a measurement that may pay in a state. Arrays of arcs have the axes (arc, state), and
    a state with fewer arcs is padded with DECIDE. An edge is one outcome of an arc: `parent`,
    `outcome`, `arc` (a flat index), `probability`, `key`, `lower` and `upper` list the edges.

    Until a child is expanded, its upper bound is the risk of deciding there. Its lower bound is the
    paper's equation 2: decide, or pay for the cheapest measurement. `tight_bound` adds to that
    price the risk that no measuring can remove. A child whose bounds are equal needs no edge.
    """

    def __init__(
        self, process: DecisionProcess, states: States, tolerance: float, tight_bound: bool
    ) -> None:
        self._process, self.states, self._tolerance = process, states, tolerance
        self.branches = branches = process.model.branch(states.beliefs)
        self.risk: Floats = states.risks.min(axis=0)
        actions = process.actions(states)
        upper = branches.risks.min(axis=0)
        lower = actions.cheapest_next[:, process.measurement_of]
        lower = np.minimum(lower + branches.risk_lower_bound if tight_bound else lower, upper)
        arc_lower = process.sum_outcomes(branches.probability * lower) + actions.price
        arc_upper = process.sum_outcomes(branches.probability * upper) + actions.price
        arc_lower += process.min_time_cost[actions.duration_id]
        may_pay = arc_lower < self.risk[:, None] - tolerance
        useful = actions.allowed & may_pay & ~process.uninformative(branches)

        state, measurement = np.nonzero(useful)
        position = np.cumsum(useful, axis=1) - 1
        shape = (position.max(initial=0) + 1, len(states))
        arcs = position[useful], state
        self.measurement: Ints = np.full(shape, DECIDE)
        self.measurement[arcs] = measurement
        self.duration_id: Ints = np.zeros(shape, int)
        self.duration_id[arcs] = actions.duration_id[useful]
        self._price = actions.price
        self._unexpanded: Floats = np.tile(self.risk, (shape[0], 1))
        self._unexpanded[arcs] = arc_upper[useful]

        is_open = useful[:, process.measurement_of] & (branches.probability > 0) & (lower < upper)
        self.parent, self.outcome = np.nonzero(is_open)
        edge_position = position[self.parent, process.measurement_of[self.outcome]]
        self.arc: Ints = edge_position * len(states) + self.parent
        self.probability: Floats = branches.probability[is_open]
        self.key = process.keys_after(states, self.parent, self.outcome)
        self.lower: Floats = lower[is_open]
        self.upper: Floats = upper[is_open]
        self._gaps = self.probability * (self.upper - self.lower)

    def arc_bounds(self, known: Bounds, sampled: SampledTransitions) -> Floats:
        """Bound each arc's cost, given the next layer's bounds. Axes: arc, state, bound, cell.

        These arrays are the largest of the search, so they are written only once: by one sparse
        product that adds up the constant part, the time cost and the expanded children.
        """
        if not len(known):
            return self._initial_arc_bounds(sampled)
        slots = known.find(self.key)
        edges = np.flatnonzero(slots != UNKNOWN)
        arcs, probability, size = self.arc[edges], self.probability[edges], self.duration_id.size
        gap = np.bincount(self.arc, self._gaps * (slots == UNKNOWN), size)
        replaced = np.bincount(arcs, probability * self.upper[edges], size)
        duration_ids = self.duration_id.ravel()
        pairs, pair = np.unique(duration_ids[arcs] * len(known) + slots[edges], return_inverse=True)
        pair_duration, pair_slot = np.divmod(pairs, len(known))

        # The rows: one for both bounds, one for the lower alone, the time costs, and the children.
        first_pair = 2 + len(sampled.cost)
        terms = np.empty((first_pair + len(pairs), 2, sampled.count))
        terms[0], terms[1, LOWER], terms[1, UPPER] = 1, -1, 0
        terms[2:first_pair] = sampled.cost[:, None]
        sampled.expect(known.values, pair_slot, pair_duration, out=terms[first_pair:])
        measuring, with_gap = np.flatnonzero(self.measurement != DECIDE), np.flatnonzero(gap)
        parts = [
            (self._unexpanded.ravel() - replaced, np.zeros(size, int), np.arange(size)),
            (gap[with_gap], np.ones(len(with_gap), int), with_gap),
            (np.ones(len(measuring)), 2 + duration_ids[measuring], measuring),
            (probability, first_pair + pair, arcs),
        ]
        weights, term, total = map(np.concatenate, zip(*parts, strict=True))
        costs = weighted_sums(terms.reshape(len(terms), -1), weights, term, total, size)
        return costs.reshape(*self.duration_id.shape, 2, sampled.count)

    def _initial_arc_bounds(self, sampled: SampledTransitions) -> Floats:
        """The same when no child has been expanded, which takes far fewer operations."""
        gap = np.bincount(self.arc, self._gaps, self.duration_id.size)
        costs = np.empty((*self.duration_id.shape, 2, sampled.count))
        measuring = self.measurement != DECIDE
        costs[:, :, UPPER] = self._unexpanded[:, :, None]
        costs[measuring, UPPER] += sampled.cost[self.duration_id[measuring]]
        costs[:, :, LOWER] = costs[:, :, UPPER] - gap.reshape(*self.duration_id.shape, 1)
        return costs

    def state_bounds(self, costs: Floats) -> Floats:
        """Take the least of each state's arc bounds and its risk. Axes: state, bound, cell."""
        best: Floats = costs.min(axis=0)
        return np.minimum(best, self.risk[:, None, None], out=best)

    def best_actions(self, costs: Floats, best: Floats) -> Ints:
        """Find the action that gives each upper bound. Ties go to deciding, then to the first."""
        enough = best[:, UPPER] + self._tolerance
        arc = (costs[:, :, UPPER] <= enough).argmax(axis=0)
        actions = np.take_along_axis(self.measurement.T, arc, axis=1)
        return np.where(self.risk[:, None] <= enough, DECIDE, actions)

    def gain_per_cost(self) -> Floats:
        """Score each arc by its fall in impurity per cost, which needs no decision to change."""
        process, at = self._process, (np.arange(len(self.risk)), self.measurement)
        after = process.sum_outcomes(self.branches.probability * _impurity(self.branches.risks))
        gain = _impurity(self.states.risks) - after[at]
        cost = self._price[at] + process.min_time_cost[self.duration_id] + self._tolerance
        return np.where(self.measurement == DECIDE, -np.inf, gain / cost)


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


def _impurity(risks: Floats) -> Floats:
    """A smooth approximation of the least risk. For two labels it is the Gini index."""
    impurity: Floats = 1 / (1 / (risks + 1e-300)).sum(axis=0)
    return impurity
