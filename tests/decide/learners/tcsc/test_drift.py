import numpy as np
import pytest

import robocsl
from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import ErrorCost
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import Decision, Example
from robocsl.decide.task import Measurement, Side, Task


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def taught(cases, on_robot=False):
    """A learner that has been given each (label, values by measurement)."""
    learner = Tcsc()
    for label, values in cases:
        readings = tuple(
            Reading(name, {name: v}, side=Side(name, 0) if on_robot else None)
            for name, v in values.items()
        )
        learner.learn(Example(readings, label, label))
    return learner


def test_a_gauge_that_drifts_is_reported_once_and_learned_again(rng, caplog, tmp_path):
    prices = {"gauge": {"price": 1}, "assay": {"price": 11}}
    model, costs = robocsl.new_model(prices, labels=["good", "bad"], error_cost=100), []
    for number in range(260):
        is_bad = rng.integers(2)
        values = {"gauge": 6 * is_bad + 6 * (number >= 100), "assay": 6 * is_bad}
        outcome = model.decide(lambda name, values=values: values[name] + rng.normal())
        costs.append(model.teach(outcome, ("good", "bad")[is_bad]))
    assert np.mean(costs[-80:]) < 4
    model.save(tmp_path / "model.json")
    assert robocsl.load_model(tmp_path / "model.json").decide(lambda _: 6).decision == "good"
    (warning,) = caplog.messages
    assert "gauge has read higher" in warning


HEIGHTS = {"cup": 10, "can": 12.5, "box": 20}


def shrunk(rng, *names):
    """A robot's learner, for which these of `m` and `n` read a fifth less after 60 examples."""
    cases = [
        (y, {m: (scale if m in names else 1) * height + 0.2 * rng.normal() for m in "mn"})
        for scale in [1.0] * 20 + [0.8] * 12
        for y, height in HEIGHTS.items()
    ]
    return taught(cases, on_robot=True)


def test_objects_that_shrink_are_learned_again_from_their_new_sizes(rng):
    learner = shrunk(rng, "m", "n")
    found = [(drift.rose, round(drift.since, -1), drift.affects_all) for drift in learner.drifts]
    assert found == [(False, 60, False), (False, 60, True)]
    measurement = Measurement("n", side=Side("n", 0))
    task = Task((measurement,), tuple(HEIGHTS), ErrorCost(1000), ask_cost=400)
    assert learner.act(Case(task).after(Reading("n", {"n": 10.0}))) == Decision("can")


def test_a_robot_keeps_the_readings_of_a_measurement_that_has_not_drifted(rng):
    examples = shrunk(rng, "m").mixture.examples
    assert [sorted(examples[n].values) for n in (0, 50, 70)] == [["n"], ["n"], ["m", "n"]]


def test_measurements_that_drift_together_are_noticed_together(rng):
    shifts = [0] * 80 + [5] * 20
    cases = [("ab"[n % 2], {m: s + rng.normal() for m in "xyz"}) for n, s in enumerate(shifts)]
    assert sorted(drift.measurement for drift in taught(cases).drifts) == ["x", "y", "z"]


def test_a_new_kind_under_one_label_is_no_drift(rng):
    means = [{"a": 0, "b": 5}] * 40 + [{"b": 9}] * 40
    assert not taught(
        (y, {"m": m + rng.normal()}) for each in means for y, m in each.items()
    ).drifts


def test_measuring_only_some_cases_is_no_drift(rng):
    """`y` follows `x`, and after a while it is read only where `x` is high."""
    cases = []
    for number in range(700):
        x = rng.normal()
        later = {"y": x + 0.5 * rng.normal()} if number < 200 or x > 0.7 else {}
        cases.append(("ab"[number % 2], {"x": x, **later}))
    assert not taught(cases).drifts
