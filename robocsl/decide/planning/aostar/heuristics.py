"""Heuristics that weight the arcs for a sweep to follow. The bounds are valid under any of them."""

from collections.abc import Callable

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.planning.aostar.bounds import LOWER, UPPER
from robocsl.decide.planning.aostar.expansion import Expansion
from robocsl.decide.planning.aostar.mdp import StateKeys

Heuristic = Callable[[Expansion, Floats, Floats], Floats]
"""Maps an expansion, its arcs' bounds and its states' bounds to a weight for each arc."""


def greedy(expansion: Expansion, costs: Floats, best: Floats) -> Floats:
    """Follow the best policy so far, and extend it by one-step value of information."""
    chosen = expansion.best_actions(costs, best) == expansion.measurement[:, :, None]
    return np.asarray(chosen.any(axis=2), float)


def informative(expansion: Expansion, costs: Floats, best: Floats) -> Floats:
    """Follow the most information per cost, even where one step alone would not pay."""
    return np.asarray(_rank(-expansion.gain_per_cost()) == 0, float)


def thorough(expansion: Expansion, costs: Floats, best: Floats) -> Floats:
    """Follow every arc, weighted by its best rank in lower bound, upper bound or information."""
    summed = costs @ np.ones(costs.shape[-1])
    scores = summed[..., LOWER], summed[..., UPPER], -expansion.gain_per_cost()
    rank: Floats = np.minimum.reduce([_rank(score) for score in scores], dtype=float)
    return 1 / (1 + rank) ** 2


def following(arcs: StateKeys) -> Heuristic:
    """Follow an earlier policy's arcs, which soon gives good upper bounds in a new search."""

    def heuristic(expansion: Expansion, costs: Floats, best: Floats) -> Floats:
        keys = arc_keys(expansion.states.key, expansion.measurement)
        # In numpy 2.0.0, the table method that isin may choose overflows on keys above 2^63.
        return np.isin(keys, arcs, kind="sort").astype(float)

    return heuristic


def arc_keys(states: StateKeys, measurements: Ints) -> StateKeys:
    return states + measurements.astype(np.uint64)


def _rank(scores: Floats) -> Ints:
    return scores.argsort(axis=0, kind="stable").argsort(axis=0)
