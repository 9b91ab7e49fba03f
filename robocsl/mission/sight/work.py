"""A run of a robot that works by sight: it is shown each object, or it searches the home."""

import logging

from robocsl.config.world import LEAVE
from robocsl.mission.agenda import Agenda, close_unfinished, note_gone
from robocsl.mission.context import Context
from robocsl.mission.sight.appraisal import Appraiser
from robocsl.mission.sight.bearings import relocalise, take_bearings
from robocsl.mission.sight.visit import Household, SightVisit
from robocsl.mission.work import Visit
from robocsl.storage.journal import Journal
from robocsl.storage.records import INTERRUPTED, Record, skipped_record
from robocsl.world.objects import Track

_SHOWN_AT, _SHOWN_WITHIN = 0.55, 0.45  # Where an owner sets an object down, ahead of the robot.
_SHOWN_LOOKS = 0.0, 0.3, -0.3
_IDLE_SECONDS = 2.0
_LOG = logging.getLogger(__name__)


class SightWork:
    def __init__(self, context: Context, home: Household) -> None:
        self._context, self._home, self._skills = context, home, home.skills
        appraise = Appraiser(context, home.skills)
        self._agenda = Agenda(context, home.skills, self._is_moved, self._checkpoint, appraise)
        self._looks_left: list[float] = []
        self._shown_after: int | None = None
        """The journal's last number when the latest object was set down."""

    def get_ready(self, is_afresh: bool) -> None:
        self._home.atlas.note_setting_off()
        if not self._skills.has_bearings:
            self._context.channel.say("Looking round")
            take_bearings(self._skills)
            close_unfinished(self._context.journal)
        if not self._home.owner.shows_objects():
            go, senses = self._skills.go, self._skills.senses
            self._context.way_home = lambda: go.estimate_between(senses.pose, senses.world.home)

    def next_visit(self) -> Visit | Record | None:
        self._home.pictures.prune(self._context.journal.records)
        self._home.atlas.save(self._skills)
        found = self._shown() if self._home.owner.shows_objects() else self._searched_for()
        return SightVisit(self._context, self._home, found) if isinstance(found, Track) else found

    def finish(self) -> None:
        if self._skills.has_bearings and not self._home.owner.shows_objects():
            self._agenda.note_left()
        if self._skills.has_bearings and not self.go_home():
            _LOG.warning("Warning: the way back is blocked, so the robot has stopped where it is")
        self._home.atlas.save(self._skills, is_final=True)

    def go_home(self) -> bool:
        skills = self._skills
        self._context.channel.say("Going home")
        skills.approach.back_away()
        return skills.go.to(skills.senses.world.home, 0.5)

    def _searched_for(self) -> Track | None:
        context = self._context
        while (track := self._agenda.next_track() or self._agenda.put_off()) is None:
            if not (context.is_late() or self._home.part):
                _give_up_on_interrupted(context.journal)
            if context.is_late() or not context.waits:
                return None
            self.go_home()
            context.channel.wait(_IDLE_SECONDS)
        return track

    def _shown(self) -> Track | Record | None:
        """What was taken for the object may have been a mark, and then the robot looks further."""
        senses, journal = self._skills.senses, self._context.journal
        self.go_home()
        if self._shown_after != journal.last_number and not self._wait_for_next():
            return None
        objects = senses.world.objects
        while True:
            spot = senses.pose.ahead(_SHOWN_AT)
            near = [
                t for t in self._agenda.due() if objects.place(t).distance_to(spot) < _SHOWN_WITHIN
            ]
            if near:
                return max(near, key=lambda track: track.radius)
            if not self._looks_left:
                return skipped_record("no object was seen ahead of the robot")
            self._skills.driver.scan([senses.pose.heading + self._looks_left.pop(0)])

    def _wait_for_next(self) -> bool:
        context, world = self._context, self._skills.senses.world
        self._checkpoint()
        with context.channel.showing("waiting"):
            if context.is_late() or not self._home.owner.show_next():
                return False
        context.training.catch_up()
        for old in world.objects.tracks.copy():  # the owner has taken the last one away
            world.objects.remove(old)
            world.mark(world.objects.place(old), old.radius + 0.1, "free")
        self._shown_after, self._looks_left = context.journal.last_number, list(_SHOWN_LOOKS)
        return True

    def _is_moved(self, kind: str) -> bool:
        return self._context.journal.destinations.get(kind, LEAVE) != LEAVE

    def _checkpoint(self) -> None:
        self._context.checkpoint()
        if not self._home.owner.shows_objects():
            relocalise(self._skills)
        self._home.atlas.update(self._skills, self._home.part)


def _give_up_on_interrupted(journal: Journal) -> None:
    """The whole floor has been searched, so these lie in a bin or were met as new objects."""
    for record in [record for record in journal.records if record.grasp == INTERRUPTED]:
        _LOG.warning("Warning: object %d has not been recognised since a stop", record.number)
        note_gone(journal, record.number)
