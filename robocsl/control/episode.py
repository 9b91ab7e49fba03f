"""The handling of one object, from its first reading to its bin."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter

from robocsl.config.scene import ASK, IGNORE
from robocsl.control.sensing_episode import SensingEpisode
from robocsl.decide.case import Case
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.learners.feature_costs import cheapest
from robocsl.decide.learners.oracle import Oracle
from robocsl.decide.loop import QueueReader, decide, take_extra_readings, teach
from robocsl.mission.scoring import scored
from robocsl.mission.supervision.supervisors import Directive, Proposal, Supervisor
from robocsl.mission.supervision.training import Training, trained, with_labels
from robocsl.mission.supervision.trial import slip_chance
from robocsl.perception.sightings import ObjectGoneError, Sighting
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.journal import Journal
from robocsl.storage.records import LEFT, UNFINISHED, Record

_MAX_ATTEMPTS, _MAX_ATTEMPTS_OF_ONE = 3, 2
"""How often the robot tries to grasp an object by itself: in all, and with any one grasp."""
_MIN_READINGS_OF_A_QUESTION = 2
"""An answer teaches nothing without readings, and one is too few to find the look-alikes."""
_LIKELIEST_SHOWN = 3
"""How many labels a question lists."""


@dataclass(frozen=True)
class Context:
    """What every episode of a run shares."""

    robot: Manipulator
    training: Training
    journal: Journal
    learner_name: str
    fire: Callable[[str], None]
    """Triggers a transition of the controller's state machine."""


