"""AO*, a layer at a time.

Each sweep descends from the start through the actions whose lower bound still beats their state's
upper bound, expands the states that it meets, and backs both bounds up again. Textbook AO* takes
one tip of the best partial policy at a time. Here a sweep takes as many states of each layer as
its width allows, those first that can move the start's bounds most, and the width keeps growing.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from robocsl.core.arrays import Bools, Floats, Ints
from robocsl.plan.bounds import LOWER, UNKNOWN, UPPER, Bounds
from robocsl.plan.expansion import Expansion, weighted_sums
from robocsl.plan.guides import Guide
from robocsl.plan.process import Process, States

_TOLERANCE = 1e-11
"""Costs closer than this, as a share of the start's risk, are equal."""
_PROOF = 100
"""Bounds within this many tolerances prove the optimum."""


@dataclass(frozen=True)
class _Sweep:
    guide: Guide
    width: float
    depth: float
    stop: Callable[[], bool]


class Search:
    def __init__(self, process: Process, starts: Floats, use_floor: bool = True) -> None:
        """`starts` weighs the cells in which a case may begin."""
        self.process, self.starts, self._use_floor = process, starts, use_floor
        self.layers: defaultdict[int, Bounds] = defaultdict(lambda: Bounds(process.clock.cells))
        self.effort = 0.0
        """The work done so far: unlike time, the same on every run."""
        self.start = process.start()
        risk = float(self.start.risks.min())
        self.tolerance = _TOLERANCE * risk + 1e-300
        self.lower: Floats = np.zeros(len(starts))
        self.upper: Floats = np.full(len(starts), risk)
        outcomes, cells = process.model.outcomes, process.clock.cells
        self.overhead = float(12 * outcomes.sum() + 3 * cells * len(outcomes))
        """The effort of expanding a state, beside the model's."""

    @property
    def proved(self) -> Bools:
        """Whether the best policy from each cell is known."""
        return self.upper - self.lower <= _PROOF * self.tolerance

    @property
    def bytes(self) -> int:
        return sum(layer.bytes for layer in self.layers.values())

    def expand(self, states: States) -> Expansion:
        return Expansion(self.process, states, self.tolerance, self._use_floor)

    def sweep(
        self,
        guide: Guide,
        width: float,
        depth: float = np.inf,
        stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Spend up to `width` effort on each of `depth` layers. Once `stop` is true, turn back."""
        self._visit(self.start, self.starts[None], 0, _Sweep(guide, width, depth, stop))
        self.lower, self.upper = self.layers[0].values[0].copy()

    def _visit(self, states: States, reach: Floats, depth: int, sweep: _Sweep) -> None:
        """`reach` is how likely the sweep's actions are to lead to each state, in each cell."""
        expansion = self.expand(states)
        below = self.layers[depth + 1]
        costs = expansion.arc_costs(below)
        best = expansion.best(costs)
        if len(expansion.arc) and depth + 1 < sweep.depth and not sweep.stop():
            # The paper would prune an action for one dear outcome. Only the expectation may.
            alive = costs[:, :, LOWER] < best[:, UPPER] - self.tolerance
            share = sweep.guide(expansion, costs, best)
            del costs
            edges, onward = self._most_urgent(expansion, alive * reach, share, below, sweep.width)
            if len(edges):
                parents, outcomes = expansion.parent[edges], expansion.outcome[edges]
                children = self.process.follow(states, expansion.branches, parents, outcomes)
                self._visit(children, onward, depth + 1, sweep)
                best = expansion.best(expansion.arc_costs(below))
        self.layers[depth].store(states.key, best)

    def _most_urgent(
        self, expansion: Expansion, flow: Floats, share: Floats, below: Bounds, width: float
    ) -> tuple[Ints, Floats]:
        """An edge to each state that is to be visited next, and the reach of those states."""
        clock = self.process.clock
        flow = flow.reshape(-1, clock.cells)
        weight = (share.ravel() * flow.any(axis=1))[expansion.arc] * expansion.probability
        edges = np.flatnonzero(weight)
        arcs = expansion.arc[edges]
        keys, first, child = np.unique(expansion.key[edges], return_index=True, return_inverse=True)
        reach = self._reach(flow, weight[edges], arcs, expansion.leg.ravel()[arcs], child)
        edges = edges[first]

        bounds = expansion.first_bounds[edges]
        urgency = reach.sum(axis=1) * (bounds[:, UPPER] - bounds[:, LOWER])
        slots = below.find(keys)
        known = np.flatnonzero(slots != UNKNOWN)
        values = below.values[slots[known]]
        gap = np.minimum(values[:, UPPER], bounds[known, UPPER, None]) - values[:, LOWER]
        urgency[known] = (reach[known] * gap * (gap > self.tolerance)).sum(axis=1)

        effort = expansion.branches.effort[expansion.parent[edges], expansion.outcome[edges]]
        effort = effort + self.overhead
        order = np.argsort(-urgency / effort, kind="stable")[: np.count_nonzero(urgency)]
        chosen = order[: max(1, int(np.searchsorted(effort[order].cumsum(), width)))]
        self.effort += effort[chosen].sum()
        return edges[chosen], reach[chosen]

    def _reach(self, flow: Floats, weight: Floats, arc: Ints, leg: Ints, child: Ints) -> Floats:
        """Carry the arcs' flow along the edges to the children, and through the legs' time."""
        clock, children = self.process.clock, int(child.max(initial=-1)) + 1
        if clock.cells == 1:
            return weighted_sums(flow, weight, arc, child, children)
        pairs, pair = np.unique(child * len(clock.rise) + leg, return_inverse=True)
        child, leg = np.divmod(pairs, len(clock.rise))
        arrived = clock.advance(weighted_sums(flow, weight, arc, pair, len(pairs)), leg)
        return weighted_sums(arrived, np.ones(len(pairs)), np.arange(len(pairs)), child, children)
