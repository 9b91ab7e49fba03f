import errno
import os
import shutil
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import pytest

from robocsl.config.site import default_folder
from robocsl.decide.case import Reading
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.loop import Miss
from robocsl.decide.task import Measurement, Task
from robocsl.errors import InputError
from robocsl.storage.history import History
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record, Trace

TRAVEL = {("start", "near"): 2.5, ("start", "far"): 9.0, ("far", "near"): 7.0}
TASK = Task((Measurement("look", ("a", "b", "c"), place="near"),), ("grip",), travel=TRAVEL)
READING = Reading("look", {"a": 1.5, "b": None, "c": "2"}, 30.0, 2.0, planned_travel=2.5)
RECORD = Record(
    readings=(READING,),
    decided_after=1,
    decision=None,
    label="grip",
    taught="grip",
    cost=CostBreakdown(400.0, 0.0, 34.0),
    wait_seconds=4.0,
)
TRACE = Trace(target=(1, 0, 0), stands=((0, 1, 2),), pings=(((0.45, 0.1, 0, 0, None),),))


def opened(folder, robot="hero", simulated=True):
    return closing(Journal(folder, robot, simulated=simulated))


def add(folder, record=RECORD, task=TASK, learner="tcsc"):
    with opened(folder) as journal:
        journal.add_object(record, TRACE, task, learner)
    return (folder / "journal.jsonl").read_text()


def test_all_of_an_object_comes_back(tmp_path):
    missed = replace(RECORD, taught=None, tries=(("grip", "missed"), ("pinch", "blocked")))
    add(tmp_path)
    add(tmp_path, missed)
    history = History(tmp_path, details=True)
    assert history.records == [RECORD, missed]
    assert [record.miss for record in history.records] == [None, Miss((READING,), ("grip",))]
    assert (history.details[1].trace, history.details[1].task) == (TRACE, TASK)


def test_each_object_keeps_its_own_terms_though_only_changes_are_written(tmp_path):
    tasks = [
        TASK,
        replace(TASK, travel={("start", "near"): 3.0}, arrival_rate=0.1, handling_seconds=20.0),
        TASK,
        replace(TASK, ask_cost=7.0),
    ]
    for task in tasks:
        text = add(tmp_path, task=task)
    assert (text.count('"event":"terms"'), text.count('"travel":')) == (2, 1)
    add(tmp_path, task=tasks[-1], learner="id3")
    details = History(tmp_path, details=True).details
    assert [detail.task for detail in details] == [*tasks, tasks[-1]]
    assert [detail.learner for detail in details[-2:]] == ["tcsc", "id3"]


def test_a_journal_torn_anywhere_keeps_its_whole_examples_and_carries_on(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", Mock())
    add(tmp_path)
    text = add(tmp_path)
    ends = [i for i, letter in enumerate(text) if letter == "\n"]
    near_ends = {min(end + step, len(text)) for end in ends for step in range(-3, 4)}
    for cut in {*range(80), *range(0, len(text), 17), *near_ends}:
        (tmp_path / "journal.jsonl").write_text(text[:cut])
        whole = text[:cut].count("]]]}}")
        assert len(History(tmp_path).records) == whole
        add(tmp_path)
        assert History(tmp_path).records == [RECORD] * (whole + 1)


@pytest.mark.parametrize("examples", [0, 1])
def test_the_zeros_that_a_power_cut_can_leave_are_dropped(tmp_path, examples):
    (tmp_path / "journal.jsonl").write_text((add(tmp_path) if examples else "") + "\0" * 4096)
    add(tmp_path)
    assert History(tmp_path).records == [RECORD] * (examples + 1)


def test_a_failed_sync_loses_only_the_example_in_hand(tmp_path, monkeypatch):
    before = add(tmp_path)
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    with pytest.raises(InputError, match="No space left"):
        add(tmp_path)
    assert (tmp_path / "journal.jsonl").read_text() == before


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(f"{path}-moved")])
def test_an_example_is_not_written_to_a_folder_that_has_gone(tmp_path, remove):
    with opened(tmp_path / "state") as journal:
        remove(tmp_path / "state")
        with pytest.raises(InputError, match="deleted, moved or replaced"):
            journal.add_object(RECORD, TRACE, TASK, "tcsc")


