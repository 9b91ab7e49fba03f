"""The control loop: locate, sense and decide, be taught, journal, grasp."""

import logging
from dataclasses import replace

from robocsl.control.lifecycle import Lifecycle, State
from robocsl.control.trial import Trial
from robocsl.control.visit import Visit
from robocsl.core.case import Case
from robocsl.core.costs import Bill, ErrorCost, TimeCost
from robocsl.core.errors import HardwareError
from robocsl.core.loop import Learner, TrialLearner, Waiting, bill, decide, teach
from robocsl.core.task import Task
from robocsl.files.journal import Journal
from robocsl.files.records import Record, usable
from robocsl.learn.registry import LEARNERS
from robocsl.robot.robot import Robot
from robocsl.robot.surroundings import Locator, ObjectGoneError, Teacher, Verdict

_LOG = logging.getLogger(__name__)


class Controller:
    """With a journal, the learner is first taught everything in it."""

    def __init__(
        self,
        robot: Robot,
        learner: Learner,
        locator: Locator,
        teacher: Teacher | Trial,
        journal: Journal | None = None,
    ) -> None:
        self.robot = robot
        self.learner = learner
        self.lifecycle = Lifecycle()
        self.task = task_of(robot)
        """The terms that every object shares. Each gets its own travel times."""
        self.examples_seen = 0
        self.objects_met = 0
        """Also the latest object's number in the journal."""
        self._locator = locator
        self._teacher = teacher
        self._journal = journal
        if journal is not None:
            self._replay(journal)

    def handle_next(self, waited: float = 0.0, waiting: Waiting | None = None) -> Record | None:
        """Deal with one object that has `waited` already, or give None if there is none.

        Any exception, Ctrl-C included, stops the robot until `reset`.
        """
        if self.lifecycle.state is State.STOPPED:
            raise HardwareError(f"the robot is stopped ({self.robot.gate.stopped_by}); reset it")
        try:
            return self._handle_next(waited, waiting)
        except BaseException as error:
            self.robot.gate.stop(str(error) or type(error).__name__)
            self.lifecycle.fire("stop")
            raise

    def reset(self) -> None:
        """Release a stop. Nothing moves until the next object is asked for."""
        self.lifecycle.fire("reset")
        self.robot.gate.reset()

    def _handle_next(self, waited: float, waiting: Waiting | None) -> Record | None:
        robot, fire = self.robot, self.lifecycle.fire
        if self.lifecycle.state is State.CONNECTED:
            robot.rest_arm()
            fire("enable")

        fire("locate")
        sighting = self._locator.locate()
        if sighting is None:
            fire("find_nothing")
            return None

        fire("sense")
        visit = Visit(robot, self.learner, sighting)
        task = replace(self.task, travel=robot.face(sighting))
        case, decision = decide(visit, visit.measure, Case(task, elapsed=waited), waiting)
        if visit.gone:
            record = _unlabelled(replace(case, readings=visit.trusted(case.readings)), None, waited)
            record = replace(record, skipped=visit.gone, bill=replace(record.bill, error=0.0))
            self._keep(record, visit, task)
            fire("skip")
            return record

        fire("learn")
        record = self._judged(case, _unlabelled(case, decision, waited))
        record = self._taught(case, record, visit, waiting)
        self._keep(record, visit, task)

        fire("grasp")
        began = robot.clock.now()
        outcome = "gone" if visit.gone else self._grasp(record.taught or record.held)
        record = replace(record, grasp=outcome, grasp_seconds=robot.seconds_since(began))
        if self._journal is not None:
            self._journal.add_grasp(outcome, record.grasp_seconds)
        if isinstance(self._teacher, Trial):
            self._teacher.remember(record)
        fire("finish")
        return record

    def _judged(self, case: Case, record: Record) -> Record:
        """Get the label, and score the decision."""
        teacher, robot, decision = self._teacher, self.robot, record.decision
        if isinstance(teacher, Trial):
            began = robot.clock.now()
            found = teacher.find(robot, self.learner, case, decision)
            record = replace(record, tries=found.tries, disturbed=found.disturbed)
            record = replace(record, taught=found.label, trial_seconds=robot.seconds_since(began))
            verdict = teacher.truth.judge(decision) if teacher.truth else Verdict(None)
            if decision and decision == record.held and verdict.label in robot.scene.grasps:
                verdict = replace(verdict, label=decision)  # more than one grasp may be right
        else:
            verdict = teacher.judge(decision)
            record = replace(record, taught=verdict.label)
        record = replace(record, kind=verdict.kind, label=verdict.label or record.taught)
        if record.label is not None:
            error = bill(case, decision, record.label).error
        else:
            error = case.task.error_cost.default if record.is_wrong else record.bill.error
        return replace(record, bill=replace(record.bill, error=error))

    def _taught(self, case: Case, record: Record, visit: Visit, waiting: Waiting | None) -> Record:
        """Give the learner its lesson, and the further readings that it wants."""
        if record.taught is None:
            self._learn_miss(record)
            return record
        case = replace(case, task=replace(case.task, labels=self._know(record.taught)))
        if record.tries:
            visit.note_detour(case)
        example, due = teach(visit, visit.measure, case, record.decision, record.taught, waiting)
        due = replace(due, error=record.bill.error)
        return replace(record, readings=visit.trusted(example.readings), bill=due)

    def _learn_miss(self, record: Record) -> None:
        if record.miss and isinstance(self.learner, TrialLearner):
            self.learner.learn_miss(record.miss)

    def _keep(self, record: Record, visit: Visit, task: Task) -> None:
        if self._journal is not None:
            self._journal.add_object(record, visit.trace(), task, _name_of(self.learner))
        self.objects_met += 1
        self.examples_seen += record.taught is not None

    def _grasp(self, label: str | None) -> str:
        if label not in self.robot.scene.grasps:
            return "left"
        try:
            return self.robot.grasp(label)
        except ObjectGoneError:
            return "gone"

    def _know(self, label: str) -> tuple[str, ...]:
        """A class that the scene lacks can be decided from now on, though not grasped."""
        if label not in self.task.labels:
            self.task = replace(self.task, labels=(*self.task.labels, label))
        return self.task.labels

    def _replay(self, journal: Journal) -> None:
        """Readings that this scene cannot take stay in the journal, but are not taught."""
        self.objects_met = journal.last_number
        for record in usable(journal.records, self.task):
            if record.example is not None:
                self._know(record.example.label)
                self.learner.learn(record.example)
                self.examples_seen += 1
            self._learn_miss(record)
            if isinstance(self._teacher, Trial):
                self._teacher.remember(record)
        if unknown := self.task.labels[len(self.robot.scene.labels) :]:
            names = ", ".join(map(repr, unknown))
            _LOG.warning("Warning: this scene has no grasp for %s; such objects are left", names)


def _unlabelled(case: Case, decision: str | None, waited: float) -> Record:
    """The record as it stands at the decision, with the cost of asking but not of erring."""
    time_cost = case.task.time_cost
    due = bill(case, decision, decision or "")
    return Record(
        readings=case.readings,
        decided_after=len(case.readings),
        decision=decision,
        label=None,
        taught=None,
        bill=Bill(0.0 if decision else due.error, due.price, due.time),
        is_late=bool(time_cost.penalty) and case.elapsed > time_cost.deadline + 1e-9,
        wait_seconds=waited,
    )


def _name_of(learner: Learner) -> str:
    kind = type(learner).__name__
    return next((name for name, (_, known) in LEARNERS.items() if known == kind), kind)


def task_of(robot: Robot) -> Task:
    costs = robot.scene.costs
    time_cost = TimeCost(scale=costs.second)
    if costs.deadline is not None:
        time_cost = replace(time_cost, deadline=costs.deadline, penalty=costs.late)
    error_cost = ErrorCost(costs.error, costs.errors)
    return Task(robot.measurements, robot.scene.labels, error_cost, time_cost, ask_cost=costs.ask)
