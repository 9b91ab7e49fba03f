"""The downward half of a sweep, which selects the states to expand in each layer."""

from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.planning.aostar.bounds import LOWER, UNKNOWN, UPPER, Bounds
from robocsl.decide.planning.aostar.expansion import Expansion, weighted_sums
from robocsl.decide.planning.aostar.heuristics import Heuristic
from robocsl.decide.planning.time.transitions import SampledTransitions


@dataclass
class Descent:
    """One sweep's selection of states, and the effort that it has committed.

    `visits` is the probability that the sweep's actions lead to a state. Axes: state, sampled cell.
    """

    sampled: SampledTransitions
    heuristic: Heuristic
    width: float
    state_effort: float
    tolerance: float
    effort: float = 0.0
    took_all: bool = True

    def select(self, expansion: Expansion, visits: Floats, below: Bounds) -> tuple[Ints, Floats]:
        """Return an edge to each child to expand, and its visits.

        Children are ranked by visits * (upper - lower) / effort, and taken until the width is used.
        """
        edges, visits = self._children(expansion, visits, below)
        priority = visits.sum(axis=1) * (expansion.upper[edges] - expansion.lower[edges])
        if len(below):
            slots = below.find(expansion.key[edges])
            known = np.flatnonzero(slots != UNKNOWN)
            values = below.values[slots[known], :, self.sampled.cells]
            gap = values[:, UPPER] - values[:, LOWER]
            priority[known] = np.vecdot(visits[known], gap * (gap > self.tolerance))

        effort = expansion.branches.effort[expansion.parent[edges], expansion.outcome[edges]]
        effort = effort + self.state_effort
        order = np.argsort(-priority / effort, kind="stable")[: np.count_nonzero(priority)]
        chosen = order[: max(1, int(np.searchsorted(effort[order].cumsum(), self.width)))]
        self.took_all &= len(chosen) == len(order)
        self.effort += float(effort[chosen].sum())
        return edges[chosen], visits[chosen]

    def _children(self, expansion: Expansion, visits: Floats, below: Bounds) -> tuple[Ints, Floats]:
        """Return an edge to each child that an unpruned arc leads to, and its visits."""
        costs = expansion.arc_bounds(below, self.sampled)
        best = expansion.state_bounds(costs)
        unpruned = costs[:, :, LOWER] < best[:, UPPER] - self.tolerance
        arc_visits = (unpruned * visits).reshape(-1, self.sampled.count)
        visited = arc_visits @ np.ones(self.sampled.count) > 0
        arc_weight = self.heuristic(expansion, costs, best).ravel() * visited
        edges = np.flatnonzero(arc_weight[expansion.arc])
        arcs = expansion.arc[edges]
        keys, first, child = np.unique(expansion.key[edges], return_index=True, return_inverse=True)
        weight, children = arc_weight[arcs] * expansion.probability[edges], len(keys)
        if self.sampled.count == 1 or not children:
            return edges[first], weighted_sums(arc_visits, weight, arcs, child, children)

        # Time passes along an edge. Edges of one duration and child are advanced together.
        duration_ids = expansion.duration_id.ravel()[arcs]
        pairs, pair = np.unique(duration_ids * children + child, return_inverse=True)
        mass = weighted_sums(arc_visits, weight, arcs, pair, len(pairs))
        self.sampled.advance(mass, pairs // children)
        ones, each = np.ones(len(pairs)), np.arange(len(pairs))
        return edges[first], weighted_sums(mass, ones, each, pairs % children, children)
