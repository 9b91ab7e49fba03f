"""The control loop: locate, sense and decide, be taught, journal, grasp."""

from dataclasses import dataclass, replace

from robocsl.control.lifecycle import Lifecycle, State
from robocsl.core.case import Case
from robocsl.core.costs import Bill, ErrorCost, TimeCost
from robocsl.core.errors import HardwareError, InputError
from robocsl.core.loop import Example, Learner, Waiting, decide, teach
from robocsl.core.task import Task
from robocsl.files.journal import Journal
from robocsl.robot.robot import Outcome, Robot
from robocsl.robot.surroundings import Locator, Teacher


@dataclass(frozen=True)
class Record:
    """What happened to one object."""

    kind: str | None
    example: Example
    bill: Bill
    decided_after: int
    """How many of the readings came before the decision; the rest were for learning."""
    is_late: bool
    grasp: Outcome
    grasp_seconds: float

    @property
    def sensing_seconds(self) -> float:
        return round(sum(reading.seconds for reading in self.example.readings), 6)

    @property
    def asked(self) -> bool:
        return self.example.decision is None

    @property
    def is_wrong(self) -> bool:
        return self.example.decision not in (None, self.example.label)


class Controller:
    """With a journal, the learner is first taught everything in it."""

    def __init__(
        self,
        robot: Robot,
        learner: Learner,
        locator: Locator,
        teacher: Teacher,
        journal: Journal | None = None,
    ) -> None:
        self.robot = robot
        self.learner = learner
        self.lifecycle = Lifecycle()
        self.task = _task(robot)
        """The terms that every object shares. Each gets its own travel times."""
        self.examples_seen = 0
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
        case = Case(replace(self.task, travel=robot.face(sighting)), elapsed=waited)
        case, decision = decide(self.learner, robot.measure, case, waiting)

        fire("learn")
        verdict = self._teacher.judge(decision)
        example, bill = teach(self.learner, robot.measure, case, decision, verdict.label, waiting)
        decided_after = len(case.readings)
        if self._journal is not None:
            self._journal.add_lesson(
                example,
                robot.pings,
                kind=verdict.kind,
                decided_after=decided_after,
                cost=bill.total,
            )
        self.examples_seen += 1

        fire("grasp")
        began = robot.clock.now()
        outcome = robot.grasp(verdict.label)
        seconds = robot.seconds_since(began)
        if self._journal is not None:
            self._journal.add_grasp(verdict.label, outcome, seconds)

        fire("finish")
        deadline = robot.scene.costs.deadline
        is_late = deadline is not None and case.elapsed > deadline
        return Record(verdict.kind, example, bill, decided_after, is_late, outcome, seconds)

    def _replay(self, journal: Journal) -> None:
        """Readings that this scene cannot take stay in the journal, but are not taught."""
        features = {m.name: set(m.features) for m in self.task.measurements}
        for example in journal.examples:
            if example.label not in self.task.labels:
                raise InputError(
                    f"{journal.path} has lessons on {example.label!r}, which this scene has no "
                    "grasp for; use the scene that it was learned in, or another folder"
                )
            usable = tuple(
                reading
                for reading in example.readings
                if reading.measurement in features
                and (reading.failure or set(reading.values) == features[reading.measurement])
            )
            self.learner.learn(replace(example, readings=usable))
            self.examples_seen += 1


def _task(robot: Robot) -> Task:
    costs = robot.scene.costs
    time_cost = TimeCost(scale=costs.second)
    if costs.deadline is not None:
        time_cost = replace(time_cost, deadline=costs.deadline, penalty=costs.late)
    error_cost = ErrorCost(costs.error, costs.errors)
    return Task(robot.measurements, robot.scene.labels, error_cost, time_cost, ask_cost=costs.ask)
