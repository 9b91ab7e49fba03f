"""Which extra reading, if any, will pay for itself over the cases still to come.

Imagine every unknown mean known, by drawing it from the posterior (Thompson sampling), and plan
for a fresh case. What that plan saves over today's is what ignorance costs on each case. A reading
that the imagined plan would take earns a part of that: the share of the doubt that it removes.
"""

import numpy as np

from robocsl.core.arrays import Floats
from robocsl.core.case import Case
from robocsl.core.loop import Example
from robocsl.core.task import Task
from robocsl.learn.tcsc.knowledge import Knowledge
from robocsl.learn.tcsc.outlook import outlook_of
from robocsl.learn.tcsc.planning import Plan, make_plan
from robocsl.learn.tcsc.prototypes import Prototypes
from robocsl.learn.tcsc.timing import Timing
from robocsl.plan.graph import extract
from robocsl.plan.rollout import roll_out

_LEAST_HORIZON = 150
"""At least this many more cases are expected, and as many as have been seen."""
_CANDIDATES = 10
_TRIALS = 16
_RECENT = 5


def worth_of_readings(knowledge: Knowledge, task: Task, timing: Timing) -> Floats:
    """For each measurement, what one more reading of the latest example would save in all."""
    fresh, worth = Case(task), np.zeros(len(task.measurements))
    costs = np.array([fresh.cost(m) for m in task.measurements])
    losses, lessons = knowledge.losses(task), len(knowledge.lessons)
    if len(knowledge.labels) == 1:
        # With one kind known, no plan needs a reading. The next kind will need this one.
        worth[costs.argmin()] = losses[-1].min() * (lessons == 1)
        return worth

    weights = np.append(knowledge.counts, 0) / lessons
    numbers = knowledge.numbers(fresh)
    today = make_plan(fresh, costs, knowledge.outlook.of(numbers), weights, losses, timing)
    candidates = np.union1d(costs.argsort(kind="stable")[:_CANDIDATES], today.measurements)
    rng = np.random.default_rng(lessons)
    # Of the rest, only what costs less than today's whole plan could start a better one.
    untried = np.setdiff1d(np.flatnonzero(costs < today.lookahead.cost), candidates)
    candidates = np.union1d(candidates, rng.permutation(untried)[:_CANDIDATES])
    prototypes = knowledge.prototypes.of(numbers[candidates])
    view = outlook_of(prototypes.imagined(rng))
    spread = np.searchsorted(candidates, np.arange(len(costs))).clip(max=len(candidates) - 1)
    allowed = np.where(np.isin(np.arange(len(costs)), candidates), costs, np.inf)
    informed = make_plan(fresh, allowed, view.of(spread), weights, losses, timing)
    stake = (today.lookahead.cost - informed.lookahead.cost) * max(_LEAST_HORIZON, lessons)
    if stake <= costs.min() or not len(informed.measurements):
        return worth

    doubt, removed = _doubt(prototypes.of(spread[informed.measurements]))
    importance, own = _usage(informed, rng) * weights, knowledge.prototype_of[-1]
    share = importance[:, own] * removed[:, own] / max((importance * doubt).sum(), 1e-12)
    worth[informed.measurements] = stake * share
    return worth


def worth_when_failing(knowledge: Knowledge, case: Case) -> Floats:
    """A kind that keeps failing shows the model to be wrong, so that its doubts are no guide.

    Then one reading is bought where they are few, with a part of what the failures have cost.
    """
    task, own = case.task, knowledge.prototype_of[-1]
    lessons = [knowledge.lessons[i] for i in np.flatnonzero(knowledge.prototype_of == own)]
    failed = [isinstance(x, Example) and x.decision != x.label for x in lessons]
    if sum(failed[-_RECENT:]) < _RECENT - 1:
        return np.zeros(len(task.measurements))
    seen = knowledge.prototypes.seen[knowledge.numbers(case), own]
    worth = knowledge.losses(task)[-1].min() * sum(failed) / (10 * (1 + seen) ** 2)
    value = [
        0 if m.name in case.taken else w / (case.cost(m) + 1e-9 * worth.max() + 1e-200)
        for m, w in zip(task.measurements, worth, strict=True)
    ]
    return np.where(np.arange(len(worth)) == np.argmax(value), worth, 0)


def _doubt(prototypes: Prototypes) -> tuple[Floats, Floats]:
    """What is unknown of each mean, as a share of all, and how much one more reading removes."""
    active = prototypes.active / np.maximum(prototypes.active.sum(axis=2, keepdims=True), 1)
    doubt = prototypes.doubt / prototypes.doubt[:, -1:] * active
    removed = doubt * prototypes.doubt / (prototypes.doubt + prototypes.noise)
    return doubt.sum(axis=2), removed.sum(axis=2)


def _usage(plan: Plan, rng: np.random.Generator) -> Floats:
    """How often the plan takes each measurement of each prototype."""
    likelihood, outcomes, ahead = plan.model.likelihood, plan.model.outcomes, plan.lookahead
    shape = len(likelihood), _TRIALS, len(outcomes)
    # Each measurement's probabilities sum to one, so measurement m's outcomes span m to m + 1.
    draws = rng.random(shape) + np.arange(len(outcomes))
    found = [row.cumsum().searchsorted(own) for row, own in zip(likelihood, draws, strict=True)]
    codes = np.clip(np.concatenate(found) - ahead.search.process.first_outcome, 0, outcomes - 1)
    seconds = np.broadcast_to(ahead.legs.expected[ahead.legs.index[0]], codes.shape)
    graph, prices = extract(ahead.search).graph, ahead.search.process.prices
    taken = roll_out(graph, ahead.grid, codes, seconds, prices).taken
    return np.asarray(taken.reshape(shape).mean(axis=1).T)
