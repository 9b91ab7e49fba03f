"""One object, from its first picture to its bin."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter

from robocsl.config.world import LEAVE
from robocsl.decide.case import Case
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.learners.oracle import Oracle
from robocsl.decide.loop import decide, teach
from robocsl.errors import MeasurementError
from robocsl.mission.atlas import Atlas
from robocsl.mission.bearings import find_bin
from robocsl.mission.delivery import deliver
from robocsl.mission.kinds import kind_named, set_destination
from robocsl.mission.owner import Known, Owner
from robocsl.mission.scoring import scored
from robocsl.mission.skill_set import SkillSet
from robocsl.mission.supervision.supervisors import Directive, Proposal
from robocsl.mission.supervision.training import Training, with_labels
from robocsl.mission.views import FAR, Views, with_approach
from robocsl.skills.camera.look import VIEWS
from robocsl.storage.journal import Journal
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import UNFINISHED, Record, Trace, no_rule_for
from robocsl.world.objects import Track

_LIKELIEST_SHOWN = 3

AskDestination = Callable[[str], str | None]
"""Asks where a new kind goes."""


@dataclass(frozen=True)
class Context:
    """What every episode of a run shares."""

    skills: SkillSet
    training: Training
    journal: Journal
    pictures: PictureStore
    atlas: Atlas
    learner_name: str
    owner: Owner
    ask_destination: AskDestination
    is_late: Callable[[], bool]
    waits: bool = False
    """Whether to stay ready for the owner's answers, once all else is done."""
    say: Callable[[str], None] = lambda activity: None
    part: tuple[tuple[float, float], ...] | None = None


