"""Replays a run, with the journal in place of the robot as the source of readings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from robocsl.decide.case import Case, Queue, Reading
from robocsl.decide.learners.registry import make_robot_learner
from robocsl.decide.loop import Decision, Example, Learner, decide, teach
from robocsl.decide.task import Measurement
from robocsl.mission.scene.sensing import is_heard
from robocsl.mission.scoring import scored
from robocsl.mission.supervision.training import trained, usable, with_labels
from robocsl.storage.history import RecordContext
from robocsl.storage.records import Record
from robocsl.ui.report.runs import queue_at

_NOT_TAKEN = "it was not taken in the run"


@dataclass(frozen=True)
class ReplayedObject:
    """What happened to one object in a replay."""

    record: Record
    missing: tuple[str, ...]
    """The measurements that the learner wanted, and that the journal does not hold."""


def replay(
    objects: Iterable[tuple[Record, RecordContext]], name: str | None = None
) -> Iterator[ReplayedObject]:
    """Put each object to the named learner, or else to the learner that handled it in the run."""
    earlier: list[Record] = []
    labels: tuple[str, ...] = ()
    learner, setup = None, None
    for record, context in objects:
        if learner is None or setup != (name or context.learner, context.task.measurements):
            setup = name or context.learner, context.task.measurements
            learner = trained(make_robot_learner(setup[0]), usable(earlier, context.task))
        context = replace(context, task=with_labels(context.task, labels))
        if record.skipped or record.consulted == "teleop":  # no learner decided these
            trained(learner, usable([record], context.task))
            replayed = ReplayedObject(record, ())
        else:
            replayed = _ObjectReplay(learner, record, context).run()
        earlier.append(replayed.record)
        labels = with_labels(context.task, [record.taught]).labels
        yield replayed


class _ObjectReplay:
    """Replays one object, acting as both the learner and the source of readings in the loop.

    A measurement that the run did not take fails, at no cost.
    """

    def __init__(self, learner: Learner, record: Record, context: RecordContext) -> None:
        self._learner, self._record, self._detail = learner, record, context
        self._unused = list(record.readings)
        self._case = Case(context.task, elapsed=record.wait_seconds)
        """The case so far, without the readings that were missing."""
        self._missing: list[str] = []

    def run(self) -> ReplayedObject:
        record, task = self._record, self._detail.task
        for free in takewhile(lambda r: r.values and not r.seconds, record.readings):
            self._measure(task.by_name[free.measurement])  # the robot had these from its search
        case, decision = decide(self, self._measure, self._case, self._queue)
        count = len(self._case.readings)
        if record.taught is not None:
            case = replace(case, task=with_labels(task, [record.taught]))
            teach(self, self._measure, case, decision, record.taught, self._queue)
        elif self._case.readings == record.readings[:count] and count == record.decided_after:
            # Keep the readings that a retry or a question added after the decision.
            self._case = replace(self._case, readings=record.readings)
        replayed = replace(
            record, readings=self._case.readings, decided_after=count, decision=decision
        )
        if record.taught is None:
            trained(self._learner, [replayed])
        return ReplayedObject(scored(replayed, task), tuple(self._missing))

    def beliefs(self, case: Case) -> dict[str, float]:
        return self._learner.beliefs(case)

    def act(self, case: Case) -> Measurement | Decision:
        action = self._learner.act(case)
        if isinstance(action, Decision):
            return self._presence_check(self._record.decided_after) or action
        return action

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        wanted = self._learner.extra_measurement(case, example)
        return wanted or self._presence_check(len(self._record.readings))

    def learn(self, example: Example) -> None:
        self._learner.learn(replace(example, readings=self._case.readings))

    def _presence_check(self, max_readings: int) -> Measurement | None:
        """Return the measurement that the robot repeated here, if any.

        After a reading with no echo, the robot measures again to be sure that the object is there.
        """
        taken, recorded = self._case.readings, self._record.readings
        is_same_order = taken == recorded[: len(taken)]
        if 0 < len(taken) < max_readings and is_same_order and not is_heard(taken[-1]):
            name = recorded[len(taken)].measurement
            return self._case.task.by_name[name] if name in self._case.taken else None
        return None

    def _queue(self) -> Queue:
        return queue_at(self._detail.trace, len(self._case.readings))

    def _measure(self, measurement: Measurement) -> Reading:
        reading = self._take_unused(measurement)
        if reading is None:
            self._missing.append(measurement.name)
            return Reading(measurement.name, {}, failure=_NOT_TAKEN)
        taken, recorded = self._case.readings, self._record.readings
        is_same_order = (*taken, reading) == recorded[: len(taken) + 1]
        if not is_same_order and reading.failure is None:  # the recorded travel no longer applies
            travel = self._case.task.travel_seconds(self._case.place, measurement)
            seconds = reading.seconds - reading.travel_seconds + travel
            reading = replace(
                reading, seconds=seconds, travel_seconds=travel, planned_travel=travel
            )
        self._case = self._case.after(reading)
        return reading

    def _take_unused(self, measurement: Measurement) -> Reading | None:
        """The next recorded reading. A bisection that is wanted whole is joined from its parts."""
        own = [r for r in self._unused if r.measurement == measurement.name]
        if not own:
            return None
        self._unused.remove(first := own[0])
        if first.bounds and (rest := self._take_unused(measurement)):
            return replace(
                first, values=rest.values, bounds=rest.bounds, seconds=first.seconds + rest.seconds
            )
        return first
