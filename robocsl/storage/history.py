"""Reads the journal of a state folder. It takes no lock, so a run may be writing meanwhile."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from robocsl.config.scene import IGNORE
from robocsl.config.world import LEAVE
from robocsl.decide.case import with_definitions
from robocsl.decide.learners.registry import DEFAULT_LEARNER
from robocsl.decide.task import Task
from robocsl.errors import InputError
from robocsl.io.documents import validate
from robocsl.io.json_lines import MAX_LINE_BYTES, read_lines
from robocsl.io.versioned import require_version
from robocsl.storage.journal_schema import StoredEvent, StoredRecord, StoredTrace
from robocsl.storage.records import (
    INTERRUPTED,
    LEFT,
    UNFINISHED,
    Record,
    RunEvent,
    Trace,
    no_rule_for,
)
from robocsl.storage.tasks import StoredTask

FILE = "journal.jsonl"
FORMAT = "robocsl-journal"
VERSION = 2
"""Version 2 added kinds, with their rules and bins. In version 1, every label is a grasp."""
DELETED = "the owner deleted the picture"

_OPENING = f'{{"format":"{FORMAT}"'.encode()


@dataclass(frozen=True)
class RecordContext:
    """What is needed, besides its record, to explain or replay one object."""

    learner: str
    """For an example from teleop, the learner that last ran before it, or else the default."""
    task: Task
    """The object's own task, with its travel times and its arrival rate."""
    trace: Trace


