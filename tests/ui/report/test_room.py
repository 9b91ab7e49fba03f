"""The room in `status` and in the report."""

import shutil

import pytest

from robocsl.storage.room_map import save_room
from tests.paths import RELEASE_1
from tests.ui.report.rooms import ROOM


@pytest.fixture
def state(tmp_path):
    shutil.copy(RELEASE_1 / "journal.jsonl", tmp_path)
    save_room(tmp_path, ROOM)
    return tmp_path


def test_status_says_where_the_robot_is(robocsl, state):
    status = robocsl("status", "--state", state, "--json").json
    assert (status["state"], status["objects"], status["questions"]) == ("idle", 4, 0)
    assert status["room"] == {
        **{"x": 1.234, "y": 0.5, "heading": -1.5708, "sd": 0.012},
        **{"to_do": 1, "done": 1, "left": 1, "in_question": 1, "finished": False},
    }
    text = robocsl("status", "--state", state).out
    assert "last position  x 1.23 m, y 0.50 m, heading 270 deg (sd 12 mm)" in text
    assert "1 to do, 1 done, 1 left, 1 in question; not finished" in text
    (state / "room.json").unlink()
    assert robocsl("status", "--state", state, "--json").json["room"] is None


def test_a_damaged_map_does_not_hide_the_status(robocsl, state):
    (state / "room.json").write_text("{")
    result = robocsl("status", "--state", state, "--json")
    assert (result.json["room"], "room.json" in result.err) == (None, True)


def test_the_report_draws_the_room(robocsl, state):
    assert robocsl("report", state, "--out", state / "page.html").status == 0
    section = (state / "page.html").read_text().split("<h2>")[1]
    assert section.startswith("The room from above")
    assert "The map: 2 bins, 4 objects" in section
    assert '<polyline points="40,-40 80,-90 250,-50 123,-50"' in section
    assert "<td>foam-cup</td><td>top-grip</td><td>done</td><td>tins</td>" in section
    assert "<b>" not in section


def test_a_room_is_reported_before_its_first_object(robocsl, mock_robot, tmp_path):
    mock_robot("lekiwi", state=tmp_path).close()
    save_room(tmp_path, ROOM.model_copy(update={"objects": (), "path": ()}))
    assert robocsl("report", tmp_path, "--out", tmp_path / "page.html").status == 0
    assert "no objects found" in (tmp_path / "page.html").read_text()
