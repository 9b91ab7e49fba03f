"""References for `tcsc` that are given their examples, and learn nothing more."""

import pickle
from dataclasses import replace

from robocsl.core.loop import ASK
from robocsl.learners.registry import make_learner
from robocsl.learners.tcsc.tables import ensemble_of
from robocsl.models.ensemble.fitting import FULL
from robocsl.planning.online.policy import OnlinePolicy
from tools.supervised import simulate

BATCH = 250
_FIRST_SEED = 2000


class _MeasuresAll:
    def act(self, case):
        left = [m for m in case.task.measurements if m.name not in case.taken | case.failed]
        return min(left, key=case.cost, default=ASK)

    def beliefs(self, case):
        return {}

    def extra_measurement(self, case, example):
        return None

    def learn(self, example):
        pass


class Informed(_MeasuresAll):
    """Decides as `tcsc` does after `examples`, and learns nothing more."""

    def __init__(self, examples):
        learner = make_learner("tcsc")
        for example in examples:
            learner.learn(example)
        self.act = learner.act


class InformedEnsemble(_MeasuresAll):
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


def fully_measured(batch, folder=None):
    """A batch of examples from the default scene, cached in `folder` as they are slow to make."""
    file = folder and folder / f"examples-{batch}.pickle"
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    records = simulate(_MeasuresAll(), BATCH, seed=_FIRST_SEED + batch)
    examples = [record.example for record in records]
    if file:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(examples))
    return examples
