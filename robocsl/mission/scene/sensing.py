"""Passes one object's readings between the robot and the learner, and records them."""

import math
from dataclasses import replace

from robocsl.decide.case import Case, MeasuredPose, Ping, Reading
from robocsl.decide.loop import ASK, Decision, Example, Learner
from robocsl.decide.task import START, Measurement
from robocsl.perception.procedures.summaries import for_journal
from robocsl.perception.sightings import ObjectGoneError, Sighting
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.records import Trace, Triple

_MAX_SENSED = 20
"""The journal keeps this many of a reading's values from sensors other than the sonar."""


class SensingEpisode:
    """Wraps both the learner and the source of readings, to notice an object that has gone.

    The robot checks for the object on arriving at each viewpoint. But the object may go later, and
    "no echo" is also a valid reading. So if the last reading had no echo, an earlier one is
    repeated before the learner may finish.
    """

    def __init__(self, robot: Manipulator, learner: Learner, sighting: Sighting) -> None:
        self.gone: str | None = None
        self._robot, self._learner, self._sighting = robot, learner, sighting
        self._queues: list[tuple[int, float]] = []
        self._stands: list[Triple | None] = []
        self._pings: list[tuple[Ping, ...]] = []
        self._poses: list[tuple[MeasuredPose, ...]] = []
        self._sensed: list[tuple[tuple[str, object], ...]] = []
        self._detours: dict[int, float] = {}
        """By a reading's index, its planned travel time from where a grasp had left the robot."""
        self._moved: Case | None = None

    def act(self, case: Case) -> Measurement | Decision:
        self._queues.append((case.queue.length, case.queue.mean_wait))
        action = ASK if self.gone else self._learner.act(case)
        return self._presence_check(case) or action if isinstance(action, Decision) else action

    def beliefs(self, case: Case) -> dict[str, float]:
        return self._learner.beliefs(case)

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        return (
            None
            if self.gone
            else self._learner.extra_measurement(case, example) or self._presence_check(case)
        )

    def learn(self, example: Example) -> None:
        self._learner.learn(replace(example, readings=self.for_storage(example.readings)))

    def measure(self, measurement: Measurement, refusal: str | None = None) -> Reading:
        robot, began = self._robot, self._robot.clock.now()
        if (moved := self._moved) is not None:
            planned, self._moved = moved.task.travel_seconds(moved.place, measurement), None
            self._detours[len(self._stands)] = planned if planned < math.inf else 0.0
        try:
            reading = robot.measure(measurement, refusal)
        except ObjectGoneError as error:
            self.gone = f"the object has gone: {error}"
            reading = Reading(measurement.name, {}, robot.seconds_since(began), failure=self.gone)
        self._stands.append(robot.stand and _rounded(robot.stand))
        self._pings.append(tuple(map(_rounded_ping, robot.pings[-1])))
        self._poses.append(tuple(robot.poses[-1]))
        self._sensed.append(
            tuple((name, for_journal(value)) for name, value in robot.sensed[-1][:_MAX_SENSED])
        )
        return reading

    def note_detour(self, decided: Case) -> None:
        """Note that a grasp has moved the robot.

        The learner still chooses extra readings as if from where it decided. Otherwise it would
        come to rely on measurements that are cheap only from beside the object.
        """
        bound = self._robot.sensing.values()
        places = {each.place: each.viewpoint for each in bound if not each.terms.anywhere}
        travel = self._robot.travel
        ways = {p: travel.seconds(v) or 0.0 for p, v in places.items() if travel.can_sense_from(v)}
        self._moved = replace(decided, place=min(ways, key=ways.__getitem__, default=START))

    def for_storage(self, readings: tuple[Reading, ...]) -> tuple[Reading, ...]:
        """The readings as they should be stored.

        Planned travel is corrected after a detour. If the object has gone, the final readings with
        no echo become failures.
        """
        readings = tuple(
            replace(reading, planned_travel=self._detours.get(index, reading.planned_travel))
            for index, reading in enumerate(readings)
        )
        kept = _heard_until(readings) if self.gone else len(readings)
        failed = (replace(r, values={}, failure=r.failure or self.gone) for r in readings[kept:])
        return (*readings[:kept], *failed)

    def trace(self) -> Trace:
        return Trace(
            target=_rounded(self._sighting.target),
            obstacles=tuple(map(_rounded, self._sighting.obstacles)),
            stands=tuple(self._stands),
            pings=tuple(self._pings),
            poses=tuple(self._poses) if any(self._poses) else (),
            sensed=tuple(self._sensed) if any(self._sensed) else (),
            queues=tuple(self._queues) if any(length for length, _ in self._queues) else (),
        )

    def _presence_check(self, case: Case) -> Measurement | None:
        """The measurement to repeat before finishing, if any. If it was repeated in vain, the
        object has gone.
        """
        heard = _heard_until(case.readings)
        if not heard or case.readings[-1].failure or heard == len(case.readings):
            return None
        last_heard = case.task.by_name[case.readings[heard - 1].measurement]
        if case.readings[-1].travel_seconds:  # it has just arrived, and heard the object then
            return None
        if last_heard.name != case.readings[-1].measurement:
            return last_heard
        self.gone = "the object has gone: the sonar no longer hears it"
        return None


def is_heard(reading: Reading) -> bool:
    return bool(reading.bounds) or any(value is not None for value in reading.values.values())


def _heard_until(readings: tuple[Reading, ...]) -> int:
    """How many readings there are up to the last one with an echo."""
    return max((i for i, reading in enumerate(readings, 1) if is_heard(reading)), default=0)


def _rounded(triple: Triple) -> Triple:
    first, second, third = (round(float(number), 4) + 0.0 for number in triple)
    return first, second, third


def _rounded_ping(ping: Ping) -> Ping:
    """The range keeps more digits than any sonar has, so that a replay gives the same features."""
    heard = ping[4]
    return (*_rounded(ping[:3]), round(float(ping[3]), 4), heard and round(float(heard), 9))
