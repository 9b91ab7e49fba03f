"""How `tcsc` learns a table's task: with the planner's ensemble, fitted again as examples arrive.

A fit to n readings of a measurement loses about 1 / n of what the measurement can save, on each
later case. Taking as many cases to be still to come as have been, one more reading is worth

    _READING_VALUE * examples * (error cost of guessing) * need / (labels ** 1.5 * n ** 2)

where n counts the readings of this label, and the need is higher for informative measurements.
The power of the labels is above 1 because they share what is learned of the noise.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Case, Value
from robocsl.decide.loop import Example
from robocsl.decide.models.ensemble.fitting import Size, fit_ensemble
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.ensemble.stacking import Stacking
from robocsl.decide.models.ensemble.student_fit import MixtureShape
from robocsl.decide.planning.costs import StepCosts
from robocsl.decide.planning.online import information
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.table import Column, Table
from robocsl.decide.task import Task

_SIZE = Size(
    trees=4,
    tree_components=30,
    latent_classes=(1, 2),
    shapes=(MixtureShape(1, np.inf, 0.2), MixtureShape(1, 15, 0.05), MixtureShape(4, 15, 0.05)),
    supervised_bins=False,
    histogram_cells=1e5,
    covariance_cells=2e5,
)
_SEARCH_RATIO = 2.0
"""A learner searches less than a planned policy, to keep up with a table's rows."""
_REFIT_DIVISOR = 3
"""The model is fitted again each time the examples have grown by one part in this many."""
_MAX_REFIT_INTERVAL, _MAX_EXAMPLES = 500, 4000
"""It is fitted at least every 500 examples, to the latest 4000."""
_NEW_LABEL_EXAMPLES = 3
"""It is also fitted once a label has this many examples more than thrice those that it had."""
_STACKED_FITS = 3
"""The experts are blended by how this many earlier fits predicted the examples that followed."""
_READING_VALUE = 0.42
_MIN_HORIZON = 40  # cases that are expected to come, however few have been
_ALWAYS_NEEDED = 6
"""Beyond this many measurements of the most information for cost, the need falls as 1 / rank²."""


def is_table_task(task: Task) -> bool:
    """Whether there is nobody to ask, nowhere to go, and no use in measuring twice."""
    is_plain = not any(m.place or m.repeatable for m in task.measurements)
    return task.ask_cost is None and is_plain and bool(task.measurements)


