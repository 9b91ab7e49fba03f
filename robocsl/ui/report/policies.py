"""Explains a planned policy: its tree, and how it changes with the waiting time and the queue."""

from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.background.online import OnlineBackgroundPolicy
from robocsl.decide.planning.background.policy import BackgroundPolicy
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.planning.policy import AnyPolicy, GraphPolicy
from robocsl.decide.planning.queueing.dynamics import QueueCells
from robocsl.decide.planning.release_1_scoring import ScoringPolicy
from robocsl.decide.planning.time.transitions import TimeGrid
from robocsl.ui.report.background_policies import explain_background
from robocsl.ui.report.blocks import TRUNCATED, Block, Cell, Grid, TreeNode, limited_tree, show
from robocsl.ui.report.online_policies import explain_online
from robocsl.ui.report.pictures import explain_pictures
from robocsl.ui.report.wording import action_text, after_waiting, outcomes_text, step_lines

_QUEUE_LENGTHS = (0, 1, 2, 4, 8, 16)
"""The queue lengths for which the first step is shown."""
_TIME_SAMPLES, _BACKGROUND_TIME_SAMPLES = 200, 25
"""How many waiting times a policy with no time grid is tried at."""
_HORIZON_FACTOR = 1.25
"""Those times run this far past the deadline, or the time that all measurements take."""


def explain_policy(
    policy: AnyPolicy, waited: float = 0.0, waiting: int = 0, depth: int | None = None
) -> list[Block]:
    """Explain the policy for a case that has waited `waited` seconds, with `waiting` behind it."""
    case = after_waiting(policy.task, waited, waiting)
    if isinstance(policy, OnlinePolicy | OnlineBackgroundPolicy) and policy.task.picture_features:
        return [
            *explain_pictures(OnlinePolicy(policy.task, policy.model), case),
            _first_steps(policy),
        ]
    if isinstance(policy, BackgroundPolicy | OnlineBackgroundPolicy):
        return [*explain_background(policy, case, depth), _first_steps(policy)]
    if isinstance(policy, ScoringPolicy):
        return [*_explain_scoring(policy, case), _first_steps(policy)]
    if isinstance(policy, OnlinePolicy):
        return [*explain_online(policy, case, depth), _first_steps(policy)]
    queue = f", with {waiting} more waiting" if isinstance(policy.grid, QueueCells) else ""
    return [
        f"The policy for a case that has waited {waited:g} s{queue}, if each measurement takes its "
        'expected time. "from N s" tells what a step becomes if it is reached that late.',
        limited_tree(partial(_policy_node, policy, policy.graph.start, case), depth),
        _first_steps(policy),
    ]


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
    if isinstance(policy, GraphPolicy):
        uses_queue = isinstance(policy.grid, QueueCells)
    else:
        uses_queue = bool(policy.task.arrival_rate)
    lengths = _QUEUE_LENGTHS if uses_queue else (0,)

    def steps(waited: float) -> list[str]:
        return [action_text(policy.act(after_waiting(policy.task, waited, n))) for n in lengths]

    spans = groupby(_sample_times(policy), steps)
    rows: list[list[Cell]] = [[next(times), *texts] for texts, times in spans]
    if len(rows) == 1 and len(set(rows[0][1:])) == 1:
        return "Its first step is the same however long the case has waited."
    columns = [f"{length} waiting" for length in lengths] if uses_queue else ["first step"]
    return Grid("The first step, by the time already waited", ["from, s", *columns], rows)


def _arc(policy: GraphPolicy, node: int, case: Case, elapsed: float) -> int:
    """Return the graph's arc that the policy takes from this node at this time, or DECIDE."""
    queue = after_waiting(policy.task, elapsed, case.queue.length).queue
    return int(policy.graph.arcs.item(node, policy.grid.cell(elapsed, queue)))


def _policy_node(policy: GraphPolicy, node: int, case: Case, depth: int) -> TreeNode:
    graph, task = policy.graph, policy.task
    arc = _arc(policy, node, case, case.elapsed)
    if arc == DECIDE:
        label = task.labels[graph.decisions.item(node)]
        return TreeNode([label], label=label)
    index, first = graph.measurement.item(arc), graph.first_child.item(arc)
    measurement, discretiser = task.measurements[index], policy.discretisers[index]
    if not depth:
        return TreeNode([f"{measurement.name} {TRUNCATED}"])
    after = case.after_expected(measurement)
    children = graph.children[first : first + discretiser.count].tolist()
    subtrees = {
        child: _policy_node(policy, child, after, depth - 1) for child in dict.fromkeys(children)
    }
    # Nodes that differ only at other times look alike, so they share a branch.
    # Those that are cut short may differ further down, so they do not.
    alike: dict[str | int, list[int]] = {}
    for outcome, child in enumerate(children):
        appearance = repr(subtrees[child])
        alike.setdefault(child if TRUNCATED in appearance else appearance, []).append(outcome)
    branches = [
        replace(subtrees[children[own[0]]], condition=outcomes_text(discretiser, own, measurement))
        for own in alike.values()
    ]
    lines = step_lines(case, measurement) + _next_change(policy, node, case, arc)
    return TreeNode(lines, branches)


def _next_change(policy: GraphPolicy, node: int, case: Case, arc: int) -> list[str]:
    """Describe the node's first change of action at a later time, in one line or none."""
    graph, task = policy.graph, policy.task
    for later in _sample_times(policy):
        if later > case.elapsed and (other := _arc(policy, node, case, later)) != arc:
            if other == DECIDE:
                return [f"from {show(later)} s: decide {task.labels[graph.decisions.item(node)]}"]
            name = task.measurements[graph.measurement.item(other)].name
            return [f"from {show(later)} s: measure {name}"]
    return []


def _explain_scoring(policy: ScoringPolicy, case: Case) -> list[Block]:
    losses = policy.prior[:, None] / policy.prior.sum() * policy.task.loss(policy.labels)
    risk = float(losses.sum(axis=0).min())
    gains = risk - (losses.T @ policy.outlooks.mT).min(axis=1).sum(axis=1)
    rows: list[list[Cell]] = [
        [measurement.name, round(max(gain, 0), 6), case.cost(measurement)]
        for measurement, gain in zip(policy.task.measurements, gains.tolist(), strict=True)
    ]
    return [
        "This policy has no tree: it weighs the evidence so far, and of the measurements that pay "
        "for themselves in one step it takes the best value for cost. For a case that has waited "
        f"{case.elapsed:g} s, deciding at once would cost {show(risk)} in errors, and its first "
        f"step is to {action_text(policy.act(case))}.",
        Grid("Each measurement as the first", ["measurement", "saves in errors", "costs"], rows),
    ]
