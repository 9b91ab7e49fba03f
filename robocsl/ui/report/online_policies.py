"""Explains a policy that plans at each step: the reasons for its first step, and what follows."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from robocsl.decide.case import Case, Value
from robocsl.decide.loop import Decision
from robocsl.decide.models.discretisation import Bins
from robocsl.decide.models.ensemble.fitting import FOREST, LATENT_CLASSES
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.task import Measurement
from robocsl.ui.report.blocks import TRUNCATED, Block, Cell, Grid, TreeNode, show
from robocsl.ui.report.wording import action_text, step_lines, threshold_text, value_text

_MAX_ROWS = 12
_DEFAULT_DEPTH, _MAX_DEPTH = 2, 4
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
"""The tree tries the readings at these quantiles of what the model expects."""


def worth_grid(policy: OnlinePolicy[Any], case: Case) -> Grid:
    step, costs = policy.plan(case), policy.costs(case)
    cost_of = dict(zip(policy.task.by_name, costs.tolist(), strict=True))
    ranked = sorted(step.worth, key=lambda name: -step.worth[name] / (cost_of[name] + 1e-12))
    rows: list[list[Cell]] = [
        [name, round(step.worth[name], 6), cost_of[name], step.costs_to_go.get(name)]
        for rank, name in enumerate(ranked)
        if rank < _MAX_ROWS or name in step.costs_to_go
    ]
    return Grid("The best first measurements", ["measurement", "worth", "cost", "plan"], rows)


def explain_online(policy: OnlinePolicy[Any], case: Case, depth: int | None) -> list[Block]:
    """The policy's model must be an ensemble."""
    step, weights = policy.plan(case), policy.model.blend.weights
    forest, latent = weights[FOREST], weights[LATENT_CLASSES]
    return [
        f"This policy has no fixed tree: it plans again after each reading. Its model is "
        f"{forest:.0%} a forest, {latent:.0%} latent classes and {abs(1 - forest - latent):.0%} "
        f"Student-t mixtures. For a case that has waited {case.elapsed:g} s, deciding at "
        f"once would cost {show(float(step.risks.min()))} in errors, and its first step is to "
        f"{action_text(policy.act(case))}.",
        "A measurement's worth is that error cost times the share of the doubt that it would "
        "remove. One that is worth twice its cost is taken. If none is, or a deadline is ahead, a "
        "search finds the expected cost of the best short plan that starts with each.",
        worth_grid(policy, case),
        "What it does next, for some typical readings:",
        _node(policy, case, min(depth or _DEFAULT_DEPTH, _MAX_DEPTH)),
    ]


def _node(policy: OnlinePolicy[Ensemble], case: Case, depth: int) -> TreeNode:
    action = policy.act(case)
    if isinstance(action, Decision):
        label = str(action.label)
        return TreeNode([label], label=label)
    if not depth:
        return TreeNode([f"{action.name} {TRUNCATED}"])
    if len(action.features) > 1:
        return TreeNode([*step_lines(case, action), "the next step depends on all its columns"])

    def after(value: Value) -> TreeNode:
        reading = replace(
            case.after_expected(action).readings[-1], values={action.features[0]: value}
        )
        return _node(policy, case.after(reading), depth - 1)

    typical = typical_values(policy.model, case, action)
    branches = [
        replace(subtree, condition=typical_values_text(list(values), typical, action))
        for subtree, values in groupby(typical, after)
    ]
    return TreeNode(step_lines(case, action), branches)


def typical_values_text(values: list[Value], every: list[Value], measurement: Measurement) -> str:
    numbers = [value for value in every if isinstance(value, float)]
    return " or ".join(
        threshold_text(value, numbers)
        if isinstance(value, float)
        else value_text(value, measurement)
        for value in values
    )


def typical_values(model: Ensemble, case: Case, measurement: Measurement) -> list[Value]:
    feature = measurement.features[0]
    if feature not in model.column_of:
        return [None]
    forecast = model.belief(case).forecast(case.task.measurement_indices([feature]))
    below = (forecast.weights @ forecast.likelihood[:, 0]).cumsum()
    encoder = model.encoders[model.column_of[feature]]
    bins = np.unique(np.searchsorted(below, _QUANTILES)).tolist()
    return [_value_in(encoder.bins, number, encoder.knots.tolist()) for number in bins]


def _value_in(bins: Bins, number: int, seen: list[float]) -> Value:
    """A value in the bin: one that was seen in training, if any of those lies in it."""
    if number >= bins.count - bins.has_gaps:
        return None
    if bins.cuts is None:
        return bins.categories[number]
    inside = [value for value in seen if bins.of(value) == number]
    return inside[len(inside) // 2] if inside else bins.cuts[min(number, len(bins.cuts) - 1)]