class History:
    """The journal's records, with corrections applied. With no folder, it starts empty.

    If `details` is true, the attribute `details` holds a `RecordContext` for each record.
    """

    def __init__(self, folder: Path | None, *, details: bool = False) -> None:
        self.path = (folder or Path()) / FILE
        self.robot = ""
        self.simulated = False
        self.labels_are_kinds = False
        """Otherwise each label names a grasp, and the scene says where it goes."""
        self.destinations: dict[str, str] = {}
        """Each kind's bin, or `leave`."""
        self.bin_tags: dict[str, int] = {}
        self.records: list[Record] = []
        self.details: list[RecordContext] = []
        self.events: list[RunEvent] = []
        self.worths: dict[str, float] = {}
        """Of putting away one object of a kind, where the owner has given other than 1."""
        self.wrong_bin = 1000.0
        """What a wrong decision costs a robot that works by sight, in seconds."""
        self.learners: list[str] = []
        """The learners that have decided an object, in order, once for each change of learner."""
        self.corrections = 0
        self.learner = ""
        self.task: Task | None = None
        """The latest task in the journal. `learner` is the name that was written with it."""
        self.whole_bytes = 0
        """The size of the file, without any half-written last line."""
        self._wants_details = details
        self._numbered: dict[int, int] = {}
        self._forgotten: set[int] = set()
        self._lines = 0
        self._is_stored = folder is not None
        self.catch_up()

    @property
    def numbers(self) -> list[int]:
        """Each record's number. They count from 1, with a gap where a line was removed."""
        return list(self._numbered)

    @property
    def last_number(self) -> int:
        return next(reversed(self._numbered), 0)

    @property
    def handled(self) -> list[Record]:
        return [record for record in self.records if record.is_handled]

    @property
    def due(self) -> list[Record]:
        """The objects that are still to be put away: answered for, or cut short."""

        def is_due(record: Record) -> bool:
            goes_in = self.destinations.get(record.taught or "", LEAVE)
            has_bin = (
                goes_in != LEAVE if self.labels_are_kinds else record.taught not in (None, IGNORE)
            )
            is_answered = record.corrected and record.question is not None and record.grasp == LEFT
            return (is_answered and has_bin) or record.grasp in (UNFINISHED, INTERRUPTED)

        return [r for r in self.records if not (r.bin or r.unconfirmed) and is_due(r)]

    def record(self, number: int) -> Record:
        if number not in self._numbered:
            known = f"choose from 1 to {self.last_number}" if self.records else "it is empty"
            raise InputError(f"the journal has no object {number}; {known}")
        return self.records[self._numbered[number]]

    def catch_up(self) -> None:
        """Read whatever has been appended since the last time."""
        for line in read_lines(self.path, self.whole_bytes) if self._is_stored else ():
            try:
                if not self.whole_bytes:
                    self._read_header(json.loads(line))
                elif line.strip():
                    self._apply(json.loads(line))
            except InputError:
                raise
            except (ValueError, KeyError, TypeError, RecursionError):
                is_ours = self.whole_bytes or _OPENING.startswith(
                    line[: len(_OPENING)].strip(b"\0")
                )
                if is_ours and not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                    return  # torn by a crash, so it was never reported
                fix = "mend or remove that line" if self.whole_bytes else "choose another folder"
                problem = f"line {self._lines + 1}: not a journal entry; {fix}"
                raise InputError(f"{self.path}, {problem}") from None
            self.whole_bytes += len(line)
            self._lines += line.endswith(b"\n")

    def _read_header(self, header: dict[str, Any]) -> None:
        if header["format"] != FORMAT:
            raise KeyError("format")
        require_version(header["version"], VERSION, str(self.path))
        self.robot, self.simulated = str(header["robot"]), bool(header["simulated"])
        self.labels_are_kinds = header.get("labels") == "kinds"

    def _apply(self, entry: dict[str, Any]) -> None:
        match entry["event"]:
            case "terms":
                self.task = validate(entry["task"], StoredTask, f"{self.path}: terms").build()
                self.learner = str(entry["learner"])
            case "object" | "retry":
                record = StoredRecord.model_validate(entry).build()
                if self.task is not None:
                    record = replace(record, readings=with_definitions(record.readings, self.task))
                if "consulted" not in entry:
                    record = _from_release_1(record)
                if entry["event"] == "object":
                    self._add(record)
                    self.details += [self._detail(entry["trace"])] if self._wants_details else []
                elif (index := self._revise(record)) is not None and self._wants_details:
                    self.details[index] = self._detail(entry["trace"])
            case "grasp":
                self._finish(entry)
            case "correction":
                label = entry["label"]
                taught = label and str(label)
                self._change(entry["number"], taught=taught, corrected=True, is_asked_again=False)
                self.corrections += 1
            case "bin":
                self.bin_tags[str(entry["name"])] = int(entry["tag"])
            case "rule":
                self._note_rule(str(entry["kind"]), str(entry["goes_in"]))
            case "worth":
                self.worths[str(entry["kind"])] = float(entry["worth"])
            case "wrong_bin":
                self.wrong_bin = float(entry["seconds"])
            case "rename":
                self._rename(str(entry["kind"]), entry["to"] and str(entry["to"]))
            case "forget":
                self._forget([int(number) for number in entry["numbers"]])
            case "start" | "pause" | "resume" | "warning" | "stop":
                self.events.append(StoredEvent.model_validate(entry).build())

    def _note_rule(self, kind: str, goes_in: str) -> None:
        self.destinations[kind] = goes_in
        for record in self.records:
            if record.question == no_rule_for(kind):
                self._change(record.number, question=None)

    def _rename(self, old: str, new: str | None) -> None:
        """A new name that is taken merges the two kinds. With none, the kind is deleted."""

        def renamed(kind: str | None) -> str | None:
            return new if kind == old else kind

        for index, record in enumerate(self.records):
            if old in (record.taught, record.decision, record.label, *dict(record.likeliest)):
                is_unruled = record.question == no_rule_for(old)
                self.records[index] = replace(
                    record,
                    taught=renamed(record.taught),
                    decision=renamed(record.decision) or record.decision,
                    label=renamed(record.label) or record.label,
                    likeliest=tuple((k, p) for kind, p in record.likeliest if (k := renamed(kind))),
                    question=new and no_rule_for(new) if is_unruled else record.question,
                )
        if (worth := self.worths.pop(old, None)) is not None and new is not None:
            self.worths.setdefault(new, worth)
        goes_in = self.destinations.pop(old, None)
        if new is not None and (goes_in := self.destinations.get(new, goes_in)):
            self._note_rule(new, goes_in)
        self.corrections += 1

    def _forget(self, numbers: list[int]) -> None:
        self._forgotten.update(numbers)
        for index in (self._numbered[number] for number in numbers if number in self._numbered):
            self.records[index] = self._without_forgotten(self.records[index])
        self.corrections += 1

    def _without_forgotten(self, record: Record) -> Record:
        """An object whose pictures were deleted teaches nothing, and asks nothing."""
        if record.number not in self._forgotten:
            return record
        readings = (replace(r, values={}, failure=DELETED) for r in record.readings)
        return replace(
            record, readings=tuple(readings), taught=None, corrected=True, is_asked_again=False
        )

    def _add(self, record: Record) -> None:
        if record.number <= self.last_number:
            raise ValueError("the numbers must rise")
        self._numbered[record.number] = len(self.records)
        self.records.append(record)
        if record.consulted != "teleop":
            self.learners += [self.learner] * (self.learners[-1:] != [self.learner])

    def _revise(self, record: Record) -> int | None:
        """Replace an object's record, keeping any correction of it. Returns its index."""
        if (index := self._numbered.get(record.number)) is not None:
            if (old := self.records[index]).corrected:
                record = replace(record, taught=old.taught, corrected=True)
            self.records[index] = self._without_forgotten(record)
        return index

    def _finish(self, entry: dict[str, Any]) -> None:
        if entry["number"] not in self._numbered:
            return
        record, outcome = self.record(entry["number"]), str(entry["outcome"])
        seconds, bin = float(entry["seconds"]), entry.get("bin")
        # Release 1 wrote neither the action nor the cycle's time.
        inferred = record.action == LEFT and outcome not in (LEFT, "gone")
        action = (record.taught or record.held or LEFT) if inferred else record.action
        spent = record.sensing_seconds + record.trial_seconds + seconds
        question = entry.get("question", record.question)
        unconfirmed, is_new = entry.get("unconfirmed"), question != record.question
        self._change(
            record.number,
            tries=tuple((str(grasp), str(end)) for grasp, end in entry.get("tries", record.tries)),
            question=question and str(question),
            is_asked_again=record.is_asked_again or (record.corrected and is_new),
            unconfirmed=unconfirmed and str(unconfirmed),
            action=str(entry.get("action", action)),
            grasp=outcome,
            grasp_seconds=seconds,
            bin=bin and str(bin),
            cycle_seconds=float(entry.get("cycle_seconds", spent)),
        )

    def _change(self, number: int, **changes: Any) -> None:
        if (index := self._numbered.get(number)) is not None:
            self.records[index] = replace(self.records[index], **changes)

    def _detail(self, given: object) -> RecordContext:
        trace = StoredTrace.model_validate(given).build()
        if self.task is None:
            raise ValueError("the terms must come first")
        rows = travel_rows(self.task) | trace.travel
        task = replace(
            self.task,
            travel={(start, end): s for start, row in rows.items() for end, s in row.items()},
            arrival_rate=trace.arrival_rate,
            handling_seconds=trace.handling_seconds,
        )
        return RecordContext(self.learners[-1] if self.learners else DEFAULT_LEARNER, task, trace)


def owner_of(folder: Path) -> tuple[str, bool] | None:
    """The robot whose journal is here, and whether it is simulated. It reads only the header."""
    with suppress(InputError, ValueError, KeyError, TypeError, RecursionError):
        header = json.loads(next(read_lines(folder / FILE), b""))
        return str(header["robot"]), bool(header["simulated"])
    return None


def _from_release_1(record: Record) -> Record:
    """Infer what release 1 did not write.

    Only teleop taught without deciding or asking. Any other object ended with a `grasp` line.
    """
    is_free = record.decision is None and not record.cost.error and not record.decided_after
    if is_free and record.taught and record.readings and record.kind is None and not record.tries:
        return replace(record, consulted="teleop")
    grasp = LEFT if record.skipped else UNFINISHED
    return replace(record, consulted="trial" if record.tries else "teacher", grasp=grasp)


def travel_rows(task: Task) -> dict[str, dict[str, float]]:
    """A task's travel times by origin, then destination."""
    rows: dict[str, dict[str, float]] = {}
    for (start, end), seconds in task.travel.items():
        rows.setdefault(start, {})[end] = seconds
    return rows
