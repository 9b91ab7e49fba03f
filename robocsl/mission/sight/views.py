"""The views of one object as measurements: what each costs, and how it is taken."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from robocsl.config.cameras import FRONT
from robocsl.config.hand import SONAR
from robocsl.decide.case import Reading, Value
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.task import START, Measurement, Task
from robocsl.errors import MeasurementError
from robocsl.perception.camera.features import load_encoder
from robocsl.perception.sonar import ahead
from robocsl.robot.cameras.frames import Picture
from robocsl.robot.computer import SLOWDOWN
from robocsl.skills.approach import Parking
from robocsl.skills.camera.look import VIEWS, travel_seconds
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import Record
from robocsl.world.objects import Track

FAR = "far"
"""The picture that was taken on the way, which costs no travel."""
ENCODER = "encoder"

_HEIGHT = "height"
_ASK_COST, _LATE_COST = 400.0, 500.0
_EMBEDDING_SECONDS = 0.056  # Measured.


def view_task(skills: SkillSet, deadline: float | None, error_cost: float) -> Task:
    """The task with no kinds yet, and no way from the start to the object."""
    look, encoder = skills.look, ((ENCODER, load_encoder().name),)
    places = {FAR: None} | {view: view if view in look.poses else "near" for view in VIEWS}
    measurements = tuple(
        Measurement(
            view,
            duration=fixed(SLOWDOWN * _EMBEDDING_SECONDS + (look.estimate(view) if place else 0)),
            place=place,
            parameters=encoder,
            is_picture=True,
        )
        for view, place in places.items()
    )
    if SONAR in look.poses:
        seconds = fixed(ahead.PINGS * skills.robot.spec.sonar.ping_time)
        measurements += (Measurement(SONAR, (_HEIGHT,), duration=seconds, place=SONAR),)
    travel = {
        (start, end): travel_seconds(skills.robot, a, b)
        for start, a in look.poses.items()
        for end, b in look.poses.items()
    }
    late = {} if deadline is None else {"deadline": deadline, "penalty": _LATE_COST}
    time_cost = TimeCost(scale=1.0, **late)  # type: ignore[arg-type]
    return Task(
        measurements, (), ErrorCost(error_cost), time_cost, ask_cost=_ASK_COST, travel=travel
    )


def with_approach(task: Task, seconds: float) -> Task:
    """The task for an object that takes so long to park at."""
    onward = {
        (START, end): seconds + s for (start, end), s in task.travel.items() if start == "near"
    }
    return replace(
        task, travel={**task.travel, **onward} if seconds < float("inf") else task.travel
    )


def reencoded(records: Sequence[Record], store: PictureStore) -> list[Record]:
    """The lessons and questions that another encoder saw, with vectors from their kept pictures."""
    encoder, changed = load_encoder(), []
    for record in (record for record in records if record.taught or record.is_open_question):
        names = {dict(reading.parameters).get(ENCODER) for reading in record.readings}
        if names - {encoder.name, None} and (pictures := store.load(record)):
            readings = tuple(
                replace(
                    r,
                    values={r.measurement: encoder.embed(picture)},
                    parameters=((ENCODER, encoder.name),),
                )
                if (picture := pictures.get(r.measurement)) is not None
                else r
                for r in record.readings
                if r.measurement in (*pictures, SONAR)
            )
            changed.append(replace(record, readings=readings, decided_after=len(readings)))
    return changed


class Views:
    """The source of one object's readings. It drives to the object when a view first needs that."""

    def __init__(self, skills: SkillSet, track: Track) -> None:
        self._skills, self._track = skills, track
        self.parking: Parking | None = None
        self.pictures: dict[str, Picture] = {}

    def park(self) -> bool:
        if self.parking is None:
            self._skills.look.forget()
            self.parking = self._skills.approach.run(self._track)
        return self.parking == "parked"

    def __call__(self, measurement: Measurement) -> Reading:
        robot, view = self._skills.robot, measurement.name
        began = arrived = robot.clock.now()
        values, failure = dict[str, Value](), None
        try:
            if view != FAR:
                self._travel(view)
                arrived = robot.clock.now()
            values = {_HEIGHT: ahead.height(robot)} if view == SONAR else {view: self._vector(view)}
        except MeasurementError as error:
            failure = str(error)
        seconds, travel = (round(end - began, 6) for end in (robot.clock.now(), arrived))
        return Reading(view, values, seconds, travel, failure)

    def _vector(self, view: str) -> tuple[float, ...]:
        picture = self._track.picture if view == FAR else self._skills.look.run(view)
        if picture is None:
            raise MeasurementError("it was not seen whole on the way")
        self.pictures[view] = picture
        embed = partial(load_encoder().embed, picture)
        return self._skills.robot.computer.run(embed, _EMBEDDING_SECONDS)

    def _travel(self, view: str) -> None:
        if not self.park():
            raise MeasurementError(f"the object is {self.parking}")
        self._skills.look.aim("near" if view == FRONT else view, view)
