"""A policy that stores a probability model, and plans afresh at each step."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.loop import Decision
from robocsl.decide.models.interface import Model
from robocsl.decide.planning.online.costs import StepCosts
from robocsl.decide.planning.online.step import Step, plan_step
from robocsl.decide.task import Measurement, Task

_Model = TypeVar("_Model", bound=Model, covariant=True)

_REMEMBERED_READINGS, _MAX_REMEMBERED = 3, 4096
"""Cases often begin alike, so this many steps that follow at most this many readings are kept."""


@dataclass(frozen=True, eq=False)
class OnlinePolicy(Generic[_Model]):
    task: Task
    """It plans with these costs, whatever a case's own task says."""
    model: _Model
    search_ratio: float = 1.0
    """A higher one searches less often. At infinity the policy is greedy."""

    def act(self, case: Case) -> Measurement | Decision:
        if len(case.readings) > _REMEMBERED_READINGS:
            return self._action(case)
        readings = tuple((r.measurement, r.failure, *r.values.items()) for r in case.readings)
        time = None if self.task.time_cost.is_linear else case.elapsed
        key = readings, time, case.queue if self.task.arrival_rate else None
        if (action := self._actions.get(key)) is None:
            if len(self._actions) >= _MAX_REMEMBERED:
                self._actions.clear()
            action = self._actions[key] = self._action(case)
        return action

    def plan(self, case: Case) -> Step:
        case = case if case.task is self.task else replace(case, task=self.task)
        return plan_step(case, self.model.belief(case), self.costs(case), self.search_ratio)

    def probabilities(self, case: Case) -> Floats:
        """The probability of each of the task's labels."""
        return self.model.belief(case).probabilities[: len(self.task.labels)]

    @cached_property
    def costs(self) -> StepCosts:
        return StepCosts(self.task)

    def _action(self, case: Case) -> Measurement | Decision:
        step = self.plan(case)
        if step.measurement is None:
            return Decision((*self.task.labels, None)[int(step.risks.argmin())])
        return case.task.by_name[step.measurement]

    @cached_property
    def _actions(self) -> dict[object, Measurement | Decision]:
        return {}
