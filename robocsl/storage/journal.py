"""Writes the journal of a state folder: one JSON line for each event, only ever appended."""

import os
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from robocsl.decide.task import Task
from robocsl.errors import InputError
from robocsl.io.json_lines import Appender, read_lines
from robocsl.storage.history import FILE, FORMAT, VERSION, History, travel_rows
from robocsl.storage.journal_schema import StoredRecord, StoredTrace
from robocsl.storage.records import Record, Trace
from robocsl.storage.tasks import StoredTask

_NUMBERED = re.compile(rb'{"event":"(?:object|retry)","number":(\d+)')
_VECTOR = re.compile(rb'(?<={"f[28]":")[A-Za-z0-9+/]+')


class Journal(History):
    """A history that can be added to. With no folder, it is kept only in memory.

    Several processes and threads may write. Each takes a lock, and first reads what the others have
    added. That is how a correction reaches a running robot.
    """

    def __init__(
        self, folder: Path | None, robot: str, *, simulated: bool, labels_are_kinds: bool = False
    ) -> None:
        self._file = None if folder is None else Appender(folder / FILE)
        self._threads = threading.RLock()
        try:
            super().__init__(folder)
            found, wanted = _owner(self.robot, self.simulated), _owner(robot, simulated)
            if self.whole_bytes and found != wanted:
                raise InputError(
                    f"{folder} holds what a {found} learned, and this is a {wanted}; "
                    "choose another folder"
                )
            self.robot, self.simulated = robot, simulated
            with self._locked():
                if not self.whole_bytes:
                    self.labels_are_kinds = labels_are_kinds
                    labels = "kinds" if labels_are_kinds else "grasps"
                    owner = {"robot": robot, "simulated": simulated, "labels": labels}
                    self._write({"format": FORMAT, "version": VERSION, **owner})
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def catch_up(self) -> None:
        with self._threads:
            super().catch_up()

    def add_object(self, record: Record, trace: Trace, task: Task, learner: str) -> Record:
        """Append a record, and return it with its number. A numbered one replaces the earlier
        record.

        The task is written only when it changes, and travel times only where they differ from it.
        """
        with self._locked():
            written, entries = self.task, []
            if written is None or (learner, _shared(task)) != (self.learner, _shared(written)):
                written = replace(_shared(task), travel=task.travel)
                document = StoredTask.of(written).model_dump()
                entries.append({"event": "terms", "learner": learner, "task": document})
            event = "retry" if record.number else "object"
            record = replace(record, number=record.number or self.last_number + 1, time=_now())
            record = self._without_forgotten(record)
            if self._file is not None:
                stored = StoredRecord.of(record), StoredTrace.of(_relative(trace, task, written))
                keys, details = (part.model_dump(exclude_defaults=True) for part in stored)
                # A line without `consulted` would be taken for one of release 1.
                keys |= {"consulted": record.consulted, "trace": details}
                self._write(*entries, {"event": event, **keys})
            self.task, self.learner = written, learner
            if event == "retry":
                self._revise(record)
            else:
                self._add(record)
        return record

    def add_grasp(self, record: Record) -> None:
        """Append the outcome of an object's grasp."""
        self.note(
            "grasp",
            number=record.number,
            action=record.action,
            outcome=record.grasp,
            seconds=record.grasp_seconds,
            bin=record.bin,
            unconfirmed=record.unconfirmed,
            tries=record.tries,
            question=record.question,
            cycle_seconds=record.cycle_seconds,
        )

    def correct(self, number: int, label: str | None) -> None:
        """Change what an object teaches, and close its question. With None, it teaches nothing."""
        if skipped := self.record(number).skipped:
            raise InputError(f"object {number} was skipped ({skipped}), so it has no example")
        if number in self._forgotten and label is not None:
            raise InputError(f"object {number}'s pictures were deleted, so it cannot be taught")
        self.note("correction", number=number, label=label)

    def forget(self, numbers: Collection[int]) -> None:
        """Drop these objects' readings, and overwrite the vectors of their pictures with zeros.

        This is the one change to earlier lines. Each keeps its length, and stays valid throughout.
        """
        self.note("forget", numbers=[self.record(number).number for number in numbers])
        if self._file is None:
            return
        try:
            with self._locked(), self.path.open("r+b") as file:
                start = 0
                for line in read_lines(self.path):
                    if (found := _NUMBERED.match(line)) and int(found[1]) in self._forgotten:
                        file.seek(start)
                        file.write(_VECTOR.sub(lambda text: b"A" * len(text[0]), line))
                    start += len(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    def note(self, event: str, **keys: object) -> None:
        entry = {"event": event, "time": _now(), **keys}
        with self._locked():
            self._write(entry)
            self._apply(entry)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._threads, self._file.locked() if self._file else nullcontext():
            self.catch_up()
            if self._file is not None:
                self._file.cut_at(self.whole_bytes)
            yield

    def _write(self, *entries: dict[str, Any]) -> None:
        if self._file is not None:
            self.whole_bytes = self._file.append(*entries)
            self._lines += len(entries)


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _relative(trace: Trace, task: Task, written: Task) -> Trace:
    """The trace, with the differences between the object's task and the one last written."""
    usual, rows = travel_rows(written), travel_rows(task)
    return replace(
        trace,
        travel={at: row for at in usual | rows if (row := rows.get(at, {})) != usual.get(at)},
        arrival_rate=task.arrival_rate,
        handling_seconds=task.handling_seconds,
    )


def _shared(task: Task) -> Task:
    return replace(task, travel={}, arrival_rate=0.0, handling_seconds=0.0)


def _owner(robot: str, simulated: bool) -> str:
    return f"{'simulated' if simulated else 'real'} {robot}"
