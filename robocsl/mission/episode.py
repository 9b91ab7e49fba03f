"""One object, from its first reading to its bin."""

from dataclasses import replace
from operator import itemgetter

from robocsl.config.scene import ASK
from robocsl.decide.case import Case
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.learners.feature_costs import cheapest
from robocsl.decide.learners.oracle import Oracle
from robocsl.decide.loop import QueueReader, decide, take_extra_readings, teach
from robocsl.mission.context import Context
from robocsl.mission.scoring import scored
from robocsl.mission.supervision.retries import second_grasp
from robocsl.mission.supervision.supervisors import AskTeacher, Directive, Proposal, Supervisor
from robocsl.mission.supervision.training import trained, with_labels
from robocsl.mission.work import Visit
from robocsl.storage.records import UNFINISHED, Record

_MIN_READINGS_OF_A_QUESTION = 2
"""An answer teaches nothing without readings, and one is too few to find the look-alikes."""
_LIKELIEST_SHOWN = 3


class Episode:
    def __init__(self, context: Context, visit: Visit, waiting: QueueReader | None) -> None:
        self._context, self._visit, self._waiting = context, visit, waiting
        self._learner = visit.watched(context.training.learner)
        self._earlier = list(context.journal.records)
        self._is_told = isinstance(context.training.learner, Oracle)

    def run(self, supervisor: Supervisor, waited: float) -> Record | None:
        """None if there turns out to be nothing to do."""
        visit, is_taught = self._visit, isinstance(supervisor, AskTeacher)
        if visit.number is None:
            self._context.channel.say("Looking at something")
            record = self._decide(waited, is_taught)
            if record.skipped:
                return self._journal(record)
            if visit.is_new(record.readings, is_taught):
                known = visit.known()
                record = replace(record, kind=known.kind, label=known.label)
                return self._act(scored(record, visit.task), supervisor)
        return None if visit.number is None else self._go_back(visit.number)

    def _decide(self, waited: float, is_taught: bool) -> Record:
        visit = self._visit
        case, decision = self._measure_until_decided(Case(visit.task, elapsed=waited))
        decided_after = len(case.readings)
        wanted = () if self._is_told else visit.needed_anyway(decision, is_taught)
        if more := [m for m in wanted if m.name not in case.taken | case.failed]:
            for measurement in more:
                case = case.after(visit.measure(measurement))
            case, second = self._measure_until_decided(case)
            if second != decision:
                decision, decided_after = second, len(case.readings)
        self._case = case
        return Record(
            readings=case.readings,
            decided_after=decided_after,
            decision=None if visit.gone else decision,
            label=None,
            taught=None,
            consulted=None,
            cost=CostBreakdown(0.0, 0.0, 0.0),
            wait_seconds=waited,
            skipped=visit.gone,
        )

    def _measure_until_decided(self, case: Case) -> tuple[Case, str | None]:
        visit = self._visit
        if self._is_told:
            label = visit.known().lesson
            return case, label and visit.lesson(label)
        for measurement in visit.free_measurements():
            case = case.after(visit.measure(measurement))
        return decide(self._learner, visit.measure, case, self._waiting)

    def _act(self, record: Record, supervisor: Supervisor) -> Record:
        """Do as the supervisor directs. After a miss, the robot may look and choose again."""
        visit, fire = self._visit, self._context.lifecycle.fire
        label, latest = record.decision, self._case
        while True:
            fire("learn")
            directive, record = self._supervised(record, supervisor, label, latest)
            # The lesson and the intent are on the disk before anything is grasped.
            record = self._journal(visit.intend(record, directive.act_on))
            fire("grasp")
            if directive.act_on is None or record.grasp != UNFINISHED:
                break
            record = visit.deliver(record, directive.act_on)
            if record.grasp != "missed" or record.question or directive.consulted:
                break
            fire("look_again")
            label, latest = self._measure_again(record)
            if visit.gone:
                record = self._journal(replace(record, grasp="gone"))
                break
        if record.taught is None:
            trained(self._context.training.learner, [record])
        return record

    def _go_back(self, number: int) -> Record | None:
        """Do what an answer, or a delivery that was put off, still calls for."""
        journal, visit = self._context.journal, self._visit
        label = (record := journal.record(number)).settled_label
        if label is None or record.bin:
            return None
        if (record := visit.intend(replace(record, question=None), label)).grasp != UNFINISHED:
            return None
        journal.add_grasp(record)
        visit.note(record)
        return visit.deliver(record, label)

    def _supervised(
        self, record: Record, supervisor: Supervisor, label: str | None, latest: Case
    ) -> tuple[Directive, Record]:
        context, visit, began = self._context, self._visit, self._context.channel.now()
        beliefs, lesson = self._learner.beliefs(latest), visit.known().lesson
        directive = supervisor.rule(Proposal(label, beliefs, record, latest, self._earlier, lesson))
        seconds = round(context.channel.now() - began, 6)
        if directive.tries:
            visit.note_detour(self._case)
        if directive.taught is not None:
            taught = visit.lesson(directive.taught)
            directive = replace(directive, taught=taught, act_on=taught)
            self._teach(record.decision, taught)
        elif directive.question is not None and not (record.tries or directive.tries):
            self._read_for_a_question()
        is_shown = directive.question is not None or context.journal.labels_are_kinds
        return directive, replace(
            record,
            label=self._truth(record, directive),
            taught=directive.taught,
            consulted=directive.consulted,
            spot_check=directive.is_charged and record.decision is not None,
            question=directive.question,
            likeliest=self._likeliest(beliefs if directive.taught else None) if is_shown else (),
            tries=record.tries + directive.tries,
            trial_seconds=seconds if directive.tries else 0.0,
            disturbed=directive.disturbed,
        )

    def _truth(self, record: Record, directive: Directive) -> str | None:
        """What the decision is scored against."""
        known = self._visit.known().label
        if self._context.journal.labels_are_kinds:
            return known or directive.taught
        if directive.consulted != "trial":
            return directive.taught or known
        # More than one grasp may be right for an object that should be grasped.
        has_held = (record.decision, "held") in directive.tries
        is_right = has_held and self._visit.intend(record, known).grasp == UNFINISHED
        return record.decision if is_right else known or directive.taught

    def _teach(self, decision: str | None, label: str) -> None:
        training = self._context.training
        training.task = with_labels(training.task, [label])
        case = replace(self._case, task=with_labels(self._case.task, [label]))
        example, _ = teach(self._learner, self._visit.measure, case, decision, label, self._waiting)
        self._case = replace(self._case, readings=example.readings)

    def _read_for_a_question(self) -> None:
        """Take the readings to learn from now, since the robot will have left before the answer."""
        visit = self._visit
        case = take_extra_readings(
            self._learner, visit.measure, self._case, None, ASK, self._waiting
        )
        while len(case.taken) < _MIN_READINGS_OF_A_QUESTION and not visit.gone:
            if (measurement := cheapest(case)) is None:
                break
            case = case.after(visit.measure(measurement))
        self._case = case

    def _likeliest(self, beliefs: dict[str, float] | None) -> tuple[tuple[str, float], ...]:
        chances = self._learner.beliefs(self._case) if beliefs is None else beliefs
        ranked = sorted(chances.items(), key=itemgetter(1), reverse=True)[:_LIKELIEST_SHOWN]
        return tuple((label, round(chance, 3)) for label, chance in ranked)

    def _measure_again(self, record: Record) -> tuple[str | None, Case]:
        """The miss may have moved the object. Returns the next grasp, if any is worth making."""
        before = self._case
        self._visit.note_detour(before)
        fresh = Case(self._visit.task, place=before.place, elapsed=before.elapsed)
        fresh, label = self._measure_until_decided(fresh)
        self._case = replace(fresh, readings=before.readings + fresh.readings)
        if self._visit.intend(record, label).grasp != UNFINISHED:
            return None, fresh
        beliefs = self._learner.beliefs(fresh)
        return second_grasp(label, beliefs, record, fresh.task, self._earlier), fresh

    def _journal(self, record: Record) -> Record:
        context, task = self._context, self._visit.task
        record, trace = self._visit.stored(replace(record, readings=self._case.readings))
        record = context.journal.add_object(scored(record, task), trace, task, context.learner_name)
        self._visit.note(record)
        return record
