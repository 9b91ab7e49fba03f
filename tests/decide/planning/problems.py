"""Small problems built in code."""

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.costs import ErrorCost
from robocsl.decide.loop import decide
from robocsl.decide.sources import FunctionSource
from robocsl.decide.table import PlanSettings, Problem, Table
from robocsl.decide.task import Measurement, Task


def problem_of(columns, labels, measurements=None, settings=None, error=100.0, **options):
    labels = np.array([str(label) for label in labels], object)
    columns = {
        name: np.array(values, object if any(isinstance(v, str) for v in values) else float)
        for name, values in columns.items()
    }
    measurements = measurements or [Measurement(name, price=error / 100) for name in columns]
    task = Task(tuple(measurements), tuple(dict.fromkeys(labels)), ErrorCost(error), **options)
    return Problem(task, Table(columns, labels), settings or PlanSettings("counts"))


def noisy_problem(rows, attributes, seed=0, model="counts"):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, attributes))
    labels = values[:, :3].sum(axis=1) + rng.normal(size=rows) > 0
    columns = {f"x{index}": column for index, column in enumerate(values.T)}
    return problem_of(columns, labels, settings=PlanSettings(model))


def answer(policy, waited=0.0, **values):
    """The decision on these values, and the measurements asked for."""

    def measure(name):
        if isinstance(values[name], Exception):
            raise values[name]
        return values[name]

    source = FunctionSource(measure, clock=lambda: 0.0)
    case, label = decide(policy, source, Case(policy.task, elapsed=waited))
    return label, [reading.measurement for reading in case.readings]
