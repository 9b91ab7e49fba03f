"""The objects that were left for a person to label, and the answers to them."""

from difflib import get_close_matches
from typing import Any

from robocsl.decide.case import scalars
from robocsl.decide.labels import match_label
from robocsl.errors import InputError, describe_unknown
from robocsl.mission.supervision.labels import may_name_a_class
from robocsl.mission.supervision.similarity import look_alike
from robocsl.storage.history import History
from robocsl.storage.journal import Journal
from robocsl.storage.pictures import pictures_of
from robocsl.storage.records import Record

_SLIP_LIKENESS = 0.87


def open_questions(history: History) -> list[Record]:
    return [record for record in history.records if record.is_open_question]


def look_alikes(record: Record, questions: list[Record]) -> list[int]:
    """The numbers of the other questions that read nearly the same."""
    others = (other for other in questions if other.number != record.number)
    return [other.number for other in others if look_alike(record, other)]


def describe_questions(history: History) -> list[dict[str, Any]]:
    questions = open_questions(history)
    return [
        {
            "number": record.number,
            "time": record.time,
            "kind": record.kind,
            "reason": record.question,
            "readings": scalars(record.values),
            "pictures": [str(path) for path in pictures_of(history.path.parent, record).values()],
            "place": record.place,
            "likeliest": dict(record.likeliest),
            "look_alikes": look_alikes(record, questions),
        }
        for record in questions
    ]


def answer(
    journal: Journal, number: int, label: str | None, *, with_look_alikes: bool
) -> list[int]:
    """Set an object's label, or withdraw it with None. Returns the numbers of its look-alikes."""
    journal.catch_up()
    alike = look_alikes(journal.record(number), open_questions(journal))
    for each in [number, *(alike if with_look_alikes else ())]:
        journal.correct(each, label)
    return alike


def checked_label(label: str, history: History, *, is_new: bool, hint: str) -> str:
    """The known label that `label` stands for, or a new one if `is_new`. `hint` says how to set
    that.
    """
    taught = [record.taught for record in history.records if record.taught]
    known = list(
        dict.fromkeys(
            [*(history.task.labels if history.task else ()), *taught, *history.destinations]
        )
    )
    if found := match_label(label, known):
        return found
    if not may_name_a_class(label):
        raise InputError(f"{label!r} cannot name a class; choose another name")
    # An owner's kinds are open, so only a name that is nearly a known one is taken for a slip.
    is_open = history.labels_are_kinds and not get_close_matches(label, known, 1, _SLIP_LIKENESS)
    if not (is_new or is_open):
        raise InputError(f"{describe_unknown('label', label, known)}; or add {hint}")
    return label.strip()
