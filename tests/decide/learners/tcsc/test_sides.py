"""One measurement, taken from several sides of an object."""

from dataclasses import replace

import numpy as np

import robocsl
from robocsl.decide.case import Case, with_definitions
from robocsl.decide.durations import fixed
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import Decision, Example
from robocsl.decide.task import START, Measurement, Side
from tests.decide.learners.tcsc.cups import KINDS, TASK, after, read


def test_what_is_learned_from_one_side_serves_for_another():
    measurements = [
        Measurement(f"from {d}", duration=fixed(10), place=str(d), side=Side("sweep", d))
        for d in (0, 90)
    ]
    travel = {(START, "0"): 100, (START, "90"): 5, ("0", "90"): 100, ("90", "0"): 100}
    task, learner = replace(TASK, measurements=(*measurements,), travel=travel), Tcsc()
    for label, height, _ in KINDS[:3] * 10:
        learner.learn(
            Example(with_definitions([read(measurements[0], float(height))], task), None, label)
        )
    assert learner.act(Case(task)) == measurements[1]
    assert learner.act(after((measurements[1], 20), task=task)) == Decision("can")


def test_a_name_that_ends_in_degrees_is_no_side():
    """Only the hotter oven tells the labels apart, so the two must not be taken for one series."""
    ovens = {"oven,180deg": {"price": 1}, "oven,220deg": {"price": 2}}
    model = robocsl.new_model(ovens, labels=["raw", "done"], error_cost=500)
    for number in range(40):
        label = ("raw", "done")[number % 2]
        values = {
            "oven,180deg": 5 + number % 3 / 10,
            "oven,220deg": 10 * (number % 2) + number / 99,
        }
        outcome = model.decide(values.get)
        model.teach(outcome, label)
    assert (outcome.measurements, outcome.decision) == (("oven,220deg",), label)


def test_the_first_measurement_is_from_the_nearest_side():
    """Only the view from 90 degrees further round tells the labels apart."""
    near, far = (
        Measurement(f"from {d}", duration=fixed(10), place=str(d), side=Side("sweep", d))
        for d in (0, 90)
    )
    travel = {(START, "0"): 5, (START, "90"): 6, ("0", "90"): 20, ("90", "0"): 20}
    task, learner = replace(TASK, measurements=(near, far), travel=travel), Tcsc()
    rng = np.random.default_rng(0)
    for label, mean in [("cup", 0), ("can", 20)] * 15:
        readings = read(near, rng.normal()), read(far, mean + rng.normal())
        learner.learn(Example(with_definitions(readings, task), None, label))
    assert learner.act(Case(task)) == near
    cheaper_far = replace(task, measurements=(replace(near, price=5), far))
    assert Tcsc().extra_measurement(Case(cheaper_far), Example((), None, "cup")).name == near.name
