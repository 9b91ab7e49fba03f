"""The journal of a state folder: one JSON line for each thing that happened, only ever appended."""

from dataclasses import MISSING, fields, is_dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from robocsl.core.errors import InputError
from robocsl.core.loop import Example
from robocsl.core.task import Task
from robocsl.files.history import FILE, FORMAT, VERSION, History, travel_rows
from robocsl.files.lines import Appender
from robocsl.files.records import Record, Trace
from robocsl.files.tasks import task_to_document


class Journal(History):
    """A history that may be added to. It holds the folder's lock from opening to `close`."""

    def __init__(self, folder: Path, robot: str, *, simulated: bool) -> None:
        self._file = Appender(folder / FILE)
        try:
            super().__init__(folder)
            found, wanted = _owner(self.robot, self.simulated), _owner(robot, simulated)
            if self.whole_bytes and found != wanted:
                raise InputError(
                    f"{folder} holds what a {found} learned, and this is a {wanted}; "
                    "choose another folder"
                )
            self._file.cut_at(self.whole_bytes)
            if not self.whole_bytes:
                self.robot, self.simulated = robot, simulated
                self._file.append(
                    {"format": FORMAT, "version": VERSION, "robot": robot, "simulated": simulated}
                )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    @property
    def examples(self) -> list[Example]:
        """The lessons that stand."""
        return [record.example for record in self.records if record.example]

    def add_object(self, record: Record, trace: Trace, task: Task, learner: str) -> None:
        """The terms are written only when they change, and travel only where it differs."""
        terms, entries = self.task, []
        if terms is None or (learner, _shared(task)) != (self.learner, _shared(terms)):
            terms = replace(_shared(task), travel=task.travel)
            entries.append({"event": "terms", "learner": learner, "task": task_to_document(terms)})
        usual, rows = travel_rows(terms), travel_rows(task)
        trace = replace(
            trace,
            travel={at: row for at in usual | rows if (row := rows.get(at, {})) != usual.get(at)},
            arrival_rate=task.arrival_rate,
            handling_seconds=task.handling_seconds,
        )
        number = self.last_number + 1
        entry = {"event": "object", "number": number, **_brief(record), "trace": _brief(trace)}
        self._file.append(*entries, entry)
        self.task, self.learner = terms, learner
        self._add(number, record)

    def add_grasp(self, outcome: str, seconds: float) -> None:
        """How the latest object's grasp went."""
        self._note(event="grasp", number=self.last_number, outcome=outcome, seconds=seconds)

    def correct(self, number: int, label: str | None) -> None:
        """Change what an object teaches from the next run on. With None, it teaches nothing."""
        if skipped := self.record(number).skipped:
            raise InputError(f"object {number} was skipped ({skipped}), so it has no lesson")
        self._note(event="correction", number=number, label=label)

    def _note(self, **entry: Any) -> None:
        self._file.append(entry)
        self._apply(entry)


def default_folder(robot: str) -> Path:
    """Where a real robot's lessons are kept, unless a folder is named."""
    from platformdirs import user_state_path

    return user_state_path("robocsl") / quote(robot, safe="").replace(".", "%2E")


def _shared(task: Task) -> Task:
    return replace(task, travel={}, arrival_rate=0.0, handling_seconds=0.0)


def _brief(value: Any) -> Any:
    """As `asdict`, without the fields that have their default."""
    if is_dataclass(value):
        return {
            field.name: _brief(given)
            for field in fields(value)
            if (given := getattr(value, field.name)) != field.default
            and (field.default_factory is MISSING or given)
        }
    return [_brief(item) for item in value] if isinstance(value, tuple) else value


def _owner(robot: str, simulated: bool) -> str:
    return f"{'simulated' if simulated else 'real'} {robot}"
