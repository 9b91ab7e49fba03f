"""The noise-free robot, recorded once. Its readings repeat exactly, so they can be played back."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.decide.case import Reading
from robocsl.decide.durations import fixed
from robocsl.decide.learners.ibl import Ibl
from robocsl.decide.task import START, Measurement, Task
from tests.supervised import simulate


@dataclass(frozen=True)
class Recording:
    task: Task
    values: dict[str, dict]
    """Every feature of each kind of object."""
    labels: dict[str, str]

    def case(self, kind: str) -> tuple:
        """A source for one object, and its label. A feature that was not recorded is None."""
        place = START

        def measure(measurement: Measurement) -> Reading:
            nonlocal place
            travel = self.task.travel_seconds(place, measurement)
            place = measurement.place
            values = {feature: self.values[kind].get(feature) for feature in measurement.features}
            return Reading(measurement.name, values, travel + measurement.duration.expected, travel)

        return measure, self.labels[kind]

    def rounds(self, rng: np.random.Generator, count: int):
        for _ in range(count):
            yield [self.case(kind) for kind in rng.permutation(list(self.labels))]

    def changed(self, **changes) -> "Recording":
        return replace(self, task=replace(self.task, **changes))

    def with_irrelevant(self, rng: np.random.Generator) -> "Recording":
        """Half as many measurements and features again, which never give an echo.

        Each is at a random viewpoint, and its duration has the mean and spread of the real ones.
        """
        real = self.task.measurements
        seconds = [m.duration.expected for m in real]
        features = np.array_split(np.arange(len(self.task.by_feature) // 2), len(real) // 2)
        irrelevant = [
            Measurement(
                f"idle-{i}",
                tuple(f"idle.{number}" for number in numbers),
                duration=fixed(max(1.0, rng.normal(np.mean(seconds), np.std(seconds)))),
                place=real[rng.integers(len(real))].place,
            )
            for i, numbers in enumerate(features)
        ]
        return self.changed(measurements=(*real, *irrelevant))


class _Recorder(Ibl):
    """Measures everything, and keeps the task that it was given."""

    def act(self, case):
        self.task = case.task
        return super().act(case)


def scene_from(degrees: int):
    start = {"distance": "35 in", "orientation": f"{degrees} deg"}
    return load_scene(load_robot(), "tan-schlimmer").changed(order="rounds", start=start)


@cache
def record(degrees: int = 270) -> Recording:
    """One of each kind of object, approached from 35 in at this orientation."""
    return record_scene(scene_from(degrees))


def record_scene(scene) -> Recording:
    recorder = _Recorder()
    records = list(simulate(recorder, len(scene.objects), scene=scene, noise=0))
    values = {r.kind: r.example.values for r in records}
    return Recording(recorder.task, values, {r.kind: r.example.label for r in records})
