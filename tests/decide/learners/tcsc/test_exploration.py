"""The readings that are taken only to learn from them."""

from dataclasses import replace
from functools import cache

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.durations import fixed
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.learners.tcsc.extra_readings import value_of_extra_readings
from robocsl.decide.loop import Example, teach
from robocsl.decide.task import START, Measurement
from tests.decide.learners.tcsc.cups import (
    KINDS,
    QUICK,
    SLOW,
    TASK,
    USELESS,
    after,
    read,
    source_of,
    teach_in_turn,
)


def costs_to_go(learner, task):
    return learner.policy(Case(task)).plan(Case(task)).costs_to_go


@cache
def from_nothing():
    learner = Tcsc()
    return learner, teach_in_turn(learner, TASK, KINDS, 72, source_of)


def test_it_takes_extra_readings_to_learn_and_then_stops():
    _, examples = from_nothing()
    assert all(example.decision == example.label for example, _ in examples[-20:])
    assert sum(extra for _, extra in examples[:12]) >= 3
    assert sum(extra for _, extra in examples[-20:]) <= 1


def test_where_no_measurement_tells_anything_it_comes_to_ask_at_once():
    sweeps = [Measurement(f"sweep {number}", duration=fixed(60)) for number in range(20)]
    task = replace(TASK, measurements=(QUICK, USELESS, *sweeps))
    kinds = [(label,) for label in np.random.default_rng(0).choice(TASK.labels, 150)]
    examples = teach_in_turn(
        Tcsc(), task, kinds, 150, lambda _, rng: lambda m: read(m, rng.normal())
    )
    late = [example for example, _ in examples[-50:]]
    assert sum(example.decision is None for example in late) >= 48
    assert sum(r.seconds for example in late for r in example.readings) / 50 < 0.05 * TASK.ask_cost


def test_the_kind_that_another_is_mistaken_for_gets_the_dear_measurement_too():
    """Flat boxes are the commoner, so they are decided rightly, and only the cups fail."""
    examples = teach_in_turn(Tcsc(), TASK, [*KINDS, KINDS[3], KINDS[3]], 66, source_of)
    assert all(example.decision == example.label for example, _ in examples[-16:])


def test_a_dear_measurement_is_not_learned_while_cheap_ones_will_do():
    task = replace(TASK, measurements=(QUICK, USELESS, replace(SLOW, duration=fixed(60))))
    examples = teach_in_turn(Tcsc(), task, KINDS[:3], 24, source_of)
    assert not any("slow" in example.values for example, _ in examples)


def test_a_replay_gives_the_same_reasons():
    learner, examples = from_nothing()
    again = Tcsc()
    for example, _ in examples:
        again.learn(example)
    assert costs_to_go(again, TASK) == costs_to_go(learner, TASK) != {}


def one_informative(informative):
    measurements = tuple(Measurement(f"m{i}", duration=fixed(20 + i)) for i in range(10))

    def source_of(kind, rng):
        return lambda m: read(m, rng.normal() + kind[1] * (m.name == informative))

    return replace(TASK, measurements=measurements, labels=("cup", "can")), source_of


def test_a_costly_measurement_is_found_when_no_cheap_one_tells_kinds_apart():
    task, source_of = one_informative("m8")
    examples = teach_in_turn(Tcsc(), task, [("cup", 0), ("can", 20)], 50, source_of)
    for example, _ in examples[-10:]:
        assert (example.decision, example.readings[0].measurement) == (example.label, "m8")


def test_a_new_kind_is_given_the_readings_that_earlier_examples_favoured():
    (task, source_of), learner, rng = one_informative("m8"), Tcsc(), np.random.default_rng(0)
    for kind in [("cup", 0), ("can", 20)] * 10:
        learner.learn(Example((source_of(kind, rng)(task.by_name["m8"]),), None, kind[0]))
    case = Case(replace(task, labels=TASK.labels))
    example, _ = teach(learner, source_of(("box", 40), rng), case, None, "box")
    assert "m8" in example.values
    assert "m7" not in example.values


def test_readings_are_valued_more_after_an_improbable_label():
    def value(cans):
        learner, rng = Tcsc(), np.random.default_rng(0)
        for kind in [KINDS[0]] * 3 + [KINDS[1]] * cans:
            learner.learn(Example((source_of(kind, rng)(QUICK),), None, kind[0]))
        cup = Example((), None, "cup")
        return value_of_extra_readings(learner.mixture, cup, Case(TASK), TASK)[0]

    assert value(cans=60) > 1.5 * value(cans=3)


def test_a_dear_reading_is_not_taken_to_learn_from_a_case_that_is_already_recognised():
    task = replace(TASK, measurements=(QUICK, replace(USELESS, duration=fixed(10)), SLOW))
    task, learner = replace(task, travel={(START, "near"): 0}), Tcsc()
    for kind in KINDS[:3] * 4:
        learner.learn(Example((read(QUICK, float(kind[1])),), None, kind[0]))

    def value(quick):
        case = after((QUICK, quick), task=task)
        return value_of_extra_readings(
            learner.mixture, Example(case.readings, None, "cup"), case, task
        )[2]

    assert value(quick=10) < 0.2 * value(quick=15)