class Schedule:
    """The numbers of examples at which the model is fitted."""

    def __init__(self, start: int) -> None:
        self._points, self._seen = [start], start
        self._fitted, self._new = Counter[str](), Counter[str]()

    def checkpoints(self, examples: Sequence[object]) -> list[int]:
        for example in examples[self._seen :]:
            label = example.label if isinstance(example, Example) else ""
            self._seen += 1
            self._new[label] += 1
            interval = min(1 + self._fitted.total() // _REFIT_DIVISOR, _MAX_REFIT_INTERVAL)
            is_new_label = self._new[label] >= _NEW_LABEL_EXAMPLES + 2 * self._fitted[label]
            if is_new_label or self._seen - self._points[-1] >= interval:
                self._points.append(self._seen)
                self._fitted, self._new = self._fitted + self._new, Counter()
        return self._points


class TableLearner:
    """The policy for one task. It depends only on the examples, which may only be added to."""

    def __init__(self, task: Task, examples: Sequence[object], start: int) -> None:
        """The schedule of fits begins anew at the example `start`, where a drift began."""
        self.task, self._examples, self._schedule = task, examples, Schedule(start)
        self._fits: dict[int, Ensemble] = {}
        self._scores: dict[int, Stacking] = {}
        self._current: _Fit | None = None
        self._counts = np.zeros((len(task.labels), len(task.measurements)))
        self._counted = 0
        self._values: tuple[tuple[int, str], Floats] | None = None

    def prepare(self, task: Task) -> None:
        self._fit()

    def policy(self, case: Case) -> OnlinePolicy[Ensemble] | None:
        fit = self._fit()
        return fit.policy if fit else None

    def reading_values(self, case: Case, example: Example, task: Task, costs: Floats) -> Floats:
        if self._values is None or self._values[0] != (len(self._examples), example.label):
            self._values = (len(self._examples), example.label), self._reading_values(example.label)
        return self._values[1]

    def _reading_values(self, label: str) -> Floats:
        """What one more reading of each measurement is worth, for a case with this label."""
        task, fit = self.task, self._fit()
        for example in self._usable(self._counted, len(self._examples)):
            taken = {reading.measurement for reading in example.readings if reading.values}
            self._counts[task.labels.index(example.label)] += [
                name in taken for name in task.by_name
            ]
        self._counted = len(self._examples)

        loss, counts = task.decision_loss, self._counts
        guessing = loss.mean(axis=0).min() if fit is None else fit.risk
        # A measurement with few readings may be better than it has looked.
        promise = (0 if fit is None else fit.information) + 1 / (2 + counts.mean(axis=0))
        order = np.argsort(-promise / (self._first_costs + 1e-9 * guessing + 1e-300), kind="stable")
        need = promise / promise.max() * np.minimum(_ALWAYS_NEEDED / (1 + order.argsort()), 1) ** 2
        horizon = (len(self._examples) + _MIN_HORIZON) / len(task.labels) ** 1.5
        own = counts[task.labels.index(label)] if label in task.labels else np.inf
        values = _READING_VALUE * horizon * guessing * need / (1 + own) ** 2
        return np.asarray(np.where(self._first_costs < loss.max(), values, 0))

    @cached_property
    def _first_costs(self) -> Floats:
        return StepCosts(self.task)(Case(self.task))

    def _fit(self) -> "_Fit | None":
        counts = self._schedule.checkpoints(self._examples)[-1 - _STACKED_FITS :]
        if self._current is None or self._current.examples != counts[-1]:
            counts = [count for count in counts if next(iter(self._usable(0, count)), None)]
            if not counts:
                return None
            self._fits = {n: self._fits.get(n) or self._fitted(n) for n in counts}
            pairs = pairwise(counts)
            self._scores = {a: self._scores.get(a) or self._scored(a, b) for a, b in pairs}
            model, stacking = self._fits[counts[-1]], Stacking.joined(self._scores.values())
            blend = stacking.blend(model, counts[-1] - counts[0])
            policy = OnlinePolicy(self.task, model.blended(blend), _SEARCH_RATIO)
            self._current = _Fit(counts[-1], policy, self._usable(0, counts[-1]))
        return self._current

    def _fitted(self, count: int) -> Ensemble:
        return _ensemble_of(self.task, self._usable(max(count - _MAX_EXAMPLES, 0), count))

    def _scored(self, count: int, following: int) -> Stacking:
        stacking, examples = Stacking(), self._usable(count, following)
        labels = self.task.label_indices(example.label for example in examples)
        stacking.add_cases(self._fits[count], [example.values for example in examples], labels)
        return stacking

    def _usable(self, first: int, last: int) -> list[Example]:
        examples, labels = self._examples[first:last], self.task.labels
        return [x for x in examples if isinstance(x, Example) and x.label in labels]


@dataclass(frozen=True)
class _Fit:
    examples: int
    policy: OnlinePolicy[Ensemble]
    fitted_to: list[Example]

    @cached_property
    def risk(self) -> float:
        """The expected error cost of guessing, allowing for labels that have not been seen."""
        task = self.policy.task
        counts = np.bincount(
            task.label_indices(x.label for x in self.fitted_to), None, len(task.labels)
        )
        return float(((counts + 1) / (counts + 1).sum() @ task.decision_loss).min())

    @cached_property
    def information(self) -> Floats:
        every = np.arange(len(self.policy.task.measurements))
        return information.entropy_removed(
            information.joint_of(self.policy.model.given(()).forecast(every))
        )


def _ensemble_of(task: Task, examples: Sequence[Example]) -> Ensemble:
    columns = {f: _column([x.values.get(f) for x in examples]) for f in task.by_feature}
    measured = {f: np.array([f in x.values for x in examples]) for f in task.by_feature}
    table = Table(columns, np.array([x.label for x in examples], object))
    return fit_ensemble(task, table, measured, _SIZE)


def _column(values: list[Value]) -> Column:
    """Numbers if most of the values are, and then a text is a gap. Otherwise, categories."""
    texts = sum(isinstance(value, str) for value in values)
    if texts > len(values) - texts - values.count(None):
        return np.array([value if isinstance(value, str) else None for value in values], object)
    return np.array([None if isinstance(value, str) else value for value in values], float)
