"""A policy that stores a probability model, and plans afresh at each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.loop import Decision
from robocsl.decide.models.interface import Model
from robocsl.decide.planning.costs import StepCosts
from robocsl.decide.planning.online.step import Step, plan_step
from robocsl.decide.task import Measurement, Task

_Model = TypeVar("_Model", bound=Model, covariant=True)

_REMEMBERED_READINGS, _MAX_REMEMBERED = 3, 4096
_Action = TypeVar("_Action")


class StepMemory(Generic[_Action]):
    """Cases often begin alike, so the steps that follow their first few readings are kept."""

    def __init__(self, task: Task, plan: Callable[[Case], _Action]) -> None:
        self._task, self._plan, self._actions = task, plan, dict[object, _Action]()

    def __call__(self, case: Case) -> _Action:
        if len(case.readings) > _REMEMBERED_READINGS:
            return self._plan(case)
        key = (
            tuple((r.measurement, r.failure, *r.values.items()) for r in case.readings),
            tuple(case.running.items()),
            None if self._task.time_cost.is_linear else case.elapsed,
            case.queue if self._task.arrival_rate else None,
        )
        if key not in self._actions:
            if len(self._actions) >= _MAX_REMEMBERED:
                self._actions.clear()
            self._actions[key] = self._plan(case)
        return self._actions[key]


@dataclass(frozen=True, eq=False)
class OnlinePolicy(Generic[_Model]):
    task: Task
    """It plans with these costs, whatever a case's own task says."""
    model: _Model
    search_ratio: float = 1.0
    """A higher one searches less often. At infinity the policy is greedy."""

    def act(self, case: Case) -> Measurement | Decision:
        return self._memory(case)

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
    def _memory(self) -> StepMemory[Measurement | Decision]:
        return StepMemory(self.task, self._action)
