"""The Markov decision process of a case whose measurements may overlap.

A state is a stage (what has ended, what is running and for how long, and the time) with a belief.
How stages follow one another does not depend on the outcomes, so the states of one stage are
expanded together. A state's key holds the numbers of its stage and its belief.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning.aostar.bounds import StateKeys
from robocsl.decide.planning.aostar.expansion import DECIDE, Arcs, Edges, Expansion
from robocsl.decide.planning.aostar.search import TOLERANCE
from robocsl.decide.planning.background.beliefs import BeliefTable
from robocsl.decide.planning.background.schedule import Schedule, Stage
from robocsl.decide.planning.time.transitions import constant_transitions

_BELIEF_BITS = 32
_MOVE_EFFORT, _STAGE_EFFORT, _EDGE_EFFORT = 5e3, 5e2, 30  # in the units of `SearchLimits.effort`
_STAGE_BYTES = 300


@dataclass(frozen=True)
class _Move:
    """An action from one stage. `costs` and `promise` go by that stage's beliefs."""

    action: int
    costs: Floats
    promise: Floats
    ends: list[tuple[int, Ints, Floats]]
    """Each set of results that may come, with the keys and chances of the stages after it."""


class OverlapProcess:
    """The model must already include the results that had come by the `first` stage."""

    transitions = constant_transitions(np.zeros(1))  # the stage holds the time
    is_layered = False  # one wait may bring several results, or just one

    def __init__(
        self, model: ProbabilityModel[Any], schedule: Schedule, first: Stage, failed: int = 0
    ) -> None:
        self._schedule, self._failed, self.first = schedule, failed, first
        self.beliefs = BeliefTable(model, first.ended)
        self._stages, self._numbers = [first], {first: 0}
        self._moves = cache(self._moves_from)
        self._tolerance = TOLERANCE * float(self.beliefs[first.ended].risk[0]) + 1e-300

    @property
    def bytes(self) -> int:
        return self.beliefs.bytes + _STAGE_BYTES * len(self._stages)

    def start(self) -> "OverlapExpansion":
        return self.expand(np.zeros(1, np.uint64))

    def by_stage(self, keys: StateKeys) -> Iterator[tuple[Stage, Ints, Ints]]:
        """Each stage among the keys, with the indices of its states and their beliefs."""
        numbers, beliefs = np.divmod(keys.astype(int), 1 << _BELIEF_BITS)
        order = numbers.argsort(kind="stable")
        for states in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            yield self._stages[numbers[states[0]]], states, beliefs[states]

    def expand(self, keys: StateKeys) -> "OverlapExpansion":
        stages, risk = list(self.by_stage(keys)), np.empty(len(keys))
        for stage, states, beliefs in stages:
            risk[states] = self.beliefs[stage.ended].risk[beliefs]
        shape = max(1, *(len(self._moves(stage)) for stage, _, _ in stages)), len(keys)
        arcs = Arcs(np.full(shape, DECIDE), np.zeros(shape, int), np.tile(risk, (shape[0], 1)))
        promise, edges, work = np.full(shape, -np.inf), [[np.zeros(0, int)] * 6], 0.0
        for stage, states, beliefs in stages:
            state_of = np.full(len(self.beliefs[stage.ended].risk), -1)
            state_of[beliefs] = states
            for arc, move in enumerate(self._moves(stage)):
                arcs.action[arc, states], arcs.cost[arc, states] = move.action, move.costs[beliefs]
                promise[arc, states] = move.promise[beliefs]
                edges += [self._edges(stage, arc * len(keys), state_of, *end) for end in move.ends]
                work += sum(_MOVE_EFFORT + _STAGE_EFFORT * len(end[1]) for end in move.ends)
        arc_of, chance, key, lower, upper, share = map(np.concatenate, zip(*edges, strict=True))
        # A child is taken to be as much work as its parent. A stage's states share its moves.
        effort = share * work / len(stages) + _EDGE_EFFORT * len(arc_of) / len(keys)
        joined = Edges(arc_of, chance, key.astype(np.uint64), lower, upper, effort)
        return OverlapExpansion(keys, risk, arcs, joined, self._tolerance, self, promise)

    def _edges(
        self, stage: Stage, first_arc: int, state_of: Ints, come: int, after: Ints, chances: Floats
    ) -> list[Any]:
        """The fields of `Edges`, for each stage `after` and each outcome of what has `come`."""
        seen, later = self.beliefs.observe(stage.ended, come), self.beliefs[stage.ended | come]
        children = np.flatnonzero(state_of[seen.parent] >= 0)
        each = children.repeat(len(after))
        return [
            first_arc + state_of[seen.parent[each]],
            (seen.chance[children, None] * chances).ravel(),
            (children[:, None] + after).ravel(),
            later.floor[each],
            later.risk[each],
            np.full(len(each), 1 / len(later.risk)),
        ]

    def _moves_from(self, stage: Stage) -> list[_Move]:
        moves, risk = [], self.beliefs[stage.ended].risk
        for move in self._schedule.moves(stage, self._failed):
            groups = defaultdict[int, dict[int, float]](dict)
            for after, chance in move.stages.items():
                groups[after.ended ^ stage.ended][self._key(after)] = chance
            ends = [(c, np.array([*to]), np.array([*to.values()])) for c, to in groups.items()]
            left = (p.sum() * self.beliefs.observe(stage.ended, c).risk for c, _, p in ends)
            costs = hoped = move.cost + sum(left, 0 * risk)
            if 0 in groups:  # until it has been searched, a start looks like a price for nothing
                hoped = move.cost + self.beliefs.observe(stage.ended, 1 << move.action).risk
            moves.append(_Move(move.action, costs, risk - hoped, ends))
        self.beliefs.bytes += 2 * len(moves) * risk.nbytes
        return moves

    def _key(self, stage: Stage) -> int:
        if stage not in self._numbers:
            self._numbers[stage] = len(self._stages)
            self._stages.append(stage)
        return self._numbers[stage] << _BELIEF_BITS


@dataclass(eq=False)
class OverlapExpansion(Expansion):
    process: OverlapProcess
    savings: Floats

    def follow(self, edges: Ints) -> "OverlapExpansion":
        return self.process.expand(self.edges.key[edges])

    def promise(self) -> Floats:
        return self.savings
