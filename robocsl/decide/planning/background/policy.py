"""A policy under `model: counts` that overlaps measurements: a table of states and actions."""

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
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.background.schedule import WAITING, Schedule, Stage, Steps, last_cell
from robocsl.decide.planning.background.search import DECIDING, BackgroundSearch
from robocsl.decide.planning.queueing.delay import delay_cost
from robocsl.decide.task import Task

State = tuple[int, ...]
"""The time cell, then each measurement's outcome, NOT_BEGUN, FAILED, or RUNNING less its age."""
NOT_BEGUN, FAILED, RUNNING = -1, -2, -3

_REPLAN_EFFORT, _REPLAN_WIDTH = 1e7, 8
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

    def search_from(self, state: State, delay_rate: float = 0.0) -> BackgroundSearch | None:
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
        return BackgroundSearch(counted, self._schedules[delay_rate], start, failed)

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
        search.run(SearchLimits(effort=_REPLAN_EFFORT), _REPLAN_WIDTH)
        if len(self._remembered) > _MAX_REMEMBERED:
            self._remembered.clear()
        # Only in a queue may a case use another's search, since its answer depends on them anyway.
        for each, action in actions_of(search, state, only_start=not rate).items():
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


def actions_of(
    search: BackgroundSearch, start: State, only_start: bool = False
) -> dict[State, int]:
    """The best policy that a search from `start` has found, for each state that it reaches."""
    actions: dict[State, int] = {}
    for stage, reached, chosen in search.policy():
        beliefs, new = search.beliefs[stage.ended], stage.ended ^ search.start.ended
        states: Ints = np.tile((stage.cell, *start[1:]), (len(reached), 1))
        for index in range(len(start) - 1):
            if new >> index & 1:
                states[:, 1 + index] = beliefs.outcomes[reached, index]
        for index, age in stage.running:
            states[:, 1 + index] = RUNNING - age
        risks = beliefs.risks[:, reached]
        labels = (risks <= risks.min(axis=0) * (1 + 1e-11)).argmax(axis=0)
        coded = np.where(chosen == DECIDING, DECIDING - labels, chosen)
        actions.update(zip(map(tuple, states.tolist()), coded.tolist(), strict=True))
        if only_start:
            break
    return actions