def test_two_writers_each_see_what_the_other_added(tmp_path):
    add(tmp_path)
    with opened(tmp_path) as run, opened(tmp_path) as operator:
        operator.correct(1, "pinch")
        assert run.add_object(RECORD, TRACE, TASK, "tcsc").number == 2
        operator.correct(1, "wrap")
        run.catch_up()
        assert [record.taught for record in run.records] == ["wrap", "grip"]
    assert History(tmp_path).records == run.records


def test_a_retry_replaces_its_record_but_not_a_correction(tmp_path):
    with opened(tmp_path) as journal:
        first = journal.add_object(RECORD, TRACE, TASK, "tcsc")
        journal.correct(1, "pinch")
        journal.add_object(replace(first, tries=(("grip", "missed"),)), TRACE, TASK, "tcsc")
    (record,) = History(tmp_path).records
    assert (record.taught, record.tries) == ("pinch", (("grip", "missed"),))


def test_numbers_outlast_the_removal_of_a_line(tmp_path):
    for _ in range(3):
        lines = add(tmp_path).splitlines(keepends=True)
    with opened(tmp_path) as journal:
        journal.correct(2, "pinch")
        journal.correct(3, None)
    text = (tmp_path / "journal.jsonl").read_text()
    (tmp_path / "journal.jsonl").write_text(text.replace(lines[-2], "") + '{"event":"later"}\n')
    add(tmp_path)
    history = History(tmp_path)
    assert history.numbers == [1, 3, 4]
    assert [record.taught for record in history.records] == ["grip", None, "grip"]


@pytest.mark.parametrize(
    ("change", "owner", "message"),
    [
        (("", ""), {"robot": "kiwi"}, "simulated hero learned, and this is a simulated kiwi"),
        (("", ""), {"simulated": False}, "this is a real hero"),
        (('"version":2', '"version":3'), {}, "version 3.*upgrade"),
        (('"label":"grip",', ""), {}, "line 3"),
        (('"a":1.5', '"a":NaN'), {}, "line 3"),
        (("]]]}}\n", "]]]}}\n[1]\n"), {}, "line 4"),
        (('{"format', "my notes"), {}, "line 1"),
    ],
)
def test_what_does_not_belong_is_refused_and_left_alone(tmp_path, change, owner, message):
    text = add(tmp_path).replace(*change) + '{"torn'
    (tmp_path / "journal.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        opened(tmp_path, **owner)
    assert (tmp_path / "journal.jsonl").read_text() == text


@pytest.mark.parametrize("name", ["hero2000", "..", "a/../../b"])
def test_a_robots_name_stays_one_folder(name):
    assert default_folder(name).resolve().parent == default_folder("any").resolve().parent


def test_a_failed_delivery_opens_an_answered_question_again(tmp_path):
    with opened(tmp_path) as journal:
        asked = journal.add_object(
            replace(RECORD, taught=None, question="unsure"), TRACE, TASK, "tcsc"
        )
        journal.correct(1, "grip")
        journal.add_grasp(asked)  # which was on its way before the answer
        assert not journal.record(1).is_open_question
        assert journal.due == [journal.record(1)]
        tries = (("grip", "held"),)
        journal.add_grasp(replace(asked, question="no bin", tries=tries, unconfirmed="toys"))
        again = History(tmp_path).record(1)
        assert (again.is_open_question, again.taught) == (True, "grip")
        assert (again.question, again.tries, again.unconfirmed) == ("no bin", tries, "toys")
        journal.correct(1, "grip")
        assert not History(tmp_path).record(1).is_open_question
        assert journal.due == []
