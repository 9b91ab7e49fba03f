"""CART and LightGBM with CEGB. Each is tuned for total cost on training rows, and pays for the
measurements along the paths that a row takes.
"""

from itertools import product

import numpy as np

from robocsl.decide.models.ensemble.fitting import first_costs
from robocsl.decide.models.folds import folds
from robocsl.decide.table import distinct

_ROUNDS = (3, 6, 12, 25, 50, 100)


class _Matrix:
    """A problem's columns as numbers, with an indicator for each category."""

    def __init__(self, problem):
        self.task, columns = problem.task, problem.table.columns
        self.inputs = [
            (feature, category)
            for feature in self.task.by_feature
            for category in (
                distinct(columns[feature]) if columns[feature].dtype == object else [None]
            )
        ]
        self.measurement_of = self.task.measurement_indices(f for f, _ in self.inputs)
        self.reveals = np.eye(len(self.task.measurements))[self.measurement_of]

    def __call__(self, table):
        columns = [table.columns[f] if c is None else table.columns[f] == c for f, c in self.inputs]
        return np.column_stack(columns).astype(float), self.task.label_indices(table.labels)

    def costs(self, probabilities, used, labels):
        """Each row's cost, given the inputs that it `used`. Durations must be fixed."""
        task, taken = self.task, used @ self.reveals > 0
        loss = task.loss(task.labels)
        seconds = taken @ [m.duration.expected for m in task.measurements]
        prices = taken @ [m.price for m in task.measurements]
        return (
            loss[labels, (probabilities @ loss).argmin(axis=1)] + prices + task.time_cost(seconds)
        )


def cart(problem, test):
    from sklearn.tree import DecisionTreeClassifier

    matrix = _Matrix(problem)

    def costs(train, rows, alpha, leaf):
        tree = DecisionTreeClassifier(ccp_alpha=alpha, min_samples_leaf=leaf, random_state=0)
        tree.fit(*matrix(train))
        inputs, labels = matrix(rows)
        tested = tree.tree_.feature[:, None] == np.arange(inputs.shape[1])
        used = tree.decision_path(inputs) @ tested.astype(float)
        return matrix.costs(tree.predict_proba(inputs), used, labels)

    splits = [tuple(map(problem.table.take, split)) for split in folds(problem.table, 3)]
    grid = product([0, *np.geomspace(3e-4, 0.05, 8)], (1, 5))
    best = min(grid, key=lambda options: sum(costs(*split, *options).sum() for split in splits))
    return costs(problem.table, test, *best)


def cegb(problem, test):
    """Cost-efficient gradient boosting (Peter, Diego, Hamprecht and Nadler 2017)."""
    import lightgbm

    matrix, classes = _Matrix(problem), len(problem.task.labels)
    penalties = first_costs(problem.task)[matrix.measurement_of].tolist()

    def costs(train, rows, tradeoff, leaves):
        """Axes: number of rounds, row."""
        options = {"objective": "multiclass", "num_class": classes, "num_leaves": leaves}
        options |= {"cegb_tradeoff": tradeoff, "cegb_penalty_feature_lazy": penalties}
        options |= {"learning_rate": 0.15, "min_data_in_leaf": 10, "max_bin": 63}
        options |= {"num_threads": 1, "verbose": -1}
        booster = lightgbm.train(options, lightgbm.Dataset(*matrix(train)), _ROUNDS[-1])
        inputs, labels = matrix(rows)
        reached = booster.predict(inputs, pred_leaf=True).reshape(len(inputs), -1)
        first_used = np.full(inputs.shape, np.inf)  # the round in which a row needs each input
        for number, tree in enumerate(booster.dump_model()["tree_info"]):
            for leaf, path in _paths(tree["tree_structure"], []):
                at = np.ix_(np.flatnonzero(reached[:, number] == leaf), np.array(path, int))
                first_used[at] = np.minimum(first_used[at], number // classes)
        chances = (booster.predict(inputs, num_iteration=rounds) for rounds in _ROUNDS)
        pairs = zip(chances, _ROUNDS, strict=True)
        return np.array([matrix.costs(p, first_used < rounds, labels) for p, rounds in pairs])

    split = tuple(map(problem.table.take, folds(problem.table, 3)[0]))
    grid = list(product(np.geomspace(1e-4, 0.1, 7), (4, 16)))
    means = np.array([costs(*split, *options).mean(axis=1) for options in grid])
    options, rounds = np.unravel_index(means.argmin(), means.shape)
    return costs(problem.table, test, *grid[options])[rounds]


def _paths(node, path):
    """Yield each leaf's number, with the inputs that are tested on the way to it."""
    if "split_feature" not in node:
        yield node.get("leaf_index", 0), path
        return
    for child in ("left_child", "right_child"):
        yield from _paths(node[child], [*path, node["split_feature"]])
