"""The control loop: locate, measure and decide, consult the supervisor, journal, grasp."""

import logging
from collections.abc import Callable
from dataclasses import replace

from robocsl.control.episode import Context, Episode
from robocsl.decide.loop import Learner, QueueReader
from robocsl.decide.task import Task
from robocsl.errors import HardwareError
from robocsl.mission.channel import Channel
from robocsl.mission.lifecycle import ControllerState, Lifecycle
from robocsl.mission.supervision.supervisors import Supervisor
from robocsl.mission.supervision.training import Training
from robocsl.perception.sightings import Locator, ObjectGoneError, Sighting
from robocsl.robot.interfaces import Hardware
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.journal import Journal
from robocsl.storage.records import UNFINISHED, Record
from robocsl.storage.status import StatusFile

_LOG = logging.getLogger(__name__)


class Controller:
    """Handles one object at a time. Its learner is first taught every example in the journal."""

    def __init__(
        self,
        robot: Manipulator,
        new_learner: Callable[[], Learner],
        learner_name: str,
        journal: Journal,
        status: StatusFile | None = None,
    ) -> None:
        self.robot, self.journal = robot, journal
        self.lifecycle = Lifecycle()
        self.channel = Channel(robot.limiter, robot.clock, journal, status)
        self.training = Training(new_learner, journal, task_of(robot))
        self._context = Context(robot, self.training, journal, learner_name, self.lifecycle.fire)
        if unknown := self.training.task.labels[len(robot.scene.labels) :]:
            names = ", ".join(map(repr, unknown))
            _LOG.warning("Warning: this scene has no grasp for %s; such objects are left", names)

    def handle_next(
        self,
        locator: Locator,
        supervisor: Supervisor,
        waited: float = 0.0,
        waiting: QueueReader | None = None,
    ) -> Record | None:
        """Handle one object that has already `waited` so many seconds. None if there is no object.

        Any exception, Ctrl-C included, stops the robot until `reset`.
        """
        self.robot.limiter.require_running()
        try:
            return self._handle_next(locator, supervisor, waited, waiting)
        except BaseException as error:
            self.robot.limiter.stop(str(error) or type(error).__name__)
            self.lifecycle.fire("stop")
            raise

    def reset(self, hardware: Hardware | None = None) -> None:
        """Release a stop. Nothing moves until the next object is asked for."""
        self.lifecycle.fire("stop")
        self.lifecycle.fire("reset")
        self.robot.reset(hardware)

    def _handle_next(
        self, locator: Locator, supervisor: Supervisor, waited: float, waiting: QueueReader | None
    ) -> Record | None:
        channel, fire = self.channel, self.lifecycle.fire
        channel.checkpoint()
        if self.lifecycle.state is ControllerState.CONNECTED:
            self._deliver_held_object()
            self.robot.rest_arm()
            fire("enable")

        began = channel.now()
        fire("locate")
        sighting = locator.locate()
        if sighting is None:
            fire("find_nothing")
            return None
        channel.checkpoint()
        self.training.catch_up()

        fire("sense")
        if sighting.revisit is not None:
            record = self._revisit(sighting, *sighting.revisit)
            self.journal.add_grasp(record)
            fire("finish")
            return replace(record, cycle_seconds=round(channel.now() - began, 6))
        episode = Episode(self._context, sighting, waiting)
        record = episode.decide(waited)
        if not record.skipped:
            record = episode.act(record, supervisor)
        self.robot.finish_looking()
        record = replace(record, cycle_seconds=round(channel.now() - began, 6))
        if record.skipped:
            record = episode.journal(record)
        else:
            self.journal.add_grasp(record)
        fire("finish")
        return record

    def _revisit(self, sighting: Sighting, number: int, grasp: str) -> Record:
        """Grasp an object whose label was settled after the robot had left it."""
        robot, began = self.robot, self.robot.clock.now()
        record = replace(self.journal.record(number), action=grasp, grasp=UNFINISHED)
        robot.face(sighting)
        self.journal.add_grasp(record)
        try:
            outcome: str = robot.grasp(grasp)
        except ObjectGoneError:
            outcome = "gone"
        seconds = record.grasp_seconds + robot.seconds_since(began)
        return replace(record, grasp=outcome, grasp_seconds=seconds, bin=robot.delivered_to)

    def _deliver_held_object(self) -> None:
        """A stop keeps the grip, so the last object may still be held. If so, deliver it."""
        robot, records = self.robot, self.journal.records
        if not robot.limiter.is_holding():
            return
        # In a room, the robot may have gone back for an earlier object.
        recent = reversed(records if robot.scene.room else records[-1:])
        if last := next((record for record in recent if record.grasp == UNFINISHED), None):
            _LOG.warning("Warning: object %d is still in the jaw", last.number)
            if last.action in robot.scene.grasps and robot.deliver_held(last.action):
                self.journal.add_grasp(replace(last, grasp="held", bin=robot.delivered_to))
                return
        raise HardwareError(
            "the jaw is still holding something; take it out, or open the jaw with `robocsl teleop`"
        )


def task_of(robot: Manipulator) -> Task:
    """The task that all objects share. Each object adds its own travel times."""
    costs, labels = robot.scene.costs, robot.scene.labels
    error_cost, time_cost = costs.error_cost.build(labels), costs.time_cost.build()
    return Task(robot.measurements, labels, error_cost, time_cost, ask_cost=costs.ask)
