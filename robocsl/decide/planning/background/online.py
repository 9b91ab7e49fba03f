"""A policy under `model: auto` that overlaps measurements, and plans afresh at each step.

While nothing is running, the policy that takes one measurement at a time proposes the step, and a
search asks whether something should be started first. Otherwise each measurement is given a worth,
as in `online.step` but on top of the results to come, and a search chooses among the best few.
Neither sees a long series that pays only if it all runs at once, so that is tried before deciding.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.background import WAIT, Start
from robocsl.decide.case import Case
from robocsl.decide.durations import fixed
from robocsl.decide.loop import Action, Decision
from robocsl.decide.models.interface import Forecast, Model
from robocsl.decide.planning.background import lookahead
from robocsl.decide.planning.background.sampling import SampledResults
from robocsl.decide.planning.online import information
from robocsl.decide.planning.online.policy import OnlinePolicy, StepMemory
from robocsl.decide.planning.online.step import CLEAR_RATIO, OPTIMISM, SHARERS
from robocsl.decide.planning.queueing.delay import time_cost
from robocsl.decide.task import Measurement, Task

_OUTCOMES, _DECISIONS = 4, 24
_SEARCHED = 4
"""How many measurements a search considers: those running, then the best. Prerequisites add."""
_MAX_SERIES = 32


@dataclass(frozen=True, eq=False)
class OnlineBackgroundPolicy:
    task: Task
    model: Model

    def act(self, case: Case) -> Action:
        return self._memory(case)

    def probabilities(self, case: Case) -> Floats:
        """The probability of each of the task's labels."""
        return self._one_at_a_time.probabilities(case)

    def _action(self, case: Case) -> Action:
        case = replace(case, task=self.task)
        proposed = None if case.running else self._one_at_a_time.act(case)
        if isinstance(proposed, Measurement) and proposed.background:
            return Start(proposed)
        belief, loss = self.model.belief(case), self.task.decision_loss
        risks = belief.probabilities @ loss
        otherwise = proposed or Decision(self.task.labels[int(risks.argmin())])
        chosen, prices = _affordable(case, float(risks.min()))
        if not any(self.task.measurements[index].background for index in chosen):
            return otherwise
        likely = np.argsort(risks, kind="stable")[:_DECISIONS]
        step = _Step(case, chosen, prices, belief.forecast(chosen), loss[:, likely])
        if isinstance(proposed, Measurement):
            return step.start_before(proposed) or proposed
        return step.best_action() or step.start_of_series() or otherwise

    @cached_property
    def _one_at_a_time(self) -> OnlinePolicy[Model]:
        return OnlinePolicy(self.task, self.model)

    @cached_property
    def _memory(self) -> StepMemory[Action]:
        return StepMemory(self.task, self._action)


def with_shared_time(task: Task) -> Task:
    """The task as a model should be tuned for it: the background measurements share their time."""
    count = sum(m.background for m in task.measurements)
    measurements = tuple(
        replace(m, duration=fixed(m.duration.expected / count)) if m.background else m
        for m in task.measurements
    )
    return replace(task, measurements=measurements) if count else task


def _affordable(case: Case, risk: float) -> tuple[Ints, Floats]:
    """What is running or could be begun for less than the risk, with its prerequisites' prices."""
    tried, prices = case.tried, {}
    for index, m in enumerate(case.task.measurements):
        steps = case.steps_to(m)
        if m.name not in case.taken and case.failed.isdisjoint(step.name for step in steps):
            price = sum(step.price_after(tried) for step in steps if step.name not in case.running)
            if case.task.weights.price * price < risk:
                prices[index] = case.task.weights.price * price
    return np.array(list(prices), int), np.array(list(prices.values())) + 1e-9 * risk


def _best_below(costs: dict[Action, float], limit: float) -> Action | None:
    """A search leaves out the actions that cannot beat deciding, so there may be none."""
    return min((a for a in costs if costs[a] < limit), key=costs.__getitem__, default=None)


