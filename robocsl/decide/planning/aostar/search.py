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

Guessing costs 50 on average here, while a measurement that costs 3 reveals the label:

>>> from robocsl.decide.task import Measurement, Task
>>> from robocsl.decide.models.counts import CountModel
>>> from robocsl.decide.planning.time.action_durations import ActionDurations
>>> from robocsl.decide.planning.time.transitions import constant_transitions
>>> task, rows = Task((Measurement("x", price=3),), ("a", "b")), np.array([0, 1])
>>> model = CountModel(rows[:, None], np.array([2]), rows, 100 * task.loss(task.labels), 0)
>>> process = DecisionProcess(task, model, ActionDurations(task), constant_transitions(np.zeros(1)))
>>> search = AOStarSearch(process, start_weights=np.ones(1))
>>> search.lower, search.upper
(array([0.]), array([50.]))
>>> search.sweep(thorough, width=1e6)
>>> search.lower, search.upper
(array([3.]), array([3.]))
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np

from robocsl.arrays import Bools, Floats
from robocsl.decide.planning.aostar.bounds import Bounds
from robocsl.decide.planning.aostar.descent import Descent
from robocsl.decide.planning.aostar.expansion import Expansion
from robocsl.decide.planning.aostar.heuristics import Heuristic, thorough
from robocsl.decide.planning.aostar.mdp import DecisionProcess, States
from robocsl.decide.planning.time.transitions import SampledTransitions

_TOLERANCE = 1e-11  # costs closer than this share of the start's risk are equal
_PROOF_TOLERANCES = 100  # bounds within this many tolerances prove the optimum
_LAYER_EFFORT = 5e4  # the effort of a layer, however few its states
_OUTCOME_EFFORT, _CELL_EFFORT = 12, 2  # a state's effort per outcome, and per measurement and cell
_MAX_UNSAMPLED_CELLS = 32  # on a longer grid, a sample of the cells steers the descent


class AOStarSearch:
    """One search. `lower` and `upper` bound the cost to go from the start, in each cell.

    `start_weights` says how much each cell matters as the start of a case. `effort` is the work
    done so far, in array elements touched: unlike time, it is the same on every run.
    """

    def __init__(
        self, process: DecisionProcess, start_weights: Floats, tight_bound: bool = True
    ) -> None:
        self.process, self.start_weights, self._tight_bound = process, start_weights, tight_bound
        outcomes, cells = process.model.outcomes, process.transitions.cells
        self.layers: defaultdict[int, Bounds] = defaultdict(lambda: Bounds(cells))
        self.effort = 0.0
        self.state_effort = _OUTCOME_EFFORT * outcomes.sum() + _CELL_EFFORT * cells * len(outcomes)
        self.start = process.start()
        risk = float(self.start.risks.min())
        self.tolerance = _TOLERANCE * risk + 1e-300
        self.lower: Floats = np.zeros(cells)
        self.upper: Floats = np.full(cells, risk)
        stride = math.ceil(math.sqrt(cells) / 1.5) if cells > _MAX_UNSAMPLED_CELLS else 1
        self.all_cells = SampledTransitions(process.transitions)
        self._sampled = SampledTransitions(process.transitions, stride)

    @property
    def proved(self) -> Bools:
        """Whether the best policy from each cell is known."""
        return self.upper - self.lower <= _PROOF_TOLERANCES * self.tolerance

    @property
    def bytes(self) -> int:
        return sum(layer.bytes for layer in self.layers.values())

    def expand(self, states: States) -> Expansion:
        return self._start_expansion if states is self.start else self._expand(states)

    @cached_property
    def _start_expansion(self) -> Expansion:
        return self._expand(self.start)

    def _expand(self, states: States) -> Expansion:
        return Expansion(self.process, states, self.tolerance, self._tight_bound)

    def sweep(
        self,
        heuristic: Heuristic,
        width: float,
        depth: float = np.inf,
        stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Spend up to `width` effort on each of `depth` layers. Once `stop` is true, turn back."""
        descent = Descent(self._sampled, heuristic, width, self.state_effort, self.tolerance)

        def visit(states: States, visits: Floats, level: int) -> None:
            self.effort += _LAYER_EFFORT
            expansion, below = self.expand(states), self.layers[level + 1]
            if len(expansion.arc) and level + 1 < depth and not stop():
                edges, child_visits = descent.select(expansion, visits, below)
                if len(edges):
                    parents, outcomes = expansion.parent[edges], expansion.outcome[edges]
                    children = self.process.follow(states, expansion.branches, parents, outcomes)
                    visit(children, child_visits, level + 1)
            best = expansion.state_bounds(expansion.arc_bounds(below, self.all_cells))
            self.layers[level].store(states.key, best, expansion.risk)

        visit(self.start, self._sampled.pool(self.start_weights)[None], 0)
        self.effort += descent.effort
        self.lower, self.upper = self.layers[0].values[0].copy()
        if heuristic is thorough and descent.took_all:
            self._sampled = self.all_cells  # any gap that remains is in the cells not sampled
