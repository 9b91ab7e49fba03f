"""Trains a learner from a journal's records."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeVar

from robocsl.decide.case import Reading
from robocsl.decide.loop import Learner, TrialLearner
from robocsl.decide.task import Task
from robocsl.mission.supervision.similarity import nearest_label
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record

L = TypeVar("L", bound=Learner)

_LOG = logging.getLogger(__name__)


class Training:
    """Keeps a learner in step with a journal, whose labels another process may change."""

    learner: Learner

    def __init__(self, new_learner: Callable[[], Learner], journal: Journal, task: Task) -> None:
        self.task = task
        """The task, extended with every label that has been taught."""
        self._new_learner, self._journal = new_learner, journal
        self._revision: tuple[int, int] | None = None
        self.catch_up()
        _warn_of_changed_procedures(journal.records, task)

    def catch_up(self) -> None:
        """If any earlier label has changed, train a new learner on all the examples."""
        journal = self._journal
        journal.catch_up()
        records = journal.records
        # A person's new example may overrule a trial's, so it changes them too.
        has_trials = any(record.taught and not record.is_taught_by_person for record in records)
        taught_by_people = sum(r.is_taught_by_person for r in records) if has_trials else 0
        if (revision := (journal.corrections, taught_by_people)) != self._revision:
            self._revision = revision
            self.task = with_labels(self.task, (record.taught for record in records))
            self.learner = trained(self._new_learner(), usable(records, self.task))


def usable(records: Sequence[Record], task: Task) -> list[Record]:
    """The records from which a learner on this task is trained.

    Readings are left out if the task lacks their measurement, or defines it differently. So is a
    trial's label, if a person has given a similar object another one.
    """
    features = {m.name: set(m.features) for m in task.measurements}
    by_people = [record for record in records if record.is_taught_by_person]

    def fits(reading: Reading) -> bool:
        wanted = features.get(reading.measurement)
        if wanted is None or _changed_parameters(reading, task):
            return False
        return bool(reading.failure or reading.bounds or set(reading.values) == wanted)

    def is_overruled(record: Record) -> bool:
        is_trials = record.taught is not None and not record.is_taught_by_person
        return is_trials and nearest_label(record, by_people) not in (None, record.taught)

    return [
        replace(record, readings=_with_estimates([*filter(fits, record.readings)], task))
        for record in records
        if not is_overruled(record)
    ]


def _with_estimates(readings: list[Reading], task: Task) -> tuple[Reading, ...]:
    """The readings, with the middle of its bounds as the value of a bisection that never ended.

    That is all there is to learn from if the robot decided alone, and was corrected later.
    """
    latest = {reading.measurement: reading for reading in readings}

    def estimated(reading: Reading) -> Reading:
        if not reading.bounds or reading is not latest[reading.measurement]:
            return reading
        features = task.by_name[reading.measurement].features
        return replace(reading, values=dict.fromkeys(features, fmean(reading.bounds)), bounds=None)

    return tuple(map(estimated, readings))


def _changed_parameters(reading: Reading, task: Task) -> list[str]:
    """Those that had another value when the reading was taken. One that is new does not count."""
    measurement = task.by_name.get(reading.measurement)
    now = dict(measurement.parameters if measurement else ())
    return [name for name, value in reading.parameters if now.get(name, value) != value]


def _warn_of_changed_procedures(records: Sequence[Record], task: Task) -> None:
    """Warn of each, until an object has been measured under its new definition."""
    changes: dict[str, list[str]] = {}
    for reading in (reading for record in records for reading in record.readings):
        changes[reading.measurement.partition("@")[0]] = _changed_parameters(reading, task)
    for procedure, names in changes.items():
        if names:
            _LOG.warning(
                "Warning: procedure %s has a new %s, so its earlier readings are not used. To use "
                "them, change it back, or keep the old procedure and give the new one another name",
                procedure,
                " and ".join(f"`{name}`" for name in names),
            )


def trained(learner: L, records: Iterable[Record]) -> L:
    """Teach the learner each record's example or, where there is no label, its missed grasps."""
    for record in records:
        if record.example is not None:
            learner.learn(record.example)
        elif record.miss and isinstance(learner, TrialLearner):
            learner.learn_miss(record.miss)
    return learner


def with_labels(task: Task, taught: Iterable[str | None]) -> Task:
    """The task with these labels too, since a teacher may name a class that the scene lacks."""
    labels = dict.fromkeys([*task.labels, *filter(None, taught)])
    return task if len(labels) == len(task.labels) else replace(task, labels=tuple(labels))
