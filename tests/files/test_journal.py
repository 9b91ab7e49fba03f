import errno
import os
from contextlib import closing
from unittest.mock import Mock

import pytest

from robocsl.core.case import Reading
from robocsl.core.errors import InputError
from robocsl.core.loop import Example
from robocsl.files.journal import Journal

LESSON = Example((Reading("look", {"a": 1.5, "b": None, "c": "2"}, 30.0, 2.0),), None, "grip")
VERSION_1 = (
    '{"format":"robocsl-journal","version":1,"robot":"hero","simulated":true}\n'
    '{"event":"lesson","readings":[{"measurement":"look","values":{"a":1.5,"b":null,"c":"2"},'
    '"seconds":30.0,"travel_seconds":2.0,"failure":null}],"decision":null,"label":"grip",'
    '"pings":[[[0.45,0.1,0.0,0.0,null]]]}\n'
)


def opened(folder, robot="hero", simulated=True):
    return closing(Journal(folder, robot, simulated=simulated))


def add(folder):
    with opened(folder) as journal:
        journal.add_lesson(LESSON, [[(0.45, 0.1, 0.0, 0.0, None)]])


def examples(folder):
    with opened(folder) as journal:
        return journal.examples


def test_version_1_is_written_and_read(tmp_path):
    add(tmp_path)
    assert (tmp_path / "journal.jsonl").read_text() == VERSION_1
    assert examples(tmp_path) == [LESSON]


def test_a_journal_torn_anywhere_keeps_its_whole_lessons_and_carries_on(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", Mock())
    text = VERSION_1 + VERSION_1.splitlines(keepends=True)[1]
    for cut in range(len(text) + 1):
        (tmp_path / "journal.jsonl").write_text(text[:cut])
        add(tmp_path)
        assert examples(tmp_path) == [LESSON] * (text[:cut].count("]]]}") + 1)


def test_a_full_disk_loses_only_the_lesson_in_hand(tmp_path, monkeypatch):
    add(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
        with pytest.raises(InputError, match="No space left"):
            add(tmp_path)
    assert examples(tmp_path) == [LESSON]


def test_two_runs_cannot_share_a_folder(tmp_path):
    with opened(tmp_path), pytest.raises(InputError, match="another run"):
        opened(tmp_path)


@pytest.mark.parametrize(
    ("text", "owner", "message"),
    [
        (VERSION_1, {"robot": "kiwi"}, "simulated hero learned, and this is a simulated kiwi"),
        (VERSION_1, {"simulated": False}, "this is a real hero"),
        (VERSION_1.replace('"version":1', '"version":2'), {}, "upgrade"),
        (VERSION_1.replace('"label":"grip",', ""), {}, "line 2"),
        (VERSION_1 + "[1]\n", {}, "line 3"),
        ("my notes", {}, "line 1"),
    ],
)
def test_what_does_not_belong_is_refused_and_left_alone(tmp_path, text, owner, message):
    (tmp_path / "journal.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        opened(tmp_path, **owner)
    assert (tmp_path / "journal.jsonl").read_text() == text
