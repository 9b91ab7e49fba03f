"""A small task for the tests of `tcsc`: cups, cans and boxes, and three measurements."""

import numpy as np

from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import Example, decide, teach
from robocsl.decide.task import START, Measurement, Task

QUICK = Measurement("quick", duration=fixed(10), repeatable=True)
SLOW = Measurement("slow", duration=fixed(30), place="near", repeatable=True)
USELESS = Measurement("useless", duration=fixed(20), repeatable=True)
TASK = Task(
    (QUICK, USELESS, SLOW),
    ("cup", "can", "box"),
    ErrorCost(1000),
    TimeCost(scale=1),
    ask_cost=400,
    travel={(START, "near"): 20},
)
# The quick measurement cannot tell a cup from a flat box.
KINDS = [("cup", 10, 50), ("can", 20, 60), ("box", 30, 70), ("box", 10, 80)]


def read(measurement, value):
    return Reading(measurement.name, {measurement.name: value}, measurement.duration.expected)


def source_of(kind, rng):
    means = {"quick": kind[1], "slow": kind[2], "useless": 5}
    return lambda m: read(m, means[m.name] + rng.normal())


def informed(count=80, task=TASK):
    learner, rng = Tcsc(), np.random.default_rng(0)
    for number in range(count):
        kind = KINDS[number % len(KINDS)]
        learner.learn(Example(tuple(map(source_of(kind, rng), task.measurements)), None, kind[0]))
    return learner


def after(*readings, task=TASK):
    case = Case(task)
    for measurement, value in readings:
        case = case.after(read(measurement, float(value)))
    return case


def teach_in_turn(learner, task, kinds, count, source_of):
    """Each example, and how many of its readings were taken only to learn."""
    rng, examples = np.random.default_rng(1), []
    for number in range(count):
        source = source_of(kind := kinds[number % len(kinds)], rng)
        case, decision = decide(learner, source, Case(task))
        example, _ = teach(learner, source, case, decision, kind[0])
        examples.append((example, len(example.readings) - len(case.readings)))
    return examples
