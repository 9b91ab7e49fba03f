"""Stratified group k-fold cross-validation: labels are spread evenly, and groups stay whole."""

import numpy as np

from robocsl.arrays import Ints
from robocsl.decide.table import Table, numbered

FOLDS = 4


def folds(table: Table, count: int) -> list[tuple[Ints, Ints]]:
    """The training and the test rows of each fold. With only one group there are none."""
    groups = np.arange(len(table)) if table.groups is None else numbered(table.groups)[1]
    _, first_rows = np.unique(groups, return_index=True)
    labels = numbered(table.labels)[1][first_rows]
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels))
    fold = (order.argsort() % count)[groups]
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]
    return [(train, test) for train, test in splits if len(train) and len(test)]
