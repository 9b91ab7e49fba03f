"""What teleop can do: measure an object, try grasps, teach its label and save poses."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from robocsl.config.calibration import CalibrationStore
from robocsl.decide.case import Reading
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.learners.registry import DEFAULT_LEARNER, make_learner
from robocsl.decide.task import Task
from robocsl.errors import InputError, RobocslError
from robocsl.mission.scene.sensing import SensingEpisode
from robocsl.mission.scene.visit import task_of
from robocsl.mission.teleop.jogging import Jogger
from robocsl.perception.procedures.summaries import in_words
from robocsl.perception.sightings import Sighting
from robocsl.robot.interfaces import Joints, SonarError
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record

_RECENT_PINGS = 56
"""How many ranges are kept for the screen's live sonar trace."""
_UNUSED_LEARNER = "ibl"
"""A sensing episode needs a learner, which decides nothing here. This one loads fastest."""


@dataclass
class CurrentObject:
    """The object that the operator is working on, and its readings so far."""

    sighting: Sighting
    seen_from: Pose
    """The odometry when it was sighted."""
    episode: SensingEpisode
    task: Task
    readings: list[Reading] = field(default_factory=list)
    is_located: bool = True
    """False once a stop has interrupted a motion, which leaves the object's position unknown."""
    is_taught: bool = False


class Teleop:
    """A robot under manual control. `open_journal` is None if examples cannot be saved."""

    def __init__(
        self,
        robot: Manipulator,
        store: CalibrationStore,
        open_journal: Callable[[], Journal] | None,
    ) -> None:
        self.robot, self.store, self.jogger = robot, store, Jogger(robot)
        self.current: CurrentObject | None = None
        self.recent_ranges: deque[float | None] = deque(maxlen=_RECENT_PINGS)
        self.sonar_fault: str | None = None
        self._open_journal = open_journal
        self._is_facing = False
        self.read_sensors()

    def read_sensors(self) -> None:
        """Read the joints, the grip and the sonar. Nothing moves."""
        limiter = self.robot.limiter
        self.joints, self.is_holding = limiter.joints(), limiter.is_holding()
        try:
            self.recent_ranges.append(limiter.ping() if self.robot.spec.has_sonar else None)
            self.sonar_fault = None
        except SonarError as fault:
            self.sonar_fault = str(fault)

    def survey_sensors(self) -> dict[str, str]:
        """Read every sensor once, and describe what it gave or why it failed."""
        limiter, found = self.robot.limiter, {}
        for name in limiter.sensors:
            try:
                found[name] = in_words(limiter.start_reading(name)())
            except RobocslError as error:
                found[name] = str(error)
        return found

    def jog(self, step: Callable[[Jogger], None]) -> None:
        self._is_facing = False
        step(self.jogger)

    def stop(self, was_moving: bool) -> None:
        self.robot.limiter.stop("stopped by the operator")
        self.jogger.forget_goal()
        if was_moving and self.current:
            self.current.is_located = False

    def select_object(self, sighting: Sighting) -> None:
        robot = self.robot
        task = replace(task_of(robot), travel=robot.face(sighting))
        episode = SensingEpisode(robot, make_learner(_UNUSED_LEARNER), sighting)
        self.current = CurrentObject(sighting, robot.travel.odometry, episode, task)
        self._is_facing = False

    def sighting(self) -> Sighting | None:
        """Return the object's position relative to the base as it now stands, if that is known."""
        if self.current is None or not self.current.is_located:
            return None
        original = self.current.sighting
        here = self.robot.travel.odometry.seen_from(self.current.seen_from)
        obstacles = tuple(obstacle.seen_from(here) for obstacle in original.obstacles)
        return Sighting(original.target.seen_from(here), obstacles)

    def viewpoints(self, procedure: str) -> dict[str, float]:
        """Return the travel time in seconds to each reachable viewpoint, nearest first."""
        sighting = self.require_sighting()
        if not self._is_facing:
            self.robot.face(sighting)
        travel_times = {
            sensing.viewpoint.name: seconds
            for sensing in self.robot.sensing.values()
            if sensing.procedure_name == procedure
            and (seconds := self.robot.travel.seconds(sensing.viewpoint)) is not None
        }
        if not travel_times:
            raise InputError(f"{procedure} has no reachable viewpoint for an object there")
        return dict(sorted(travel_times.items(), key=lambda item: item[1]))

    def measure(self, name: str) -> Reading:
        current = self._face_object()
        reading = current.episode.measure(current.task.by_name[name])
        current.readings.append(reading)
        if self.robot.sensing[name].needs.hand:
            self.jogger.opening = None
        return reading

    def try_grasp(self, name: str) -> str:
        self._face_object()
        self.jogger.opening = None
        return self.robot.try_grasp(name)

    def teach(self, label: str) -> int:
        """Save the readings as an example, and return its number in the journal."""
        current = self.current
        if current is None or all(reading.failure for reading in current.readings):
            raise InputError("an example needs a reading; press p to take one")
        if current.is_taught:
            raise InputError(
                "this object is already taught; change its label with `robocsl correct`"
            )
        if self._open_journal is None:
            raise InputError("a simulated robot keeps examples only with --state DIR")
        readings = tuple(current.readings)
        seconds = sum(reading.seconds for reading in readings)
        record = Record(
            readings=readings,
            decided_after=0,
            decision=None,
            label=label,
            taught=label,
            consulted="teleop",
            cost=CostBreakdown(0.0, 0.0, float(current.task.time_cost(seconds))),
        )
        with closing(self._open_journal()) as journal:
            learner = journal.learner or DEFAULT_LEARNER
            journal.add_object(record, current.episode.trace(), current.task, learner)
            current.is_taught = True
            return journal.last_number

    def save_pose(self, name: str) -> None:
        self.store.save_pose(name, self.robot.limiter.joints_as_goal())

    def go_to_pose(self, name: str | None) -> None:
        """Move the arm to a saved pose, or to its rest pose if `name` is None."""
        self.jogger.forget_goal()
        self._is_facing = False
        if name is None:
            self.robot.rest_arm()
        else:
            self.robot.limiter.move(Joints(*self.store.poses()[name]))

    def require_sighting(self) -> Sighting:
        if (sighting := self.sighting()) is None:
            raise InputError("press n first, to say where the object is")
        return sighting

    def _face_object(self) -> CurrentObject:
        sighting = self.require_sighting()
        assert self.current is not None
        self.jogger.forget_goal()
        if not self._is_facing:
            self.robot.face(sighting)
            self.robot.rest_arm()
            self._is_facing = True
        return self.current
