"""A policy under `model: counts` that overlaps measurements: a table of states and actions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.background import WAIT, Start
from robocsl.decide.case import Case
from robocsl.decide.durations import Rounding, whole_steps
from robocsl.decide.loop import Action, Decision
from robocsl.decide.models.counts import CountedRows, CountModel
from robocsl.decide.planning.aostar import anytime
from robocsl.decide.planning.aostar.bounds import UNKNOWN, StateKeys
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.background.mdp import OverlapProcess
from robocsl.decide.planning.background.schedule import Schedule, Stage, Steps, last_cell
from robocsl.decide.planning.queueing.delay import delay_cost
from robocsl.decide.task import Task

State = tuple[int, ...]
"""The time cell, then each measurement's outcome, NOT_BEGUN, FAILED, or RUNNING less its age."""
NOT_BEGUN, FAILED, RUNNING = -1, -2, -3
WAITING, DECIDING = -1, -2
Search = AOStarSearch[OverlapProcess]

_REPLAN_EFFORT = 1e7
_MAX_REMEMBERED = 200_000
_RATE_RATIO = 2.0  # the cost of delaying other cases is rounded to a power of this


@dataclass(frozen=True, eq=False)
class BackgroundPolicy:
    """In a state that was not planned for, such as a late start, it makes a short search."""

    task: Task
    model: CountedRows
    step: float
    rounding: Rounding
    actions: Mapping[State, int]
    """A measurement's index, WAITING, or DECIDING less the index of the label."""

    def act(self, case: Case) -> Action:
        state, rate = self._state(case), self._delay_rate(case)
        action = None if rate else self.actions.get(state)
        if action is None:
            action = self._replanned(state, rate, case)
        if action <= DECIDING:
            return Decision(self.task.labels[DECIDING - action])
        if action == WAITING:
            return WAIT
        measurement = self.task.measurements[action]
        return Start(measurement) if measurement.background else measurement

    def probabilities(self, case: Case) -> Floats:
        """The probability of each of the task's labels."""
        return self.model.probabilities(case.readings)

    def search_from(self, state: State, delay_rate: float = 0.0) -> Search | None:
        """None if no training row has the state's outcomes. An unknown outcome tells nothing."""
        cell, *statuses = state
        model, rows = self.model, np.ones(len(self.model.labels), bool)
        counts = np.array([discretiser.count for discretiser in model.discretisers])
        for index, status in enumerate(statuses):
            if 0 <= status < counts[index]:
                rows &= model.codes[:, index] == status
        if not rows.any():
            return None
        present, labels = np.unique(model.labels, return_inverse=True)
        loss = self.task.decision_loss[present]
        counted = CountModel(model.codes[rows], counts, labels[rows], loss, model.smoothing)
        running = tuple((i, RUNNING - s) for i, s in enumerate(statuses) if s <= RUNNING)
        failed = sum(1 << index for index, status in enumerate(statuses) if status == FAILED)
        ended = sum(1 << index for index, status in enumerate(statuses) if status >= 0)
        if delay_rate not in self._schedules:
            self._schedules[delay_rate] = Schedule(
                self.task, self._durations, self.step, 0.0, delay_rate
            )
        start = Stage(ended | failed, running, cell)
        return AOStarSearch(OverlapProcess(counted, self._schedules[delay_rate], start, failed))

    def _state(self, case: Case) -> State:
        statuses = []
        for m, discretiser in zip(self.task.measurements, self.model.discretisers, strict=True):
            if m.name in case.taken:
                statuses.append(discretiser.of(case.values))
            elif m.name in case.running:
                statuses.append(RUNNING - self._steps(case.running[m.name]))
            else:
                statuses.append(FAILED if m.name in case.failed else NOT_BEGUN)
        return min(self._steps(case.elapsed), last_cell(self.task, self.step)), *statuses

    def _steps(self, seconds: float) -> int:
        return int(whole_steps(min(seconds, 1e9 * self.step), self.step, self.rounding))

    def _delay_rate(self, case: Case) -> float:
        if not self.task.arrival_rate:
            return 0.0
        seconds = max(max(m.duration.expected for m in self.task.measurements), self.step)
        rate = float(delay_cost(case, np.array([seconds]))[0]) / seconds
        return _RATE_RATIO ** round(np.log(rate) / np.log(_RATE_RATIO)) if rate > 0 else 0.0

    def _replanned(self, state: State, rate: float, case: Case) -> int:
        if (rate, state) in self._remembered:
            return self._remembered[rate, state]
        if (search := self.search_from(state, rate)) is None:
            return DECIDING - int((self.probabilities(case) @ self.task.decision_loss).argmin())
        anytime.run(search, anytime.SearchLimits(effort=_REPLAN_EFFORT))
        if len(self._remembered) > _MAX_REMEMBERED:
            self._remembered.clear()
        # Only in a queue may a case use another's search, since its answer depends on them anyway.
        for each, action in best_policy(search, state, math.inf if rate else 1)[0].items():
            self._remembered.setdefault((rate, each), action)
        return self._remembered[rate, state]

    @cached_property
    def _durations(self) -> list[Steps]:
        return [m.duration.steps(self.step, self.rounding) for m in self.task.measurements]

    @cached_property
    def _schedules(self) -> dict[float, Schedule]:
        return {}

    @cached_property
    def _remembered(self) -> dict[tuple[float, State], int]:
        return {}


def best_policy(
    search: Search, start: State, depth: float = math.inf
) -> tuple[dict[State, int], float]:
    """The best action found for each state that is reached from `start`, and the cost to go."""
    process, bounds, actions = search.process, search.bounds(0), dict[State, int]()
    keys, visits, cost = search.start.keys, np.ones(1), float(search.start.risk[0])
    while len(keys) and depth:
        chosen, inner = np.full(len(keys), DECIDE), bounds.find(keys) != UNKNOWN
        if not inner.any():
            return actions | _table(process, start, keys, chosen), cost
        expansion = process.expand(keys[inner])
        chosen[inner] = expansion.best_actions(expansion.arc_bounds(bounds, search.all_cells))[:, 0]
        actions |= _table(process, start, keys, chosen)
        arcs, edges = expansion.arcs, expansion.edges
        arc_visits = (arcs.action == chosen[inner]) * visits[inner]
        cost += float((arc_visits * (arcs.cost - expansion.risk)).sum())
        followed = arc_visits.ravel()[edges.arc] * edges.probability
        keys, child = np.unique(edges.key[followed > 0], return_inverse=True)
        visits, depth = np.bincount(child, followed[followed > 0]).astype(float), depth - 1
    return actions, cost


def _table(
    process: OverlapProcess, start: State, keys: StateKeys, chosen: Ints
) -> dict[State, int]:
    """The search's states and actions, in the form that a policy stores."""
    table, count = dict[State, int](), len(start) - 1
    for stage, indices, own in process.by_stage(keys):
        beliefs, new = process.beliefs[stage.ended], stage.ended ^ process.first.ended
        states = np.tile((stage.cell, *start[1:]), (len(own), 1))
        for index in range(count):
            if new >> index & 1:
                states[:, 1 + index] = beliefs.outcomes[own, index]
        for index, age in stage.running:
            states[:, 1 + index] = RUNNING - age
        actions = np.where(chosen[indices] == count, WAITING, chosen[indices])
        actions = np.where(chosen[indices] == DECIDE, DECIDING - beliefs.decision[own], actions)
        table.update(zip(map(tuple, states.tolist()), actions.tolist(), strict=True))
    return table
