"""The public problems, and splits of them."""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import train_test_split

from robocsl.tables.problem import load_problem
from tools.common import shared_folder


def public_problem(name, data=None, **settings):
    folder = shared_folder()
    problem = load_problem(folder / f"problems/{name}.yaml", data and folder / f"data/{data}.csv")
    return replace(problem, settings=replace(problem.settings, **settings))


def split(problem, seed):
    """A problem on two thirds of the rows, stratified, and the other third as a table."""
    table = problem.table
    rows = np.arange(len(table))
    train, test = train_test_split(rows, test_size=1 / 3, stratify=table.labels, random_state=seed)
    return replace(problem, table=table.take(train)), table.take(test)
