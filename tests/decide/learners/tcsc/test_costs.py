"""The costs that the plan uses: durations learned from the clock, and group prices."""

from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.case import Case, Reading
from robocsl.decide.durations import fixed
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.learners.tcsc.durations import LearnedDurations
from robocsl.decide.loop import Example
from robocsl.decide.task import START
from tests.decide.learners.tcsc.cups import QUICK, SLOW, TASK, USELESS, after, read


def test_durations_and_their_spread_come_from_the_clock():
    durations, rng = LearnedDurations(), np.random.default_rng(0)
    for _ in range(100):
        durations.observe([Reading("slow", {}, 40 + rng.normal(60, 5), 40, planned_travel=20)])
    task = durations.corrected(replace(TASK, measurements=(QUICK, SLOW)))
    assert task.measurements[0] == QUICK
    assert task.measurements[1].duration.mean == pytest.approx(60, rel=0.05)
    assert task.measurements[1].duration.sd == pytest.approx(5, rel=0.3)
    assert task.travel[START, "near"] == pytest.approx(40, rel=0.05)


def timed(seconds_of):
    """A learner for which two measurements are equally informative, and take these times."""
    learner, rng = Tcsc(), np.random.default_rng(0)
    for label, mean in [("cup", 0), ("can", 20)] * 20:
        readings = (replace(read(m, mean + rng.normal()), **seconds_of(m)) for m in (QUICK, SLOW))
        learner.learn(Example(tuple(readings), None, label))
    return learner


def test_it_avoids_a_measurement_that_takes_longer_than_stated():
    assert timed(lambda m: {}).act(Case(TASK)) == QUICK
    assert timed(lambda m: {"seconds": 150} if m is QUICK else {}).act(Case(TASK)) == SLOW


def test_it_avoids_travel_that_takes_longer_than_planned():
    task = replace(TASK, measurements=(replace(QUICK, duration=fixed(100)), SLOW))

    def first_step(travel):
        trip = {"seconds": 30 + travel, "travel_seconds": travel, "planned_travel": 20}
        return timed(lambda m: trip if m is SLOW else {"seconds": 100}).act(Case(task)).name

    assert (first_step(20), first_step(150)) == ("slow", "quick")


def test_old_durations_are_forgotten():
    durations = LearnedDurations()
    durations.observe([Reading("slow", {}, seconds) for seconds in [200] * 100 + [30] * 50])
    assert durations.corrected(TASK) == TASK


def test_the_plan_uses_a_group_price_that_has_been_earned():
    first = replace(USELESS, group="lab", repeatable=False)
    second = replace(QUICK, price=300, group="lab", group_price=0)
    case = after((first, 5), task=replace(TASK, measurements=(first, second, SLOW)))
    assert timed(lambda m: {}).act(case) == second
