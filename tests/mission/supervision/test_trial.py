import pytest

from robocsl.mission.results import summarise
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.testing import ScriptedLearner

FIRST = "v-sweep@26in,270deg"
GRASPS = 5


@pytest.fixture
def on_trial(mock_robot):
    """Gives a robot and its learner, which always decides the same."""

    def connect(decision, extra=(), **options):
        learner = ScriptedLearner(decision, measure=[FIRST], extra=extra)
        return mock_robot(learner=learner, noise=0, **options), learner

    return connect


def meet(robot, kind="tennis-can", teacher="trial"):
    """The object's record."""
    robot.mock.place(kind)
    list(robot.run(1, teacher=teacher))
    return robot._session.journal.records[-1]


def only(grasp):
    return lambda tried: "held" if tried == grasp else "missed"


def test_the_simulated_gripper_teaches_a_grasp_that_holds(on_trial):
    robot, learner = on_trial("top-grip")
    record = meet(robot)
    assert record.tries[0] == ("top-grip", "missed")
    assert (learner.taught, record.grasp, record.is_wrong) == (["front-wrap"], "held", True)
    assert record.cost.total == pytest.approx(record.sensing_seconds + 1000)
    assert record.trial_seconds > 0


def test_the_decision_is_tried_first_and_then_the_likeliest(on_trial, gripper):
    robot, learner = on_trial("top-wrap")
    beliefs = {"ignore": 0.4, "high-pinch": 0.3, "top-wrap": 0.2, "low-pinch": 0.1}
    learner._script.beliefs = lambda case: beliefs
    gripper(only("low-pinch"))
    assert [grasp for grasp, _ in meet(robot).tries] == ["top-wrap", "high-pinch", "low-pinch"]


def test_a_slip_is_retried(on_trial, gripper):
    outcomes = iter(["missed"])
    gripper(lambda grasp: next(outcomes, None) or only("front-wrap")(grasp))
    record = meet(on_trial("front-wrap")[0])
    assert (record.taught, record.is_wrong) == ("front-wrap", False)


@pytest.mark.parametrize(("outcome", "tries_of_each"), [("held", 1), ("missed", 4)])
def test_how_long_it_persists_follows_how_often_right_grasps_slip(
    on_trial, gripper, outcome, tries_of_each
):
    robot, _ = on_trial("top-grip")
    gripper(lambda _: outcome)
    for _ in range(21):
        meet(robot, "foam-cup", teacher=None)
    gripper(only(None))
    record = meet(robot)
    assert (record.taught, len(record.tries)) == ("ignore", tries_of_each * GRASPS)


def test_a_blocked_grasp_leaves_a_miss_and_a_question(on_trial, gripper, tmp_path):
    robot, learner = on_trial("top-grip", state=tmp_path)
    gripper(lambda grasp: "missed" if grasp == "top-grip" else "blocked")
    assert meet(robot).is_open_question
    assert (learner.taught, learner._script.misses[0].failed) == ([], ("top-grip", "top-grip"))
    robot.close()
    _, resumed = on_trial(None, state=tmp_path)
    assert (resumed.taught, resumed._script.misses) == ([], learner._script.misses)


def test_an_unchecked_ignore_is_never_taught_and_a_mistaken_one_is_found_out(on_trial, gripper):
    robot, learner = on_trial("ignore")
    gripper(only(None))
    checked = [bool(meet(robot).tries) for _ in range(16)]
    assert len(learner.taught) == sum(checked) < 12
    gripper(only("top-grip"))
    assert [meet(robot).taught for _ in range(7)][3:] == ["top-grip"] * 4


@pytest.mark.parametrize(
    ("kind", "decision", "holds", "label", "errors", "mistaught"),
    [
        ("tennis-can", "top-grip", "top-grip", "top-grip", 0, 0),
        ("tennis-can", "front-wrap", "top-grip", "front-wrap", 0, 0),
        ("tennis-can", "ignore", None, "front-wrap", 1, 1),
        ("standing-box", "top-grip", "top-grip", "ignore", 1, 1),
    ],
)
def test_the_truth_scores_but_is_never_taught(
    on_trial, gripper, kind, decision, holds, label, errors, mistaught
):
    robot, learner = on_trial(decision)
    gripper(only(holds))
    record = meet(robot, kind)
    assert (record.label, learner.taught) == (label, [holds or "ignore"])
    figures = summarise([record], 1)
    assert (figures["errors"], figures["mistaught"]) == (errors, mistaught)
    assert record.cost.error == 1000 * errors


@pytest.mark.parametrize("holds", ["top-wrap", None])
def test_an_object_that_is_knocked_over_teaches_only_the_first_miss(on_trial, gripper, holds):
    (robot, learner), (other, _) = on_trial("top-grip"), on_trial("ignore")
    meet(other, "lying-box", teacher=None)

    def knock(grasp):
        robot._session.manipulator.measure = lambda m: Manipulator.measure(
            other._session.manipulator, m
        )
        return only(holds)(grasp)

    gripper(knock)
    record = meet(robot)
    assert (record.disturbed, learner.taught) == (True, [])
    assert [miss.failed for miss in learner._script.misses] == [("top-grip",)]
    assert record.grasp == ("held" if holds else "left")


def test_travel_after_a_trial_is_planned_from_where_the_robot_really_is(on_trial):
    studied = meet(on_trial("front-wrap", extra=["h-sweep@26in,270deg"])[0]).readings[1]
    assert studied.planned_travel == pytest.approx(studied.travel_seconds, rel=0.2)
    assert studied.travel_seconds > 20


@pytest.mark.parametrize(("decision", "is_question"), [("ignore", False), ("front-wrap", True)])
def test_what_a_person_taught_it_to_leave_is_never_tried(on_trial, decision, is_question):
    robot, learner = on_trial(decision)
    meet(robot, teacher=lambda _: "ignore")
    record = meet(robot)
    assert (record.tries, record.action, record.is_open_question) == ((), "left", is_question)
    assert learner.taught == ["ignore"]


def test_a_persons_label_overrules_what_trials_found_for_similar_objects(on_trial):
    robot, learner = on_trial("front-wrap")
    for kind in ("tennis-can", "foam-cup", "tennis-can"):
        meet(robot, kind)
    robot.answer(3, "ignore")
    meet(robot, "lying-box", teacher=lambda _: None)
    assert learner.taught == ["top-grip", "ignore"]
