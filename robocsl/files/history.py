"""Reading a state folder's journal. It takes no lock and changes nothing, so a run may go on."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from robocsl.core.errors import InputError
from robocsl.core.task import Task
from robocsl.files.lines import MOST_LINE_BYTES, read_lines
from robocsl.files.records import Record, Trace
from robocsl.files.stored import require_version
from robocsl.files.tasks import task_from_document

FILE = "journal.jsonl"
FORMAT = "robocsl-journal"
VERSION = 1

_FINITE = ConfigDict(allow_inf_nan=False)
_RECORDS = TypeAdapter(list[Record], config=_FINITE)
_TRACES = TypeAdapter(list[Trace], config=_FINITE)
_OPENING = f'{{"format":"{FORMAT}"'.encode()


@dataclass(frozen=True)
class Detail:
    """What it takes to explain one object."""

    learner: str
    task: Task
    """The object's own, with its travel times and its view of the queue."""
    trace: Trace


class History:
    """`records` has every object, corrections applied. With `details`, so has that list."""

    def __init__(self, folder: Path, *, details: bool = False) -> None:
        self.path = folder / FILE
        self.robot = ""
        self.simulated = False
        self.records: list[Record] = []
        self.details: list[Detail] = []
        self.learner = ""
        self.task: Task | None = None
        """With `learner`, the latest terms."""
        self.whole_bytes = 0
        """The file's size without a torn last line."""
        self._wants_details = details
        self._numbered: dict[int, int] = {}
        self._load()

    @property
    def numbers(self) -> list[int]:
        """Each record's number. They count from 1, with a gap where a line was removed."""
        return list(self._numbered)

    @property
    def last_number(self) -> int:
        return next(reversed(self._numbered), 0)

    def record(self, number: int) -> Record:
        if number not in self._numbered:
            known = f"choose from 1 to {self.last_number}" if self.records else "it is empty"
            raise InputError(f"{self.path} has no object {number}; {known}")
        return self.records[self._numbered[number]]

    def _load(self) -> None:
        for number, line in enumerate(read_lines(self.path), 1):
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
                if is_ours and not line.endswith(b"\n") and len(line) < MOST_LINE_BYTES:
                    return  # torn by a crash, so it was never reported
                fix = "mend or remove that line" if self.whole_bytes else "choose another folder"
                problem = f"line {number}: not a journal entry; {fix}"
                raise InputError(f"{self.path}, {problem}") from None
            self.whole_bytes += len(line)

    def _read_header(self, header: dict[str, Any]) -> None:
        if header["format"] != FORMAT:
            raise KeyError("format")
        require_version(header["version"], VERSION, str(self.path))
        self.robot, self.simulated = str(header["robot"]), bool(header["simulated"])

    def _apply(self, entry: dict[str, Any]) -> None:
        match entry["event"]:
            case "terms":
                self.task = task_from_document(entry["task"], f"{self.path}: terms")
                self.learner = str(entry["learner"])
            case "object":
                (record,) = _RECORDS.validate_python([entry])
                if self._wants_details:
                    self.details.append(self._detail(entry["trace"]))
                self._add(entry["number"], record)
            case "grasp":
                outcome, seconds = str(entry["outcome"]), float(entry["seconds"])
                self._change(entry["number"], grasp=outcome, grasp_seconds=seconds)
            case "correction":
                label = entry["label"]
                self._change(entry["number"], taught=label and str(label), corrected=True)

    def _add(self, number: int, record: Record) -> None:
        if number <= self.last_number:
            raise ValueError("the numbers must rise")
        self._numbered[number] = len(self.records)
        self.records.append(record)

    def _change(self, number: int, **changes: Any) -> None:
        if (index := self._numbered.get(number)) is not None:
            self.records[index] = replace(self.records[index], **changes)

    def _detail(self, given: object) -> Detail:
        (trace,) = _TRACES.validate_python([given])
        if self.task is None:
            raise ValueError("the terms must come first")
        rows = travel_rows(self.task) | trace.travel
        task = replace(
            self.task,
            travel={(start, end): s for start, row in rows.items() for end, s in row.items()},
            arrival_rate=trace.arrival_rate,
            handling_seconds=trace.handling_seconds,
        )
        return Detail(self.learner, task, trace)


def travel_rows(task: Task) -> dict[str, dict[str, float]]:
    """A task's travel times by origin, then destination."""
    rows: dict[str, dict[str, float]] = {}
    for (start, end), seconds in task.travel.items():
        rows.setdefault(start, {})[end] = seconds
    return rows
