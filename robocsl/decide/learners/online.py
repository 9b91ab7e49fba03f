"""Teaches a learner from a table, as if its rows were cases arriving one by one."""

from collections.abc import Iterator

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.loop import Example, Learner, decide, teach
from robocsl.decide.table import Problem


def learn_rows(
    learner: Learner, problem: Problem, seed: int = 0
) -> Iterator[tuple[Example, CostBreakdown]]:
    """Decide each row and then be taught it. A seed gives every learner the same order."""
    rng, table = np.random.default_rng(seed), problem.table
    for row in rng.permutation(len(table)).tolist():
        source = table.source(row, rng)
        case, decision = decide(learner, source, Case(problem.task))
        yield teach(learner, source, case, decision, table.labels[row])
