"""AO* search for the policy of least expected cost.

The source is Arnt and Zilberstein (2005), "Learning Policies for Sequential Time and Cost Sensitive
Classification", section 3. With outcomes f seen after t seconds, the cost to go V solves

    V(f, t) = min( risk(f),  min over m of  price(m) + E[ C(t + d) - C(t) + V(f + x, t + d) ] )

where risk(f) is the expected error cost of the best decision, C is the time cost, and x and d are
the random outcome and duration of measurement m. This variant differs from the paper's as follows.

- Textbook AO* expands one tip of the best partial policy at a time, which is slow in Python. Here
  a sweep expands a batch of states in each layer (those with equally many measurements), and then
  backs up a lower and an upper bound on V. The sweep's width limits the effort on each layer.
- A node holds its bounds for every cell of the time grid, so all times share one graph.
- An action is pruned when its expected lower bound reaches its state's upper bound. The paper
  prunes for one expensive outcome, which can lose the optimum.
- The default lower bound adds the error cost that no measuring can avoid to the paper's equation 2.

The search knows its states only through a `Process`. There are two: `mdp` takes one measurement at
a time, and `background.mdp` lets them overlap.

Guessing costs 50 on average here, while a measurement that costs 3 reveals the label:

>>> from robocsl.decide.task import Measurement, Task
>>> from robocsl.decide.models.counts import CountModel
>>> from robocsl.decide.planning.aostar.mdp import DecisionProcess
>>> from robocsl.decide.planning.time.action_durations import ActionDurations
>>> from robocsl.decide.planning.time.transitions import constant_transitions
>>> task, rows = Task((Measurement("x", price=3),), ("a", "b")), np.array([0, 1])
>>> model = CountModel(rows[:, None], np.array([2]), rows, 100 * task.loss(task.labels), 0)
>>> process = DecisionProcess(task, model, ActionDurations(task), constant_transitions(np.zeros(1)))
>>> search = AOStarSearch(process)
>>> search.lower, search.upper
(array([0.]), array([50.]))
>>> search.sweep(thorough, width=1e6)
>>> search.lower, search.upper
(array([3.]), array([3.]))
"""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import numpy as np

from robocsl.arrays import Bools, Floats
from robocsl.decide.planning.aostar.bounds import UPPER, Bounds
from robocsl.decide.planning.aostar.descent import Descent, Heuristic, thorough
from robocsl.decide.planning.aostar.expansion import DECIDE, Expansion
from robocsl.decide.planning.time.transitions import SampledTransitions, TimeTransitions

TOLERANCE = 1e-11
"""Costs closer than this share of the start's risk are equal."""

_PROOF_TOLERANCES = 100  # bounds within this many tolerances prove the optimum
_LAYER_EFFORT = 5e4  # the effort of a layer, however few its states
_MAX_UNSAMPLED_CELLS = 32  # on a longer grid, a sample of the cells steers the descent


class Process(Protocol):
    """A Markov decision process in which no state can be visited twice."""

    transitions: TimeTransitions
    is_layered: bool
    """Whether every path to a state has the same length. Each layer then keeps its own bounds."""

    @property
    def bytes(self) -> int:
        """The memory that its caches take."""

    def start(self) -> Expansion: ...


_Process = TypeVar("_Process", bound=Process)


class AOStarSearch(Generic[_Process]):
    """One search. `lower` and `upper` bound the cost to go from the start, in each cell.

    `start_weights` says how much each cell matters as the start of a case. `effort` is the work
    done so far, in array elements touched: unlike time, it is the same on every run.
    """

    def __init__(self, process: _Process, start_weights: Floats | None = None) -> None:
        cells = process.transitions.cells
        self.process, self.start = process, process.start()
        self.start_weights = np.eye(1, cells)[0] if start_weights is None else start_weights
        self.layers: defaultdict[int, Bounds] = defaultdict(lambda: Bounds(cells))
        self.effort, self.depth = 0.0, 1
        self.lower: Floats = np.zeros(cells)
        self.upper: Floats = self.start.risk.repeat(cells)
        stride = math.ceil(math.sqrt(cells)) if cells > _MAX_UNSAMPLED_CELLS else 1
        self.all_cells = SampledTransitions(process.transitions)
        self._sampled = SampledTransitions(process.transitions, stride)

    @property
    def proved(self) -> Bools:
        """Whether the best policy from each cell is known."""
        return self.upper - self.lower <= _PROOF_TOLERANCES * self.start.tolerance

    @property
    def bytes(self) -> int:
        return self.process.bytes + sum(layer.bytes for layer in self.layers.values())

    def bounds(self, depth: int) -> Bounds:
        """Those of the states that are this many actions from the start."""
        return self.layers[depth if self.process.is_layered else 0]

    def first_steps(self) -> dict[int, float]:
        """The cost to go, from cell 0, of the best plan so far that begins with each action."""
        costs = self.start.arc_bounds(self.bounds(1), self.all_cells)[:, 0, UPPER, 0]
        steps = zip(self.start.arcs.action[:, 0].tolist(), costs.tolist(), strict=True)
        return {action: cost for action, cost in steps if action != DECIDE}

    def sweep(
        self,
        heuristic: Heuristic,
        width: float,
        depth: float = np.inf,
        stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Spend up to `width` effort on each of `depth` layers. Once `stop` is true, turn back."""
        descent = Descent(self._sampled, heuristic, width)

        def visit(expansion: Expansion, visits: Floats, level: int) -> None:
            self.effort, self.depth = self.effort + _LAYER_EFFORT, max(self.depth, level + 2)
            below = self.bounds(level + 1)
            if len(expansion.edges.arc) and level + 1 < depth and not stop():
                edges, child_visits = descent.select(expansion, visits, below)
                if len(edges):
                    visit(expansion.follow(edges), child_visits, level + 1)
            best = expansion.state_bounds(expansion.arc_bounds(below, self.all_cells))
            self.bounds(level).store(expansion.keys, best, expansion.risk)

        visit(self.start, self._sampled.pool(self.start_weights)[None], 0)
        self.effort += descent.effort
        top = self.bounds(0)
        self.lower, self.upper = top.values[top.find(self.start.keys)][0]
        if heuristic is thorough and descent.took_all:
            self._sampled = self.all_cells  # any gap that remains is in the cells not sampled
