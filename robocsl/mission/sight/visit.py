"""One object, for a robot that works by sight: its views, its kind's rule, and its delivery."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from robocsl.config.world import LEAVE
from robocsl.decide.case import Reading
from robocsl.decide.task import Measurement
from robocsl.errors import MeasurementError
from robocsl.mission.context import Context
from robocsl.mission.kinds import kind_named, set_destination
from robocsl.mission.owner import Known, Owner
from robocsl.mission.sight.atlas import Atlas
from robocsl.mission.sight.bearings import find_bin
from robocsl.mission.sight.delivery import deliver
from robocsl.mission.sight.views import FAR, Views, with_approach
from robocsl.mission.supervision.similarity import are_alike
from robocsl.mission.work import Truth, Visit
from robocsl.skills.camera.look import VIEWS
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import INTERRUPTED, LEFT, UNFINISHED, Record, Trace, no_rule_for
from robocsl.world.objects import Track

_SAME_PLACE = 0.5  # On the map, from one run to the next.


@dataclass(frozen=True)
class Household:
    """What such a robot's run has, beside the context."""

    skills: SkillSet
    pictures: PictureStore
    atlas: Atlas
    owner: Owner
    ask_destination: Callable[[str], str | None]
    """Asks where a new kind goes."""
    part: tuple[tuple[float, float], ...] | None = None


class SightVisit(Visit):
    def __init__(self, context: Context, home: Household, track: Track) -> None:
        self._context, self._home, self._skills, self._track = context, home, home.skills, track
        self._views, self.number = Views(self._skills, track), track.number
        seconds = self._skills.approach.estimate(track, self._skills.go.costmap())
        self.task = with_approach(context.training.task, seconds)

    def measure(self, measurement: Measurement) -> Reading:
        return self._views(measurement)

    def needed_anyway(self, decision: str | None, is_taught: bool) -> Sequence[Measurement]:
        """Only what is known from afar, and is to be left, needs no closer look."""
        if not is_taught and self._context.journal.destinations.get(decision or "") == LEAVE:
            return ()
        return [self.task.by_name[view] for view in (FAR, *VIEWS)]

    def is_new(self, readings: Sequence[Reading], is_taught: bool) -> bool:
        if (self._views.parking or not readings) and not self._is_there():
            return False
        if not self._home.owner.shows_objects():
            self._track.number = self.number = self._earlier_record(readings, is_taught)
        return self.number is None

    def known(self) -> Truth:
        known = self._identified()
        return Truth(known.kind, known.kind, known.lesson)

    def lesson(self, label: str) -> str:
        """The owner is asked once where a kind goes."""
        journal, known = self._context.journal, self._identified()
        kind = kind_named(label, journal)
        if kind not in journal.destinations:
            told = known.goes_in if label == known.lesson else None
            if goes_in := told or self._home.ask_destination(kind):
                set_destination(journal, kind, goes_in, known.tag if told else None)
        return kind

    def stored(self, record: Record) -> tuple[Record, Trace]:
        number = record.number or self._context.journal.last_number + 1
        self._home.pictures.save(number, self._views.pictures)
        place = self._skills.senses.world.objects.place(self._track)
        return replace(record, place=self._home.atlas.note(number, place)), Trace()

    def note(self, record: Record) -> None:
        self._track.number = record.number

    def intend(self, record: Record, label: str | None) -> Record:
        if label is None and self._views.parking == "unreachable":
            return replace(record, question="it is out of reach, and was not recognised")
        bin = self._context.journal.destinations.get(label) if label else LEAVE
        if bin is None:
            return replace(record, question=no_rule_for(label))
        return record if bin == LEAVE else replace(record, action="grasp", grasp=UNFINISHED)

    def deliver(self, record: Record, label: str) -> Record:
        journal = self._context.journal
        bin = journal.destinations[label]
        self._context.channel.say(f"Taking the {label} to the bin {bin}")
        if problem := self._get_ready(bin):
            return replace(record, action=LEFT, grasp=LEFT, question=problem)
        done = deliver(self._skills, self._track, bin, journal.bin_tags[bin])
        if done.is_binned:
            self._home.owner.note_claim(bin)
        elif "held" not in dict(done.tries).values():  # in case it is tried again later
            self._skills.approach.try_another_side(self._track)
        action, outcome = done.tries[-1] if done.tries else (LEFT, LEFT)
        return replace(
            record,
            tries=(*record.tries, *done.tries),
            action=action,
            grasp=outcome,
            grasp_seconds=round(done.grasp_seconds, 6),
            bin=bin if done.is_binned else None,
            question=done.problem,
        )

    def finish(self, record: Record | None) -> None:
        self._track.is_settled = True

    def _identified(self) -> Known:
        senses = self._skills.senses
        place = senses.world.objects.place(self._track)
        return self._home.owner.identify(
            place.seen_from(senses.pose), place.seen_from(senses.world.home)
        )

    def _is_there(self) -> bool:
        """One sighting from afar, which cannot be checked, may have been a mark on the floor."""
        if not self._views.park():
            return self._views.parking == "unreachable" and self._track.support > 1.5
        try:
            return self._skills.look.shape() is not None
        except MeasurementError:
            return True

    def _earlier_record(self, readings: Sequence[Reading], is_taught: bool) -> int | None:
        """That of an object which looks the same, and was left here with something still to do."""
        objects, atlas = self._skills.senses.world.objects, self._home.atlas
        others = {track.number for track in objects.tracks}
        here = atlas.on_map(objects.place(self._track))
        for record in reversed(self._context.journal.records):
            is_open = record.is_open_question or (record.corrected and record.is_due)
            is_here = here and record.place and math.dist(here, record.place) < _SAME_PLACE
            is_likely = (is_open and is_here and not is_taught) or record.grasp == INTERRUPTED
            if is_likely and record.number not in others and are_alike(readings, record.readings):
                return record.number
        return None

    def _get_ready(self, bin: str) -> str | None:
        """Find the bin before lifting anything, and park. Returns what stands in the way."""
        skills, views, tag = self._skills, self._views, self._context.journal.bin_tags[bin]
        if views.parking != "unreachable" and skills.place.dock(tag, skills.go.costmap()) is None:
            skills.approach.back_away()
            views.parking = None
            if not find_bin(skills, tag, self._context.is_late):
                return f"the bin {bin} was not found; put tag {tag} on it, facing open floor"
        if views.park():
            return None
        return "it has gone" if views.parking == "gone" else "it is out of reach"
