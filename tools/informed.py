"""The yardstick for `tcsc`: the same planner, given fully measured examples."""

import pickle

from robocsl.assembly import simulated_controller
from robocsl.core.loop import ASK
from robocsl.files.robot import load_robot
from robocsl.files.scene import load_scene
from robocsl.learn.registry import make_learner

BATCH = 250
_FIRST_SEED = 2000


class _MeasuresAll:
    def act(self, case):
        left = [m for m in case.task.measurements if m.name not in case.taken | case.failed]
        return min(left, key=case.cost, default=ASK)

    def study(self, case, example):
        return None

    def learn(self, example):
        pass


class Informed(_MeasuresAll):
    """It learns nothing more."""

    def __init__(self, examples):
        learner = make_learner("tcsc")
        for example in examples:
            learner.learn(example)
        self.act = learner.act


def fully_measured(batch, folder=None):
    """One batch from the default scene. They are slow to gather, so `folder` may keep them."""
    file = folder and folder / f"examples-{batch}.pickle"
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    spec = load_robot()
    teacher = simulated_controller(_MeasuresAll(), spec, load_scene(spec), 1.0, _FIRST_SEED + batch)
    examples = [teacher.handle_next().example for _ in range(BATCH)]
    if file:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(examples))
    return examples
