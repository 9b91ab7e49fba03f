"""How `tcsc` learns a task with pictures: with a recogniser, beside any other readings' model.

One more picture of a labelled case is valued at

    _FIRST_PICTURE_VALUE * (loss on an unknown case) / (1 + n) ** _DECAY_EXPONENT

where n counts the label's lessons that have this view. After a wrong decision or a question, n is
at most 1, because the lessons so far did not cover this case.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Case, vectors
from robocsl.decide.learners.tcsc.durations import LearnedDurations
from robocsl.decide.learners.tcsc.robots import net_of_finishing
from robocsl.decide.learners.tcsc.tables import Schedule, is_table_task
from robocsl.decide.loop import Example
from robocsl.decide.models.mixture.fitted import ExampleOrMiss
from robocsl.decide.models.pictures.fitting import Lesson, fit_recogniser
from robocsl.decide.models.pictures.model import PictureModel, without_pictures
from robocsl.decide.models.pictures.recogniser import Recogniser
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.task import Task

_Given = TypeVar("_Given", bound=ExampleOrMiss)

_FIRST_PICTURE_VALUE, _DECAY_EXPONENT = 0.35, 1.5


class ModelLearner(Protocol):
    """Fits one kind of model to a growing list of examples."""

    def prepare(self, task: Task) -> None:
        """Fit now, between cases, so that the next decision is quick."""

    def policy(self, case: Case) -> OnlinePolicy[Any] | None:
        """The policy for this step, or None while there is nothing to learn from."""

    def reading_values(self, case: Case, example: Example, task: Task, costs: Floats) -> Floats:
        """What one more reading of each measurement would save on later cases of `task`."""


class PictureLearner:
    """Its state follows from the durations and the examples that it has observed."""

    def __init__(
        self, learner_for: Callable[[Task], ModelLearner], durations: LearnedDurations
    ) -> None:
        """`learner_for` gives the learner of a task's other measurements."""
        self._learner_for, self._durations = learner_for, durations
        self._examples: list[Example] = []
        self._lessons: list[Lesson] = []
        self._counts = Counter[tuple[str, str]]()
        self._schedule = Schedule(0)
        self._fit: tuple[object, Recogniser | None] = None, None

    def observe(self, example: ExampleOrMiss) -> None:
        if isinstance(example, Example) and (given := vectors(example.values)):
            pictures = {view: np.array(vector, np.float32) for view, vector in given.items()}
            self._examples.append(example)
            self._lessons.append(Lesson(example.label, pictures))
            self._counts.update((example.label, view) for view in pictures)

    def prepare(self, task: Task) -> None:
        self._recogniser(task)
        if task.without_pictures.measurements:
            self._learner_for(task.without_pictures).prepare(task.without_pictures)

    def policy(self, case: Case) -> OnlinePolicy[PictureModel] | None:
        task = case.task
        if (recogniser := self._recogniser(task)) is None:
            return None
        rest = without_pictures(case, task)
        others = self._learner_for(rest.task).policy(rest) if rest.task.measurements else None
        model = PictureModel(task, recogniser, others.model if others else None)
        if is_table_task(task):
            return OnlinePolicy(task, model)
        task = net_of_finishing(task, model.belief(case).probabilities[: len(task.labels)])
        task = self._durations.corrected(task)
        once = tuple(replace(m, repeatable=False) for m in task.measurements)
        return OnlinePolicy(replace(task, measurements=once), model)

    def reading_values(self, case: Case, example: Example, task: Task, costs: Floats) -> Floats:
        counts = np.array([self._counts[example.label, m.features[0]] for m in task.measurements])
        if example.decision != example.label:
            counts = np.minimum(counts, 1)
        unknown_loss = task.open_loss.mean(axis=0).min()
        values: Floats = _FIRST_PICTURE_VALUE * unknown_loss / (1 + counts) ** _DECAY_EXPONENT
        if (is_other := np.array([not m.is_picture for m in task.measurements])).any():
            rest = task.without_pictures
            values[is_other] = self._learner_for(rest).reading_values(
                without_pictures(case, case.task), scalar_part(example), rest, costs[is_other]
            )
        return values

    def _recogniser(self, task: Task) -> Recogniser | None:
        """A robot's is fitted after every lesson. A table's rows come too fast for that."""
        count = len(self._lessons)
        if is_table_task(task):
            count = self._schedule.checkpoints(self._examples)[-1]
        views, is_open = task.picture_features, task.ask_cost is not None
        if self._fit[0] != (key := (count, views, is_open)):
            lessons = _most_useful_first(self._lessons[:count], self._examples)
            self._fit = key, fit_recogniser(lessons, views, is_open)
        return self._fit[1]


def scalar_part(example: _Given) -> _Given:
    """The example without its pictures."""
    readings = tuple(reading for reading in example.readings if not vectors(reading.values))
    return (
        example if len(readings) == len(example.readings) else replace(example, readings=readings)
    )


def _most_useful_first(lessons: Sequence[Lesson], examples: Sequence[Example]) -> list[Lesson]:
    """The latest, and those that were asked about or decided wrongly, in turn."""
    latest = range(len(lessons))[::-1]
    surprises = [n for n in latest if examples[n].decision != examples[n].label]
    order = (n for pair in zip(latest, surprises, strict=False) for n in pair)
    return [lessons[n] for n in dict.fromkeys([*order, *latest])]
