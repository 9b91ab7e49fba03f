from contextlib import closing
from dataclasses import replace

import pytest

from robocsl.assembly import simulated_robot
from robocsl.control.controller import Controller
from robocsl.control.results import summarise
from robocsl.control.trial import Trial
from robocsl.core.loop import Decision
from robocsl.files.journal import Journal
from robocsl.files.robot import load_robot
from robocsl.files.scene import load_scene

SPEC = load_robot()
SCENE = load_scene(SPEC)
LOOK = "v-sweep@26in,270deg"


class Pupil:
    """Looks once and always decides the same, and keeps what it is told."""

    def __init__(self, decision, ranking=(), studies=None):
        self.decision, self.ranking, self.studies = decision, list(ranking), studies
        self.labels, self.misses = [], []

    def act(self, case):
        return Decision(self.decision) if case.readings else case.task.by_name[LOOK]

    def study(self, case, example):
        return case.task.by_name[self.studies] if self.studies and not case.readings[1:] else None

    def learn(self, example):
        self.labels.append(example.label)

    def ranked(self, case):
        return self.ranking

    def learn_miss(self, miss):
        self.misses.append(miss.failed)


def on_trial(pupil, gripper=None, kind="tennis-can", knows_truth=True, journal=None):
    """`gripper` gives each try's outcome, in place of the simulator's contact."""
    scene = SCENE.changed(objects={kind: SCENE.objects[kind]})
    robot, world = simulated_robot(SPEC, scene, noise=0, seed=0)
    if gripper:
        robot.try_grasp = robot.grasp = gripper
    return Controller(robot, pupil, world, Trial(world if knows_truth else None), journal)


def only(grasp):
    return lambda tried: "held" if tried == grasp else "missed"


def test_the_simulated_gripper_teaches_a_grasp_that_holds():
    pupil = Pupil("top-grip")
    record = on_trial(pupil).handle_next()
    assert record.tries[0] == ("top-grip", "missed")
    assert (pupil.labels, record.grasp, record.is_wrong) == (["front-wrap"], "held", True)
    assert record.bill.total == pytest.approx(record.sensing_seconds + 1000)
    assert record.trial_seconds > 0


def test_the_decision_is_tried_first_and_then_the_learners_ranking():
    pupil = Pupil("top-wrap", ["ignore", "high-pinch", "top-wrap", "low-pinch"])
    record = on_trial(pupil, only("low-pinch")).handle_next()
    assert [grasp for grasp, _ in record.tries] == ["top-wrap", "high-pinch", "low-pinch"]


def test_a_slip_is_retried():
    outcomes = iter(["missed"])
    record = on_trial(
        Pupil("front-wrap"), lambda grasp: next(outcomes, None) or only("front-wrap")(grasp)
    ).handle_next()
    assert (record.taught, record.is_wrong) == ("front-wrap", False)


@pytest.mark.parametrize(("final_grasp", "tries_of_each"), [("held", 1), ("missed", 4)])
def test_how_long_it_persists_follows_how_often_right_grasps_slip(final_grasp, tries_of_each):
    controller = on_trial(Pupil("top-grip"), only("top-grip"))
    past = replace(controller.handle_next(), grasp=final_grasp)
    for _ in range(20):
        controller._teacher.remember(past)
    controller.robot.try_grasp = only(None)
    record = controller.handle_next()
    assert (record.taught, len(record.tries)) == ("ignore", tries_of_each * len(SCENE.grasps))


def test_a_blocked_grasp_leaves_a_miss_and_no_label(tmp_path):
    pupil, resumed = Pupil("top-grip"), Pupil(None)
    with closing(Journal(tmp_path, "hero", simulated=True)) as journal:
        gripper = lambda grasp: "missed" if grasp == "top-grip" else "blocked"  # noqa: E731
        record = on_trial(pupil, gripper, knows_truth=False, journal=journal).handle_next()
    assert (record.label, record.is_wrong, record.bill.error) == (None, True, 1000)
    assert (pupil.labels, pupil.misses) == ([], [("top-grip", "top-grip")])
    with closing(Journal(tmp_path, "hero", simulated=True)) as journal:
        assert on_trial(resumed, journal=journal).examples_seen == 0
    assert resumed.misses == pupil.misses


def test_an_unchecked_ignore_is_never_taught_and_a_mistaken_one_is_found_out():
    pupil = Pupil("ignore")
    controller = on_trial(pupil, only(None), knows_truth=False)
    records = [controller.handle_next() for _ in range(16)]
    checked = [bool(record.tries) for record in records]
    assert len(pupil.labels) == sum(checked) < 12
    assert summarise(records, 0)["unchecked"] == 16 - sum(checked)
    controller.robot.try_grasp = controller.robot.grasp = only("top-grip")
    taught = [controller.handle_next().taught for _ in range(7)]
    assert taught[3:] == ["top-grip"] * 4


@pytest.mark.parametrize(
    ("kind", "decision", "holds", "label", "errors", "mistaught"),
    [
        ("tennis-can", "top-grip", "top-grip", "top-grip", 0, 0),
        ("tennis-can", "front-wrap", "top-grip", "front-wrap", 0, 0),
        ("tennis-can", "ignore", None, "front-wrap", 1, 1),
        ("standing-box", "top-grip", "top-grip", "ignore", 1, 1),
    ],
)
def test_the_truth_scores_but_is_never_taught(kind, decision, holds, label, errors, mistaught):
    pupil = Pupil(decision)
    record = on_trial(pupil, only(holds), kind).handle_next()
    assert (record.label, pupil.labels) == (label, [holds or "ignore"])
    figures = summarise([record], 1)
    assert (figures["errors"], figures["mistaught"]) == (errors, mistaught)
    assert record.bill.error == 1000 * errors


@pytest.mark.parametrize("holds", ["top-wrap", None])
def test_an_object_that_is_knocked_over_teaches_only_the_first_miss(holds):
    pupil = Pupil("top-grip")
    controller = on_trial(pupil)
    fallen = on_trial(pupil, kind="lying-cup").robot
    fallen.face(controller._locator.locate())

    def knock(grasp):
        controller.robot.measure = fallen.measure
        return only(holds)(grasp)

    controller.robot.try_grasp = controller.robot.grasp = knock
    record = controller.handle_next()
    assert (record.disturbed, pupil.labels, pupil.misses) == (True, [], [("top-grip",)])
    assert record.grasp == ("held" if holds else "left")


def test_travel_after_a_trial_is_planned_from_where_the_robot_really_is():
    record = on_trial(Pupil("front-wrap", studies="h-sweep@26in,270deg")).handle_next()
    studied = record.readings[1]
    assert studied.planned_travel == pytest.approx(studied.travel_seconds, rel=0.2)
    assert studied.travel_seconds > 20
