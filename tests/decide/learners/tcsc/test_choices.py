"""Choosing the next measurement, or a decision."""

from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.case import Case, Queue
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import ASK, Decision, Example, decide
from robocsl.decide.task import START, Measurement, grasp_place
from tests.decide.learners.tcsc.cups import KINDS, QUICK, SLOW, TASK, after, informed, read


@pytest.mark.parametrize(("label", "place"), [("can", "near"), ("box", "aside")])
def test_a_journey_toward_the_likely_grasp_is_not_counted_as_wasted(label, place):
    """The two measurements tell the same, and the one `aside` is the quicker to get to."""
    near, aside = (Measurement(p, duration=fixed(5), place=p) for p in ("near", "aside"))
    travel = {
        (START, "near"): 20,
        (START, "aside"): 15,
        ("near", "aside"): 30,
        ("aside", "near"): 30,
    }
    travel |= {(p, grasp_place("can")): s for p, s in {START: 25, "near": 5, "aside": 35}.items()}
    task = replace(TASK, measurements=(near, aside), labels=("can", "box"), travel=travel)
    learner, rng = Tcsc(), np.random.default_rng(0)
    for number in range(60):
        taught = label if number % 10 else {"can": "box", "box": "can"}[label]
        readings = (read(m, 50 * (taught == "can") + rng.normal()) for m in (near, aside))
        learner.learn(Example(tuple(readings), taught, taught))
    assert learner.act(Case(task)).name == place


def test_it_travels_only_when_the_quick_measurement_is_ambiguous():
    learner = informed()
    assert learner.act(Case(TASK)) == QUICK
    assert learner.act(after((QUICK, 20))) == Decision("can")
    assert learner.act(after((QUICK, 10))) == SLOW
    assert learner.act(after((QUICK, 10), (SLOW, 80))) == Decision("box")


def test_an_ambiguous_reading_is_repeated():
    assert informed().act(after((QUICK, 25))) == QUICK


@pytest.mark.parametrize(
    "change",
    [{"time_cost": TimeCost(1, 1, deadline=50, penalty=500)}, {"travel": {}}],
    ids=["deadline", "blocked"],
)
def test_it_asks_when_the_informative_measurement_is_out_of_reach(change):
    task = replace(TASK, measurements=(QUICK, SLOW), **change)
    assert informed().act(after((QUICK, 10), task=task)) == ASK


def test_a_deadline_that_has_passed_no_longer_hurries_it():
    task = replace(TASK, time_cost=TimeCost(1, 1, deadline=50, penalty=500))
    assert informed().act(replace(after((QUICK, 10), task=task), elapsed=51)) == SLOW


def test_it_senses_less_when_many_wait():
    case = after((QUICK, 10), task=replace(TASK, arrival_rate=0.002, handling_seconds=100))
    assert informed().act(case) == SLOW
    assert informed().act(replace(case, queue=Queue(10, 300.0))) == ASK


def test_errors_can_cost_more_for_one_class():
    task = replace(TASK, travel={}, error_cost=ErrorCost(1000, {"cup": {"box": 10}}))
    assert informed().act(after((QUICK, 10), task=task)) == Decision("box")


@pytest.mark.parametrize("is_fresh", [True, False])
def test_a_repeat_is_taken_only_if_repeats_have_told_more(is_fresh):
    learner, rng = Tcsc(), np.random.default_rng(0)
    for label, height, _ in KINDS[:2] * 30:
        first, second = (read(QUICK, height + 3 * rng.normal()) for _ in range(2))
        learner.learn(Example((first, second if is_fresh else first), None, label))
    costly = replace(QUICK, duration=fixed(150))
    case = after((QUICK, 15), task=replace(TASK, measurements=(costly,)))
    assert (learner.act(case) == costly) == is_fresh
    cheap = replace(TASK, measurements=(replace(QUICK, duration=fixed(0.01)),))
    assert len(decide(learner, lambda m: read(m, 15.0), Case(cheap))[0].readings) <= 3


def test_cheap_weak_measurements_do_not_crowd_out_a_costly_decisive_one():
    weak = [Measurement(f"m{i}", price=0.1) for i in range(8)]
    decisive = Measurement("decisive", price=60)
    learner, rng = Tcsc(), np.random.default_rng(0)
    for label, mean in [("cup", 0), ("can", 1)] * 40:
        values = [*rng.normal(0.5 * mean, size=8), rng.normal(20 * mean)]
        learner.learn(Example(tuple(map(read, [*weak, decisive], values)), None, label))
    task = replace(TASK, measurements=(*weak, decisive), labels=("cup", "can"))
    case, _ = decide(learner, lambda m: read(m, 0.25), Case(task))
    assert "decisive" in case.taken
