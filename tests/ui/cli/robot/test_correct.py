import shutil

import pytest

from tests.paths import RELEASE_1

SAMPLE = RELEASE_1 / "journal.jsonl"
RUN = ("run", "--learner", "cs-id3", "--json", "--objects", 1, "--state")


def test_a_correction_is_appended_and_taught_from_the_next_run_on(robocsl, tmp_path):
    robocsl(*RUN, tmp_path)
    before = (tmp_path / "journal.jsonl").read_text()
    assert "(corrected)" in robocsl("correct", 1, "Low Pinch", "--state", tmp_path).out
    assert (tmp_path / "journal.jsonl").read_text().startswith(before)
    assert robocsl(*RUN, tmp_path).json["objects"][0]["decision"] == "low-pinch"
    robocsl("correct", 1, "--withdraw", "--state", tmp_path)
    robocsl("correct", 2, "glass", "--new", "--state", tmp_path)
    examples = robocsl("correct", "--state", tmp_path, "--json").json["lessons"]
    assert [(example["number"], example["label"]) for example in examples] == [
        (1, None),
        (2, "glass"),
    ]
    result = robocsl(*RUN, tmp_path).json
    assert (result["objects"][0]["decision"], result["summary"]["examples_seen"]) == ("glass", 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((9, "ignore"), "no object 9"),
        ((0,), "no object 0"),
        ((1, "ignor"), "did you mean 'ignore'"),
        ((1, "ask", "--new"), "cannot name a class"),
        ((1, "ignore", "--withdraw"), "--withdraw"),
        (("--withdraw",), "--withdraw"),
    ],
)
def test_a_bad_correction_changes_nothing(robocsl, tmp_path, arguments, message):
    shutil.copy(SAMPLE, tmp_path)
    result = robocsl("correct", *arguments, "--state", tmp_path)
    assert (result.status, message in result.err) == (2, True)
    assert (tmp_path / "journal.jsonl").read_text() == SAMPLE.read_text()


def test_one_answer_offers_to_settle_the_look_alikes(robocsl, mock_robot, tmp_path):
    robot = mock_robot(state=tmp_path, learner="cs-id3", noise=0)
    for kind in ("tennis-can", "lying-box", "tennis-can"):
        robot.mock.place(kind)
    list(robot.run(3, supervise="none"))

    def open_numbers():
        questions = robocsl("questions", "--state", tmp_path, "--json").json["questions"]
        return [question["number"] for question in questions]

    listed = robocsl("questions", "--state", tmp_path).out
    assert all(text in listed for text in ("look-alikes: 3", "likeliest:", "top-edge", "3 open"))
    assert "--look-alikes" in robocsl("correct", 1, "front-wrap", "--state", tmp_path).out
    assert open_numbers() == [2, 3]
    robocsl("correct", 1, "front-wrap", "--look-alikes", "--state", tmp_path)
    assert open_numbers() == [2]
    robot.mock.place("tennis-can")
    assert next(robot.run(1, supervise="none"))["action"] == "front-wrap"


def test_a_folder_with_no_examples_is_not_made(robocsl, tmp_path):
    assert "holds no examples" in robocsl("correct", "--state", tmp_path / "absent").err
    assert not (tmp_path / "absent").exists()
