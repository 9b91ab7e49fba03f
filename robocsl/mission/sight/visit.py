"""One object, for a robot that works by sight: its views, its kind's rule, and its delivery."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from robocsl.config.world import LEAVE
from robocsl.decide.case import Case, Reading
from robocsl.decide.planning.grasping import GraspProblem
from robocsl.decide.task import Measurement
from robocsl.errors import MeasurementError
from robocsl.mission.context import Context
from robocsl.mission.kinds import kind_named, set_destination
from robocsl.mission.owner import Known, Owner
from robocsl.mission.sight.atlas import Atlas
from robocsl.mission.sight.bearings import find_bin
from robocsl.mission.sight.delivery import Errand, deliver
from robocsl.mission.sight.experience import grasp_problem
from robocsl.mission.sight.views import FAR, Views, with_approach
from robocsl.mission.supervision.similarity import are_alike
from robocsl.mission.work import Truth, Visit
from robocsl.skills.camera.look import VIEWS
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import INTERRUPTED, LEFT, UNFINISHED, Record, Trace, no_rule_for
from robocsl.world.objects import Track

_SAME_PLACE = 0.5  # On the map, after the pose has drifted.
_LIKELY, _FEWEST_VIEWS = 0.5, 2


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
        self._skills.look.forget()
        seconds = self._skills.approach.estimate(track, self._skills.go.costmap())
        self.task = with_approach(context.training.task, seconds)

    def measure(self, measurement: Measurement) -> Reading:
        return self._views(measurement)

    def needed_anyway(self, decision: str | None, is_taught: bool) -> Sequence[Measurement]:
        """A lesson or a question takes everything, and a grasp what its plan calls for."""
        if is_taught or decision is None:
            return self.task.measurements
        if self._context.journal.destinations.get(decision) == LEAVE:
            return ()
        views = self._grasping(decision).best_step(self._skills.look.taken).views
        return [self.task.by_name[view] for view in (FAR, *VIEWS[: views or 0])]

    def is_new(self, readings: Sequence[Reading], is_taught: bool) -> bool:
        if (self._views.parking or not readings) and not self._is_there():
            return False
        if twin := self._double(readings):
            if twin is not self._track:
                self._skills.senses.world.objects.remove(twin)
            self._track.number = twin.number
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
            return replace(record, question="it is out of reach, so it was not recognised")
        bin = self._context.journal.destinations.get(label) if label else LEAVE
        if bin is None:
            return replace(record, question=no_rule_for(label))
        return record if bin == LEAVE else replace(record, action="grasp", grasp=UNFINISHED)

    def deliver(self, record: Record, label: str) -> Record:
        journal = self._context.journal
        bin = journal.destinations[label]
        self._context.channel.say(f"Taking the {label} to the bin {bin}")
        is_same = partial(self._is_same, record)
        if problem := self._get_ready(bin, is_same):
            return replace(record, action=LEFT, grasp=LEFT, question=problem)
        errand = Errand(bin, journal.bin_tags[bin], self._grasping(label), is_same)
        done = deliver(self._skills, self._track, errand)
        if done.is_binned:
            self._home.owner.note_claim(bin)
        elif "held" not in dict(done.tries).values():  # in case it is tried again later
            self._skills.approach.try_another_side(self._track)
        action, outcome = done.tries[-1] if done.tries else (LEFT, LEFT)
        return replace(
            record,
            tries=(*record.tries, *done.tries),
            grasp_views=(*record.grasp_views, *done.views),
            action=action,
            grasp=outcome,
            grasp_seconds=round(done.grasp_seconds, 6),
            bin=bin if done.is_binned else None,
            question=done.problem,
        )

    def finish(self, record: Record | None) -> None:
        """One that could not be reached gets a second try, when all else is done."""
        is_put_off = self._views.parking == "unreachable" and self._track.times_unreached == 1
        self._track.is_settled = not is_put_off or self.number is not None

    def _grasping(self, kind: str) -> GraspProblem:
        look, journal = self._skills.look, self._context.journal
        seconds = {count: look.seconds_for(count) for count in range(len(VIEWS) + 1)}
        give_up_cost = (self.task.ask_cost or 0.0) * max(journal.worths.get(kind, 1.0), 1.0)
        return grasp_problem(journal.records, kind, seconds, give_up_cost)

    def _is_same(self, record: Record) -> bool:
        """Whether the object ahead is the record's. If not, it is tracked as a new one."""
        if not record.readings:
            return True
        views = Views(self._skills, self._track)
        views.parking = "parked"
        if self._matches([views(self.task.by_name[view]) for view in VIEWS], record):
            return True
        objects, other = self._skills.senses.world.objects, self._track
        objects.remove(other)
        objects.tracks.append(replace(other, number=None, is_settled=False, picture=None))
        return False

    def _matches(self, readings: Sequence[Reading], record: Record) -> bool:
        """It looks the same; or it has been turned over, but is likely to be of that kind."""
        case = reduce(Case.after, readings, Case(self.task))
        chances = self._context.training.learner.beliefs(case)
        is_of_its_kind = chances.get(record.settled_label or "", 0.0) > _LIKELY
        return is_of_its_kind or are_alike(readings, record.readings)

    def _identified(self) -> Known:
        senses = self._skills.senses
        place = senses.world.objects.place(self._track)
        return self._home.owner.identify(
            place.seen_from(senses.pose), place.seen_from(senses.world.home)
        )

    def _is_there(self) -> bool:
        """One sighting from afar, which cannot be checked, may have been a mark on the floor."""
        if not self._views.park():
            track = self._track
            track.times_unreached += self._views.parking == "unreachable"
            return track.times_unreached > 1 and track.support > 1.5
        try:
            return self._skills.look.shape(_FEWEST_VIEWS) is not None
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
            has_fallen = record.grasp == INTERRUPTED or (is_open and record.grasp == "dropped")
            is_likely = (is_open and is_here and not is_taught) or has_fallen
            if is_likely and record.number not in others and self._matches(readings, record):
                return record.number
        return None

    def _double(self, readings: Sequence[Reading]) -> Track | None:
        """The track under which this very object already has a record."""
        objects, journal = self._skills.senses.world.objects, self._context.journal
        for other in objects.possible_doubles(self._track):
            if other.number and are_alike(readings, journal.record(other.number).readings):
                return other
        return None

    def _get_ready(self, bin: str, is_same: Callable[[], bool]) -> str | None:
        """Find the bin before lifting anything, and park. Returns what stands in the way."""
        skills, views, tag = self._skills, self._views, self._context.journal.bin_tags[bin]
        if views.parking != "unreachable" and skills.place.dock(tag, skills.go.costmap()) is None:
            skills.approach.back_away()
            views.parking = None
            if not find_bin(skills, tag, self._context.is_late):
                if tag in skills.senses.world.bins:
                    return f"there is no clear way to the bin {bin}"
                return f"the bin {bin} was not found; put tag {tag} on it, facing open floor"
        has_stayed = views.parking == "parked"
        if not views.park():
            return "it has gone" if views.parking == "gone" else "it is out of reach"
        return None if has_stayed or is_same() else "it was not found again where it lay"
