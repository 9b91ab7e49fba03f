"""Fits the ensemble to a table, and blends its experts by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np

from robocsl.arrays import Ints
from robocsl.decide.case import Case
from robocsl.decide.loop import decide
from robocsl.decide.models.ensemble.fitting import FULL, fit_ensemble
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.ensemble.stacking import Stacking
from robocsl.decide.models.folds import FOLDS, folds
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.table import Table
from robocsl.decide.task import Task

_MAX_ROWS, _MAX_CELLS = 20_000, 600_000
"""A larger table is sampled."""
_ENOUGH_HELD_OUT, _MAX_HELD_OUT = 450, 1000
"""No fold is added once the first number of rows is held out, and none has more than the second."""
_SUBSETS, _MIN_SUBSETS = 14, 4
"""The experts are compared on the columns that the policy buys for about this many rows in all."""


@dataclass(frozen=True)
class FoldModel:
    model: Ensemble
    train: Table
    test: Table


def train(task: Task, table: Table, limits: SearchLimits) -> tuple[Ensemble, list[FoldModel]]:
    """The model of all the rows, and each fold's. Short of time, a fold's model serves for all."""
    rng = np.random.default_rng(0)
    if len(table) > (most := min(_MAX_ROWS, max(_MAX_CELLS // len(task.by_feature), 1000))):
        table = table.take(rng.permutation(len(table))[:most])
    began, budget = limits.elapsed, limits.left

    def is_past(share: float) -> bool:
        return limits.left <= 0 or limits.elapsed - began > share * budget

    fitted, stacking, seconds = list[FoldModel](), Stacking(), 0.0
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
