"""Made-up vectors like those of pictures: a kind's direction, a pose, and each view's noise."""

import numpy as np

from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.loop import Example, decide
from robocsl.decide.task import Measurement, Task

NOISE = {"far": 1.2, "near": 0.4, "above": 0.4}
SECONDS = {"far": 0.3, "near": 3.0, "above": 4.0}
WIDTH = 64


def view_task(labels, *others, ask_cost=400.0):
    views = (Measurement(v, duration=fixed(s), is_picture=True) for v, s in SECONDS.items())
    return Task((*views, *others), tuple(labels), ErrorCost(1000), TimeCost(1), ask_cost=ask_cost)


def views_of(kind, rng, noise=NOISE):
    look = np.random.default_rng(list(kind.encode())).normal(size=WIDTH)
    look += 0.3 * rng.normal(size=WIDTH)
    return {
        view: tuple((look + sd * rng.normal(size=WIDTH)).tolist()) for view, sd in noise.items()
    }


def lesson(label, values):
    return Example(tuple(Reading(name, {name: v}) for name, v in values.items()), None, label)


def taught(learner, kinds, rounds, rng):
    for kind in list(kinds) * rounds:
        learner.learn(lesson(kind, views_of(kind, rng)))
    return learner


def decided(learner, task, values):
    """The names of the measurements taken, and the decision. One that `values` lacks fails."""

    def source(m):
        if m.name in values:
            return Reading(m.name, {m.name: values[m.name]})
        return Reading(m.name, {}, failure="no frame")

    case, label = decide(learner, source, Case(task))
    return [reading.measurement for reading in case.readings], label