class Episode:
    def __init__(self, context: Context, track: Track) -> None:
        self._context, self._track, self._skills = context, track, context.skills
        self._views = Views(self._skills, track)
        seconds = self._skills.approach.estimate(track, self._skills.go.costmap())
        self._case = Case(with_approach(context.training.task, seconds))

    def run(
        self, consult: Callable[[Proposal, Known], Directive], is_taught: bool
    ) -> Record | None:
        """None if the object was not really there. `is_taught` if the owner is sure to be asked."""
        self._context.say("Looking at something")
        decision = self._decide()
        decided_after = len(self._case.readings)
        if (
            decision is None
            or is_taught
            or self._context.journal.destinations.get(decision) != LEAVE
        ):
            # A grasp, a lesson and a question each need every view, and those may change its mind.
            self._take_all_views()
            if not self._is_there():
                return None
            if (second := self._decide()) != decision:
                decision, decided_after = second, len(self._case.readings)
        known = self._known()
        record = self._new_record(decision, decided_after, known)
        beliefs = self._context.training.learner.beliefs(self._case)
        earlier = list(self._context.journal.records)
        directive = consult(Proposal(decision, beliefs, record, self._case, earlier), known)
        if directive.taught is not None:
            directive = self._learn(directive, decision, known)
        ranked = sorted(beliefs.items(), key=itemgetter(1), reverse=True)[:_LIKELIEST_SHOWN]
        record = replace(
            record,
            label=record.label or directive.taught,
            taught=directive.taught,
            consulted=directive.consulted,
            spot_check=directive.is_charged and decision is not None,
            question=directive.question,
            likeliest=tuple((kind, round(chance, 3)) for kind, chance in ranked),
        )
        return self.act(record, directive.act_on)

    def act(self, record: Record, kind: str | None) -> Record:
        """Do with the object what the rule for its kind says."""
        context, journal = self._context, self._context.journal
        bin = journal.destinations.get(kind) if kind else LEAVE
        if bin is None:
            return self._journal(replace(record, question=no_rule_for(kind)))
        if bin == LEAVE:
            is_out_of_reach = kind is None and self._views.parking == "unreachable"
            question = (
                "it is out of reach, and was not recognised" if is_out_of_reach else record.question
            )
            return self._journal(replace(record, question=question))
        record = self._journal(record)  # a lesson is on the disk before anything else is done
        context.say(f"Taking the {kind} to the bin {bin}")
        if problem := self._get_ready(bin):
            return self._journal(replace(record, question=problem, corrected=False))

        def before_lifting() -> None:
            self._journal(replace(record, action="grasp", grasp=UNFINISHED))

        done = deliver(self._skills, self._track, bin, journal.bin_tags[bin], before_lifting)
        if done.is_binned:
            context.owner.note_claim(bin)
        action, outcome = done.tries[-1] if done.tries else (record.action, record.grasp)
        return self._journal(
            replace(
                record,
                tries=(*record.tries, *done.tries),
                action=action,
                grasp=outcome,
                grasp_seconds=round(done.grasp_seconds, 6),
                bin=bin if done.is_binned else None,
                question=done.problem,
                corrected=False,
            )
        )

    def _decide(self) -> str | None:
        learner = self._context.training.learner
        if isinstance(learner, Oracle):
            known = self._known()
            return known.lesson and self._note_destination(known.lesson, known)
        self._case, decision = decide(learner, self._views, self._case)
        return decision

    def _take_all_views(self) -> None:
        is_told = isinstance(self._context.training.learner, Oracle)
        for view in () if is_told else (FAR, *VIEWS):
            if view not in self._case.taken | self._case.failed:
                self._case = self._case.after(self._views(self._case.task.by_name[view]))

    def _is_there(self) -> bool:
        """One sighting from afar, which cannot be checked, may have been a mark on the floor."""
        if not self._views.park():
            return self._views.parking == "unreachable" and self._track.support > 1
        try:
            return self._skills.look.shape() is not None
        except MeasurementError:
            return True

    def _known(self) -> Known:
        senses = self._skills.senses
        place = senses.world.objects.place(self._track)
        return self._context.owner.identify(
            place.seen_from(senses.pose), place.seen_from(senses.world.home)
        )

    def _learn(self, directive: Directive, decision: str | None, known: Known) -> Directive:
        assert directive.taught is not None
        training, kind = self._context.training, self._note_destination(directive.taught, known)
        training.task = with_labels(training.task, [kind])
        case = replace(self._case, task=with_labels(self._case.task, [kind]))
        example, _ = teach(training.learner, self._views, case, decision, kind)
        self._case = replace(case, readings=example.readings)
        return replace(directive, taught=kind, act_on=kind)

    def _note_destination(self, name: str, known: Known) -> str:
        """The owner is asked once where a kind goes. Returns the kind's name as it is stored."""
        journal = self._context.journal
        kind = kind_named(name, journal)
        if kind not in journal.destinations:
            told = known.goes_in if name == known.lesson else None
            if goes_in := told or self._context.ask_destination(kind):
                set_destination(journal, kind, goes_in, known.tag if told else None)
        return kind

    def _get_ready(self, bin: str) -> str | None:
        """Find the bin before lifting anything, and park. Returns what stands in the way."""
        skills, tag = self._skills, self._context.journal.bin_tags[bin]
        if (
            self._views.parking != "unreachable"
            and skills.place.dock(tag, skills.go.costmap()) is None
        ):
            skills.approach.back_away()
            self._views.parking = None
            if not find_bin(skills, tag, self._context.is_late):
                return f"the bin {bin} was not found; put tag {tag} on it, facing open floor"
        return (
            None
            if self._views.park()
            else f"it is {self._views.parking}".replace("unreachable", "out of reach")
        )

    def _new_record(self, decision: str | None, decided_after: int, known: Known) -> Record:
        context, place = self._context, self._skills.senses.world.objects.place(self._track)
        return Record(
            kind=known.kind,
            readings=self._case.readings,
            decided_after=decided_after,
            decision=decision,
            label=known.kind,
            taught=None,
            consulted=None,
            cost=CostBreakdown(0.0, 0.0, 0.0),
            place=context.atlas.note(context.journal.last_number + 1, place),
        )

    def _journal(self, record: Record) -> Record:
        context, task = self._context, self._case.task
        if not record.number:
            record = scored(replace(record, readings=self._case.readings), task)
            context.pictures.save(context.journal.last_number + 1, self._views.pictures)
        record = context.journal.add_object(record, Trace(), task, context.learner_name)
        self._track.number = record.number
        return record