class _Step:
    """One step's planning. Its arrays have an entry for each of the `chosen` measurements."""

    def __init__(
        self, case: Case, chosen: Ints, prices: Floats, forecast: Forecast, loss: Floats
    ) -> None:
        self._case, self._prices, self._forecast, self._loss = case, prices, forecast, loss
        self._measurements = measurements = [case.task.measurements[i] for i in chosen.tolist()]
        self._risk = float((forecast.weights @ forecast.labels @ loss).min())
        self._seconds = np.array([np.dot(*lookahead.remaining(case, m)) for m in measurements])
        is_running = np.array([m.name in case.running for m in measurements])
        self._running, self._joint = np.flatnonzero(is_running), information.joint_of(forecast)
        self._can_start: Bools = np.array([m.background for m in measurements]) & ~is_running
        self._coarse = information.merged(forecast.likelihood, self._joint, _OUTCOMES)
        self._results = SampledResults(forecast, self._running)
        self._worth = self._results.worth(self._coarse, loss) * ~is_running

    def start_before(self, ordinary: Measurement) -> Action | None:
        """What to start so that it runs during the ordinary measurement, if anything."""
        if not ordinary.duration.expected or ordinary not in self._measurements:
            return None
        slow = [index for index in self._ranked() if self._can_start[index]][: _SEARCHED - 2]
        if not slow:
            return None
        costs = self._search([self._measurements.index(ordinary), *slow])
        best = _best_below(costs, self._risk * OPTIMISM)
        return best if isinstance(best, Start) else None

    def best_action(self) -> Action | None:
        """None if deciding is better."""
        ranked, is_clear = self._ranked(), self._worth > CLEAR_RATIO * self._costs
        if not len(self._running) and len(self._costs) > 1:
            pair, removed = information.best_pair(self._forecast, self._joint, self._costs)
            if self._risk * removed > self._shared_costs[pair].sum():
                ranked = [*pair.tolist(), *ranked]
        slow = [index for index in ranked if self._can_start[index]]
        if not slow and not len(self._running):
            return None
        is_linear = self._case.task.time_cost.is_linear
        if ranked and not slow and is_clear[ranked[0]] and is_linear:
            return self._toward(ranked[0])
        quick = [index for index in ranked if not self._can_start[index]]
        room = _SEARCHED - min(len(self._running), lookahead.MAX_APART)
        costs = self._search(list(dict.fromkeys([*slow[:1], *quick[:1], *ranked]))[:room])
        # A running measurement was already judged to pay, so its plan is not held to a margin.
        is_trusted = len(self._running) or is_clear.any()
        return _best_below(costs, self._risk * (OPTIMISM * (1 - 1e-5) if is_trusted else 1))

    def start_of_series(self) -> Action | None:
        """The first of the background measurements that would pay if they all ran together."""
        order = np.argsort(-self._worth / self._prices, kind="stable").tolist()
        series = [
            i
            for i in order
            if self._can_start[i] and self._toward(i) == Start(self._measurements[i])
        ]
        if len(series) + len(self._running) <= lookahead.MAX_APART:
            return None
        results, price, seconds = self._results, 0.0, self._seconds[self._running].max(initial=0)
        for index in series[:_MAX_SERIES]:
            price, seconds = price + self._prices[index], max(seconds, self._seconds[index])
            cost = price + time_cost(self._case, np.array([seconds]))[0]
            if cost >= self._risk:
                break
            results = results.with_result(index)
            if cost + OPTIMISM * results.risk(self._loss) < self._risk:
                return Start(self._measurements[series[0]])
        return None

    @cached_property
    def _costs(self) -> Floats:
        """One that is started costs only the time by which it outlasts those that are running."""
        overlap = self._seconds[self._running].max(initial=0)
        return self._prices + time_cost(self._case, np.maximum(self._seconds - overlap, 0))

    @cached_property
    def _shared_costs(self) -> Floats:
        """The costs, if the time and a group's price were divided among several measurements."""
        shared = np.array([SHARERS if m.group or m.requires else 1 for m in self._measurements])
        time = (self._costs - self._prices) / np.where(self._can_start, SHARERS, 1)
        return np.asarray(self._prices / shared + time)

    def _ranked(self) -> list[int]:
        """Those that may pay, the best for their cost first."""
        ratios = self._worth / self._shared_costs
        return [index for index in np.argsort(-ratios, kind="stable").tolist() if ratios[index] > 1]

    def _search(self, shortlist: list[int]) -> dict[Action, float]:
        """Each first action but deciding, with the expected cost of the best plan after it."""
        case, measurements, weights = self._case, self._measurements, self._forecast.weights
        needed = {m.name for index in shortlist for m in case.steps_to(measurements[index])}
        running = self._running.tolist()
        tables = {measurements[index].name: self._coarse[:, index] for index in running}
        if len(running) > lookahead.MAX_APART:
            weights, table = self._results.as_one_measurement()
            tables = {measurements[max(running, key=self._seconds.item)].name: table}
        for index, m in enumerate(measurements):
            if m.name in needed and m.name not in case.running:
                tables[m.name] = self._coarse[:, index]
        loss = OPTIMISM * self._forecast.labels @ self._loss
        # Samples have a risk of their own, so each plan is judged by what it saves.
        savings = lookahead.savings(case, tables, weights, loss)
        return {action: OPTIMISM * self._risk - saved for action, saved in savings.items()}

    def _toward(self, index: int) -> Action:
        """The measurement or its first prerequisite, or waiting if that is running."""
        first = self._case.steps_to(self._measurements[index])[0]
        if first.name in self._case.running:
            return WAIT
        return Start(first) if first.background else first
