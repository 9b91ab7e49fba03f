"""Explains a policy: its steps and their reasons, and how waiting and the queue change them."""

from collections import Counter
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.loop import Decision
from robocsl.decide.models.ensemble.fitting import FOREST, LATENT_CLASSES
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.pictures.model import PictureModel
from robocsl.decide.planning.background.policy import BackgroundPolicy
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.planning.policy import AnyPolicy, GraphPolicy
from robocsl.decide.planning.queueing.dynamics import QueueCells
from robocsl.decide.planning.release_1_scoring import ScoringPolicy
from robocsl.decide.planning.time.transitions import TimeGrid
from robocsl.ui.report.blocks import Block, Cell, Grid, limited_tree, show
from robocsl.ui.report.plan_trees import PlanTree, every_outcome, typical_readings
from robocsl.ui.report.wording import action_text, after_waiting

_QUEUE_LENGTHS = (0, 1, 2, 4, 8, 16)
"""The queue lengths for which the first step is shown."""
_TIME_SAMPLES, _BACKGROUND_TIME_SAMPLES = 200, 25
"""How many waiting times a policy with no time grid is tried at."""
_HORIZON_FACTOR = 1.25
"""Those times run this far past the deadline, or the time that all measurements take."""
_ONLINE_DEPTH, _MAX_ONLINE_DEPTH = 2, 4
_MAX_MEASUREMENTS = 12


def explain_policy(
    policy: AnyPolicy, waited: float = 0.0, waiting: int = 0, depth: int | None = None
) -> list[Block]:
    """Explain the policy for a case that has waited `waited` seconds, with `waiting` behind it."""
    case = after_waiting(policy.task, waited, waiting)
    return [*explain_steps(policy, case, depth), _first_steps(policy)]


def explain_steps(policy: AnyPolicy, case: Case, depth: int | None) -> list[Block]:
    queue = f", with {case.queue.length} more waiting" if case.queue.length else ""
    text = (
        f"The policy for a case that has waited {case.elapsed:g} s{queue}, if each measurement "
        "takes its usual time."
    )
    if policy.task.has_background:
        text += " A result that has not come by the decision is abandoned."
    if isinstance(policy, GraphPolicy):
        text += ' "from N s" tells what a step becomes if it is reached that late.'
        tree = PlanTree(policy, partial(every_outcome, policy.discretisers), _sample_times(policy))
        return [text, limited_tree(partial(tree.node, case), depth)]
    if isinstance(policy, BackgroundPolicy):
        tree = PlanTree(policy, partial(every_outcome, policy.model.discretisers))
        return [text, limited_tree(partial(tree.node, case), depth)]

    model = None if isinstance(policy, ScoringPolicy) else policy.model
    tree = PlanTree(policy, partial(typical_readings, model))
    blocks: list[Block] = [
        f"The first step is to {action_text(policy.act(case))}. This policy has no fixed tree: it "
        "plans again after each reading.",
        *_model_blocks(model, case),
    ]
    if isinstance(policy, OnlinePolicy):
        blocks += [reason(policy, case), *_worth_blocks(policy, case)]
    shown = tree.node(case, min(depth or _ONLINE_DEPTH, _MAX_ONLINE_DEPTH))
    return [*blocks, f"{text} It shows only some typical readings.", shown]


def reason(policy: OnlinePolicy[Any], case: Case) -> str:
    """One sentence on why the policy measures again, or does not."""
    step, task = policy.plan(case), policy.task
    costs = dict(zip(task.by_name, policy.costs(case).tolist(), strict=True))
    decision = Decision((*task.labels, None)[int(step.risks.argmin())])
    risk = float(step.risks.min())
    now = f"its best choice now ({action_text(decision)}) is expected to cost {_rounded(risk)}"
    if name := step.measurement:
        if step.costs_to_go.get(name, risk) < risk:
            why = f"the best plan that starts with {name} only {_rounded(step.costs_to_go[name])}"
        else:  # the most promising, or a prerequisite of it
            why = f"the reading should repay its cost of {_rounded(costs[name])}"
        return f"It measures {name}{' again' * (name in case.taken)}, because {now}, and {why}."
    if step.worth:
        name = max(step.worth, key=lambda name: step.worth[name] / (costs[name] + 1e-12))
        why = f"even {name}, the most promising, would not repay its cost of"
    elif min(costs.values(), default=np.inf) < np.inf:
        name = min(costs, key=costs.__getitem__)
        why = f"even {name}, the cheapest, would cost"
    else:
        return "It stops measuring, because nothing that it could use is left to measure."
    return f"It stops measuring, because {now}, and {why} {_rounded(costs[name])}."


