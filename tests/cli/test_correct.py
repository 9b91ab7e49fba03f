import shutil
from contextlib import closing
from pathlib import Path

import pytest

from robocsl.files.journal import Journal

SAMPLE = Path(__file__).parents[1] / "files/samples/version-1/journal.jsonl"
RUN = ("run", "--learner", "cs-id3", "--json", "--objects", 1, "--state")


def test_a_correction_is_appended_and_taught_from_the_next_run_on(robocsl, tmp_path):
    robocsl(*RUN, tmp_path)
    before = (tmp_path / "journal.jsonl").read_text()
    assert "(corrected)" in robocsl("correct", 1, "Low Pinch", "--state", tmp_path).out
    assert (tmp_path / "journal.jsonl").read_text().startswith(before)
    assert robocsl(*RUN, tmp_path).json["objects"][0]["decision"] == "low-pinch"
    robocsl("correct", 1, "--withdraw", "--state", tmp_path)
    robocsl("correct", 2, "glass", "--new", "--state", tmp_path)
    lessons = robocsl("correct", "--state", tmp_path, "--json").json["lessons"]
    assert [(lesson["number"], lesson["label"]) for lesson in lessons] == [(1, None), (2, "glass")]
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


def test_during_a_run_lessons_can_be_listed_but_not_changed(robocsl, tmp_path):
    shutil.copy(SAMPLE, tmp_path)
    with closing(Journal(tmp_path, "hero2000", simulated=True)):
        assert robocsl("correct", "--state", tmp_path).status == 0
        assert "another run" in robocsl("correct", 1, "ignore", "--state", tmp_path).err


def test_a_folder_with_no_lessons_is_not_made(robocsl, tmp_path):
    assert "holds no lessons" in robocsl("correct", "--state", tmp_path / "absent").err
    assert not (tmp_path / "absent").exists()
