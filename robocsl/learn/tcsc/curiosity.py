"""Which extra reading, if any, will pay for itself over the cases still to come.

Imagine every unknown mean known, by drawing it from the posterior (Thompson sampling), and plan
for a fresh case. What that plan saves over today's is what ignorance costs on each case. A reading
that the imagined plan would take earns a part of that: the share of the doubt that it removes.
"""

import numpy as np

from robocsl.core.arrays import Floats
from robocsl.core.case import Case
from robocsl.core.task import Measurement, Task
from robocsl.learn.tcsc.knowledge import Knowledge
from robocsl.learn.tcsc.outlook import Outlook, outlook
from robocsl.learn.tcsc.prototypes import Prototypes
from robocsl.plan.graph import extract
from robocsl.plan.lookahead import Lookahead
from robocsl.plan.rollout import roll_out

_LEAST_HORIZON = 150
"""At least this many more cases are expected, and as many as have been seen."""
_TRIALS = 16


def worth_learning(knowledge: Knowledge, case: Case, task: Task) -> Measurement | None:
    """The case is the last of the examples. `task` gives the terms on which cases are decided."""
    costs = np.array([case.cost(m) for m in task.measurements])
    if not np.isfinite(costs).any():
        return None
    if not case.readings and len(knowledge.labels) == 1 == len(knowledge.examples):
        # With one kind known, no plan needs a reading. The next kind will need this one.
        worst = task.loss(task.labels).max()
        return task.measurements[int(costs.argmin())] if costs.min() < worst else None

    rng = np.random.default_rng(len(knowledge.examples))
    today = knowledge.prototypes_for(task)
    weights = np.append(knowledge.counts, 0) / len(knowledge.examples)
    imagined = outlook(today.imagined(rng))
    plans = [
        Lookahead(Case(task), view.model(weights, task, knowledge.labels))
        for view in (outlook(today), imagined)
    ]
    regret = plans[0].cost - plans[1].cost
    stake = regret * max(_LEAST_HORIZON, len(knowledge.examples))
    if stake <= costs.min():
        return None

    doubt, removed = _doubt(today)
    importance = _usage(plans[1], imagined, rng) * weights
    own = knowledge.prototype_of[-1]
    worth = stake * importance[:, own] * removed[:, own] / max((importance * doubt).sum(), 1e-12)
    taken = np.array([m.name in case.taken for m in task.measurements])
    paying = (worth > costs) & ~taken
    return (
        task.measurements[int(np.where(paying, costs, np.inf).argmin())] if paying.any() else None
    )


def _doubt(prototypes: Prototypes) -> tuple[Floats, Floats]:
    """What is unknown of each mean, as a share of all, and how much one more reading removes."""
    active = prototypes.active / np.maximum(prototypes.active.sum(axis=2, keepdims=True), 1)
    doubt = prototypes.doubt / prototypes.doubt[:, -1:] * active
    removed = doubt * prototypes.doubt / (prototypes.doubt + prototypes.noise)
    return doubt.sum(axis=2), removed.sum(axis=2)


def _usage(plan: Lookahead, view: Outlook, rng: np.random.Generator) -> Floats:
    """How often the plan takes each measurement of each prototype."""
    kinds, measurements = len(view.likelihood), len(view.outcomes)
    first = np.cumsum(view.outcomes) - view.outcomes
    # Each measurement's probabilities sum to one, so measurement m's outcomes span m to m + 1.
    draws = rng.random((kinds, _TRIALS, measurements)) * (1 - 1e-9) + np.arange(measurements)
    codes = [
        np.searchsorted(row.cumsum(), d) for row, d in zip(view.likelihood, draws, strict=True)
    ]
    outcomes = np.clip(np.concatenate(codes) - first, 0, view.outcomes - 1)
    seconds = np.broadcast_to(plan.legs.expected[plan.legs.index[0]], outcomes.shape)
    graph = extract(plan.search).graph
    taken = roll_out(graph, plan.grid, outcomes, seconds, plan.search.process.prices).taken
    return np.asarray(taken.reshape(kinds, _TRIALS, measurements).mean(axis=1).T)
