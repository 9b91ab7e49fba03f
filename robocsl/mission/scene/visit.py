"""One object, for a robot with a scene: the scene's procedures, and its named grasps."""

from collections.abc import Sequence
from dataclasses import replace

from robocsl.decide.case import Case, Reading
from robocsl.decide.loop import Learner
from robocsl.decide.task import Measurement, Task
from robocsl.errors import HardwareError
from robocsl.mission.context import Context
from robocsl.mission.scene.sensing import SensingEpisode
from robocsl.mission.work import Truth, Visit
from robocsl.perception.sightings import ObjectGoneError, Sighting
from robocsl.skills.scene.delivering import missing_bin
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.records import LEFT, UNFINISHED, Record, Trace


class SceneVisit(Visit):
    def __init__(self, context: Context, robot: Manipulator, sighting: Sighting) -> None:
        self._context, self._robot, self._sighting = context, robot, sighting
        self._sensing = SensingEpisode(robot, context.training.learner, sighting)
        self.task = replace(context.training.task, travel=robot.face(sighting))

    @property
    def gone(self) -> str | None:
        return self._sensing.gone

    def measure(self, measurement: Measurement) -> Reading:
        return self._sensing.measure(measurement)

    def watched(self, learner: Learner) -> Learner:
        return self._sensing

    def free_measurements(self) -> Sequence[Measurement]:
        return self._robot.free_measurements

    def known(self) -> Truth:
        return Truth(self._sighting.kind, self._sighting.label, self._sighting.label)

    def note_detour(self, case: Case) -> None:
        self._sensing.note_detour(case)

    def stored(self, record: Record) -> tuple[Record, Trace]:
        readings = self._sensing.for_storage(record.readings)
        return replace(record, readings=readings), self._sensing.trace()

    def intend(self, record: Record, label: str | None) -> Record:
        is_grasp = label is not None and label in self._robot.scene.grasps
        return replace(record, action=label, grasp=UNFINISHED) if label and is_grasp else record

    def deliver(self, record: Record, label: str) -> Record:
        robot, began = self._robot, self._robot.clock.now()
        self._context.channel.say(f"Picking it up by {label}")
        try:
            outcome: str = "gone" if self.gone else robot.grasp(label)
        except ObjectGoneError:
            outcome = "gone"
        is_alone = record.taught is None and record.consulted != "trial"
        is_try = is_alone and (outcome == "missed" or record.tries)
        record = replace(
            record,
            action=LEFT if self.gone else label,
            grasp=outcome,
            grasp_seconds=round(record.grasp_seconds + robot.seconds_since(began), 6),
            tries=(*record.tries, (label, outcome)) if is_try else record.tries,
        )
        return with_delivery(record, robot, self._context)

    def finish(self, record: Record | None) -> None:
        self._robot.finish_looking()


def with_delivery(record: Record, robot: Manipulator, context: Context) -> Record:
    """The record with where the object went. If no bin was there, the next would be lost too."""
    name = robot.scene.bin_for(record.action)
    if robot.delivery in ("unchecked", "no bin"):
        record = replace(record, unconfirmed=name)
    if robot.delivery == "no bin" and name is not None:
        context.journal.add_grasp(record)
        raise HardwareError(
            f"{missing_bin(robot.scene.all_bins[name], robot.scene.room is not None)}, where it "
            f"has let go of object {record.number}; look for that on the floor"
        )
    return replace(record, bin=name) if robot.delivery == "binned" else record


def task_of(robot: Manipulator) -> Task:
    """The task that all objects share. Each object adds its own travel times."""
    costs, labels = robot.scene.costs, robot.scene.labels
    error_cost = costs.error_cost.build(labels)
    return Task(robot.measurements, labels, error_cost, costs.time_cost.build(), ask_cost=costs.ask)
