"""Bisections that the learner aims, and stops once the label is clear."""

from functools import cache

import numpy as np
import pytest

from robocsl import connect
from robocsl.control.training import usable
from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import Decision, Example
from robocsl.decide.task import Measurement, Task
from robocsl.storage.history import History
from robocsl.ui.report.replay import replay

HEIGHT = Measurement("height", duration=fixed(14), repeatable=True)
TASK = Task((HEIGHT,), ("low", "high"), ErrorCost(1000), TimeCost(scale=1), ask_cost=400)


@cache
def taught():
    learner, rng = Tcsc(), np.random.default_rng(0)
    for label, height in [("low", 2), ("high", 3)] * 40:
        reading = Reading("height", {"height": height + 0.1 * rng.normal()}, 14)
        learner.learn(Example((reading,), label, label))
    return learner


def test_the_first_step_goes_between_the_kinds_and_not_to_the_middle():
    assert taught().act(Case(TASK)).guide(0, 10) == pytest.approx(2.5, abs=0.35)


def test_it_stops_once_the_bounds_leave_one_label():
    guide = taught().act(Case(TASK)).guide
    assert guide(2.6, 3.4) is None
    assert guide(2.0, 3.0) is not None


@pytest.mark.parametrize(("bounds", "label"), [((1.6, 2.4), "low"), ((2.6, 3.4), "high")])
def test_bounds_are_evidence(bounds, label):
    case = Case(TASK).after(Reading("height", {}, 4, bounds=bounds))
    assert taught().act(case) == Decision(label)


def test_a_correction_teaches_from_a_bisection_that_was_stopped(tmp_path, gripper):
    gripper(lambda _: "left")
    with connect("hero2000", state=tmp_path) as robot:
        list(robot.run(28, supervise="none", teach=20))
        stopped = (r for r in History(tmp_path).records if "top-edge.height-in" not in r.values)
        record = next(r for r in stopped if any(reading.bounds for reading in r.readings))
        assert record.number > 20  # a lesson's bisection is always finished
        robot.answer(record.number, "ignore")
    history = History(tmp_path)
    example = usable(history.records, history.task)[record.number - 1].example
    low, high = next(reading.bounds for reading in record.readings if reading.bounds)
    assert low < example.values["top-edge.height-in"] < high
    for learner in ("tcsc", "cs-id3", "cs-ibl"):
        with connect("hero2000", state=tmp_path, learner=learner) as robot:
            assert len(list(robot.run(1))) == 1


def test_another_learner_replays_whole_bisections_and_the_export_has_the_bounds(
    robocsl, tmp_path, gripper
):
    gripper(lambda _: "left")
    robocsl("run", "--objects", 8, "--state", tmp_path)
    history = History(tmp_path, details=True)
    assert any(reading.bounds for record in history.records for reading in record.readings)
    assert ",top-edge,at least," in robocsl("export", tmp_path, "--rows", "readings").out
    replayed = replay(zip(history.records, history.details, strict=True), "cs-id3")
    readings = [reading for each in replayed for reading in each.record.readings]
    assert any(reading.values for reading in readings)
    assert not any(reading.bounds for reading in readings)
