"""The downward half of a sweep, which selects the states to expand in each layer.

A heuristic weights the arcs to follow. The bounds are valid under any of them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.planning.aostar.bounds import LOWER, UNKNOWN, UPPER, Bounds, StateKeys
from robocsl.decide.planning.aostar.expansion import Expansion, weighted_sums
from robocsl.decide.planning.time.transitions import SampledTransitions

_NEGLIGIBLE_SHARE = 1e-3  # of the gap between the bounds in the first layer
_CHEAP_EFFORT = 3e5  # within this effort on a layer, nothing is put off

Heuristic = Callable[[Expansion, Floats], Floats]
"""Maps an expansion and its arcs' bounds to a weight for each arc."""


def greedy(expansion: Expansion, costs: Floats) -> Floats:
    """Follow the best policy so far, and extend it by one-step value of information."""
    chosen = expansion.best_actions(costs) == expansion.arcs.action[:, :, None]
    return np.asarray(chosen.any(axis=2), float)


def informative(expansion: Expansion, costs: Floats) -> Floats:
    """Follow the most information per cost, even where one step alone would not pay."""
    return np.asarray(_rank(-expansion.promise()) == 0, float)


def thorough(expansion: Expansion, costs: Floats) -> Floats:
    """Follow every arc, weighted by its best rank in lower bound, upper bound or information."""
    summed = costs @ np.ones(costs.shape[-1])
    scores = summed[..., LOWER], summed[..., UPPER], -expansion.promise()
    rank: Floats = np.minimum.reduce([_rank(score) for score in scores], dtype=float)
    return 1 / (1 + rank) ** 2


def following(arcs: StateKeys) -> Heuristic:
    """Follow an earlier policy's arcs, which soon gives good upper bounds in a new search."""

    def heuristic(expansion: Expansion, costs: Floats) -> Floats:
        keys = arc_keys(expansion.keys, expansion.arcs.action)
        # In numpy 2.0.0, the table method that isin may choose overflows on keys above 2^63.
        return np.isin(keys, arcs, kind="sort").astype(float)

    return heuristic


def arc_keys(states: StateKeys, actions: Ints) -> StateKeys:
    return states + actions.astype(np.uint64)


def _rank(scores: Floats) -> Ints:
    return scores.argsort(axis=0, kind="stable").argsort(axis=0)


@dataclass
class Descent:
    """One sweep's selection of states, and the effort that it has committed.

    `visits` is the probability that the sweep's actions lead to a state. Axes: state, sampled cell.
    """

    sampled: SampledTransitions
    heuristic: Heuristic
    width: float
    effort: float = 0.0
    took_all: bool = True
    _negligible: float = 0.0

    def select(self, expansion: Expansion, visits: Floats, below: Bounds) -> tuple[Ints, Floats]:
        """Return an edge to each child to expand, and its visits.

        Children are ranked by visits * (upper - lower) / effort, and taken until the width is used.
        Those that hardly matter are put off, since this sweep may prune the arcs that lead to them.
        """
        edges, (found, visits) = expansion.edges, self._children(expansion, visits, below)
        priority = visits.sum(axis=1) * (edges.upper[found] - edges.lower[found])
        if len(below):
            slots = below.find(edges.key[found])
            known = np.flatnonzero(slots != UNKNOWN)
            values = below.values[slots[known], :, self.sampled.cells]
            gap = values[:, UPPER] - values[:, LOWER]
            priority[known] = np.vecdot(visits[known], gap * (gap > expansion.tolerance))
        effort = edges.effort[found]
        order = np.argsort(-priority / effort, kind="stable")[: np.count_nonzero(priority)]
        self._negligible = self._negligible or _NEGLIGIBLE_SHARE * float(priority.sum())
        mattering = np.count_nonzero(priority[order][::-1].cumsum() > self._negligible)
        cheap, affordable = effort[order].cumsum().searchsorted([_CHEAP_EFFORT, self.width])
        chosen = order[: max(1, min(max(mattering, cheap), affordable))]
        self.took_all &= len(chosen) == len(order)
        self.effort += float(effort[chosen].sum())
        return found[chosen], visits[chosen]

    def _children(self, expansion: Expansion, visits: Floats, below: Bounds) -> tuple[Ints, Floats]:
        """Return an edge to each child that an unpruned arc leads to, and its visits."""
        edges, costs = expansion.edges, expansion.arc_bounds(below, self.sampled)
        best = expansion.state_bounds(costs)
        unpruned = costs[:, :, LOWER] < best[:, UPPER] - expansion.tolerance
        arc_visits = (unpruned * visits).reshape(-1, self.sampled.count)
        visited = arc_visits @ np.ones(self.sampled.count) > 0
        arc_weight = self.heuristic(expansion, costs).ravel() * visited
        followed = np.flatnonzero(arc_weight[edges.arc])
        arcs = edges.arc[followed]
        keys, first, child = np.unique(edges.key[followed], return_index=True, return_inverse=True)
        weight, children = arc_weight[arcs] * edges.probability[followed], len(keys)
        if self.sampled.count == 1 or not children:
            return followed[first], weighted_sums(arc_visits, weight, arcs, child, children)

        # Time passes along an edge. Edges of one duration and child are advanced together.
        duration_ids = expansion.arcs.duration_id.ravel()[arcs]
        pairs, pair = np.unique(duration_ids * children + child, return_inverse=True)
        mass = weighted_sums(arc_visits, weight, arcs, pair, len(pairs))
        self.sampled.advance(mass, pairs // children)
        ones, each = np.ones(len(pairs)), np.arange(len(pairs))
        return followed[first], weighted_sums(mass, ones, each, pairs % children, children)
