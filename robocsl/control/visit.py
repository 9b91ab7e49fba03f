"""One object's readings, watched as they pass between the learner and the robot."""

from robocsl.core.case import Case, Reading
from robocsl.core.loop import ASK, Decision, Example, Learner
from robocsl.core.task import Measurement
from robocsl.files.records import Trace, Triple
from robocsl.robot.robot import Robot
from robocsl.robot.surroundings import ObjectGoneError, Sighting

_DECIMALS = 6


class Visit:
    """Stands in for the learner and the source. Once the object has gone, it senses no more."""

    def __init__(self, robot: Robot, learner: Learner, sighting: Sighting) -> None:
        self.gone: str | None = None
        self._robot, self._learner, self._sighting = robot, learner, sighting
        self._queues: list[tuple[int, float]] = []
        self._stands: list[Triple | None] = []

    def act(self, case: Case) -> Measurement | Decision:
        self._queues.append((case.queue.length, case.queue.mean_wait))
        return ASK if self.gone else self._learner.act(case)

    def study(self, case: Case, example: Example) -> Measurement | None:
        return None if self.gone else self._learner.study(case, example)

    def learn(self, example: Example) -> None:
        self._learner.learn(example)

    def measure(self, measurement: Measurement) -> Reading:
        robot, began = self._robot, self._robot.clock.now()
        try:
            reading = robot.measure(measurement)
        except ObjectGoneError as error:
            self.gone = str(error) or "the object has gone"
            reading = Reading(measurement.name, {}, robot.seconds_since(began), failure=self.gone)
        stand = robot.sensing[measurement.name].viewpoint.base_pose(robot.spec)
        self._stands.append(_rounded(stand) if reading.seconds else None)
        return reading

    def trace(self) -> Trace:
        return Trace(
            target=_rounded(self._sighting.target),
            obstacles=tuple(map(_rounded, self._sighting.obstacles)),
            stands=tuple(self._stands),
            pings=tuple(
                tuple((*_rounded(ping[:3]), round(ping[3], 4), _exact(ping[4])) for ping in some)
                for some in self._robot.pings
            ),
            queues=tuple(self._queues) if any(length for length, _ in self._queues) else (),
        )


def _rounded(triple: Triple) -> Triple:
    first, second, third = (round(float(number), 4) + 0.0 for number in triple)
    return first, second, third


def _exact(heard: float | None) -> float | None:
    """Finer than any sonar's step, so that the features come out the same again."""
    return heard and round(float(heard), _DECIMALS)
