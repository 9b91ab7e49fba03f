"""Fits a table's model to all its rows and to each fold's, and blends the ensemble's experts."""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from robocsl.arrays import Ints
from robocsl.decide.case import Case
from robocsl.decide.loop import decide
from robocsl.decide.models.ensemble.fitting import FULL, fit_ensemble
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.ensemble.stacking import Stacking
from robocsl.decide.models.folds import FOLDS, folds
from robocsl.decide.models.pictures.fitting import MAX_PICTURES, Lesson, fit_recogniser
from robocsl.decide.models.pictures.model import PictureModel
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.table import Table
from robocsl.decide.task import Task

_MAX_ROWS, _MAX_CELLS = 20_000, 600_000
"""A larger table is sampled."""
_ENOUGH_HELD_OUT, _MAX_HELD_OUT = 450, 1000
"""Folds are added until 450 rows have been held out. One fold holds out at most 1000."""
_SUBSETS, _MIN_SUBSETS = 14, 4
"""The experts are compared on the columns that the policy buys for about this many rows in all."""


_Model = TypeVar("_Model", covariant=True)


@dataclass(frozen=True)
class FoldModel(Generic[_Model]):
    model: _Model
    train: Table
    test: Table


def train(
    task: Task, table: Table, limits: SearchLimits
) -> tuple[Ensemble, list[FoldModel[Ensemble]]]:
    """The model of all the rows, and each fold's. Short of time, a fold's model serves for all."""
    rng = np.random.default_rng(0)
    if len(table) > (most := min(_MAX_ROWS, max(_MAX_CELLS // len(task.by_feature), 1000))):
        table = table.take(rng.permutation(len(table))[:most])
    began, budget = limits.elapsed, limits.left

    def is_past(share: float) -> bool:
        return limits.left <= 0 or limits.elapsed - began > share * budget

    fitted, stacking, seconds = list[FoldModel[Ensemble]](), Stacking(), 0.0
    for rows, held in folds(table, FOLDS):
        start, test = limits.elapsed, table.take(rng.permutation(held)[:_MAX_HELD_OUT])
        model = fit_ensemble(task, table.take(rows), hurry=lambda: is_past(0.4))
        seconds = limits.elapsed - start
        fitted.append(FoldModel(model, table.take(rows), test))
        encoded, labels = model.encode(test), task.label_indices(test.labels)
        share = min(len(test) / min(len(table), _ENOUGH_HELD_OUT), 1)
        for row in _in_turn(labels)[: max(round(share * _SUBSETS), _MIN_SUBSETS)].tolist():
            if not is_past(0.6):
                stacking.add(model, _columns_bought(task, model, test, row), *encoded, labels)
        if sum(len(fold.test) for fold in fitted) >= _ENOUGH_HELD_OUT or is_past(0.15):
            break
    if not fitted:
        return fit_ensemble(task, table, hurry=lambda: is_past(0.7)), []

    blend = stacking.blend(fitted[0].model, sum(len(fold.test) for fold in fitted))
    fitted = [replace(fold, model=fold.model.blended(blend)) for fold in fitted]
    if limits.left < 2 * seconds or is_past(0.4 + 0.3 * (seconds < 0.3 * budget)):
        return fitted[0].model, fitted
    return fit_ensemble(task, table, size=FULL.only(blend.weights > 0)).blended(blend), fitted


def _in_turn(labels: Ints) -> Ints:
    """The rows, taking each label in turn, since a rare one needs measurements of its own."""
    earlier = np.tril(labels[:, None] == labels).sum(axis=1)
    return np.argsort(earlier, kind="stable")


def _columns_bought(task: Task, model: Ensemble, table: Table, row: int) -> Ints:
    source = table.source(row, np.random.default_rng(row))
    case, _ = decide(OnlinePolicy(task, model), source, Case(task))
    return np.array([model.column_of[f] for f in case.values if f in model.column_of], int)


def train_with_pictures(
    task: Task, table: Table, limits: SearchLimits
) -> tuple[PictureModel, list[FoldModel[PictureModel]]]:
    """Short of time, folds are left out. The table must hold at least one picture."""
    splits: list[tuple[Ensemble | None, Table, Table]]
    if task.without_pictures.measurements:
        share = replace(limits, seconds=limits.seconds / 2)
        others, fitted = train(task.without_pictures, table, share)
        splits = [(fold.model, fold.train, fold.test) for fold in fitted]
    else:
        others = None
        splits = [(None, table.take(rows), table.take(held)) for rows, held in folds(table, FOLDS)]
    began, model = limits.elapsed, _picture_model(task, table, others)
    assert model is not None
    seconds, kept = limits.elapsed - began, []
    for ensemble, rows, test in splits:
        if limits.left > 3 * seconds and (fold_model := _picture_model(task, rows, ensemble)):
            kept.append(FoldModel(fold_model, rows, test))
    return model, kept


def _picture_model(task: Task, table: Table, others: Ensemble | None) -> PictureModel | None:
    views, lessons = task.picture_features, []
    for row in np.random.default_rng(0).permutation(len(table)).tolist():
        values = {view: table.value(view, row) for view in views}
        pictures = {view: np.array(v, np.float32) for view, v in values.items() if v is not None}
        group = None if table.groups is None else table.groups[row]
        lessons.append(Lesson(table.labels[row], pictures, group))
    # A plan is fitted once, so it can afford more pictures than a learner.
    recogniser = fit_recogniser(lessons, views, is_open=False, limit=2 * MAX_PICTURES)
    return PictureModel(task, recogniser, others) if recogniser else None
