"""The staged rule: take one more measurement only while the nearest examples disagree or are far.

It is the strongest simple rival that we know. Numbers are judged by the seven nearest examples.
For pictures that is far worse than ridge regression, so they are judged by the margin between the
two best kinds under the learner's own scorer.
"""

from collections import defaultdict
from itertools import chain, product

import numpy as np

from robocsl.decide.case import scalars, vectors
from robocsl.decide.loop import ASK, Decision
from robocsl.decide.models.pictures.scoring import Scorer

NEIGHBOURS, FOLDS = 7, 10
REACHES = ((0.5, 1), (0.8, 1), (0.95, 1), (0.95, 1.5), (0.95, 2.5), (0.95, 4))
"""How far a case may be: a quantile of that distance in training, times a factor."""
_REFIT_GROWTH = 1.1


class StagedRule:
    """A learner. `stages` names the measurements in their order, and may name one twice.

    It stops at a stage if the agreement is high enough and the distance low enough, and after the
    last it asks. Each stage's two thresholds are fitted to the lessons, for the least
    cross-validated cost. A lesson takes every stage. `task` is only for `evaluate` to read.
    """

    def __init__(self, stages, task=None):
        self.task, self._stages = task, tuple(stages)
        self._lessons, self._labels, self._groups = [], [], []
        self._judge, self._thresholds, self._fitted = None, None, 0

    def act(self, case):
        if not self._lessons:
            return ASK
        if len(self._lessons) >= _REFIT_GROWTH * self._fitted:
            self._fit(case.task)
        if stage := len(readings := self._staged(case.readings)):
            self._judge = self._judge or self._judge_of(range(len(self._lessons)), case.task)
            label, agreement, distance = self._judge(readings)
            least, reach = self._thresholds[stage - 1]
            if agreement >= least and distance <= reach:
                return Decision(label)
        return self._next(case) or ASK

    def beliefs(self, case):
        decision = self.act(case)
        return {decision.label: 1.0} if isinstance(decision, Decision) and decision.label else {}

    def extra_measurement(self, case, example):
        return self._next(case)

    def learn(self, example, group=None):
        """Lessons of one `group`, such as the rows of one object, are held out together."""
        readings = self._staged(example.readings)
        if len(readings) == len(self._stages) and any(reading.values for reading in readings):
            self._groups.append(str(len(self._lessons) if group is None else group))
            self._lessons.append(readings)
            self._labels.append(example.label)
            self._judge = None

    def _staged(self, readings):
        """The reading of each stage, as far as they have been tried."""
        left, staged = list(readings), []
        for name in self._stages:
            if (found := next((r for r in left if r.measurement == name), None)) is None:
                break
            staged.append(found)
            left.remove(found)
        return staged

    def _next(self, case):
        later = self._stages[len(self._staged(case.readings)) :]
        return case.task.by_name[later[0]] if later else None

    def _judge_of(self, lessons, task):
        """A function from a case's readings to a label, its agreement and its distance."""
        judge = _Ridge if task.by_name[self._stages[0]].is_picture else _Neighbours
        return judge([self._lessons[i] for i in lessons], [self._labels[i] for i in lessons], task)

    def _held_out(self, task):
        """Each lesson's error cost, agreement and distance. Axes: stage, those three, lesson."""
        fold_of = np.unique(self._groups, return_inverse=True)[1] % FOLDS
        results = np.zeros((len(self._stages), 3, len(fold_of)))
        results[:, 0] = task.error_cost.default
        for fold in set(fold_of) if fold_of.any() else ():
            judge = self._judge_of(np.flatnonzero(fold_of != fold), task)
            for lesson, stage in product(np.flatnonzero(fold_of == fold), range(len(results))):
                label, *rest = judge(self._lessons[lesson][: stage + 1])
                results[stage, :, lesson] = task.error_cost(self._labels[lesson], label), *rest
        return results

    def _fit(self, task):
        """Backward induction: each stage is fitted to the cost of going on. Ties go to caution."""
        self._fitted, self._thresholds, going_on = len(self._lessons), [], task.ask_cost
        for stage, (errors, agreement, distance) in [*enumerate(self._held_out(task))][::-1]:
            costs = {(-np.inf, np.inf): errors}  # with nobody to ask, the last stage must decide
            if going_on is not None:
                known = np.nan_to_num(distance, posinf=0)
                reaches = [factor * np.quantile(known, share) for share, factor in REACHES]
                levels = [np.inf, *np.quantile(agreement, np.linspace(1, 0, 51), method="lower")]
                if stage < len(self._stages) - 1 and not task.by_name[self._stages[0]].is_picture:
                    levels = [level for level in levels if level >= 1]  # less would overfit
                costs = {
                    (least, reach): np.where(
                        (agreement >= least) & (distance <= reach), errors, going_on
                    )
                    for least, reach in product(levels, reaches)
                }
            self._thresholds.insert(0, min(costs, key=lambda each: costs[each].sum()))
            seconds = np.array([lesson[stage].seconds for lesson in self._lessons])
            paid = task.by_name[self._stages[stage]].price + task.time_cost.scale * seconds
            going_on = costs[self._thresholds[0]] + paid


class _Neighbours:
    """Repeats are averaged, and no echo counts as 0. The features must share one unit."""

    def __init__(self, lessons, labels, task):
        points, self._labels = list(map(self._point, lessons)), np.array(labels)
        features = {feature for point in points for feature in point}
        self._columns = {f: np.array([point.get(f, np.inf) for point in points]) for f in features}
        self._count = int(np.clip(len(labels) // len(set(labels)) // 2, 1, NEIGHBOURS))

    def __call__(self, readings):
        point = self._point(readings).items()
        if not (gaps := [self._columns[f] - value for f, value in point if f in self._columns]):
            return self._labels[0], 0.0, np.inf
        distances = np.linalg.norm(gaps, axis=0)
        near = self._labels[distances.argsort()[: 2 * self._count]].tolist()
        nearest = near[: self._count]
        label = max(nearest, key=nearest.count)
        # The next nearest break ties, so that a threshold can ask for more than seven.
        return (
            label,
            nearest.count(label) / len(nearest) + near.count(label) / len(near) / 10,
            distances.min(),
        )

    @staticmethod
    def _point(readings):
        values = defaultdict(list)
        for reading in readings:
            for feature, value in scalars(reading.values).items():
                values[feature].append(value or 0.0)
        return {feature: sum(each) / len(each) for feature, each in values.items()}


class _Ridge:
    """The views' scores are averaged."""

    def __init__(self, lessons, labels, task):
        self._kinds, kind = np.unique(labels, return_inverse=True)
        pictures = list(map(self._pictures, lessons))
        kinds, is_open = kind.repeat(list(map(len, pictures))), task.ask_cost is not None
        self._scorer = Scorer(np.array([*chain(*pictures)]), kinds, np.bincount(kind), is_open)

    def __call__(self, readings):
        if not (pictures := self._pictures(readings)):
            return self._kinds[0], 0.0, np.inf
        scores = self._scorer(np.array(pictures)).mean(axis=0)
        second, best = np.sort([0, *scores])[-2:]
        return str(self._kinds[scores.argmax()]), best - second, np.exp(-best)

    @staticmethod
    def _pictures(readings):
        return [vector for reading in readings for vector in vectors(reading.values).values()]
