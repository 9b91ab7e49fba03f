import json

import pytest

from robocsl.testing import ScriptedLearner

FIRST = "v-sweep@26in,270deg"


def meeting(mock_robot, kinds, decision, **options):
    learner = ScriptedLearner(decision, measure=[FIRST])
    robot = mock_robot(learner=learner, noise=0, **options)
    for kind in kinds:
        robot.mock.place(kind)
    return robot, learner


def never(entry):
    raise AssertionError("the teacher was consulted")


def test_alone_it_makes_its_own_grasp_and_learns_nothing_from_it(mock_robot):
    robot, learner = meeting(mock_robot, ["tennis-can"], "front-wrap")
    (entry,) = robot.run(1, supervise="none", teacher=never)
    assert (entry["action"], entry["grasp"], entry["bin"]) == ("front-wrap", "held", "bin")
    assert (entry["taught"], entry["label"], learner.taught) == (None, "front-wrap", [])


def test_alone_the_truth_does_not_steer_it(mock_robot):
    robot, _ = meeting(mock_robot, ["tennis-can"], "ignore")
    (entry,) = robot.run(1, supervise="none")
    assert (entry["action"], entry["question"]) == ("left", None)
    assert entry["cost"] == pytest.approx(entry["sensing_seconds"] + 1000)
    assert "jaw" not in {motion.name for motion in robot.mock.motions}


def test_a_doubt_is_left_as_a_question_whose_answer_reaches_the_run(mock_robot):
    robot, learner = meeting(mock_robot, ["tennis-can"] * 2, None)
    run = robot.run(2, supervise="none")
    assert next(run)["action"] == "left"
    (question,) = robot.questions()
    assert (question["number"], len(question["likeliest"])) == (1, 3)
    assert len(question["readings"]) >= 2
    robot.answer(1, "Front Wrap")
    next(run)
    assert learner.taught == ["front-wrap"]
    assert [question["number"] for question in robot.questions()] == [2]


def test_under_all_the_taught_grasp_is_made(mock_robot):
    robot, learner = meeting(mock_robot, ["tennis-can"], "top-grip")
    seen = []
    (entry,) = robot.run(1, teacher=lambda entry: seen.append(entry) or "front-wrap")
    assert (entry["decision"], entry["action"]) == ("top-grip", "front-wrap")
    assert (seen[0]["decision"], learner.taught) == ("top-grip", ["front-wrap"])


def test_teach_counts_this_runs_objects(mock_robot):
    robot, _ = meeting(mock_robot, ["lying-box"] * 6, "ignore")
    for _ in range(2):
        taught = [entry["taught"] for entry in robot.run(3, supervise="none", teach=2)]
        assert taught == ["ignore", "ignore", None]


def test_spot_checks_thin_out_while_they_confirm_and_each_is_charged(mock_robot):
    robot, _ = meeting(mock_robot, ["lying-box"] * 8, "ignore")
    entries = list(robot.run(8, supervise="doubts"))
    assert [entry["number"] for entry in entries if entry["consulted"]] == [1, 6]
    extras = [round(entry["cost"] - entry["sensing_seconds"]) for entry in entries]
    assert extras == [400, 0, 0, 0, 0, 400, 0, 0]


def test_a_refuted_spot_check_brings_the_next_at_once(mock_robot):
    robot, _ = meeting(mock_robot, ["lying-box"] * 5 + ["tennis-can", "lying-box"], "ignore")
    entries = list(robot.run(7, supervise="doubts"))
    assert [entry["number"] for entry in entries if entry["consulted"]] == [1, 6, 7]
    assert entries[5]["action"] == "front-wrap"


def test_if_a_spot_check_gets_no_answer_the_decision_stands(mock_robot):
    robot, learner = meeting(mock_robot, ["tennis-can"], "front-wrap")
    (entry,) = robot.run(1, supervise="doubts", teacher=lambda _: None)
    assert (entry["action"], entry["question"], learner.taught) == ("front-wrap", None, [])


def test_after_a_miss_it_measures_again_retries_and_then_leaves_a_question(mock_robot):
    robot, learner = meeting(mock_robot, ["tennis-can"], "top-grip")
    (entry,) = robot.run(1, supervise="none")
    assert entry["tries"] == [{"grasp": "top-grip", "outcome": "missed"}] * 2
    assert entry["measurements"].count(FIRST) == 3
    assert (entry["question"], entry["bin"], learner.taught) == ("top-grip missed", None, [])
    assert [miss.failed for miss in learner._script.misses] == [("top-grip", "top-grip")]


def test_a_retry_that_holds_is_no_question_and_no_example(mock_robot, gripper):
    robot, learner = meeting(mock_robot, ["tennis-can"], "front-wrap")
    outcomes = iter(["missed", "held"])
    gripper(lambda _: next(outcomes))
    (entry,) = robot.run(1, supervise="none")
    assert (entry["grasp"], robot.questions(), learner.taught) == ("held", [], [])


@pytest.mark.parametrize("outcomes", [["missed", "missed"], ["missed", "held"]])
def test_each_try_is_journalled_once(mock_robot, gripper, tmp_path, outcomes):
    robot, _ = meeting(mock_robot, ["tennis-can"], "front-wrap", state=tmp_path)
    remaining = iter(outcomes)
    gripper(lambda _: next(remaining))
    list(robot.run(1, supervise="none"))
    lines = map(json.loads, (tmp_path / "journal.jsonl").read_text().splitlines())
    tries = [line["tries"] for line in lines if line.get("tries")]
    assert tries[0] == [["front-wrap", "missed"]]
    assert tries[-1] == [["front-wrap", outcome] for outcome in outcomes]


def test_a_grasp_that_was_in_doubt_is_not_repeated(mock_robot):
    robot, learner = meeting(mock_robot, ["tennis-can"], "top-grip")
    learner._script.beliefs = lambda case: {"top-grip": 0.6, "ignore": 0.4}
    (entry,) = robot.run(1, supervise="none")
    assert (len(entry["tries"]), entry["question"]) == (1, "top-grip missed")


def test_under_doubts_a_grasp_that_keeps_missing_is_asked_about(mock_robot):
    robot, learner = meeting(mock_robot, ["foam-cup", "tennis-can"], "top-grip")
    _, entry = robot.run(2, supervise="doubts")
    assert (entry["action"], entry["grasp"]) == ("front-wrap", "held")
    assert learner.taught == ["top-grip", "front-wrap"]


def test_the_default_learner_sorts_alone_after_its_examples(mock_robot, gripper):
    gripper(lambda _: "held")  # a wrong grasp then stays wrong, and simulating it takes no time
    alone = list(mock_robot("lekiwi").run(35, supervise="none", teach=20))[20:]
    right = [e["action"] == e["label"].replace("ignore", "left") for e in alone]
    assert sum(right) >= 13