def _rounded(cost: float) -> str:
    return show(float(f"{cost:.3g}"))


def _model_blocks(model: object, case: Case) -> list[Block]:
    if isinstance(model, Ensemble):
        forest, latent = model.blend.weights[[FOREST, LATENT_CLASSES]]
        return [
            f"Its model is {forest:.0%} a forest, {latent:.0%} latent classes and "
            f"{abs(1 - forest - latent):.0%} Student-t mixtures."
        ]
    if not isinstance(model, PictureModel):
        return []
    recogniser, scorer = model.recogniser, model.recogniser.scorer
    pictures = Counter(scorer.kinds.tolist())
    kinds: list[list[Cell]] = [
        [kind, str(scorer.lessons[number]), str(pictures[number])]
        for number, kind in enumerate(recogniser.kinds)
    ]
    information = recogniser.calibration.information(np.eye(len(recogniser.views), dtype=bool))
    views: list[list[Cell]] = [
        [view, f"{amount / information.max():.0%}"]
        for view, amount in zip(recogniser.views, information.tolist(), strict=True)
    ]
    new = model.belief(case).probabilities[len(model.task.labels) :].sum()
    return [
        "It compares each picture with those that it was taught."
        + (f" It gives the next case a {new:.0%} chance of being a new kind." if new else ""),
        Grid("What it was taught", ["label", "examples", "pictures kept"], kinds),
        Grid("How much each view tells", ["view", "beside the best"], views),
    ]


def _worth_blocks(policy: OnlinePolicy[Any], case: Case) -> list[Block]:
    step = policy.plan(case)
    costs = dict(zip(policy.task.by_name, policy.costs(case).tolist(), strict=True))
    ranked = sorted(step.worth, key=lambda name: -step.worth[name] / (costs[name] + 1e-12))
    rows: list[list[Cell]] = [
        [name, round(step.worth[name], 6), costs[name], step.costs_to_go.get(name)]
        for rank, name in enumerate(ranked)
        if rank < _MAX_MEASUREMENTS or name in step.costs_to_go
    ]
    return [
        "A measurement's worth is the expected error cost times the share of the doubt that it "
        "would remove. One that is worth twice its cost is taken. If none is, or a deadline is "
        "ahead, a search finds the expected cost of the best short plan that starts with each.",
        Grid("The best first measurements", ["measurement", "worth", "cost", "plan"], rows),
    ]


def _uses_queue(policy: AnyPolicy) -> bool:
    if isinstance(policy, GraphPolicy):
        return isinstance(policy.grid, QueueCells)
    return bool(policy.task.arrival_rate)


def _sample_times(policy: AnyPolicy) -> list[float]:
    """Return enough waiting times, in seconds, to show every change in the policy."""
    if isinstance(policy, GraphPolicy):
        grid = policy.grid.grid.time if isinstance(policy.grid, QueueCells) else policy.grid
        assert isinstance(grid, TimeGrid)
        return list(grid.seconds.tolist())
    cost = policy.task.time_cost
    if cost.is_linear:
        return [0.0]
    total_seconds = sum(m.duration.expected for m in policy.task.measurements)
    latest = max(total_seconds, cost.deadline, *(seconds for seconds, _ in cost.points), 1)
    samples = _BACKGROUND_TIME_SAMPLES if policy.task.has_background else _TIME_SAMPLES
    return list(np.linspace(0, _HORIZON_FACTOR * latest, samples + 1).tolist())


def _first_steps(policy: AnyPolicy) -> Block:
    uses_queue = _uses_queue(policy)
    lengths = _QUEUE_LENGTHS if uses_queue else (0,)

    def steps(waited: float) -> list[str]:
        return [action_text(policy.act(after_waiting(policy.task, waited, n))) for n in lengths]

    spans = groupby(_sample_times(policy), steps)
    rows: list[list[Cell]] = [[next(times), *texts] for texts, times in spans]
    if len(rows) == 1 and len(set(rows[0][1:])) == 1:
        return "Its first step is the same however long the case has waited."
    columns = [f"{length} waiting" for length in lengths] if uses_queue else ["first step"]
    return Grid("The first step, by the time already waited", ["from, s", *columns], rows)
