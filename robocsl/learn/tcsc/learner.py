"""The `tcsc` learner."""

import numpy as np

from robocsl.core.case import Case
from robocsl.core.loop import ASK, Decision, Example
from robocsl.core.task import Measurement, Task
from robocsl.learn.tcsc.curiosity import worth_learning
from robocsl.learn.tcsc.knowledge import Knowledge, regrouped_at
from robocsl.learn.tcsc.outlook import losses, outlook
from robocsl.plan.lookahead import Lookahead

_MOST_READINGS_OF_ONE = 3


class Tcsc:
    def __init__(self) -> None:
        self._examples: list[Example] = []
        self._knowledge = Knowledge.of([])
        self._task: Task | None = None
        """The terms of the case in hand, deadline and all."""

    def act(self, case: Case) -> Measurement | Decision:
        self._task = task = case.task
        if not self._examples:
            return ASK
        knowledge = self.knowledge
        belief = knowledge.belief(case.readings)
        risks = belief @ losses(task, knowledge.labels)
        if any(case.cost(m) < risks.min() for m in task.measurements):
            view = outlook(knowledge.prototypes_for(task))
            step = Lookahead(case, view.model(belief, task, knowledge.labels)).first_step()
            if (
                step
                and sum(r.measurement == step.name for r in case.readings) < _MOST_READINGS_OF_ONE
            ):
                return step
        return Decision([*task.labels, None][int(np.argmin(risks))])

    def study(self, case: Case, example: Example) -> Measurement | None:
        return worth_learning(self.knowledge.including(example), case, self._task or case.task)

    def learn(self, example: Example) -> None:
        self._examples.append(example)
        # Between live cases, fit now so that the next decision is quick. A replay fits once.
        if self._task is not None:
            self.knowledge.prototypes  # noqa: B018
        self._task = None

    @property
    def knowledge(self) -> Knowledge:
        checkpoint = regrouped_at(len(self._examples))
        if len(self._knowledge.examples) < checkpoint:
            self._knowledge = Knowledge.of(self._examples[:checkpoint])
        for example in self._examples[len(self._knowledge.examples) :]:
            self._knowledge = self._knowledge.including(example)
        return self._knowledge
