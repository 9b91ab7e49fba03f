"""Questions, kinds and history, in a finished state folder."""

import re
from contextlib import closing
from dataclasses import replace

from robocsl.decide.case import Case
from robocsl.decide.learners.registry import make_robot_learner
from robocsl.mission.supervision.training import Training
from robocsl.storage.history import History
from robocsl.storage.journal import Journal
from robocsl.storage.records import Trace
from tests.pages import made_up_state


def rules(page):
    return {k["kind"]: (k["lessons"], k["goes_in"]) for k in page.call("kinds")["kinds"]}


def test_one_answer_makes_a_kind_and_settles_its_look_alikes(serve, finished):
    page = serve(finished)
    asked = page.call("objects?questions")["objects"]
    assert [(each["number"], each["likeliest"]) for each in asked] == [
        (number, ["sock", "duck"]) for number in (12, 8, 4)
    ]
    assert page.call("objects/8/label", {"name": "Hat", "goes_in": "laundry"})["settled"] == [4, 12]
    assert page.call("status")["questions"] == 0
    assert rules(page)["Hat"] == (3, "laundry")


def test_a_dismissed_question_teaches_nothing_and_a_mistake_is_corrected_alone(serve, finished):
    page = serve(finished)
    page.call("objects/4/label", {"name": None})
    assert page.call("objects/1/label", {"name": "duck"}) == {"settled": []}
    history = History(finished)
    assert [r.number for r in history.records if r.is_open_question] == [8, 12]
    assert [history.record(number).taught for number in (4, 1, 5)] == [None, "duck", "sock"]
    fates = {each["number"]: each["fate"] for each in page.call("objects")["objects"]}
    assert (fates[1], fates[3]) == ("Put in laundry, taken for sock", "Left where it was")


def test_a_kind_is_renamed_and_merged_and_a_running_learner_follows(serve, finished):
    page = serve(finished)
    with closing(Journal(finished, "lekiwi-stock", simulated=True)) as journal:
        training = Training(lambda: make_robot_learner("tcsc"), journal, journal.task)
        page.call("kinds/rename", {"name": "sock", "to": "Sock"})
        assert rules(page)["Sock"] == (3, "laundry")
        page.call("kinds/rename", {"name": "Sock", "to": "DUCK"})
        training.catch_up()
        beliefs = training.learner.beliefs(Case(training.task).after(journal.record(1).readings[1]))
    assert rules(page) == {"duck": (6, "toys"), "shoe": (3, "leave")}
    assert max(beliefs, key=beliefs.get) == "duck"
    assert page.call("objects?questions")["objects"][0]["likeliest"] == ["duck"]


def test_a_deleted_picture_is_gone_from_the_folder_and_stays_gone(serve, finished, robocsl):
    def vectors():
        return set(re.findall(r'"f2":"([^"]+)', (finished / "journal.jsonl").read_text()))

    page, before = serve(finished), vectors()
    (frame := finished / "recording/frames/1.jpg").parent.mkdir(parents=True)
    frame.touch()
    with closing(Journal(finished, "lekiwi-stock", simulated=True)) as running:
        in_hand = running.record(2)
        page.call("objects/2/delete", {})
        page.call("kinds/delete", {"name": "sock"})
        running.add_object(replace(in_hand, bin=None), Trace(), running.task, "tcsc")
        assert running.record(2).values == {}
    assert len(before - vectors()) == 4 * 6
    assert {path.name.partition("-")[0] for path in finished.glob("pictures/*")}.isdisjoint("1259")
    assert not frame.exists()
    page.call("objects/2/near", status=404)
    assert "deleted" in page.call("objects/2/label", {"name": "duck"}, status=400)["error"]
    assert rules(page) == {"duck": (2, "toys"), "shoe": (3, "leave")}
    assert History(finished).record(1).bin == "laundry"  # what went where is kept
    for command in ("explain", "export", "questions"):
        assert robocsl(command, "--state", finished).status == 0


def test_history_comes_a_page_at_a_time(serve, tmp_path):
    page = serve(made_up_state(tmp_path / "state", 45, pictured=1))
    first, last = page.call("objects"), page.call("objects?before=6")
    assert ([each["number"] for each in first["objects"]], first["has_more"]) == (
        [*range(45, 25, -1)],
        True,
    )
    assert (len(last["objects"]), last["has_more"]) == (5, False)
    assert {each["kind"] for each in page.call("objects?kind=duck")["objects"]} == {"duck"}


def test_the_report_draws_the_pages_map(serve, finished, robocsl, tmp_path):
    page = serve(finished)
    page.call("zones/add", {"corners": [[1, 1], [2, 1], [2, 2]]})
    assert robocsl("report", finished, "--out", tmp_path / "report.html").status == 0
    for svg in (page.call("map")["svg"], (tmp_path / "report.html").read_text()):
        assert "The map: 2 bins, 12 objects and 1 no-go zone" in svg
        assert 'points="100,-100 200,-100 200,-200"' in svg
