"""The owner's kinds of object, and the rule that says where each goes."""

from collections import Counter
from typing import Any

from robocsl.config.scene import IGNORE
from robocsl.config.world import LEAVE
from robocsl.decide.labels import match_label, require_label
from robocsl.errors import InputError
from robocsl.mission.supervision.labels import may_name_a_class
from robocsl.robot.cameras.tags import BIN_TAGS, tag_for
from robocsl.storage.history import History
from robocsl.storage.journal import Journal
from robocsl.storage.pictures import delete_pictures
from robocsl.storage.recording.images import delete_frames

_LONGEST_NAME, _LARGEST_AMOUNT = 100, 1_000_000


def known_kinds(history: History) -> list[str]:
    taught = (record.taught for record in history.records if record.taught)
    return list(dict.fromkeys([*taught, *history.destinations]))


def kind_named(given: str, history: History) -> str:
    """The known kind that a name stands for, or else a new one."""
    return match_label(given, known_kinds(history)) or _new_name(given, "kind")


def set_destination(journal: Journal, kind: str, goes_in: str, tag: int | None = None) -> None:
    """Say that a kind goes in a bin, which may be a new one, or that it is to be left."""
    journal.catch_up()
    _require_kinds(journal)
    kind = kind_named(kind, journal)
    bin = match_label(goes_in, [LEAVE, *journal.bin_tags]) or _new_name(goes_in, "bin")
    if bin != LEAVE and bin not in journal.bin_tags:
        add_bin(journal, bin, tag)
    if journal.destinations.get(kind) != bin:
        journal.note("rule", kind=kind, goes_in=bin)


def set_worth(journal: Journal, kind: str, worth: float) -> None:
    """When time is short, one object of this kind counts as so many others."""
    _require_amount("the worth", worth)
    journal.note("worth", kind=_known_kind(journal, kind), worth=worth)


def set_wrong_bin(journal: Journal, seconds: float) -> None:
    """The more that a wrong bin costs, the longer the robot looks, and the sooner it asks."""
    _require_amount("the cost of a wrong bin", seconds)
    _require_kinds(journal)
    journal.note("wrong_bin", seconds=seconds)


def add_bin(journal: Journal, name: str, tag: int | None) -> None:
    """Make a bin, or give one another tag. With no tag, it gets the one for its name."""
    _require_kinds(journal)
    bin = match_label(name, [LEAVE, *journal.bin_tags]) or _new_name(name, "bin")
    taken = {number: other for other, number in journal.bin_tags.items() if other != bin}
    if bin == LEAVE:
        raise InputError(f"{name!r} cannot name a bin; choose another name")
    if tag in taken or len(taken) == len(BIN_TAGS):
        raise InputError(f"the tag for {bin!r} is another bin's; run `robocsl tags`")
    journal.note("bin", name=bin, tag=tag_for(bin, taken) if tag is None else tag)


def rename_kind(journal: Journal, kind: str, to: str) -> None:
    """If `to` is another kind, the two are merged, and keep that one's destination."""
    kind = _known_kind(journal, kind)
    others = (other for other in known_kinds(journal) if other != kind)
    journal.note("rename", kind=kind, to=match_label(to, others) or _new_name(to, "kind"))


def delete_kind(journal: Journal, kind: str) -> None:
    """Its rule, its lessons and their pictures all go."""
    kind = _known_kind(journal, kind)
    delete_objects(journal, [record.number for record in journal.records if record.taught == kind])
    journal.note("rename", kind=kind, to=None)


def delete_objects(journal: Journal, numbers: list[int]) -> None:
    """Delete their pictures, and all that was computed from them. Their history stays."""
    journal.catch_up()
    _require_kinds(journal)
    delete_pictures(journal.path.parent, [journal.record(number).number for number in numbers])
    delete_frames(journal.path.parent)  # any of the recording's may show them
    journal.forget(numbers)


def describe_kinds(history: History) -> list[dict[str, Any]]:
    """Where labels are grasps, a kind goes wherever the scene last had it put."""
    destinations = dict(history.destinations)
    if not history.labels_are_kinds:
        destinations = {IGNORE: LEAVE} | {r.action: r.bin for r in history.records if r.bin}
    lessons = Counter(record.taught for record in history.records)
    return [
        {
            "kind": kind,
            "lessons": lessons[kind],
            "goes_in": destinations.get(kind),
            "tag": history.bin_tags.get(destinations.get(kind, "")),
        }
        for kind in known_kinds(history)
    ]


def _known_kind(journal: Journal, kind: str) -> str:
    journal.catch_up()
    _require_kinds(journal)
    return require_label(kind, known_kinds(journal))


def _require_kinds(journal: Journal) -> None:
    if not journal.labels_are_kinds:
        raise InputError(f"{journal.robot}'s labels are grasps, whose bins the scene gives")


def _require_amount(what: str, amount: float) -> None:
    if not 0 < amount <= _LARGEST_AMOUNT:
        raise InputError(f"{what} must be above 0 and at most {_LARGEST_AMOUNT:,}, not {amount:g}")


def _new_name(given: str, what: str) -> str:
    name = given.strip()
    if not may_name_a_class(name) or len(name) > _LONGEST_NAME:
        raise InputError(f"{given!r:.60} cannot name a {what}; choose another name")
    return name
