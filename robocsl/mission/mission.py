"""The loop of a robot that works by sight: find the next object, deal with it, and go home."""

import logging
from collections.abc import Callable
from dataclasses import replace

from robocsl.config.world import LEAVE
from robocsl.decide.costs import CostBreakdown
from robocsl.mission.agenda import Agenda
from robocsl.mission.bearings import take_bearings
from robocsl.mission.channel import Channel, Command, Event
from robocsl.mission.episode import Context, Episode
from robocsl.mission.owner import Known
from robocsl.mission.supervision.supervisors import Directive, Proposal
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.records import Record, Trace
from robocsl.world.objects import Track

Consult = Callable[[Proposal, Known], Directive]

_SHOWN_AT, _SHOWN_WITHIN = 0.55, 0.45  # Where an owner sets an object down, ahead of the robot.
_SHOWN_LOOKS = 0.0, 0.3, -0.3
_IDLE_SECONDS = 2.0
_LOG = logging.getLogger(__name__)


class Mission:
    def __init__(self, context: Context, channel: Channel) -> None:
        self._context, self._channel, self._skills = context, channel, context.skills
        self.agenda = Agenda(context.skills)
        self._answered: set[int] = set()
        self._retried: set[int] = set()

    def submit(self, command: Command) -> None:
        self._channel.submit(command)

    def events(self, after: int = 0) -> list[Event]:
        return self._channel.events(after)

    def handle_next(self, consult: Consult, is_taught: bool) -> Record | None:
        """Deal with one object. None once there are no more, or the time is up."""
        if not self._skills.has_bearings:
            self._context.say("Looking round")
            take_bearings(self._skills)
        context, began = self._context, self._channel.now()
        handle = self._handle_shown if context.owner.shows_objects() else self._handle_found
        if (record := handle(consult, is_taught)) is None:
            return None
        record = replace(record, cycle_seconds=round(self._channel.now() - began, 6))
        context.journal.add_grasp(record)
        context.pictures.prune(context.journal.records)
        context.atlas.save(self._skills)
        return record

    def finish(self) -> str | None:
        """Go back to where the run began. Returns why it has ended, unless all is done."""
        if self._skills.has_bearings and not self.go_home():
            _LOG.warning("Warning: the way back is blocked, so the robot has stopped where it is")
        self._context.atlas.save(self._skills, is_final=True)
        is_late = self._context.is_late() and not self._channel.is_recalled
        return "the time is up" if is_late else None

    def go_home(self) -> bool:
        skills = self._skills
        self._context.say("Going home")
        skills.approach.back_away()
        return skills.go.to(skills.senses.world.home, 0.5)

    def _handle_shown(self, consult: Consult, is_taught: bool) -> Record | None:
        context, world = self._context, self._skills.senses.world
        self.go_home()
        self._checkpoint()
        with self._channel.showing("waiting"):
            if context.is_late() or not context.owner.show_next():
                return None
        for old in world.objects.tracks.copy():  # the owner has taken the last one away
            world.objects.remove(old)
            world.mark(world.objects.place(old), old.radius + 0.1, is_blocked=False)
        for pan in _SHOWN_LOOKS:
            self._skills.explore.scan([self._skills.senses.pose.heading + pan])
            while track := self._track_near(
                self._skills.senses.pose.ahead(_SHOWN_AT), _SHOWN_WITHIN
            ):
                if record := self._visit(track, consult, is_taught):
                    return record
                self.go_home()
        return self._skipped("no object was seen ahead of the robot")

    def _handle_found(self, consult: Consult, is_taught: bool) -> Record | None:
        skills = self._skills
        while not self._context.is_late():
            self._checkpoint()
            skills.approach.back_away()
            if record := self._fetch_answered():
                return record
            job = self.agenda.next_job()
            if isinstance(job, Pose):
                self._context.say("Searching the floor")
                self.agenda.search(job)
            elif job is None:
                if record := self._try_again():
                    return record
                if not self._context.waits:
                    return None
                self.go_home()
                self._channel.wait(_IDLE_SECONDS)
            elif record := self._visit(job, consult, is_taught):
                return record
        return None

    def _visit(self, track: Track, consult: Consult, is_taught: bool) -> Record | None:
        record = Episode(self._context, track).run(consult, is_taught)
        track.is_settled = True
        return record

    def _fetch_answered(self) -> Record | None:
        """Go back for an object that was left, if the owner has since said where it goes."""
        return self._go_back(self._answered, lambda r: not (r.is_open_question or r.tries))

    def _try_again(self) -> Record | None:
        """Once all else is done, what stood in an object's way may have gone."""

        def is_due(record: Record) -> bool:
            is_unconfirmed = record.consulted is not None and record.taught is None
            return record.question is not None and not is_unconfirmed

        return self._go_back(self._retried, is_due)

    def _go_back(self, done: set[int], is_due: Callable[[Record], bool]) -> Record | None:
        journal = self._context.journal
        for track in self._skills.senses.world.objects.tracks:
            if track.number is not None and track.number not in done:
                record = journal.record(track.number)
                kind = record.taught or record.decision
                if is_due(record) and journal.destinations.get(kind or "", LEAVE) != LEAVE:
                    done.add(track.number)
                    return Episode(self._context, track).act(replace(record, question=None), kind)
        return None

    def _track_near(self, place: Pose, within: float) -> Track | None:
        objects = self._skills.senses.world.objects
        near = [t for t in self.agenda.due() if objects.place(t).distance_to(place) < within]
        return max(near, key=lambda track: track.radius, default=None)

    def _checkpoint(self) -> None:
        self._channel.checkpoint()
        self._context.training.catch_up()
        self._context.atlas.update(self._skills, self._context.part)

    def _skipped(self, reason: str) -> Record:
        context, cost = self._context, CostBreakdown(0.0, 0.0, 0.0)
        record = Record(
            readings=(),
            decided_after=0,
            decision=None,
            label=None,
            taught=None,
            consulted=None,
            cost=cost,
            skipped=reason,
        )
        return context.journal.add_object(
            record, Trace(), context.training.task, context.learner_name
        )