class Episode:
    def __init__(self, context: Context, sighting: Sighting, waiting: QueueReader | None) -> None:
        self._context, self._robot, self._waiting = context, context.robot, waiting
        self._sighting, self._learner = sighting, context.training.learner
        self._earlier = list(context.journal.records)
        self._sensing = SensingEpisode(self._robot, self._learner, sighting)
        self._task = replace(context.training.task, travel=self._robot.face(sighting))

    def decide(self, waited: float) -> Record:
        """Measure until the learner decides. The record is `skipped` if the object has gone."""
        case = Case(self._task, elapsed=waited)
        self._case, decision = self._measure_until_decided(case)
        gone, sighting = self._sensing.gone, self._sighting
        record = Record(
            kind=None if gone else sighting.kind,
            readings=self._case.readings,
            decided_after=len(self._case.readings),
            decision=None if gone else decision,
            label=None if gone else sighting.label,
            taught=None,
            consulted=None,
            cost=CostBreakdown(0.0, 0.0, 0.0),
            wait_seconds=waited,
            skipped=gone,
        )
        return scored(record, self._task)

    def act(self, record: Record, supervisor: Supervisor) -> Record:
        """Do as the supervisor directs. A grasp that the robot chose alone may be retried."""
        fire, label, latest = self._context.fire, record.decision, self._case
        while True:
            fire("learn")
            directive, record = self._supervised(record, supervisor, label, latest)
            grasp = directive.act_on if directive.act_on in self._robot.scene.grasps else None
            if grasp is not None:
                record = replace(record, action=grasp, grasp=UNFINISHED)
            # An example is on the disk before anything is grasped.
            record = journalled = self.journal(record)
            fire("grasp")
            if grasp is None:
                break
            record = self._grasped(record, grasp, is_alone=directive.taught is None)
            if record.grasp != "missed" or directive.consulted:
                break
            fire("look_again")
            label, latest = self._measure_again(record)
            record = replace(record, readings=self._case.readings)
            if self._sensing.gone:
                record = replace(record, grasp="gone")
                break
        if record.tries != journalled.tries:
            record = self.journal(record)  # with the outcome of the last retry
        if record.taught is None:
            trained(self._learner, [record])
        return record

    def journal(self, record: Record) -> Record:
        context, sensing = self._context, self._sensing
        record = scored(
            replace(record, readings=sensing.for_storage(self._case.readings)), self._task
        )
        return context.journal.add_object(record, sensing.trace(), self._task, context.learner_name)

    def _measure_until_decided(self, case: Case) -> tuple[Case, str | None]:
        if isinstance(self._learner, Oracle):
            return case, self._sighting.label
        for measurement in self._robot.free_measurements:
            case = case.after(self._sensing.measure(measurement))
        if self._sighting.is_too_wide:
            return case, IGNORE
        return decide(self._sensing, self._sensing.measure, case, self._waiting)

    def _supervised(
        self, record: Record, supervisor: Supervisor, label: str | None, latest: Case
    ) -> tuple[Directive, Record]:
        robot, began = self._robot, self._robot.clock.now()
        beliefs = self._learner.beliefs(latest)
        directive = supervisor.rule(Proposal(label, beliefs, record, latest, self._earlier))
        record = replace(
            record,
            label=self._truth(record, directive),
            taught=directive.taught,
            consulted=directive.consulted,
            spot_check=directive.is_charged and record.decision is not None,
            question=directive.question,
            tries=record.tries + directive.tries,
            trial_seconds=robot.seconds_since(began) if directive.tries else 0.0,
            disturbed=directive.disturbed,
        )
        if directive.tries:
            self._sensing.note_detour(self._case)
        if directive.taught is not None:
            self._teach(record.decision, directive.taught)
        elif directive.question is not None:
            if not record.tries:
                self._read_for_a_question()
            record = replace(record, likeliest=self._likeliest())
        return directive, record

    def _truth(self, record: Record, directive: Directive) -> str | None:
        """What the decision is scored against."""
        known = self._sighting.label
        if directive.consulted != "trial":
            return directive.taught or known
        has_held = (record.decision, "held") in directive.tries
        # More than one grasp may be right for an object that should be grasped.
        is_right = has_held and known in self._robot.scene.grasps
        return record.decision if is_right else known or directive.taught

    def _teach(self, decision: str | None, label: str) -> None:
        training, sensing = self._context.training, self._sensing
        training.task = with_labels(training.task, [label])
        case = replace(self._case, task=with_labels(self._task, [label]))
        example, _ = teach(sensing, sensing.measure, case, decision, label, self._waiting)
        self._case = replace(self._case, readings=example.readings)

    def _read_for_a_question(self) -> None:
        """Take the readings to learn from now, since the robot will have left before the answer."""
        sensing = self._sensing
        case = take_extra_readings(sensing, sensing.measure, self._case, None, ASK, self._waiting)
        while len(case.taken) < _MIN_READINGS_OF_A_QUESTION and not sensing.gone:
            if (measurement := cheapest(case)) is None:
                break
            case = case.after(sensing.measure(measurement))
        self._case = case

    def _likeliest(self) -> tuple[tuple[str, float], ...]:
        beliefs = self._learner.beliefs(self._case)
        ranked = sorted(beliefs.items(), key=itemgetter(1), reverse=True)[:_LIKELIEST_SHOWN]
        return tuple((label, round(chance, 3)) for label, chance in ranked)

    def _grasped(self, record: Record, grasp: str, is_alone: bool) -> Record:
        robot, began = self._robot, self._robot.clock.now()
        try:
            outcome: str = "gone" if self._sensing.gone else robot.grasp(grasp)
        except ObjectGoneError:
            outcome = "gone"
        is_try = is_alone and record.consulted != "trial" and (outcome == "missed" or record.tries)
        return replace(
            record,
            action=LEFT if self._sensing.gone else grasp,
            grasp=outcome,
            grasp_seconds=round(record.grasp_seconds + robot.seconds_since(began), 6),
            bin=robot.delivered_to,
            tries=(*record.tries, (grasp, outcome)) if is_try else record.tries,
        )

    def _measure_again(self, record: Record) -> tuple[str | None, Case]:
        """Measure and decide again, since the miss may have moved the object. Returns the next
        grasp.
        """
        before = self._case
        self._sensing.note_detour(before)
        fresh = Case(self._task, place=before.place, elapsed=before.elapsed)
        fresh, label = self._measure_until_decided(fresh)
        self._case = replace(fresh, readings=before.readings + fresh.readings)
        misses = record.failed
        if label not in self._robot.scene.grasps or len(misses) >= _MAX_ATTEMPTS:
            return None, fresh
        if label in misses and not self._is_worth_retrying(label, misses.count(label), fresh):
            return None, fresh
        return label, fresh

    def _is_worth_retrying(self, label: str, misses: int, case: Case) -> bool:
        """Whether the expected cost of an error, after one miss, is still below that of asking.

        By Bayes' rule, P(wrong | miss) = (1 - p) / (1 - p + p * slip), where p is the learner's
        belief: the right grasp misses only by slipping, and a wrong one always does.
        """
        chance, task = self._learner.beliefs(case).get(label, 0.0), self._task
        wrong = (1 - chance) / (1 - chance + chance * slip_chance(self._earlier))
        risk = wrong * task.error_cost.default
        return misses < _MAX_ATTEMPTS_OF_ONE and risk <= (task.ask_cost or 0.0)
