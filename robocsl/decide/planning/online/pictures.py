"""Fits the model of a table with pictures, to all its rows and to each fold's."""

from dataclasses import dataclass, replace

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.folds import FOLDS, folds
from robocsl.decide.models.pictures.fitting import MAX_PICTURES, Lesson, fit_recogniser
from robocsl.decide.models.pictures.model import PictureModel
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.online.training import train
from robocsl.decide.table import Table
from robocsl.decide.task import Task


@dataclass(frozen=True)
class PictureFold:
    model: PictureModel
    others: Ensemble | None
    test: Table

    def table_probabilities(self, table: Table) -> Floats:
        """Each label's probability with every column read. Axes: row, label."""
        views = self.model.recogniser.views
        rows = ({view: table.value(view, row) for view in views} for row in range(len(table)))
        others = self.others.table_probabilities(table) if self.others else [None] * len(table)
        return np.array([self.model.posterior(*row)[0] for row in zip(rows, others, strict=True)])


def train_with_pictures(
    task: Task, table: Table, limits: SearchLimits
) -> tuple[PictureModel, list[PictureFold]]:
    """Short of time, folds are left out. The table must hold at least one picture."""
    splits: list[tuple[Ensemble | None, Table, Table]]
    if task.without_pictures.measurements:
        share = replace(limits, seconds=limits.seconds / 2)
        others, fitted = train(task.without_pictures, table, share)
        splits = [(fold.model, fold.train, fold.test) for fold in fitted]
    else:
        others = None
        splits = [(None, table.take(rows), table.take(held)) for rows, held in folds(table, FOLDS)]
    began, model = limits.elapsed, _fitted(task, table, others)
    assert model is not None
    seconds, kept = limits.elapsed - began, []
    for ensemble, rows, test in splits:
        if limits.left > 3 * seconds and (fold_model := _fitted(task, rows, ensemble)):
            kept.append(PictureFold(fold_model, ensemble, test))
    return model, kept


def _fitted(task: Task, table: Table, others: Ensemble | None) -> PictureModel | None:
    views, lessons = task.picture_features, []
    for row in np.random.default_rng(0).permutation(len(table)).tolist():
        values = {view: table.value(view, row) for view in views}
        pictures = {view: np.array(v, np.float32) for view, v in values.items() if v is not None}
        group = None if table.groups is None else table.groups[row]
        lessons.append(Lesson(table.labels[row], pictures, group))
    # A plan is fitted once, so it can afford more pictures than a learner.
    recogniser = fit_recogniser(lessons, views, is_open=False, limit=2 * MAX_PICTURES)
    return PictureModel(task, recogniser, others) if recogniser else None
