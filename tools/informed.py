"""References for `tcsc` that are given their examples, and learn nothing more."""

from dataclasses import replace

from robocsl.decide.learners.registry import make_learner
from robocsl.decide.learners.tcsc.tables import ensemble_of
from robocsl.decide.models.ensemble.fitting import FULL
from robocsl.decide.planning.online.policy import OnlinePolicy
from tools.recognition.rivals import AlwaysAsk


class Informed(AlwaysAsk):
    """Decides as `tcsc` does after `examples`, and learns nothing more."""

    def __init__(self, examples):
        learner = make_learner("tcsc")
        for example in examples:
            learner.learn(example)
        self.act = learner.act


class InformedEnsemble(AlwaysAsk):
    """The same planner, with the tables' model in place of the robot's."""

    def __init__(self, examples):
        self._examples, self._model = examples, None
        self._taken = {reading.measurement for x in examples for reading in x.readings}

    def act(self, case):
        """It takes no repeats, from which this model would learn nothing."""
        known = (m for m in case.task.measurements if m.name in self._taken)
        task = replace(case.task, measurements=tuple(replace(m, repeatable=False) for m in known))
        self._model = self._model or ensemble_of(task, self._examples, FULL)
        return OnlinePolicy(task, self._model).act(case)
