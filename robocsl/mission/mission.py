"""The loop of every robot: find the next object, and see it through."""

from dataclasses import replace

from robocsl.decide.loop import QueueReader
from robocsl.mission.channel import Command, Event
from robocsl.mission.context import Context
from robocsl.mission.episode import Episode
from robocsl.mission.lifecycle import ControllerState
from robocsl.mission.supervision.supervisors import Supervisor
from robocsl.mission.work import Work
from robocsl.storage.records import Record, Trace


class Mission:
    """One run. Any exception, Ctrl-C included, stops the robot until it is reset."""

    def __init__(self, context: Context, work: Work) -> None:
        self.context, self.work = context, work
        self._is_ready = False

    def submit(self, command: Command) -> None:
        self.context.channel.submit(command)

    def events(self, after: int = 0) -> list[Event]:
        return self.context.channel.events(after)

    def handle_next(
        self, supervisor: Supervisor, waited: float = 0.0, waiting: QueueReader | None = None
    ) -> Record | None:
        """Deal with one object, which has already `waited` so many seconds.

        None once there are no more, or the time is up.
        """
        context = self.context
        context.limiter.require_running()
        with context.lifecycle.stopping_on_error(), context.limiter.stopping_on_error():
            self._get_ready()
            began = context.channel.now()
            if (record := self._find_and_visit(supervisor, waited, waiting)) is None:
                return None
            record = replace(record, cycle_seconds=round(context.channel.now() - began, 6))
            context.journal.add_grasp(record)
            context.limiter.on_event("finished", record.number)
            return record

    def finish(self) -> None:
        with self.context.lifecycle.stopping_on_error(), self.context.limiter.stopping_on_error():
            self.work.finish()

    def _get_ready(self) -> None:
        lifecycle = self.context.lifecycle
        self.context.checkpoint()
        is_afresh = lifecycle.state is ControllerState.CONNECTED
        if is_afresh or not self._is_ready:
            self.work.get_ready(is_afresh)
            self._is_ready = True
        if is_afresh:
            lifecycle.fire("enable")

    def _find_and_visit(
        self, supervisor: Supervisor, waited: float, waiting: QueueReader | None
    ) -> Record | None:
        context, fire, record = self.context, self.context.lifecycle.fire, None
        while record is None and not context.is_late():
            fire("locate")
            visit = self.work.next_visit()
            if visit is None or isinstance(visit, Record):
                fire("find_nothing")
                task, learner = context.training.task, context.learner_name
                return visit and context.journal.add_object(visit, Trace(), task, learner)
            fire("sense")
            record = Episode(context, visit, waiting).run(supervisor, waited)
            visit.finish(record)
            fire("finish")
        return record
