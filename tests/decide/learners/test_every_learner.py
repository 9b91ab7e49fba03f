"""What every learner in the registry must do."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.learners.registry import LEARNERS, make_learner
from robocsl.decide.loop import ASK, Decision, Example, decide, teach
from robocsl.decide.task import START, Measurement, Task

TASK = Task(
    (
        Measurement("size", price=1),
        Measurement("constant", price=2),
        Measurement("colour", duration=fixed(3), place="near"),
        Measurement("scan", ("echo", "width"), 8, group="lab", group_price=4, requires=("size",)),
        Measurement("assay", price=9, group="lab", group_price=5, place="far"),
    ),
    ("a", "b", "c", "d"),
    ErrorCost(1000),
    TimeCost(scale=1),
    ask_cost=400,
    travel={(START, "near"): 1, (START, "far"): 6, ("near", "far"): 5, ("far", "near"): 5},
)
# No one feature tells all apart: `b` differs from `a` by a category, and `c` by having no echo.
KINDS = {
    "a": {"size": 1.0, "constant": 0.0, "colour": "red", "echo": 2.0, "width": 3.0, "assay": 1.0},
    "b": {"size": 1.0, "constant": 0.0, "colour": "blue", "echo": 2.0, "width": 3.0, "assay": 2.0},
    "c": {"size": 1.0, "constant": 0.0, "colour": "red", "echo": None, "width": 3.0, "assay": 1.0},
    "d": {"size": 5.0, "constant": 0.0, "colour": "red", "echo": 2.0, "width": 3.0, "assay": 1.0},
}


class Checked:
    """Holds a learner to the protocol at every step."""

    def __init__(self, name):
        self._learner = make_learner(name)
        self.learn = self._learner.learn

    def act(self, case):
        action = self._learner.act(case)
        if isinstance(action, Decision):
            assert action.label in (None, *case.task.labels)
        else:
            assert case.cost(action) < math.inf
        return action

    def extra_measurement(self, case, example):
        wanted = self._learner.extra_measurement(case, example)
        assert wanted is None or case.cost(wanted) < math.inf
        return wanted


@pytest.fixture(params=LEARNERS)
def name(request):
    return request.param


def source_of(values, task=TASK, broken=()):
    place = START

    def measure(m):
        nonlocal place
        if m.name in broken:
            return Reading(m.name, {}, 1.0, failure="broken")
        travel, place = task.travel_seconds(place, m), m.place or place
        return Reading(m.name, {f: values[f] for f in m.features}, travel + m.duration.expected)

    return measure


def meet(learner, label, values=None, task=TASK, broken=()):
    source = source_of(values or KINDS[label], task, broken)
    case, decision = decide(learner, source, Case(task))
    return teach(learner, source, case, decision, label)[0]


def train(learner, max_rounds=15, **options):
    """Shuffled rounds, until two in a row are right."""
    rng, examples = np.random.default_rng(0), []
    for _ in range(max_rounds):
        examples += [meet(learner, str(label), **options) for label in rng.permutation(list(KINDS))]
        if has_settled(examples):
            break
    return examples


def has_settled(examples):
    return sum(example.decision == example.label for example in examples[-8:]) == 8


@cache
def first_run(name):
    """A learner and its examples. Tests that teach it more take `trained` instead."""
    learner = Checked(name)
    return learner, train(learner)


def trained(name):
    learner = Checked(name)
    for example in first_run(name)[1]:
        learner.learn(example)
    return learner


def answers(learner):
    return [decide(learner, source_of(values), Case(TASK)) for values in KINDS.values()]


def test_asks_before_any_example(name):
    assert make_learner(name).act(Case(TASK)) == ASK


def test_learns_numbers_categories_and_missing_echoes(name):
    assert has_settled(first_run(name)[1])


def test_one_class_only(name):
    learner = Checked(name)
    assert [meet(learner, "b") for _ in range(12)][-1].decision == "b"


def test_prerequisites_come_first_and_nothing_is_measured_twice(name):
    taken = [[r.measurement for r in example.readings] for example in first_run(name)[1]]
    assert any("scan" in names for names in taken)
    for names in taken:
        assert len(set(names)) == len(names)
        assert "scan" not in names or "size" in names[: names.index("scan")]


def test_replaying_rebuilds_the_learner(name):
    assert answers(trained(name)) == answers(first_run(name)[0])


def test_learns_from_examples_that_another_got_right(name):
    learner = Checked(name)
    for example in first_run("id3")[1][-8:]:
        learner.learn(example)
    assert any(answer == label for (_, answer), label in zip(answers(learner), KINDS, strict=True))
    assert has_settled(train(learner))


def test_deciding_changes_nothing(name):
    learner = first_run(name)[0]
    assert answers(learner) == answers(learner)


@pytest.mark.parametrize("unseen", [None, "unheard-of", -1e12])
def test_recovers_from_values_never_seen(name, unseen):
    learner = trained(name)
    meet(learner, "a", dict.fromkeys(KINDS["a"], unseen))
    assert has_settled(train(learner))


@pytest.mark.parametrize("broken", [("size", "colour"), tuple(TASK.by_name)])
def test_a_failed_measurement_is_not_tried_again(name, broken):
    tried = [[r.measurement for r in e.readings] for e in train(trained(name), 2, broken=broken)]
    assert any(set(names) & set(broken) for names in tried)
    assert all(len(set(names)) == len(names) for names in tried)


def test_finds_another_way_when_a_place_is_blocked(name):
    assert has_settled(train(trained(name), task=replace(TASK, travel={(START, "far"): 6})))


def test_identical_cases_of_two_labels_end(name):
    learner = Checked(name)
    examples = [meet(learner, label, KINDS["a"]) for label in "ab" * 6]
    assert max(len(example.readings) for example in examples) <= len(TASK.measurements)


def test_examples_on_a_measurement_that_has_gone(name):
    learner = Checked(name)
    for label, value in (("a", 1.0), ("b", 2.0)):
        learner.learn(Example((Reading("retired", {"retired": value}),), None, label))
    assert has_settled(train(learner))
