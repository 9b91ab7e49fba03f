"""Explains a policy that overlaps measurements, by running it on typical results."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from robocsl.decide.background import Start, Wait
from robocsl.decide.case import Case, Reading, Value
from robocsl.decide.durations import Discrete
from robocsl.decide.loop import Decision
from robocsl.decide.models.discretisation import Bins, Discretiser
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.planning.background.online import OnlineBackgroundPolicy
from robocsl.decide.planning.background.policy import BackgroundPolicy
from robocsl.decide.task import Measurement
from robocsl.ui.report.blocks import TRUNCATED, Block, TreeNode, limited_tree, show
from robocsl.ui.report.online_policies import typical_values, typical_values_text
from robocsl.ui.report.wording import outcomes_text, step_lines

Policy = BackgroundPolicy | OnlineBackgroundPolicy
_Results = tuple[list[dict[str, Value]], Callable[[list[int]], str]]
"""Some results of a measurement, and a function that describes a choice of them."""

_ONLINE_DEPTH, _MAX_ONLINE_DEPTH = 2, 4


def explain_background(policy: Policy, case: Case, depth: int | None) -> list[Block]:
    text = (
        f"The policy for a case that has waited {case.elapsed:g} s, if each measurement takes its "
        "usual time. A result that has not come by the decision is abandoned."
    )
    if isinstance(policy, OnlineBackgroundPolicy):
        depth = min(depth or _ONLINE_DEPTH, _MAX_ONLINE_DEPTH)
        text += " It plans again at each step, so this shows only some typical readings."
    return [text, limited_tree(partial(_node, policy, case), depth)]


def _node(policy: Policy, case: Case, depth: int) -> TreeNode:
    """The steps up to the next result, and a branch for each of its outcomes."""
    lines, by_name = [], case.task.by_name
    while True:
        left = {name: _usual_seconds(by_name[name]) - age for name, age in case.running.items()}
        if come := [name for name, seconds in left.items() if seconds <= 1e-9]:
            lines.append(f"the result of {come[0]}")
            return _branches(policy, case, by_name[come[0]], lines, depth)
        action = policy.act(case)
        if isinstance(action, Decision):
            abandoned = [f"(without {', '.join(left)})"] * bool(left)
            return TreeNode([*lines, str(action.label), *abandoned], label=action.label)
        if isinstance(action, Wait):
            lines.append(f"wait {show(round(min(left.values()), 1))} s")
            case = case.later(min(left.values()))
        elif isinstance(action, Start):
            lines.append(f"start {step_lines(case, action.measurement)[0]}")
            case = case.starting(action.measurement)
        else:
            first = case.steps_to(action)[0]
            lines += step_lines(case, first)
            return _branches(policy, case.later(_usual_seconds(first)), first, lines, depth)


def _branches(
    policy: Policy, case: Case, read: Measurement, lines: list[str], depth: int
) -> TreeNode:
    if not depth:
        return TreeNode([*lines[:-1], f"{lines[-1]} {TRUNCATED}"])
    results, describe = _results(policy, case, read)
    if not results:
        return TreeNode([*lines, "the next step depends on all its columns"])
    subtrees = [_node(policy, case.receiving([Reading(read.name, r)]), depth - 1) for r in results]
    # Subtrees that are cut short may differ further down, so they do not share a branch.
    alike: dict[str | int, list[int]] = {}
    for number, text in enumerate(map(repr, subtrees)):
        alike.setdefault(number if TRUNCATED in text else text, []).append(number)
    return TreeNode(
        lines, [replace(subtrees[own[0]], condition=describe(own)) for own in alike.values()]
    )


def _results(policy: Policy, case: Case, measurement: Measurement) -> _Results:
    if isinstance(policy, BackgroundPolicy):
        discretiser = policy.model.discretisers[case.task.measurements.index(measurement)]
        return list(_examples(discretiser)), partial(
            outcomes_text, discretiser, measurement=measurement
        )
    assert isinstance(policy.model, Ensemble)
    values = (
        typical_values(policy.model, case, measurement) if len(measurement.features) == 1 else []
    )

    def describe(numbers: list[int]) -> str:
        return typical_values_text([values[number] for number in numbers], values, measurement)

    return [{measurement.features[0]: value} for value in values], describe


def _examples(discretiser: Discretiser) -> Iterator[dict[str, Value]]:
    """A result with each outcome."""
    for numbers in discretiser.combinations or [(n,) for n in range(discretiser.count)]:
        yield {b.feature: _example(b, n) for b, n in zip(discretiser.bins, numbers, strict=True)}


def _example(bins: Bins, number: int) -> Value:
    values = bins.categories if bins.cuts is None else (*bins.cuts, math.inf)
    return values[number] if number < len(values) else None


def _usual_seconds(measurement: Measurement) -> float:
    """A mean may lie between the times that a measurement ever takes, so the median is used."""
    duration = measurement.duration
    if not isinstance(duration, Discrete):
        return duration.mean
    seconds, chances = duration.outcomes
    order = seconds.argsort()
    return float(seconds[order][chances[order].cumsum().searchsorted(0.5)])
