from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.case import Case
from robocsl.decide.learners.registry import LEARNERS, make_learner
from robocsl.decide.loop import ASK, take_extra_readings
from robocsl.decide.models.pictures.fitting import fit_recogniser
from robocsl.decide.task import Measurement
from robocsl.storage.models import TrainedModel, model_from_json, model_to_json
from robocsl.ui.report.blocks import to_text
from robocsl.ui.report.learners import explain_learner
from tests.pictures import NOISE, decided, lesson, taught, view_task, views_of

KINDS = ("sock", "cup", "ball", "brick", "fork")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def case_of(task, values):
    return Case(task, lesson("", values).readings)


@pytest.mark.parametrize("name", LEARNERS)
def test_with_no_kinds_every_learner_asks(name):
    learner, case = make_learner(name), Case(view_task([]))
    assert (learner.act(case), learner.beliefs(case)) == (ASK, {})


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_learns_from_views_and_is_stored_and_explained(name, rng):
    task, learner = view_task(KINDS), make_learner(name)
    examples = [lesson(kind, views_of(kind, rng)) for kind in KINDS * 3]
    for example in examples:
        learner.learn(example)
    loaded = model_from_json(model_to_json(TrainedModel(name, learner, task, examples)), "it")
    assert (loaded.examples, loaded.task) == (examples, task)
    for kind in KINDS:
        values = views_of(kind, rng)
        assert decided(learner, task, values)[1] == kind
        case = case_of(task, values)
        assert loaded.learner.beliefs(case) == learner.beliefs(case)
    text = to_text(explain_learner(learner, Case(task)))
    assert "sock" in text
    assert len(text) < 3000


@pytest.mark.parametrize(("kinds", "rounds"), [(KINDS[:1], 1), (KINDS[:2], 1), (KINDS, 3)])
def test_it_knows_what_it_was_taught_and_asks_about_strangers(kinds, rounds, rng):
    task, learner = view_task(kinds), taught(make_learner("tcsc"), kinds, rounds, rng)
    assert [decided(learner, task, views_of(kind, rng))[1] for kind in kinds] == list(kinds)
    for stranger in ("shoe", "dog", "key"):
        values = views_of(stranger, rng)
        assert decided(learner, task, values)[1] is None
        assert sum(learner.beliefs(case_of(task, values)).values()) < 0.1


def test_it_decides_nothing_unseen_and_works_round_a_failed_view(rng):
    task, learner = view_task(["sock"]), taught(make_learner("tcsc"), ["sock"], 6, rng)
    assert decided(learner, task, {})[1] is None
    assert decided(learner, task, {"above": views_of("sock", rng)["above"]})[1] == "sock"
    assert decided(learner, task, dict.fromkeys(NOISE, (1.0, 0.0)))[1] is None  # another encoder's


def test_it_looks_again_only_while_in_doubt(rng):
    task, learner = view_task(KINDS), taught(make_learner("tcsc"), KINDS, 4, rng)
    clear = views_of("cup", rng, dict.fromkeys(NOISE, 0.1))
    assert decided(learner, task, clear) == (["far"], "cup")
    blend = np.add(clear["far"], views_of("ball", rng, {"far": 0.1})["far"])
    taken, label = decided(learner, task, clear | {"far": tuple(blend)})
    assert (taken[:2], label) == (["far", "near"], "cup")


def test_a_number_beside_the_pictures_parts_two_kinds_that_look_the_same(rng):
    task, learner = (
        view_task(["full", "empty", "cup"], Measurement("weight", price=8)),
        make_learner("tcsc"),
    )

    def values(label):
        weight = {"full": 90, "empty": 20, "cup": 20}[label] + rng.normal()
        return views_of("cup" if label == "cup" else "can", rng) | {"weight": weight}

    for label in task.labels * 12:
        learner.learn(lesson(label, values(label)))
    for label in task.labels:
        beliefs = learner.beliefs(case_of(task, values(label)))
        assert beliefs[label] > 0.9 * sum(beliefs.values())
    taken, label = decided(learner, task, values("full"))
    assert ("weight" in taken, label) == (True, "full")


def test_extra_views_are_taken_of_a_new_kind_but_not_of_a_familiar_one(rng):
    task, learner = view_task(KINDS), taught(make_learner("tcsc"), KINDS, 15, rng)

    def extra(decision, label):
        readings = {r.measurement: r for r in lesson(label, views_of(label, rng)).readings}
        case = Case(task, (readings["far"],))
        return take_extra_readings(learner, lambda m: readings[m.name], case, decision, label).taken

    assert extra("cup", "cup") == {"far"}
    assert extra(None, "shoe") == extra("ball", "cup") == set(NOISE)


def test_a_kind_that_the_task_no_longer_has_is_a_question(rng):
    learner = taught(make_learner("tcsc"), KINDS, 2, rng)
    assert decided(learner, view_task(KINDS[1:]), views_of("sock", rng))[1] is None


def test_a_rare_member_of_a_kind_outlives_the_limit_on_pictures(rng, monkeypatch):
    monkeypatch.setattr(fit_recogniser, "__defaults__", (24,))
    learner = taught(make_learner("tcsc"), ["cup"], 1, rng)
    learner.learn(lesson("toy", views_of("rhino", rng)))
    for kind, label in [("ball", "toy"), ("cup", "cup")] * 10:
        learner.learn(replace(lesson(label, views_of(kind, rng)), decision=label))
    task = view_task(["cup", "toy"], ask_cost=999.0)
    case = case_of(task, views_of("rhino", rng))
    scorer = learner.policy(case).model.recogniser.scorer
    assert len(scorer.vectors) == 24
    assert scorer(np.array([case.values["near"]]))[0, 1] > 0.4
