"""A policy as a graph: what to measure in each node and cell, and where each outcome leads."""

from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.planning.aostar.bounds import UNKNOWN, UPPER, Bounds, StateKeys
from robocsl.decide.planning.aostar.descent import arc_keys
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.aostar.mdp import DecisionProcess, MeasurementExpansion
from robocsl.decide.planning.aostar.search import AOStarSearch

_PARENT_WEIGHT = 1e-7  # how much the parent's risks count in a decision, to break ties


@dataclass(frozen=True, eq=False)
class PolicyGraph:
    """Nodes and arcs in flat arrays. There is a leaf for each decision, and then the start node.

    An arc's children begin at `children[first_child[arc]]`. There is one for each outcome of its
    `measurement`, and a last one for any other reading: a new value, a gap or a failure.
    """

    decisions: Ints
    """What each node decides when it does not measure."""
    arcs: Ints
    """The arc to take from each node in each cell, or DECIDE."""
    measurement: Ints
    first_child: Ints
    children: Ints
    start: int


@dataclass(frozen=True)
class SearchResult:
    """A policy, its expected cost to go from each cell, and the keys of its arcs."""

    graph: PolicyGraph
    cost: Floats
    arc_keys: StateKeys


def extract_policy(search: AOStarSearch[DecisionProcess]) -> SearchResult:
    """Build the best complete policy that the search has found."""
    start = search.process.start()
    builder = _GraphBuilder(search, len(start.states.risks))
    cost = builder.add(start, start.states.risks, depth=0).values[0, UPPER]
    measurement, sizes, children, keys = map(np.concatenate, zip(*builder.layer_arcs, strict=True))
    graph = PolicyGraph(
        np.concatenate(builder.decisions),
        np.concatenate(builder.node_arcs),
        measurement,
        np.cumsum(sizes) - sizes,
        children,
        start=len(start.states.risks),
    )
    return SearchResult(graph, cost, keys)


class _GraphBuilder:
    def __init__(self, search: AOStarSearch[DecisionProcess], leaves: int) -> None:
        self._search, self._process = search, search.process
        self._tolerance = search.start.tolerance
        self.decisions: list[Ints] = [np.arange(leaves)]
        self.node_arcs: list[Ints] = [
            np.full((leaves, search.process.transitions.cells), DECIDE, np.int32)
        ]
        self.layer_arcs: list[tuple[Ints, Ints, Ints, StateKeys]] = []

    def add(self, expansion: MeasurementExpansion, preference: Floats, depth: int) -> Bounds:
        """Add a layer of nodes and all below it. Return the policy's cost from each."""
        search, process = self._search, self._process
        states, below = expansion.states, search.bounds(depth + 1)
        actions = expansion.best_actions(expansion.arc_bounds(below, search.all_cells))
        parents, measurements = self._add_nodes(actions, self._decide(preference))

        sizes = process.model.outcomes[measurements] + 1
        arc = np.arange(len(sizes)).repeat(sizes)
        outcome = self._outcomes(expansion, parents, measurements)
        parent = parents[arc]
        # A tie, as in a node that no row matches, goes to the decision that its parent prefers.
        risks = expansion.branches.risks[:, parent, outcome]
        preference = risks + _PARENT_WEIGHT * states.risks[:, parent]
        children = self._decide(preference)
        keys = process.keys_after(states, parent, outcome)
        inner = np.flatnonzero(self._measures_again(risks, keys, below))
        _, first, node = np.unique(keys[inner], return_index=True, return_inverse=True)
        children[inner] = sum(map(len, self.decisions)) + node
        self.layer_arcs.append(
            (measurements, sizes, children, arc_keys(states.key[parents], measurements))
        )

        followed = Bounds(process.transitions.cells)
        if len(inner):
            new = inner[first]
            followed = self.add(
                expansion.after(parent[new], outcome[new]), preference[:, new], depth + 1
            )

        taken = expansion.arcs.action[:, :, None] == actions
        costs = expansion.arc_bounds(followed, search.all_cells)
        cost = np.where(taken, costs[:, :, UPPER], np.inf).min(axis=0)
        cost = np.where(actions == DECIDE, expansion.risk[:, None], cost)
        own = Bounds(process.transitions.cells)
        own.store(states.key, np.stack([cost, cost], axis=1), expansion.risk)
        return own

    def _decide(self, risks: Floats) -> Ints:
        """Choose the decision of least risk, and the first among equals despite rounding errors."""
        return np.asarray((risks <= risks.min(axis=0) + self._tolerance).argmax(axis=0))

    def _add_nodes(self, actions: Ints, decisions: Ints) -> tuple[Ints, Ints]:
        """Add a node for each state. Return the state and measurement of each arc that is used."""
        states = np.arange(len(actions))[:, None]
        used = np.zeros((len(actions), len(self._process.first_outcome) + 1), bool)
        used[states, actions] = True
        used[:, DECIDE] = False
        earlier_arcs = sum(len(layer[0]) for layer in self.layer_arcs)
        number = earlier_arcs + np.cumsum(used).reshape(used.shape) - 1
        self.decisions.append(decisions)
        self.node_arcs.append(
            np.where(actions == DECIDE, DECIDE, number[states, actions]).astype("i4")
        )
        parents, measurements = np.nonzero(used)
        return parents, measurements

    def _outcomes(self, expansion: MeasurementExpansion, parents: Ints, measurements: Ints) -> Ints:
        """List the outcome that each child of each arc stands for. The last child, and any outcome
        of zero probability, is treated as the outcome that changes the risks least.
        """
        counts = self._process.model.outcomes[measurements]
        arc = np.arange(len(counts)).repeat(counts)
        starts = np.cumsum(counts) - counts
        outcome = (self._process.first_outcome[measurements] - starts)[arc] + np.arange(len(arc))
        at, branches = (parents[arc], outcome), expansion.branches
        possible = branches.probability[at] > 0
        change = np.abs(branches.risks[:, *at] - expansion.states.risks[:, at[0]]).sum(axis=0)
        change = np.round(change / (1e3 * self._tolerance)) if len(arc) else change
        neutral = outcome[np.lexsort((change, ~possible, arc))[starts]]
        return np.insert(np.where(possible, outcome, neutral[arc]), starts + counts, neutral)

    def _measures_again(self, risks: Floats, keys: StateKeys, below: Bounds) -> Bools:
        """Whether measuring beats deciding in some cell, so that a state needs its own node."""
        slots = below.find(keys)
        known: Bools = slots != UNKNOWN
        upper = below.values[slots[known], UPPER].min(axis=1)
        known[known] = upper < risks[:, known].min(axis=0) - self._tolerance
        return known
