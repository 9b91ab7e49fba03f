"""Turns an object that the owner picks up and bins by hand into a lesson about its kind and bin."""

from contextlib import suppress

import numpy as np

from robocsl.config.cameras import FRONT
from robocsl.decide.case import Case
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.task import Task
from robocsl.errors import InputError, MeasurementError
from robocsl.mission.kinds import kind_named, set_destination
from robocsl.mission.sight.views import Views
from robocsl.mission.supervision.training import with_labels
from robocsl.perception.camera.tags import find_tags
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.look import VIEWS
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.skills.camera.viewpoints import STANDOFF
from robocsl.storage.journal import Journal
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import Record, Trace
from robocsl.world.objects import Track

_FEWEST_VIEWS = 2
_GLANCE_SECONDS = 0.5


class Demonstration:
    """The views are those of a run, so that the learner can compare the two. Only the arm moves."""

    def __init__(
        self, skills: SkillSet, journal: Journal, task: Task, pictures: PictureStore, learner: str
    ) -> None:
        self._skills, self.journal, self._task = skills, journal, task
        self._pictures, self._learner = pictures, learner
        self._seen: tuple[Case, Views] | None = None
        self._glanced_at = -np.inf
        self.bin: str | None = None
        """The nearest that was last seen while the object was carried."""

    @property
    def has_views(self) -> bool:
        return self._seen is not None

    def look(self) -> int:
        """Photograph what lies ahead, and return in how many views it was seen."""
        self._seen = self.bin = None
        self._skills.look.forget()
        views = Views(self._skills, Track(0, Pose(STANDOFF, 0), 0.0, STANDOFF, None, 0.0))
        views.parking, case = "parked", Case(self._task)
        for view in VIEWS:
            case = case.after(views(self._task.by_name[view]))
        if len(views.pictures) < _FEWEST_VIEWS:
            failure = next(reading.failure for reading in case.readings if reading.failure)
            raise InputError(
                f"{failure}; stop with it {STANDOFF * 100:.0f} cm ahead of the base's centre"
            )
        self._seen = case, views
        return len(views.pictures)

    def watch_for_the_bin(self) -> None:
        """Call this often during the carry. It takes the newest frame, and so does not wait."""
        robot = self._skills.robot
        if self._seen is None or robot.clock.now() < self._glanced_at + _GLANCE_SECONDS:
            return
        self._glanced_at = robot.clock.now()
        names = {tag: name for name, tag in self.journal.bin_tags.items()}
        with suppress(MeasurementError):
            picture, time = robot.cameras[FRONT].read(self._glanced_at - 2 * _GLANCE_SECONDS)
            unplaced = robot.limiter.joints(), np.eye(4), robot.odometry
            frame = Frame(FRONT, picture, time, robot.calibration.lenses[FRONT], *unplaced)
            seen = [each for each in find_tags(frame) if each.tag in names]
            if seen:
                self.bin = names[max(seen, key=lambda each: np.ptp(each.pixels[:, 1])).tag]

    def teach(self, name: str, goes_in: str) -> Record:
        """The record names no bin, since the robot cannot vouch for where the object went."""
        assert self._seen is not None
        (case, views), journal = self._seen, self.journal
        set_destination(journal, kind := kind_named(name, journal), goes_in)
        record = Record(
            readings=case.readings,
            decided_after=0,
            decision=None,
            label=kind,
            taught=kind,
            consulted="teleop",
            cost=CostBreakdown(0.0, 0.0, float(self._task.time_cost(case.elapsed))),
        )
        self._task, self._seen = with_labels(self._task, [kind]), None
        self._pictures.save(journal.last_number + 1, views.pictures)
        return journal.add_object(record, Trace(), self._task, self._learner)
