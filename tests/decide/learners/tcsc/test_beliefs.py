"""What the learner believes of a case, given its examples."""

from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.case import Case
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import ASK, Decision, Example, Miss, decide, teach
from robocsl.decide.task import Measurement
from tests.decide.learners.tcsc.cups import (
    KINDS,
    QUICK,
    SLOW,
    TASK,
    after,
    informed,
    read,
    source_of,
    teach_in_turn,
)


def test_one_label_gets_a_cluster_for_each_of_its_kinds():
    assert sorted(informed().mixture.labels) == ["box", "box", "can", "cup"]


def test_it_asks_about_an_object_unlike_any_other():
    learner, rng = informed(), np.random.default_rng(0)
    case, decision = decide(learner, source_of(("ball", 45, 20), rng), Case(TASK))
    assert decision is None
    assert learner.mixture.belief(case).weights[-1] > 0.5


def test_a_new_class_is_learned_at_any_time():
    learner, rng = informed(), np.random.default_rng(0)
    task = replace(TASK, labels=(*TASK.labels, "ball"))
    for _ in range(4):
        source = source_of(("ball", 45, 20), rng)
        case, decision = decide(learner, source, Case(task))
        teach(learner, source, case, decision, "ball")
    assert decision == "ball"


def test_one_wrong_label_does_no_lasting_harm():
    learner = informed(160)
    learner.learn(Example((read(QUICK, 20.0), read(SLOW, 60.0)), "can", "cup"))
    case, decision = decide(learner, source_of(KINDS[1], np.random.default_rng(0)), Case(TASK))
    assert (decision, len(case.readings)) == ("can", 1)


def ranked(learner, case):
    beliefs = learner.beliefs(case)
    return sorted(beliefs, key=beliefs.get, reverse=True)


@pytest.mark.parametrize("readings", [(), (read(QUICK, None),), (read(QUICK, 1.0),)])
def test_examples_that_tell_nothing_apart_are_no_trouble(readings):
    learner = Tcsc()
    for label in ("cup", "cup", "can") * 5:
        learner.learn(Example(readings, None, label))
    assert ranked(learner, Case(TASK))[:2] == ["cup", "can"]
    assert learner.act(Case(TASK)) in (Decision("cup"), ASK)


def test_a_miss_sends_its_grasp_to_the_back():
    learner, case = informed(), after((QUICK, 45))
    for _ in range(2):
        learner.learn_miss(Miss(case.readings, ("cup", "box")))
    assert ranked(learner, case)[0] == "can"


def test_it_is_more_cautious_while_some_labels_are_unseen():
    learner, more = informed(8), replace(TASK, labels=(*TASK.labels, "ball", "bowl", "jug"))
    assert (
        learner.mixture.belief(Case(more)).weights[-1]
        > learner.mixture.belief(Case(TASK)).weights[-1] + 0.2
    )


@pytest.mark.parametrize(("copied", "is_high"), [(False, True), (True, False)])
def test_measurements_that_are_correlated_lower_the_tempering_exponent(copied, is_high):
    learner, rng = Tcsc(), np.random.default_rng(0)
    measurements = [Measurement(f"m{i}") for i in range(8)]
    for label, mean in [("cup", 0), ("can", 1)] * 60:
        noise = rng.normal(size=8) * (0.1 if copied else 1) + copied * rng.normal()
        learner.learn(Example(tuple(map(read, measurements, mean + noise)), None, label))
    assert (learner.mixture.tempering.exponent > 0.6) == is_high


@pytest.mark.parametrize("scale", [1e308, 1e-310])
def test_numbers_at_the_ends_of_the_range_are_no_trouble(scale):
    def source_of(kind, rng):
        return lambda m: read(m, kind[1] + rng.normal() if m == QUICK else scale * rng.random())

    example, _ = teach_in_turn(Tcsc(), TASK, KINDS[:3], 24, source_of)[-1]
    assert example.decision == example.label
