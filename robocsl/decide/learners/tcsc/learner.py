"""The `tcsc` learner, which keeps the examples, watches for drift and follows an online policy."""

import logging
from typing import Any

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.learners.tcsc.drift import Drift, DriftDetector, still_valid
from robocsl.decide.learners.tcsc.durations import LearnedDurations
from robocsl.decide.learners.tcsc.pictures import ModelLearner, PictureLearner, scalar_part
from robocsl.decide.learners.tcsc.robots import RobotLearner
from robocsl.decide.learners.tcsc.tables import TableLearner, is_table_task
from robocsl.decide.loop import ASK, Decision, Example, Miss
from robocsl.decide.models.mixture.fitted import ExampleOrMiss, FittedMixture
from robocsl.decide.planning.costs import StepCosts
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.task import Measurement, Task

_LOG = logging.getLogger(__name__)


class Tcsc:
    """Takes whichever action has the least expected cost, and plans again after each reading."""

    def __init__(self) -> None:
        self.drifts: list[Drift] = []
        """The changes that have been noticed. Their indices count every example ever given."""
        self._given: list[ExampleOrMiss] = []
        self._examples: list[ExampleOrMiss] = []
        """The given examples, without the readings from before a drift."""
        self._detector, self._durations = DriftDetector(), LearnedDurations()
        self._robot = RobotLearner(self._examples, self._durations)
        self._table: TableLearner | None = None
        self._pictures = PictureLearner(self._model_learner, self._durations)
        self._task: Task | None = None
        """The current case's task, with the deadline that `extra_measurement` is not shown."""
        self._costs: StepCosts | None = None

    @property
    def mixture(self) -> FittedMixture:
        """The model of a robot's task."""
        return self._robot.mixture

    def policy(self, case: Case) -> OnlinePolicy[Any] | None:
        """The policy that `act` follows. Using it does not affect the learner."""
        return self._model_learner(case.task).policy(case)

    def act(self, case: Case) -> Measurement | Decision:
        self._task = case.task
        self._robot.begin_case()
        policy = self.policy(case) if case.task.labels else None
        return policy.act(case) if policy else ASK

    def beliefs(self, case: Case) -> dict[str, float]:
        labels, policy = case.task.labels, self.policy(case)
        if policy is None:
            return {label: 1 / len(labels) for label in labels}
        return dict(zip(labels, policy.probabilities(case).tolist(), strict=True))

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        """The cheapest measurement whose value for learning exceeds its cost."""
        if self._costs is None or self._costs.task != case.task:
            self._costs = StepCosts(case.task)
        task, costs = self._task or case.task, self._costs(case)
        costs[[name in case.taken for name in task.by_name]] = np.inf
        if np.isfinite(costs).any():
            values = self._model_learner(task).reading_values(case, example, task, costs)
            costs[values <= costs] = np.inf
        return case.task.measurements[int(costs.argmin())] if np.isfinite(costs).any() else None

    def learn(self, example: ExampleOrMiss) -> None:
        self._durations.observe(example.readings)
        self._pictures.observe(example)
        example = scalar_part(example)
        self._given.append(example)
        self._examples.append(example)
        self._robot.begin_case()
        index = len(self._given) - 1
        if isinstance(example, Example) and (drift := self._detector.observe(example, index)):
            self._forget_before(drift)
            if self._task is not None:  # a replay has said it already
                _LOG.warning("Warning: %s", drift.text())
        if self._task is not None:  # a replay fits only once, at its end
            self._model_learner(self._task).prepare(self._task)
        self._task = None

    def learn_miss(self, miss: Miss) -> None:
        self.learn(miss)

    def _model_learner(self, task: Task) -> ModelLearner:
        if task.picture_features:
            return self._pictures
        if self._table and (self._table.task is task or self._table.task == task):
            return self._table
        if not is_table_task(task):
            return self._robot
        recent = len(self._given) - self.drifts[-1].since if self.drifts else len(self._examples)
        self._table = TableLearner(task, self._examples, max(len(self._examples) - recent, 0))
        return self._table

    def _forget_before(self, drift: Drift) -> None:
        self.drifts.append(drift)
        kept = (still_valid(x, index, self.drifts) for index, x in enumerate(self._given))
        self._examples = [example for example in kept if example is not None]
        self._robot, self._table = RobotLearner(self._examples, self._durations), None
        self._detector.restart(drift, (x for x in self._examples if isinstance(x, Example)))
